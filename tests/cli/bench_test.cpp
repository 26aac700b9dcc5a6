// bench and verify.
#include <cmath>
#include <map>

#include "base/text.h"
#include "codegen/compiler.h"
#include "runtime/device.h"
#include "solutiondb/store.h"
#include "tests/cli/program.h"
#include "tests/support/catch.h"
#include "tools/cli/input.h"
#include "tools/cli/scoreboard.h"
#include "tuner/candidates.h"
#include "tuner/measure/floor.h"

namespace gemmsmith::test {
namespace {

const Problem kTuned = packed({.m = 64, .n = 48, .k = 32});
const std::string kTunedFlags = " -f gemm -r f32_r --transposeA N --transposeB N --beta 0 -m 64 -n 48 -k 32";

/// A database for the CPU with one winner, which is also its fallback.
class Database {
 public:
  /// A faulty winner's code returns at once.
  explicit Database(bool faulty = false) {
    const Architecture& arch = architecture(device_.arch);
    Solution solution = fallbacks_for(kTuned, device_).front();
    Kernel kernel = solution.main_kernel();
    kernel_name = kernel.info.name;
    if (faulty) {
      kernel.source = "extern \"C\" __attribute__((visibility(\"default\"))) void " + kernel_name + "() {}";
    }
    solution.kernels[Role::gemm] = Compiler(arch).compile(std::make_shared<Kernel>(kernel));
    Store store = Store::open_for_writing(path);
    store.put_winner(device_, {kTuned, Math::ieee, solution, true, {.time_us = 20}});
    store.put_fallback(device_, solution);
  }

  void leave_to_vendor(const Problem& problem) const {
    Store::open_for_writing(path).put_pin(device_, {problem});
  }
  [[nodiscard]] Result command(const std::string& words) const {
    return run("gemmsmith " + words + " --device cpu --db " + path);
  }

  const ScratchFolder folder;
  const std::string path = folder / "a.db";
  std::string kernel_name;

 private:
  DeviceInfo device_ = open_device("cpu")->info();
};

std::vector<std::map<std::string, std::string>> rows_of(const std::string& csv_path) {
  std::ifstream file(csv_path);
  std::string header;
  std::getline(file, header);
  const auto names = split(header, ',');
  std::vector<std::map<std::string, std::string>> rows;
  for (std::string line; std::getline(file, line);) {
    const auto cells = split(line, ',');
    REQUIRE(cells.size() == names.size());
    auto& row = rows.emplace_back();
    for (size_t i = 0; i < names.size(); ++i) row[std::string(names[i])] = cells[i];
  }
  return rows;
}

TEST_CASE("bench times winners and predictions, and writes a row for each problem") {
  const Database database;
  const std::string log = database.folder / "app.sh";
  const std::string csv = database.folder / "app.csv";
  const std::string line = "rocblas-bench -f gemm -r f32_r --beta 0 --lda 64 --ldb 32 --ldc 64 -m 64 -k 32 ";
  std::ofstream(log) << line << "-n 48\n" << line << "-n 48\n" << line << "-n 7\n";
  const Result bench = database.command("bench " + log + " --data relu --csv " + csv);
  CHECK(bench.status == 0);
  CHECK_THAT(bench.out, holds("2 problems: 1 exact, 1 predicted") && holds("relu data") &&
                            holds("weighted total") && holds("Largest error"));
  auto rows = rows_of(csv);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["calls"] == "2");
  CHECK(rows[0]["match"] == "exact");
  CHECK(rows[0]["kernel"] == database.kernel_name);
  CHECK(rows[1]["match"] == "predicted");
  CHECK(std::abs(std::stod(rows[0]["gflops"]) * std::stod(rows[0]["time_us"]) - 2 * 64 * 48 * 32 / 1e3) <
        0.01);
  CHECK(std::stod(rows[0]["error"]) > 0);
  CHECK(std::stod(rows[0]["error"]) < 1e-6);
  CHECK(rows[0]["vendor_us"].empty() == contains(bench.out, "no vendor library"));

  const std::string writing_to = "bench " + log + " --csv ";
  const std::string other_database = database.folder / "other.db";
  Store::open_for_writing(other_database);
  for (const std::string& precious : {log, database.path, other_database}) {
    const Result refused = database.command(writing_to + precious);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, holds("would overwrite"));
  }
  CHECK(database.command("bench " + log + " --effort quick --sustain 0.01s --overlap").status == 0);
}

