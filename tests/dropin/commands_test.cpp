// gemmsmith record, tune and run, on programs that call the stand-ins.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "problems/logs/read_log.h"
#include "tests/dropin/on_stand_ins.h"
#include "tests/support/program.h"

namespace gemmsmith::test {
namespace {

namespace fs = std::filesystem;

/// An installation whose drop-in takes the CPU for its GPU, and whose path LD_PRELOAD cannot spell.
const std::string& installed_program() {
  static const ScratchFolder folder;
  static const std::string program = [] {
    for (const char* part : {"a prefix/bin", "a prefix/lib"}) fs::create_directories(folder / part);
    fs::copy_file(GEMMSMITH_PROGRAM, folder / "a prefix/bin/gemmsmith");
    fs::create_symlink(GEMMSMITH_PRELOAD_ON_CPU, folder / "a prefix/lib/libgemmsmith-preload.so");
    return folder / "a prefix/bin/gemmsmith";
  }();
  return program;
}

/// A folder in which `./app` makes three calls, and `$installed` is that installation's command.
class Playground : public ScratchFolder {
 public:
  Playground() {
    std::ofstream(*this / "app") << "#!/bin/sh\nexec '" << fs::read_symlink("/proc/self/exe").string()
                                 << "' 'application: three calls' >/dev/null\n";
    fs::permissions(*this / "app", fs::perms::owner_all);
  }

  [[nodiscard]] Result run(const std::string& line) const {
    return run_in(path(), "export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0; installed='" +
                              installed_program() + "'; " + line);
  }

