// The db commands, on real CPU kernels with made-up times.
#include "codegen/compiler.h"
#include "runtime/device.h"
#include "tests/solutiondb/samples.h"
#include "tests/support/program.h"
#include "tuner/candidates.h"
#include "tuner/measure/vendor.h"

namespace gemmsmith::test {
namespace {

/// A folder with a.db: two winners that share the fallback's kernel, and a runner-up that has no code.
class Tuned {
 public:
  Tuned() {
    const std::shared_ptr<Device> cpu = open_device("cpu");
    const std::unique_ptr<Vendor> vendor = open_vendor(cpu);
    device = cpu->info();
    Compiler compiler(architecture(device.arch));
    Solution solution = fallbacks_for(sample_problem(64), device).at(0);
    for (auto& [role, kernel] : solution.kernels) kernel = compiler.compile(kernel);
    kernel = solution.main_kernel().info.name;
    Solution rival;
    for (const Candidate& candidate : candidates_for(sample_problem(64), Math::ieee, device).ranked) {
      if (rival.plan.empty() && candidate.solution.main_kernel().info.name != kernel)
        rival = candidate.solution;
    }
    other_kernel = rival.main_kernel().info.name;

    Store store = Store::open_for_writing(folder / "a.db");
    store.put_workload({"app", {{sample_problem(64), 10, 1}, {sample_problem(32), 1000, 1}}});
    store.put_fallback(device, solution);
    for (const int64_t m : {32, 64}) {
      Winner winner = sample_winner(m, solution);
      winner.evidence.versions = {compiler.version(), cpu->driver_version(), vendor ? vendor->version() : ""};
      store.put_winner(device, winner);
      store.put_measurements(device,
                             {{winner.problem, rival, m == 32 ? Outcome::wrong : Outcome::timed, 20}});
    }
  }

  [[nodiscard]] Result run(const std::string& line) const { return run_in(folder.path(), line); }
  /// The output of a line that must succeed.
  [[nodiscard]] std::string out(const std::string& line) const {
    const Result result = run(line);
    CAPTURE(line, result.err);
    REQUIRE(result.status == 0);
    return result.out;
  }
  void check_refused(const std::string& line, const std::string& message) const {
    const std::string before = bytes_of(folder / "a.db");
    const std::set<std::string> files = files_in(folder.path());
    const Result result = run(line);
    CAPTURE(line);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, holds(message));
    CHECK((bytes_of(folder / "a.db") == before));
    CHECK(files_in(folder.path()) == files);
  }

  ScratchFolder folder;
  DeviceInfo device;
  std::string kernel, other_kernel;
};

std::string shape(int m) { return " -f gemm -r f32_r -m " + std::to_string(m) + " -n 96 -k 64 --beta 0"; }

}  // namespace

TEST_CASE_METHOD(Tuned, "info shows stale evidence, whose code still runs") {
  CHECK_THAT(out("gemmsmith db info a.db"), holds("2 exact") && holds("up to date") && holds("1010 calls"));
  user_sql(folder / "a.db",
           "INSERT INTO versions SELECT 9, 'cc 0.1', driver, vendor FROM versions WHERE id = 1;"
           "UPDATE winners SET versions_id = 9 WHERE problem_id = 1");
  CHECK_THAT(out("gemmsmith db info a.db"), holds("stale") && holds("the compiler was cc 0.1"));
  CHECK_THAT(out("gemmsmith db info a.db --json"), holds("\"stale\": 1,") && holds("\"exact\": 2,"));
  CHECK(run("gemmsmith verify --db a.db --device cpu").status == 0);
}

