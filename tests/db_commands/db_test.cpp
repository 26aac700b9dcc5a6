// The db commands, on real CPU kernels with made-up times.
#include <csignal>
#include <fstream>

#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "runtime/device.h"
#include "solutiondb/contents.h"
#include "tests/solutiondb/samples.h"
#include "tests/support/program.h"
#include "tuner/candidates.h"
#include "tuner/measure/vendor.h"
#include "tuner/store_writer.h"
#include "tuner/upkeep/recompile.h"
#include "tuner/upkeep/staleness.h"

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

TEST_CASE_METHOD(Tuned, "a changed kernel keeps its speed-up, and verify records its check") {
  const Result imported =
      run("gemmsmith db export a.db - | sed '/^kernel/s/$/0/' | gemmsmith db import - b.db");
  CHECK_THAT(imported.err, holds("kept for 2 winners") && holds("gemmsmith verify"));
  const auto winners = [this] { return Store::open_for_reading(folder / "b.db").catalog(device).winners; };
  for (const Winner& winner : winners()) {
    CHECK((!winner.measured && !winner.checked && winner.evidence.search.empty()));
    CHECK(winner.evidence.vendor_us.value_or(0) / winner.evidence.time_us == 1.25);
  }

  // Neither a neighbouring shape nor the other kind of beta vouches for a winner.
  const std::string verify = "gemmsmith verify --db b.db --device cpu";
  CHECK_THAT(out(verify + shape(65) + " && " + verify + " -f gemm -r f32_r -m 64 -n 96 -k 64 --beta 1"),
             !holds("Recorded"));
  CHECK_THAT(out(verify + shape(32)), holds("Recorded the check of 1 imported winner"));
  CHECK((winners().at(0).checked && !winners().at(0).measured && !winners().at(1).checked));
  CHECK_THAT(out("gemmsmith db info b.db --json"), holds("\"awaiting_verify\": 1,"));

  // The check travels with an unchanged kernel, and no further.
  CHECK_THAT(run("gemmsmith db export b.db b.txt && gemmsmith db import b.txt c.db").err,
             holds("kept for 1 winner"));
  CHECK_THAT(run("sed '/^kernel/s/$/0/' b.txt | gemmsmith db import - c.db").err,
             holds("kept for 2 winners"));

  // This stands for a read-only file, as permissions do not bind root.
  user_sql(folder / "b.db",
           "CREATE TRIGGER stop BEFORE INSERT ON winners BEGIN SELECT RAISE(ABORT, 'stop'); END");
  const Result unrecorded = run(verify);
  CHECK(unrecorded.status == 0);
  CHECK_THAT(unrecorded.err, holds("1 imported winner is not recorded"));
}

TEST_CASE_METHOD(Tuned, "verify records nothing for the winners of another kind of device, and says so") {
  Contents contents = contents_of(folder / "a.db", Extent::selection);
  Catalog& catalog = contents.devices.at(0).catalog;
  ++catalog.device.units;
  for (Winner& winner : catalog.winners) winner.measured = winner.checked = false;
  Store store = Store::open_for_writing(folder / "b.db");
  put_contents(store, contents);
  CHECK_THAT(out("gemmsmith verify --db b.db --device cpu"),
             !holds("Recorded") && holds("2 imported winners of another kind of device"));
  CHECK(record_checks(store, device, catalog.winners) == 0);
  CHECK(record_checks(store, catalog.device, catalog.winners) == 2);
}