  [[nodiscard]] int64_t calls_in(const std::string& log) const {
    const Workload workload = logs::read_log(*this / log).workload;
    int64_t calls = 0;
    for (const WorkloadEntry& entry : workload.entries) calls += entry.calls;
    return calls;
  }
};

TEST_CASE("application: three calls", "[.]") {
  Device& cpu = start_application();
  for (const int n : {24, 24, 900}) {
    if (fate_of_sgemm(kNvidia, {cpu, 40, n, 16}) == "wrong") _exit(1);
  }
  _exit(0);  // As Python's forked workers do, with no exit handlers.
}

TEST_CASE("record follows child processes, passes on the status, and leaves only the log") {
  const Playground here;
  const Result result = here.run(
      "gemmsmith record -o app.log -- sh -c 'app=$PWD/app; cd /; $app & $app; wait; echo \"$1\"; exit 7' sh "
      "'[-o, --]'");
  CHECK(result.status == 7);
  CHECK(result.out == "[-o, --]\n");
  CHECK_THAT(result.err, holds("served 0 of 6 calls") && holds("forwarded 6, as they were being recorded") &&
                             holds("recorded 2 problems in app.log"));
  CHECK(here.calls_in("app.log") == 6);
  CHECK(here.run("gemmsmith record -o app.log -- ./app; ls -A").out == "app\napp.log\n");
  CHECK(here.calls_in("app.log") == 3);
}

TEST_CASE("the commands say why they saw nothing") {
  const Playground here;
  const Result recorded = here.run("gemmsmith record -o app.log -- env true");
  CHECK(recorded.status == 0);
  CHECK_THAT(recorded.err, holds("served 0 of 0 calls") && holds("before the program ended") &&
                               holds("app.log was not written"));
  const Result tuned = here.run("gemmsmith tune --db app.db -- env true");
  CHECK(tuned.status == 1);
  CHECK_THAT(tuned.err, holds("served 0 of 0 calls") && holds("nothing to tune"));
}

TEST_CASE("bad usage is refused before the program runs") {
  const Playground here;
  using Case = std::pair<std::string, std::string>;
  const auto [line, message] =
      GENERATE(Case{"gemmsmith record -o app -- touch ran", "is not a recorded log"},
               Case{"printf '\\nrocblas-bench -m 8' > a.log; gemmsmith record -o a.log -- touch ran",
                    "is not a recorded log"},
               Case{"gemmsmith record -o no/app.log -- touch ran", "cannot write there"},
               Case{"gemmsmith record -o app.log --", "no program"},
               Case{"gemmsmith record -o app.log -- ./absent", "cannot run \"./absent\""},
               Case{"gemmsmith run --db absent.db -- touch ran", "absent.db"},
               Case{"gemmsmith tune -- touch ran", "--db is required"},
               Case{"gemmsmith tune --db a.db --budget soon -- touch ran", "--budget"},
               Case{"gemmsmith tune --db a.db --top none -- touch ran", "--top"},
               Case{"gemmsmith tune --db a.db --max-kernels 0 -- touch ran", "--max-kernels"},
               Case{"gemmsmith tune --db a.db --param colour=1 -- touch ran", "which is no parameter"},
               Case{"gemmsmith record -o app.log touch ran", "a program goes after --"},
               Case{"gemmsmith tune --db a.db --assume colour=red -- touch ran", "--assume"},
               Case{"export PMI_SIZE=2 PMI_RANK=1; gemmsmith tune --db a.db -- touch ran",
                    "put the launcher after --"});
  const Result result = here.run(line);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, holds(message));
  CHECK_FALSE(fs::exists(here / "ran"));
}

TEST_CASE("a database that is read-only is refused before the program runs") {
  const Playground here;
  const ScratchDatabase database({cpu_winner(problem_of(40, 24, 16))});
  fs::copy_file(database.path(), here / "app.db");
  const std::string as_user = geteuid() == 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-all " : "";
  CHECK_THAT(
      here.run("chmod a-w app.db; " + as_user + GEMMSMITH_PROGRAM " tune --db app.db -- touch ran").err,
      holds("cannot write there"));
  CHECK_FALSE(fs::exists(here / "ran"));
}

TEST_CASE("a signal reaches the program, whose calls are kept, and its death is ours") {
  const Playground here;
  Process command({"env", "-C", here.path(), "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
                   GEMMSMITH_PROGRAM, "record", "-o", "app.log", "--", "sh", "-c",
                   "./app; kill -TERM $PPID; exec sleep 100"});
  CHECK_FALSE(command.wait());
  CHECK_THAT(command.ending(), holds(strsignal(SIGTERM)));
  CHECK_THAT(command.output(), holds("sh was ended by a signal") && holds("served 0 of 3 calls"));
  CHECK(here.calls_in("app.log") == 3);
}

TEST_CASE("a hang-up stops the command, except under nohup") {
  const Playground here;
  const std::string tune =
      GEMMSMITH_PROGRAM " tune --dry-run --device cpu -- sh -c './app; trap \"\" HUP; kill -HUP $PPID'";
  CHECK_THAT(here.run("env --default-signal=HUP " + tune).err, holds("stopped before tuning"));
  const Result result = here.run("nohup " + tune);
  CHECK(result.status == 0);
  CHECK_THAT(result.out, holds("gemm f32 TN 40x900x16"));
}

TEST_CASE("a script needs no #! line, and a shell's command may be of any length") {
  const Playground here;
  CHECK(
      here.run("echo './app; exit $1' > job; chmod +x job; gemmsmith record -o app.log -- ./job 7").status ==
      7);
  CHECK(here.calls_in("app.log") == 3);
  const std::string command = "./app; true " + std::string(300, 'x') + " train.py";
  CHECK(here.run("gemmsmith tune --dry-run --device cpu -- sh -c '" + command + "'").status == 0);
}

TEST_CASE("the recording and the status survive when nobody reads our messages") {
  const Playground here;
  // The program waits until the pipe's reader has gone.
  const std::string record =
      "gemmsmith record -o app.log -- sh -c './app; until [ -e gone ]; do sleep 0.1; done; exit 7'";
  const std::string line =
      GENERATE_REF("touch gone; " + record + " 2>/dev/full; echo $? > status",
                   "{ " + record + "; echo $? > status; } 2>&1 | { exec <&-; touch gone; }");
  CHECK(here.run(line + "; cat status").out == "7\n");
  CHECK(here.calls_in("app.log") == 3);
}

TEST_CASE("application: a daemon that reuses the log's descriptor", "[.]") {
  Device& cpu = start_application();
  fate_of_sgemm(kNvidia, {cpu, 40, 24, 16});
  const int own = creat("own", 0600);
  for (const auto& link : fs::directory_iterator("/proc/self/fd")) {
    if (fs::read_symlink(link).extension() == ".log") dup2(own, std::stoi(link.path().filename()));
  }
  fate_of_sgemm(kNvidia, {cpu, 40, 24, 16});
  _exit(0);
}

TEST_CASE("the recorder never writes to a file of the program's") {
  const Playground here;
  CHECK(here.run("sed -i 's/three calls/a daemon*/' app; gemmsmith record -o app.log -- ./app").status == 0);
  CHECK(fs::file_size(here / "own") == 0);
  CHECK(here.calls_in("app.log") == 2);
}

TEST_CASE("a program that is built with GCC's address sanitizer starts") {
  const Playground here;
  const Result result = here.run(
      "echo 'int main() { return 7; }' | g++ -xc++ -fsanitize=address - -o checked && "
      "ASAN_OPTIONS=detect_leaks=0 gemmsmith record -o app.log -- ./checked");
  CHECK(result.status == 7);
}

TEST_CASE("record follows MPI ranks, whether it starts them or is one") {
  const Playground here;
  CHECK(here.run("export PMI_SIZE=2 PMI_RANK=1; gemmsmith record -o app.log -- ./app").status == 0);
  CHECK(here.calls_in("app.1.log") == 3);

  // As Open MPI does on another machine, this passes on only the variables that -x names.
  std::ofstream(here / "mpirun") << R"script(#!/bin/sh
[ "$1" = --version ] && echo www.open-mpi.org && exit
for program in first second; do
  kept=
  while [ "$1" = -x ]; do kept="$kept $2=$(printenv $2)"; shift 2; done
  env -i ASAN_OPTIONS=$ASAN_OPTIONS $kept "$1"
  [ "$2" != : ] || shift 2
done
)script";
  CHECK_THAT(here.run("chmod +x mpirun; gemmsmith record -o app.log -- ./mpirun ./app : ./app").err,
             holds("served 0 of 6 calls"));
  CHECK(here.calls_in("app.log") == 6);
}