TEST_CASE("bench --kernel runs a kernel that the database lacks, and refuses one that cannot serve") {
  const Database database;
  const DeviceInfo device = open_device("cpu")->info();
  std::string other;
  for (const Candidate& candidate : candidates_for(kTuned, Math::ieee, device).ranked) {
    const std::string& name = candidate.solution.main_kernel().info.name;
    if (!contains(name, database.kernel_name)) other = name;
  }
  REQUIRE(!other.empty());
  const Result bench = database.command("bench --kernel " + other + kTunedFlags);
  CHECK(bench.status == 0);
  CHECK_THAT(bench.out, holds(other) && !holds(database.kernel_name));

  const Result unfit = database.command("bench --kernel " + other + " -f gemm -r f64_r -m 4 -n 4 -k 4");
  CHECK(unfit.status == 2);
  CHECK_THAT(unfit.err, holds("can run none"));
  CHECK(database.command("bench --kernel absent" + kTunedFlags).status == 2);
}

TEST_CASE("verify passes a sound database, and fails a problem that has no solution") {
  const Database database;
  const Result own = database.command("verify");
  CHECK(own.status == 0);
  CHECK_THAT(own.out, holds("1 problem: 1 exact. All passed."));

  const Result untuned = database.command("verify -f gemm -r f64_r -m 4 -n 4 -k 4");
  CHECK(untuned.status == 1);
  CHECK_THAT(untuned.err, holds("gemm f64 NN 4x4x4") && holds("no kernel"));

  database.leave_to_vendor(packed({.m = 5, .n = 5, .k = 5}));
  const Result pinned = database.command("verify");
  CHECK(pinned.status == 0);
  CHECK_THAT(pinned.out, holds("1 left to the vendor"));
}

TEST_CASE("A pin to the vendor also leaves out the same shape with the other kind of beta") {
  const Database database;
  database.leave_to_vendor(packed({.m = 5, .n = 5, .k = 5}));
  for (const std::string command : {"verify", "bench"}) {
    const Result like_call = database.command(command + " -f gemm -r f32_r --beta 1 -m 5 -n 5 -k 5");
    CHECK(like_call.status == 0);
    CHECK_THAT(like_call.out, holds("1 left to the vendor"));
  }
}

TEST_CASE("A wrong kernel fails verify, and bench gives it no time") {
  const Database database(true);
  const Result verify = database.command("verify");
  CHECK(verify.status == 1);
  CHECK_THAT(verify.err, holds(database.kernel_name) && holds("row 0, column 0"));

  const std::string csv = database.folder / "app.csv";
  CHECK(database.command("bench --csv " + csv + kTunedFlags).status == 1);
  CHECK(rows_of(csv).at(0)["time_us"].empty());
}

TEST_CASE("Speed-ups are the vendor's time over ours, on the problems that it has") {
  const std::vector<cli::Score> scores = {{.calls = 1, .time_us = 10, .vendor_us = 80},
                                          {.calls = 3, .time_us = 10, .vendor_us = 5},
                                          {.calls = 9, .time_us = 10}};
  const auto speedup = cli::speedup_over(&cli::Score::vendor_us, scores);
  REQUIRE(speedup);
  CHECK(speedup->weighted_total == 95.0 / 40);
  CHECK(std::abs(speedup->geometric_mean - 2) < 1e-12);
  CHECK(speedup->worst == 0.5);
  CHECK(speedup->worst_score == &scores[1]);
  CHECK_FALSE(cli::speedup_over(&cli::Score::vendor_best_us, scores));
}

TEST_CASE("Noisy timings are counted, and the noisiest is named") {
  CHECK(cli::noise_warning({{.spread = 0.02}}).empty());
  CHECK_THAT(cli::noise_warning({{.spread = 0.02}, {.problem = kTuned, .spread = 0.59}, {.spread = 0.2}}),
             holds("2 of 3 timings") && holds("59% on " + describe(kTuned)));
}

TEST_CASE("Problems without kernels are left out, and an input of nothing else is refused") {
  const Workload narrow{"narrow",
                        {{packed({.type = Type::i8, .out_type = Type::i8, .m = 4, .n = 4, .k = 4})}}};
  const Workload mixed{"mixed", {{packed({.scale_a = Scale::tensor, .m = 4, .n = 4, .k = 4})}, {kTuned}}};
  const std::vector<Workload> left = cli::only_supported({narrow, mixed});
  REQUIRE(left.size() == 1);
  REQUIRE(left[0].entries.size() == 1);
  CHECK(left[0].entries[0].problem == kTuned);
  CHECK_THROWS_AS(cli::only_supported({narrow}), InputError);
}

TEST_CASE("The floor is a launch plus the slower of arithmetic and traffic") {
  DeviceInfo device = architecture("sm_90").typical;
  device.units = 100;
  device.clock_ghz = 1;
  device.memory_gb_per_s = 1000;
  // 128 multiply-adds a cycle on each unit.
  CHECK(std::abs(floor_us(packed({.m = 1280, .n = 1000, .k = 1000}), Math::ieee, device) - 102) < 1e-9);
  CHECK(std::abs(floor_us(packed({.m = 1000, .n = 1, .k = 1000}), Math::ieee, device) - 6.008) < 1e-9);
}

}  // namespace
}  // namespace gemmsmith::test