TEST_CASE_METHOD(Tuned, "two old kernel names import as their one successor") {
  {
    Store store = Store::open_for_writing(folder / "a.db");
    for (Winner winner : store.catalog(device).winners) {
      // The last parameter was never this large, so both names lead to its largest value.
      Kernel old = winner.solution.main_kernel();
      old.info.name = kernel + std::to_string(winner.problem.m);
      old.id += old.info.name;
      winner.solution.kernels[Role::gemm] = std::make_shared<Kernel>(old);
      store.put_winner(device, winner);
    }
  }
  CHECK_THAT(out("gemmsmith db export a.db -"), holds(kernel + "32") && holds(kernel + "64"));
  CHECK_THAT(out("gemmsmith db export a.db - | gemmsmith db import - b.db"), holds("2 winners"));
  const std::vector<Winner> winners = Store::open_for_reading(folder / "b.db").catalog(device).winners;
  REQUIRE(winners.size() == 2);
  for (const Winner& winner : winners) {
    CHECK(winner.solution.main_kernel().info.name ==
          successor_of(kernel + "32", architecture(device.arch))->info.name);
    CHECK(awaits_check(winner));
  }
  CHECK_THAT(out("gemmsmith verify --db b.db --device cpu"), holds("Recorded the check of 2 imported"));
}

TEST_CASE_METHOD(Tuned, "import reports its progress, and refits settings that a kernel refuses") {
  Catalog exported = Store::open_for_reading(folder / "a.db").catalog(device);
  exported.winners.at(0).solution.settings.splits = 7;  // It has no reduce kernel.
  size_t reports = 0;
  const Recompiled result = recompile(
      exported, [&reports](size_t done, size_t total) { CHECK((done == reports++ && total == 1)); });
  CHECK(reports == 1);
  CHECK(result.lost.empty());
  const Winner& refitted = result.catalog.winners.at(0);
  CHECK(refitted.solution.settings.splits == 1);
  CHECK((!refitted.measured && !refitted.evidence.vendor_us));
  CHECK(result.catalog.winners.at(1).measured);
}

TEST_CASE("the first release's export imports with every row") {
  const ScratchFolder folder;
  std::filesystem::copy_file(source_folder() / "tests/release1/databases/tuned.txt", folder / "a.txt");
  const Result imported = run_in(folder.path(), "gemmsmith db import a.txt a.db");
  if (imported.status == 2 && imported.err.find("x86-64-v3") != std::string::npos)
    return report_skip("the first release's export: " + imported.err);
  CAPTURE(imported.err);
  REQUIRE(imported.status == 0);
  CHECK(user_sql(
            folder / "a.db",
            "SELECT count(*), count(vendor_us) FROM winners; SELECT count(*), count(solution_id) FROM pins;"
            "SELECT count(*) FROM calls") == "3|3\n2|1\n3\n");
  CHECK(user_sql(folder / "a.db", "SELECT count(*) FROM fallbacks") ==
        run_in(folder.path(), "grep -c ^fallback a.txt").out);
}

TEST_CASE("a killed writer's journal does not reach a newly shipped file") {
  const ScratchFolder folder;
  sample_database(folder / "x.db");
  REQUIRE_FALSE(succeeded(in_child([&] {
    Store store = Store::open_for_writing(folder / "o.db");
    store.transaction([&] {
      store.put_kernel(*sample_kernel("huge", Role::gemm, 6'000'000));
      kill(getpid(), SIGKILL);
    });
    return true;
  })));
  REQUIRE(files_in(folder.path()).contains("o.db-journal"));
  const std::string removal = GENERATE("rm o.db", ": > o.db", "true");
  const std::string command = GENERATE("ship x.db o.db", "merge o.db x.db");
  CAPTURE(removal, command);
  CHECK(run_in(folder.path(), removal + " && gemmsmith db " + command).status == 0);
  const Store store = Store::open_for_reading(folder / "o.db");
  CHECK(store.check() == 0);
  CHECK(store.catalog(sample_device()).winners.size() == 2);
  CHECK(files_in(folder.path()) == std::set<std::string>{"o.db", "x.db"});
}