TEST_CASE("a script that is only named like mpirun runs once") {
  const Playground here;
  CHECK(here.run("printf '#!/bin/sh\\necho ran >> runs' > mpirun_job.sh; chmod +x mpirun_job.sh; "
                 "gemmsmith record -o app.log -- ./mpirun_job.sh; cat runs")
            .out == "ran\n");
}

/// With `sgemm`, which makes one call on a stand-in's handle.
constexpr const char* kCaller = R"c(
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#define PARAMETERS void* h, int s, int t, int m, int n, int k, float* alpha, float* a, int lda, float* b, int ldb, float* beta, float* c, int ldc
int cublasSgemm_v2(PARAMETERS);
static int sgemm(void) {
  static long handle[4];
  static float one = 1, a, b, c;
  return cublasSgemm_v2(handle, 0, 0, 1, 1, 1, &one, &a, 1, &b, 1, &one, &c, 1);
}
)c";

/// Compiles kCaller and `code`.
void build(const Playground& here, const std::string& code, const std::string& arguments) {
  std::ofstream(here / "code.c") << kCaller << code;
  const Result result = here.run("cc code.c " + arguments);
  INFO(result.err);
  REQUIRE(result.status == 0);
}

TEST_CASE("a plugin that called BLAS can be unloaded, and built anew") {
  const Playground here;
  for (const std::string number : {"1", "2"})
    build(here, "int work(void) { sgemm(); return " + number + "; }",
          "-shared -fPIC " GEMMSMITH_STAND_IN " -o build" + number);
  build(here, R"c(int main(int count, char** builds) {
    while (*++builds != NULL && rename(*builds, "plugin.so") == 0) {
      void* plugin = dlopen("./plugin.so", RTLD_NOW);
      printf("%d", ((int (*)(void))dlsym(plugin, "work"))());
      dlclose(plugin);
    }
  })c",
        "-O1 -o host");
  const Result result = here.run("gemmsmith record -o app.log -- ./host build1 build2");
  CHECK(result.out == "12");
  CHECK_THAT(result.err, holds("served 0 of 2 calls"));
}

TEST_CASE("a program that looks for a routine before it loads the library finds none") {
  const Playground here;
  const std::string scope = GENERATE("RTLD_DEFAULT", "RTLD_NEXT", "dlopen(NULL, RTLD_NOW)");
  build(here, R"c(int main(int count, char** words) {
    void* scope = SCOPE;
    printf("%d", dlsym(scope, "cublasSgemm_v2") == NULL && dlerror() != NULL);
    printf("%d", dlsym(scope, "hipDeviceReset") == NULL);
    dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
    printf("%d", dlsym(scope, "cublasSgemm_v2") != NULL && dlerror() == NULL);
  })c",
        "-O1 '-DSCOPE=" + scope + "' -o host");
  CHECK(here.run("gemmsmith record -o app.log -- ./host " GEMMSMITH_STAND_IN).out == "111");
}

TEST_CASE("a tracer that the user preloads gets each call once, and so do we") {
  const Playground here;
  build(here, R"c(int cublasSgemm_v2(PARAMETERS) {
    int (*next)(PARAMETERS) = dlsym(RTLD_NEXT, "cublasSgemm_v2");
    const int status = next(h, s, t, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    printf("traced ");
    return status;
  })c",
        "-shared -fPIC -o tracer.so");
  build(here, R"c(int main(void) { printf("%d", sgemm()); })c", GEMMSMITH_STAND_IN " -o host");
  const Result result = here.run("LD_PRELOAD=./tracer.so gemmsmith record -o app.log -- ./host");
  CHECK(result.out == "traced 77");
  CHECK_THAT(result.err, holds("served 0 of 1 call"));
}

TEST_CASE("the commands say if a worker that made calls is still running") {
  const Playground here;
  build(
      here,
      R"c(int main(void) { sgemm(); return system("touch called; until [ -e done ]; do sleep 0.1; done"); })c",
      GEMMSMITH_STAND_IN " -o worker");
  CHECK_THAT(here.run("gemmsmith record -o app.log -- sh -c './worker & until [ -e called ]; do sleep 0.1; "
                      "done'; touch done; sleep 1")
                 .err,
             holds("later calls of that are missed"));
  CHECK_THAT(here.run("gemmsmith record -o app.log -- ./worker").err,
             holds("served 0 of 1 call") && !holds("later calls"));
}

