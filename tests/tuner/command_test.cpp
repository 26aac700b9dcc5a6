// `tune` and `compile` as users run them: killed, interrupted, several at once, and under MPI.
#include <fmt/core.h>

#include <csignal>
#include <functional>
#include <memory>
#include <thread>

#include "base/processes/process.h"
#include "base/stopwatch.h"
#include "base/text.h"

#include "runtime/device.h"
#include "solutiondb/store.h"
#include "tests/cli/program.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"

namespace gemmsmith::test {
namespace {

/// Small shapes and one kernel, so that a run is soon over.
class Scenario {
 public:
  explicit Scenario(size_t shapes = 60) : shapes(shapes) {
    std::ofstream log(folder / "shapes.sh");
    for (size_t i = 0; i < shapes; ++i) {
      log << fmt::format("rocblas-bench -f gemm -r f32_r -m 96 -n {} -k 64 --lda 96 --ldb 64 --ldc 96\n",
                         40 + i);
    }
  }

  [[nodiscard]] std::string command() const {
    return fmt::format(
        "'{}' tune '{}' --db '{}' --device cpu --param tile_m=128 --param tile_n=192 --param tile_k=256",
        GEMMSMITH_PROGRAM, folder / "shapes.sh", database);
  }

  /// The dates of the measured winners.
  [[nodiscard]] std::map<Problem, std::string> measured() const {
    std::map<Problem, std::string> dates;
    for (const Catalog& catalog : Store::open_for_reading(database).catalogs()) {
      for (const Winner& winner : catalog.winners) {
        if (winner.measured) dates[winner.problem] = winner.evidence.date;
      }
    }
    return dates;
  }