TEST_CASE_METHOD(Tuned, "a shipped database picks the same, and is smaller") {
  CHECK_THAT(out("gemmsmith db ship a.db s.db && gemmsmith db ship a.db s.db"), holds("2 winners, 1 kernel"));
  for (const std::string& input : {shape(64), shape(1001), shape(64) + " --lda 67"}) {
    CHECK(out("gemmsmith query --json --db s.db" + input) == out("gemmsmith query --json --db a.db" + input));
  }
  CHECK(user_sql(folder / "s.db",
                 "SELECT count(*) FROM kernels UNION ALL SELECT count(*) FROM kernel_sources") == "1\n0\n");
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db", "s.db"});
}

TEST_CASE_METHOD(Tuned, "import keeps a row exact only if its kernel is unchanged") {
  const std::string text = out("gemmsmith db export a.db a.txt && cat a.txt");
  CHECK(out("gemmsmith db import a.txt b.db >&2 && gemmsmith db export b.db -") == text);
  CHECK(run("gemmsmith verify --db b.db --device cpu").status == 0);

  const Result changed =
      run("sed '/^kernel/s/$/0/' a.txt | gemmsmith db import - c.db && gemmsmith db info c.db");
  CHECK_THAT(changed.err, holds("2 winners became predicted"));
  CHECK_THAT(changed.out, holds("0 exact, 2 predicted"));

  const Result gone = run("sed 's/" + kernel + "/retired_f32_nn/' a.txt | gemmsmith db import - d.db");
  CHECK(gone.status == 1);
  CHECK_THAT(gone.err, holds("left out 3 rows"));
  CHECK_THAT(out("gemmsmith query --json --db d.db" + shape(64)), holds("predicted"));
}

TEST_CASE_METHOD(Tuned, "pins override, show in diffs, and survive tuning and merging") {
  CHECK_THAT(out("cp a.db old.db && gemmsmith db pin a.db --kernel " + other_kernel + shape(64)),
             holds(other_kernel));
  CHECK_THAT(out("gemmsmith db pin a.db --kernel vendor" + shape(32)), holds("vendor"));
  CHECK_THAT(out("gemmsmith db pin a.db --kernel " + kernel + shape(500)), holds(kernel));
  CHECK_THAT(out("gemmsmith db diff old.db a.db"), holds("3 of 3") && holds("pinned: vendor"));
  CHECK(run("cp a.db t.db && gemmsmith tune --db t.db --device cpu --budget 2s" + shape(32)).status == 0);
  CHECK_THAT(out("gemmsmith query --json --db t.db" + shape(32)), holds("\"none\""));

  CHECK_THAT(out("gemmsmith db merge all.db a.db && gemmsmith db merge all.db old.db all.db"),
             holds("2 winners, 2 kernels"));
  CHECK_THAT(out("gemmsmith query --json --db all.db" + shape(64)), holds(other_kernel));
  CHECK_THAT(out("gemmsmith query --json --db all.db" + shape(32)), holds("\"none\""));
  CHECK(run("gemmsmith verify --db all.db --device cpu" + shape(64)).status == 0);
  CHECK(out("gemmsmith db pin all.db --remove" + shape(64)) == "removed 1 pin\n");
  CHECK_THAT(out("gemmsmith query --json --db all.db" + shape(64)), holds("\"exact\""));
}

TEST_CASE("diff puts the largest weighted change first") {
  const ScratchFolder folder;
  sample_database(folder / "old.db");
  {
    Store store = Store::open_for_writing(sample_database(folder / "new.db"));
    store.put_winner(sample_device(),
                     sample_winner(1, sample_solution("slower"), 13));  // 5 calls, 3 us more.
    store.put_winner(sample_device(),
                     sample_winner(2, sample_solution("faster"), 7.5));  // 7 calls, 2.5 us less.
  }
  const std::string diff = run_in(folder.path(), "gemmsmith db diff old.db new.db").out;
  CHECK_THAT(diff, holds("-17.5 us") && holds("+15.0 us") && holds("ieee: -2.50 us"));
  CHECK(diff.find("faster") < diff.find("slower"));
  CHECK_THAT(run_in(folder.path(), "gemmsmith db diff old.db old.db").out, holds("0 of 4"));
}