TEST_CASE("a recording that cannot be written is kept, and one may go to a pipe") {
  const Playground here;
  const Result result = here.run("gemmsmith record -o app.log -- sh -c './app; echo notes > app.log'");
  CHECK(result.status != 0);
  CHECK_THAT(result.err, holds("the recording is kept in the .log files of"));
  REQUIRE(here.run("cat gemmsmith-*/*.log > kept.log").status == 0);
  CHECK(here.calls_in("kept.log") == 3);
  REQUIRE(here.run("gemmsmith record -o /dev/fd/3 -- ./app 3>&1 | cat > piped.log").status == 0);
  CHECK(here.calls_in("piped.log") == 3);
}

TEST_CASE("run serves a program's calls, and compares it with a plain run") {
  const Playground here;
  const ScratchDatabase database({cpu_winner(problem_of(40, 24, 16))});
  fs::copy_file(database.path(), here / "app.db");
  const Result once = here.run("\"$installed\" run --db app.db -- sh -c 'app=$PWD/app; cd /; $app; exit 3'");
  CHECK(once.status == 3);
  CHECK_THAT(once.err, holds("served 2 of 3 calls") && holds("forwarded 1, as it is not tuned"));

  const Result compared = here.run(
      "\"$installed\" run --db app.db --math split --compare --repeat 2 -- sh -c './app; echo "
      "${LD_PRELOAD:+preloaded $GEMMSMITH_MATH}.'");
  CHECK(compared.status == 0);
  CHECK(compared.out == "preloaded split.\n.\npreloaded split.\n.\n");
  CHECK_THAT(compared.err,
             holds("a speed-up of") && holds("the fastest of 2 runs each") && !holds("is noise"));
  const Result idle = here.run("echo input > file; \"$installed\" run --db app.db --compare -- cat < file");
  CHECK(idle.out == "input\ninput\n");
  CHECK_THAT(idle.err, holds("no call was served, so any gain is noise"));
  const Result failed = here.run("\"$installed\" run --db app.db --compare -- sh -c 'echo ran; exit 3'");
  CHECK((failed.status == 3 && failed.out == "ran\n"));
  CHECK_THAT(failed.err, holds("no comparison"));
}

TEST_CASE("tune records a program and tunes its calls, and still takes a log after --") {
  const Playground here;
  const Result result = here.run(
      "gemmsmith tune --db app.db --device cpu --param tile_m=64 --param tile_n=192 --budget 5s -- sh -c "
      "'./app; exit 3'");
  CHECK(result.status == 3);
  CHECK_THAT(result.err, holds("served 0 of 3 calls") && holds("recorded 2 problems"));
  CHECK(Store::open_for_reading(here / "app.db").catalog(open_device("cpu")->info()).winners.size() == 2);
  CHECK_THAT(
      here.run("gemmsmith record -o app.log -- ./app; gemmsmith tune --dry-run --device cpu -- app.log").out,
      holds("gemm f32 TN 40x900x16"));
  const Result read = here.run("chmod +x app.log; gemmsmith tune --dry-run --device cpu -- ./app.log");
  CHECK_THAT(read.out, holds("gemm f32 TN 40x900x16"));
  CHECK_THAT(read.err, holds("is read as a log"));
  CHECK(here.run("ls -d app.db.recorded-*").status != 0);
}

TEST_CASE("a recording outlives a tuning that has no GPU, or too little time") {
  const Playground here;
  using Case = std::pair<std::string, int>;
  const auto [flags, status] =
      GENERATE(Case{"", 2}, Case{"--device all", 2}, Case{"--device cpu --budget 0.001s", 0});
  const Result result =
      here.run("export CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1; gemmsmith tune --db app.db " + flags +
               " -- ./app");
  CHECK(result.status == status);
  REQUIRE(here.run("mv app.db.recorded-*/app.log .").status == 0);
  CHECK(here.calls_in("app.log") == 3);
}

TEST_CASE("a recording outlives a tuning that fails, under the name of the program's script") {
  const Playground here;
  const Result result =
      here.run("cp app train.sh; gemmsmith tune --db app.db --device cpu --param tile_m=1 -- sh train.sh");
  CHECK(result.status != 0);
  CHECK_THAT(result.err, holds("the recording is kept in ./app.db.recorded-"));
  REQUIRE(here.run("mv app.db.recorded-*/train.log .").status == 0);
  CHECK(here.calls_in("train.log") == 3);
}

}  // namespace
}  // namespace gemmsmith::test