  /// Signals the process whose id is in the file `pid_file`, once there is a winner. It may have ended by
  /// then.
  void signal_after_first_winner(const std::string& pid_file, int signal) const {
    const auto has_winner = [this] {
      try {
        return !measured().empty();
      } catch (const BadDatabase&) {
        return false;  // Not created yet.
      }
    };
    for (const Stopwatch waited; !has_winner() && waited.seconds() < 300;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    pid_t pid = 0;
    std::ifstream(folder / pid_file) >> pid;
    REQUIRE(pid > 0);
    kill(pid, signal);
  }

  /// Runs `line`, which must finish the job and leave alone what is there.
  void check_resumes(const std::string& line) const {
    Store::open_for_reading(database).check();
    const auto before = measured();
    REQUIRE(!before.empty());
    CHECK(before.size() < shapes);
    const Result result = run(line);
    CAPTURE(result.err);
    CHECK(result.status == 0);
    CHECK_THAT(result.out,
               holds(fmt::format("{} shapes measured ({} before this run)", shapes, before.size())));
    CHECK(measured().size() == shapes);
  }

  size_t shapes;
  ScopedVariable one_thread{"GEMMSMITH_THREADS", "1"};
  ScratchFolder folder;
  std::string database = folder / "test.db";
};

/// A quick run may end before a signal arrives, so `interrupt` is given more shapes until it leaves some
/// undone.
std::unique_ptr<Scenario> interrupted(const std::function<void(const Scenario&)>& interrupt) {
  for (size_t shapes = 60;; shapes *= 3) {
    auto scenario = std::make_unique<Scenario>(shapes);
    interrupt(*scenario);
    if (scenario->measured().size() < shapes) return scenario;
    REQUIRE(shapes < 5000);
  }
}

TEST_CASE("after kill -9 or Ctrl-C the winners are intact, and the same command resumes") {
  const int signal = GENERATE(SIGKILL, SIGINT);
  bool succeeded = false;
  std::string output;
  const auto scenario = interrupted([&](const Scenario& attempt) {
    Process tuner(
        {"sh", "-c", fmt::format("echo $$ >'{}'; exec {}", attempt.folder / "pid", attempt.command())});
    attempt.signal_after_first_winner("pid", signal);
    succeeded = tuner.wait();
    output = tuner.output();
  });
  CHECK(!succeeded);
  if (signal == SIGINT) CHECK_THAT(output, holds("the same command carries on"));
  scenario->check_resumes(scenario->command());
}

TEST_CASE("a database that cannot grow ends the run with a message, and keeps its winners") {
  const Scenario scenario;
  REQUIRE(run(scenario.command() + " --top 2").status == 0);
  const auto blocks = std::filesystem::file_size(scenario.database) / 512;
  const Result full = run(fmt::format("trap '' XFSZ; ulimit -f {}; {}", blocks, scenario.command()));
  CHECK(full.status == 1);
  CHECK_THAT(full.err, holds(scenario.database));
  scenario.check_resumes(scenario.command());
}

TEST_CASE("several tuners write one database at once") {
  const Scenario scenario;
  Process first({"sh", "-c", scenario.command()}), second({"sh", "-c", scenario.command()});
  CHECK(first.wait());
  CHECK(second.wait());
  Store::open_for_reading(scenario.database).check();
  CHECK(scenario.measured().size() == scenario.shapes);
}

#ifdef GEMMSMITH_MPIEXEC
/// Open MPI on the loopback interface, with more ranks than cores, and as any user. It leaks in plug-ins that
/// it unloads, and LeakSanitizer needs whole stacks to tell those leaks from ours.
const std::string kMpiSettings =
    "LSAN_OPTIONS=\"$LSAN_OPTIONS:fast_unwind_on_malloc=0\" "
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
    "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo ";
#endif

TEST_CASE("tasks that a launcher started but MPI did not connect refuse to tune") {
  const Scenario scenario;
#ifdef GEMMSMITH_MPIEXEC
  const Result result = run(kMpiSettings + "SLURM_STEP_NUM_TASKS=4 " + scenario.command());
  CHECK_THAT(result.err, holds("4 tasks were launched") && holds("--mpi=pmix"));
#else
  const Result result = run("SLURM_STEP_NUM_TASKS=4 " + scenario.command());
#endif
  CHECK(result.status == 2);
  CHECK(!std::filesystem::exists(scenario.database));
}

TEST_CASE("three ranks leave one database, and resume after a rank is killed") {
#ifdef GEMMSMITH_MPIEXEC
  std::string line;
  bool succeeded = false;
  const auto scenario = interrupted([&](const Scenario& attempt) {
    std::ofstream(attempt.folder / "rank.sh") << fmt::format(
        "echo $$ >'{}'$OMPI_COMM_WORLD_RANK$PMI_RANK\nexec {}\n", attempt.folder / "pid", attempt.command());
    line = fmt::format("{} exec '{}' -n 3 --bind-to none sh '{}' </dev/null", kMpiSettings, GEMMSMITH_MPIEXEC,
                       attempt.folder / "rank.sh");
    Process job({"sh", "-c", line});
    attempt.signal_after_first_winner("pid2", SIGKILL);
    succeeded = job.wait();
  });
  CHECK(!succeeded);
  scenario->check_resumes(line);
  CHECK_THAT(run(line).out, holds("on 3 devices"));
#else
  report_skip("MPI is not installed");
#endif
}

TEST_CASE("bad flags and an absent device give one message, and no database") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"tune --device cuda:99", "no device cuda:99"},
      {"tune --device cpu --budget soon", "--budget"},
      {"tune --device cpu --max-kernels 0", "--max-kernels is \"0\""},
      {"tune --device cpu --param tile_m", "--param is \"tile_m\""},
      {"tune --device cpu --param tile=64", "no parameter"},
      {"tune --device cpu --param tile_m=7", "leaves no candidate"},

      {"compile --arch z80", "z80"},
  }));
  const ScratchFolder folder;
  const Result result =
      run(fmt::format("gemmsmith {} -r f32_r -m 8 -n 8 -k 8 --db '{}'", arguments, folder / "new.db"));
  CAPTURE(arguments);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, holds(message));
  CHECK(!std::filesystem::exists(folder / "new.db"));
}

TEST_CASE("a budget that measures nothing says so, and --fresh searches again") {
  const Scenario scenario(2);
  CHECK_THAT(run(scenario.command() + " --budget 0.001s").out,
             holds("before anything was measured") && holds("larger --budget"));
  CHECK_THAT(run(scenario.command()).out, holds("2 shapes measured, ") && !holds("budget"));
  CHECK_THAT(run(scenario.command()).out, holds("(2 before this run), 0 candidates tried"));
  CHECK_THAT(run(scenario.command() + " --fresh").out, holds("2 shapes measured, 2 candidates tried"));
}