TEST_CASE_METHOD(Tuned, "an unknown plan kind costs its own rows only") {
  {
    Store store = Store::open_for_writing(folder / "a.db");
    Winner winner = store.catalog(device).winners.at(0);
    winner.solution.plan = "later.1";
    store.put_winner(device, winner);
  }
  CHECK_THAT(out("gemmsmith query --json --db a.db" + shape(32)),
             holds("\"predicted\"") && !holds("later.1"));
  CHECK_THAT(out("gemmsmith query --json --db a.db" + shape(64)), holds("\"exact\""));
}

// The file is what `tune` and `db pin` wrote for an x86-64-v3 CPU, less the kernels' sources. Never make it
// anew: it stands for users' files, and so guards the schema, the checksums and the kernels' arguments.
TEST_CASE("a version 1 database still opens, and its code still runs") {
  const ScratchFolder folder;
  std::filesystem::copy_file(source_folder() / "tests/db_commands/version1.sqlite", folder / "a.db");
  const auto run = [&folder](const std::string& line) { return run_in(folder.path(), line); };
  CHECK_THAT(run("gemmsmith db merge b.db a.db && gemmsmith db export b.db -").out,
             holds("exact\tgemm f32 NN 64x96x64\tieee\tdirect.1 cpu_f32_nn_m192_n768_k256_v2\t12.7539 ") &&
                 holds("pin\tgemm f32 NN 8x8x8\tvendor") &&
                 holds("call\tgemm f32 NN 33x31x257 beta_zero=0\t1"));
  CHECK_THAT(run("gemmsmith query --json --db a.db" + shape(64)).out, holds("\"exact\""));

  const std::string arch = open_device("cpu")->info().arch;
  if (arch != "x86-64-v3" && arch != "x86-64-v4") return report_skip("version 1 code: the CPU is " + arch);
  const Result verified = run("gemmsmith verify --db a.db --device cpu" + shape(64));
  CAPTURE(verified.out, verified.err);
  CHECK(verified.status == 0);
}

TEST_CASE_METHOD(Tuned, "slips lose nothing") {
  CHECK(
      out("echo notes > notes.txt; gemmsmith db export a.db a.txt; gemmsmith db ship a.db s.db >&2").empty());
  check_refused("gemmsmith db ship a.db a.db", "measurements that would be lost");
  check_refused("gemmsmith db ship s.db a.db", "measurements that would be lost");
  check_refused("gemmsmith db ship a.db notes.txt", "not a gemmsmith database");
  check_refused("gemmsmith db ship a.db absent/b.db", "cannot write in its folder");
  check_refused("gemmsmith db import a.txt a.db", "measurements that would be lost");
  check_refused("gemmsmith db import a.db b.db", "not an export");
  check_refused("gemmsmith db import absent.txt b.db", "cannot be read");
  check_refused("gemmsmith db export s.db a.db", "would be lost");
  check_refused("gemmsmith report --db a.db -o a.db", "would be lost");
  check_refused("gemmsmith db merge b.db a.db notes.txt", "not a gemmsmith database");
  check_refused("gemmsmith db merge notes.txt a.db", "not a gemmsmith database");
  check_refused("gemmsmith db info absent.db", "no such file");
  check_refused("gemmsmith db pin absent.db --kernel vendor" + shape(64), "no such file");
  check_refused("gemmsmith db pin a.db" + shape(64), "give one of");
  check_refused("gemmsmith db pin a.db --kernel nonsense" + shape(64), "no kernel \"nonsense\"");
  check_refused("gemmsmith db pin a.db --kernel " + other_kernel + shape(32), "\"wrong\"");
  check_refused("gemmsmith db pin a.db --kernel vendor --arch gfx942" + shape(64),
                "no device of architecture");
  CHECK(bytes_of(folder / "notes.txt") == "notes\n");
}

}  // namespace gemmsmith::test