TEST_CASE("ship keeps permissions, and leaves no draft when a signal ends it") {
  const ScratchFolder folder;
  sample_database(folder / "a.db");
  const auto run = [&folder](const std::string& line) { return run_in(folder.path(), "umask 022; " + line); };
  const std::string ship = "gemmsmith db ship a.db s.db >&2 && stat -c %a s.db";
  CHECK(run("chmod 600 a.db && " + ship).out == "600\n");
  CHECK(run("chmod 644 a.db && " + ship).out == "600\n");
  CHECK(run("rm s.db && " + ship).out == "644\n");

  const std::string before = bytes_of(folder / "s.db");
  CHECK(run("ulimit -c 0; ulimit -f 8; " + ship).status != 0);  // SIGXFSZ arrives in mid-write.
  CHECK((bytes_of(folder / "s.db") == before));
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db", "s.db"});
}

TEST_CASE("the tuner's writes share a commit") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  const auto commits = [&path] { return int{bytes_of(path).at(27)}; };  // SQLite counts them in its header.
  const int before = commits();
  tuner::StoreWriter writer(Store::open_for_writing(path), std::chrono::hours(1));
  for (int64_t m = 10; m < 20; ++m) {
    writer.post([m](Store& store) { store.put_pin(sample_device(), {sample_problem(m)}); });
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  writer.finish();
  CHECK(commits() == before + 1);
  CHECK(user_sql(path, "SELECT count(*) FROM pins") == "12\n");
}

TEST_CASE("a write of the tuner's that fails is reported") {
  tuner::StoreWriter writer(Store::in_memory());
  writer.post([](Store&) { throw Error("the disk is full"); });
  CHECK_THROWS_WITH(writer.finish(), "the disk is full");
  CHECK_THROWS_WITH(writer.post([](Store&) {}), "the disk is full");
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
  CHECK(out("gemmsmith db pin all.db --remove --assume compute=tf32" + shape(32)) == "removed 1 pin\n");
}

TEST_CASE_METHOD(Tuned, "verify and pin skip the records that have no kernels, as tune does") {
  std::ofstream(folder / "app.csv") << "m,n,k,type,out_type\n64,96,64,f32,f32\n32,32,32,f8e4m3,f8e4m3\n";
  CHECK_THAT(out("gemmsmith verify app.csv --db a.db --device cpu"),
             holds("1 problem") && holds("All passed"));
  CHECK_THAT(out("gemmsmith db pin a.db app.csv --kernel " + kernel), holds("gemm f32 NN 64x96x64"));
}

TEST_CASE("a merge says which models it took for one device") {
  const ScratchFolder folder;
  sample_database(folder / "a.db", sample_amd_device());
  sample_database(folder / "b.db", sample_amd_device("Generic Graphics"));
  CHECK_THAT(run_in(folder.path(), "gemmsmith db merge c.db a.db b.db").err,
             holds("\"Card A\" and \"Generic Graphics\" count as one device"));
  CHECK_THAT(run_in(folder.path(), "gemmsmith db info c.db").err, !holds("one device"));
}

TEST_CASE("diff puts the largest weighted change first") {
  const ScratchFolder folder;
  const DeviceInfo card = sample_amd_device();
  sample_database(folder / "old.db", card);
  {
    Store store = Store::open_for_writing(sample_database(folder / "new.db", card));
    store.put_device(sample_amd_device("Generic Graphics"));
    store.put_winner(card, sample_winner(1, sample_solution("slower"), 13));   // 5 calls, 3 us more.
    store.put_winner(card, sample_winner(2, sample_solution("faster"), 7.5));  // 7 calls, 2.5 us less.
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
  std::filesystem::copy_file(source_folder() / "tests/release1/databases/x86-64-v3.db", folder / "a.db");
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

  std::ofstream(folder / "app.csv") << "op,m,n,k,activation\ngemm,64,96,64,\nsyrk,8,8,8,\ngemm,8,8,8,relu\n";
  for (const std::string command : {"verify", "bench --effort quick"}) {
    const Result result = run("gemmsmith " + command + " app.csv --db a.db --device cpu");
    CHECK(result.status == 0);
    CHECK_THAT(result.err, holds("skipped 2 problems: the first release"));
    CHECK(run("gemmsmith " + command + " app.csv --db b.db --device cpu").status == 1);
  }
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