TEST_CASE("a shape that would outlast the budget is not blamed on the clock, and hurries no other") {
  const Scenario scenario(GENERATE(0, 1));
  std::ofstream(scenario.folder / "shapes.sh", std::ios::app)
      << "rocblas-bench -f gemm -r f32_r -m 200000 -n 200000 -k 200000\n";
  CHECK_THAT(run(scenario.command() + " --budget 1000s").out,
             holds(counted(static_cast<int64_t>(scenario.shapes), "shape") + " measured") &&
                 holds("1 shape would take longer to tune than the budget allows") &&
                 holds("larger --budget") && !holds("ran out") && !holds("cut short"));
}

TEST_CASE("a dry run lists candidates and rejections") {
  const Result result =
      run("gemmsmith tune -r f32_r -m 512 -n 512 -k 512 --device cpu --dry-run --param tile_m=128");
  CHECK(result.status == 0);
  CHECK_THAT(result.out,
             holds("cpu_f32_nn_m128_") && !holds("cpu_f32_nn_m64_") && holds("left out by --param"));
}

TEST_CASE("compile stores predictions, tune measures them, and compile then leaves them alone") {
  const Scenario scenario;
  const std::string tune = scenario.command() + " --top 3";
  REQUIRE(run(scenario.command() + " --top 1").status == 0);
  const DeviceInfo device = Store::open_for_reading(scenario.database).devices().at(0);
  const std::string compile =
      fmt::format("gemmsmith compile '{}' --top 3 --param tile_k=256 --db '{}' --arch {}",
                  scenario.folder / "shapes.sh", scenario.database, device.arch);
  CHECK_THAT(run(compile).out, holds("predicted") && holds("Nothing was timed"));
  CHECK(scenario.measured().size() == 1);
  CHECK(run(tune).status == 0);
  const auto measured = scenario.measured();
  CHECK(measured.size() == 3);
  CHECK(run(compile).status == 0);
  CHECK(scenario.measured() == measured);
}

TEST_CASE("problems without kernels are skipped by name, and one that allows TF32 is tuned as itself") {
  const Scenario scenario;
  const std::string header = "op,type,out_type,m,n,k,compute,activation\n";
  const std::string unsupported =
      "gemm,i8,i8,32,32,32,default,none\ngemm,i8,i8,64,32,32,default,none\ngemm,f64,f64,32,32,32,default,"
      "relu\n";
  const std::string log = scenario.folder / "shapes.sh",
                    on_database = " '" + log + "' --db '" + scenario.database + "'";
  const std::string csv = scenario.folder / "bench.csv";
  const std::vector<std::string> commands{
      scenario.command(), "gemmsmith compile --arch " + open_device("cpu")->info().arch + on_database,
      "gemmsmith bench --device cpu --csv '" + csv + "'" + on_database};
  const bool anything_left = GENERATE(false, true);
  std::ofstream(log) << header << unsupported << (anything_left ? "gemm,f32,f32,96,40,64,tf32,none\n" : "");
  for (const std::string& command : commands) {
    const Result result = run(command);
    CAPTURE(command, result.err);
    CHECK(result.status == (anything_left ? 0 : 2));
    CHECK_THAT(result.err, holds("skipped 2 problems: gemmsmith has no kernels for i8") &&
                               holds("skipped 1 problem: gemmsmith has no kernels for a fused relu"));
  }
  if (!anything_left) return;
  REQUIRE(scenario.measured().size() == 1);
  CHECK(scenario.measured().begin()->first.compute == Compute::tf32);
  CHECK_THAT(run("cat '" + csv + "'").out,
             holds(",type_b,compute,scale_a,scale_b,activation,aux,gram,groups,") && holds(",exact,") &&
                 holds(",f32,tf32,none,none,none,0,0,0,"));
}

}  // namespace
}  // namespace gemmsmith::test
