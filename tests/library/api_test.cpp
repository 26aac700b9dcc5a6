// The C API on real devices.
#include <malloc.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>
#include <thread>
#include <utility>

#include "base/processes/process.h"
#include "base/text.h"
#include "runtime/api/compact_selections.h"
#include "runtime/api/internals.h"
#include "runtime/library.h"
#include "tests/library/databases.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tests/support/folders.h"

namespace {
thread_local int64_t allocations = 0;  ///< Stays 0 under a sanitizer, which has its own operator new.
}  // namespace

#if !GEMMSMITH_SANITIZED
void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes == 0 ? 1 : bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
#endif

namespace gemmsmith::test {
namespace {

DeviceInfo cpu() { return open_device("cpu")->info(); }

Catalog catalog_of(const DeviceInfo& device, std::vector<Winner> winners) {
  const Problem first = winners.at(0).problem;
  return {device,
          std::move(winners),
          {},
          {fallbacks_for(first, device).at(first.trans_a == Trans::none ? 0 : 2)}};
}

class Database {
 public:
  explicit Database(const Catalog& catalog) { write_database(path, catalog); }

  [[nodiscard]] Handle open(const char* device = "cpu") const {
    gemmsmith_handle* handle = nullptr;
    REQUIRE(gemmsmith_open(path.c_str(), device, &handle) == GEMMSMITH_OK);
    return {handle, &gemmsmith_close};
  }

  ScratchFolder folder;
  std::string path = folder / "test.db";
};

const Database& small_database() {
  static const Database database(catalog_of(cpu(), {winner_of(gemm(256, 96, 64), cpu())}));
  return database;
}

gemmsmith_selection select(const Handle& handle, const Problem& problem) {
  const gemmsmith_problem given = to_c(problem);
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  gemmsmith_select(handle.get(), &given, GEMMSMITH_MATH_IEEE, SIZE_MAX, &selection);
  return selection;
}

/// An FP32 product of ones, or of another value, on a device, with a stream and workspace of its own.
class Ones {
 public:
  Ones(Device& device, const Problem& problem, const gemmsmith_selection& selection, int offset = 0,
       float value = 1)
      : device_(device), outputs_(problem.m * problem.n), solution_(selection.solution) {
    const std::vector<float> ones(std::max(problem.m, problem.n) * problem.k + offset, value);
    inputs_ = device.allocate(ones.size() * 4);
    output_ = device.allocate(outputs_ * 4);
    workspace_ = device.allocate(selection.workspace_bytes);
    device.copy(inputs_.get(), ones.data(), ones.size() * 4, stream_.get());
    device.fill(output_.get(), 0xFF, outputs_ * 4, stream_.get());
    call.a = call.b = inputs_.get() + offset * 4;
    call.d = output_.get();
    call.alpha = &alpha;
    call.beta = &beta;
    call.workspace = workspace_.get();
    call.workspace_bytes = selection.workspace_bytes;
    call.stream = stream_.get();
  }

  [[nodiscard]] gemmsmith_status run() const { return gemmsmith_run(solution_, &call); }
  [[nodiscard]] bool all_are(float expected) const {
    std::vector<float> result(outputs_);
    device_.copy(result.data(), output_.get(), outputs_ * 4, stream_.get());
    return result == std::vector<float>(outputs_, expected);
  }

  float alpha = 1, beta = 0;
  gemmsmith_call call = GEMMSMITH_CALL_INIT;

 private:
  Device& device_;
  size_t outputs_;
  const gemmsmith_solution* solution_;
  OwnedStream stream_ = device_.create_stream();
  Buffer inputs_, output_, workspace_;
};

bool multiplies(const Handle& handle, const Problem& problem, int offset = 0) {
  const std::shared_ptr<Device> device = open_device("cpu");
  const Ones ones(*device, problem, select(handle, problem), offset);
  return ones.run() == GEMMSMITH_OK && ones.all_are(static_cast<float>(problem.k));
}

TEST_CASE("a Gram matrix needs no b, and is not mirrored over a C") {
  Problem problem = gemm(70, 70, 9, Type::f32, Trans::transpose);
  problem.gram = true;
  const Winner winner = mirroring_winner_of(problem, cpu());
  REQUIRE(winner.solution.has(Role::mirror));
  const Handle handle = Database(catalog_of(cpu(), {winner})).open();
  const std::shared_ptr<Device> device = open_device("cpu");
  Ones ones(*device, problem, select(handle, problem));
  ones.call.b = nullptr;
  CHECK(ones.run() == GEMMSMITH_OK);
  CHECK(ones.all_are(9));

  std::vector<float> c(size_t{70} * 70, 0);
  c[70] = 5;
  ones.call.c = ones.call.d = c.data();
  ones.beta = 1;
  CHECK(ones.run() == GEMMSMITH_OK);
  CHECK(std::pair(c[1], c[70]) == std::pair(9.F, 14.F));
}

/// The winner's main kernel, compiled and then altered.
template <class Change>
Winner altered(Winner winner, Change change) {
  Compiler compiler(architecture(cpu().arch), 1);
  winner.solution = compiled(winner.solution, compiler);
  Kernel kernel = winner.solution.main_kernel();
  kernel.id = std::string(kernel.id.rbegin(), kernel.id.rend());
  change(kernel);
  winner.solution.kernels[Role::gemm] = std::make_shared<Kernel>(kernel);
  return winner;
}

TEST_CASE("the example in C runs a winner through the shared library") {
  Process example({GEMMSMITH_EXAMPLE, small_database().path});
  CHECK(example.wait());
  CHECK_THAT(example.output(), holds("(exact match): 24576 of 24576 outputs are right"));
}

TEST_CASE("a program that was compiled with the first release's header still works") {
  Process program({GEMMSMITH_RELEASE1_PROGRAM, small_database().path});
  const bool succeeded = program.wait();
  INFO(program.output());
  CHECK(succeeded);
}

TEST_CASE("opening says what is wrong") {
  const ScratchFolder folder;
  std::ofstream(folder / "text") << "no database";
  Store::open_for_writing(folder / "amd.db").put_device(architecture("gfx942").typical);
  const auto check = [](const std::string& path, const char* device, gemmsmith_status status,
                        const char* why) {
    auto* handle = reinterpret_cast<gemmsmith_handle*>(1);
    CHECK(gemmsmith_open(path.c_str(), device, &handle) == status);
    CHECK(handle == nullptr);
    CHECK_THAT(gemmsmith_last_error(), holds(why));
  };
  check(folder / "absent", "cpu", GEMMSMITH_BAD_DATABASE, "absent");
  check(folder / "text", "cpu", GEMMSMITH_BAD_DATABASE, "text");
  check(folder / "amd.db", "cpu", GEMMSMITH_NO_SOLUTION, "gfx942");
  check(small_database().path, "cuda:99", GEMMSMITH_NO_DEVICE, "cuda:99");
  CHECK(gemmsmith_open(nullptr, "cpu", nullptr) == GEMMSMITH_BAD_ARGUMENT);
}

TEST_CASE("threads share the first selection from a database whose file is gone") {
  const Problem problem = gemm(256, 96, 64);
  const Database database(catalog_of(cpu(), {winner_of(problem, cpu())}));
  const Handle handle = database.open();
  std::ofstream(database.path) << "overwritten";
  gemmsmith_selection other{};
  std::thread thread([&] { other = select(handle, problem); });
  const gemmsmith_selection own = select(handle, problem);
  thread.join();
  CHECK(own.match == GEMMSMITH_MATCH_EXACT);
  CHECK(own.solution == other.solution);
  CHECK(multiplies(handle, problem));
}

TEST_CASE("selecting names the field that is wrong") {
  const Handle handle = small_database().open();
  const auto check = [&](auto change, gemmsmith_status status, const char* why) {
    gemmsmith_problem problem = to_c(gemm(49, 8, 8));
    change(problem);
    gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
    CHECK(gemmsmith_select(handle.get(), &problem, GEMMSMITH_MATH_IEEE, 0, &selection) == status);
    CHECK(selection.match == GEMMSMITH_MATCH_NONE);
    CHECK_THAT(gemmsmith_last_error(), holds(why));
  };
  check([](auto& p) { p.batch = 4; }, GEMMSMITH_BAD_ARGUMENT, "stride_c");
  check([](auto& p) { p.lda = 48; }, GEMMSMITH_BAD_ARGUMENT, "lda");
  check([](auto& p) { p.type = 0; }, GEMMSMITH_BAD_ARGUMENT, "type is 0");
  check([](auto& p) { p.type = GEMMSMITH_I32 + 1; }, GEMMSMITH_BAD_ARGUMENT, "type is 13");
  check([](auto& p) { p.scale_a = GEMMSMITH_SCALE_BLOCK128 + 1; }, GEMMSMITH_BAD_ARGUMENT, "scale_a is 5");
  check([](auto& p) { p.scale_a = GEMMSMITH_SCALE_TENSOR; }, GEMMSMITH_NO_SOLUTION, "scaled f32 operands");
  check([](auto& p) { p.activation = GEMMSMITH_ACTIVATION_SWIGLU; }, GEMMSMITH_BAD_ARGUMENT, "even m");
  check([](auto& p) { p.op = GEMMSMITH_OP_TRMM + 1; }, GEMMSMITH_BAD_ARGUMENT, "op is 9");
  check([](auto& p) { p.m = p.lda = p.ldc = p.ldd = int64_t{1} << 45; }, GEMMSMITH_NO_SOLUTION, "too large");
  check([](auto& p) { p.trans_b = 'T'; }, GEMMSMITH_BAD_ARGUMENT, "trans_b");
  check([](auto& p) { p.reserved = 1; }, GEMMSMITH_BAD_ARGUMENT, "reserved");
  check([](auto& p) { p.size = 0; }, GEMMSMITH_BAD_ARGUMENT, "_INIT");
  check([](auto& p) { p.type = p.out_type = GEMMSMITH_F64; }, GEMMSMITH_NO_SOLUTION, "no kernel");
}

TEST_CASE("fields that the operation does not use may hold anything") {
  for (const Op op : {Op::gemm, Op::symm, Op::trsm}) {
    const Problem problem = packed({.op = op, .m = 8, .n = 8, .k = 8});
    gemmsmith_problem given = to_c(problem);
    if (op == Op::gemm) given.side = given.uplo = 99;
    if (op != Op::gemm) given.trans_b = 99, given.k = -5;
    if (op != Op::trsm) given.diag = 99;
    if (op == Op::symm) given.trans_a = 99;
    CHECK(canonical(from_c(given)) == problem);
  }
}

TEST_CASE("a problem that has no kernels is refused by name, and never run as a simpler one") {
  Problem problem = gemm(256, 96, 64);
  problem.activation = Activation::gelu;
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  const auto select = [&] {
    const gemmsmith_problem given = to_c(problem);
    return gemmsmith_select(small_database().open().get(), &given, GEMMSMITH_MATH_IEEE, 0, &selection);
  };
  CHECK(select() == GEMMSMITH_NO_SOLUTION);
  CHECK_THAT(gemmsmith_last_error(), holds("tune such a problem first"));
  problem.type = problem.out_type = Type::f64;
  CHECK(select() == GEMMSMITH_NO_SOLUTION);
  CHECK_THAT(gemmsmith_last_error(), holds("no kernels for a fused gelu"));
}

TEST_CASE("a smaller struct is read and written no farther than its size") {
  const Handle handle = small_database().open();
  gemmsmith_problem problem = to_c(gemm(8, 8, 8));
  problem.size = offsetof(gemmsmith_problem, reserved);
  problem.reserved = 99;
  gemmsmith_selection selection{.size = offsetof(gemmsmith_selection, match), .match = 99};
  CHECK(gemmsmith_select(handle.get(), &problem, GEMMSMITH_MATH_IEEE, 0, &selection) == GEMMSMITH_OK);
  CHECK(selection.solution != nullptr);
  CHECK(selection.match == 99);
}

TEST_CASE("a shortage of file descriptors is not remembered") {
  const Handle handle = small_database().open();
  const gemmsmith_problem problem = to_c(gemm(256, 96, 64));
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  // With one to spare it is the loader that fails, and with none, what comes before it.
  const int lowest_free = Descriptor(dup(STDOUT_FILENO)).number(), spare = GENERATE(0, 1);
  if (GEMMSMITH_SANITIZED) return report_skip("a sanitizer needs file descriptors of its own");
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit tight{static_cast<rlim_t>(lowest_free + spare), usual.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &tight) == 0);
  const gemmsmith_status status =
      gemmsmith_select(handle.get(), &problem, GEMMSMITH_MATH_IEEE, SIZE_MAX, &selection);
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(status == GEMMSMITH_FAILED);
  CHECK_THAT(gemmsmith_last_error(), holds("Too many open files"));
  CHECK(select(handle, gemm(256, 96, 64)).match == GEMMSMITH_MATCH_EXACT);
}

TEST_CASE("a full handle keeps little for each new request, and all its solutions stay valid") {
  const Handle handle = small_database().open();
  const Problem tuned = gemm(256, 96, 64), early = gemm(33, 7, 5);
  const gemmsmith_selection first = select(handle, early);
  // Those with no solution are the quickest to fill it with.
  for (int64_t m = 1; std::cmp_less(m, Library::kMostSelections); ++m)
    select(handle, gemm(m, 1, 1, Type::f64));
  const gemmsmith_selection late = select(handle, tuned);
  REQUIRE(late.solution->is_compact);

  const std::shared_ptr<Device> device = open_device("cpu");
  const Ones ones(*device, tuned, late);
  const auto allocations_of_run = [&ones] {
    const int64_t start = allocations;
    const gemmsmith_status status = ones.run();
    const int64_t count = allocations - start;
    CHECK(status == GEMMSMITH_OK);
    return count;
  };
  auto select_others = [&handle, k = 0](size_t count) mutable {
    for (; count > 0; --count) select(handle, gemm(1000, 1000, ++k));
  };
  REQUIRE(multiplies(handle, tuned));  // The CPU starts its threads at the first run.
  for (int i = 0; i < 2; ++i) {        // A run counts as a use.
    select_others(CompactSelections::kMostReady - 1);
    CHECK(allocations_of_run() == 0);
  }
  select_others(CompactSelections::kMostReady);
  CHECK((allocations_of_run() > 0 || GEMMSMITH_SANITIZED));
  CHECK(allocations_of_run() == 0);
  select_others(CompactSelections::kMostReady);
  select(handle, tuned);
  CHECK(allocations_of_run() == 0);
  CHECK(ones.all_are(64));

  constexpr int kRequests = 4000;
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = heap_bytes();
  for (int n = 1; n <= kRequests; ++n) select(handle, gemm(999, 1000, n));
  CHECK(heap_bytes() < before + size_t{kRequests} * 300);  // The pool of 150 bytes each grows in steps.

  CHECK(select(handle, early).solution == first.solution);
  CHECK(select(handle, tuned).solution == late.solution);
  CHECK((late.match == GEMMSMITH_MATCH_EXACT && late.speedup == 2));
  CHECK(multiplies(handle, early));
  CHECK(multiplies(handle, tuned));
  CHECK(multiplies(handle, gemm(1000, 3, 1000), 1));
  CHECK(select(handle, gemm(2, 2, 2, Type::c32)).match == GEMMSMITH_MATCH_NONE);
}

TEST_CASE("a forked child selects, runs and closes, whatever its parent's threads were doing") {
  if (GEMMSMITH_SANITIZED) return report_skip("sanitizers do not support threads after a fork");
  const ScopedVariable threads("GEMMSMITH_THREADS", "4");
  Handle handle = small_database().open();
  const Problem many_tiles = gemm(640, 640, 16);
  REQUIRE(multiplies(handle, many_tiles));
  const std::jthread busy([&](const std::stop_token& stop) {
    for (int n = 1; !stop.stop_requested(); ++n) multiplies(handle, gemm(640, 400 + n % 300, 2));
  });
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);  // A hang becomes a failure.
      const bool right = i % 2 == 0 || (multiplies(handle, many_tiles) && multiplies(handle, gemm(50, 9, 3)));
      handle.reset();
      _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }
}

TEST_CASE("a struct from a later header is taken unless it uses the later fields") {
  const Handle handle = small_database().open();
  struct {
    gemmsmith_problem problem = to_c(gemm(8, 8, 8));
    int64_t later = GENERATE(0, 1);
  } grown;
  grown.problem.size = sizeof grown;
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  CHECK(gemmsmith_select(handle.get(), &grown.problem, GEMMSMITH_MATH_IEEE, 0, &selection) ==
        (grown.later == 0 ? GEMMSMITH_OK : GEMMSMITH_BAD_ARGUMENT));
}

TEST_CASE("running refuses pointers that it could not use, and takes null for those it does not read") {
  const Problem problem = gemm(33, 31, 4099);
  const Handle handle = Database(catalog_of(cpu(), {splitting_winner_of(problem, cpu())})).open();
  const std::shared_ptr<Device> device = open_device("cpu");
  const auto error_after = [&](auto change) -> std::string {
    Ones ones(*device, problem, select(handle, problem));
    change(ones);
    if (ones.run() != GEMMSMITH_OK) return gemmsmith_last_error();
    return ones.all_are(ones.alpha * 4099) ? "" : "wrong";
  };
  CHECK(error_after([](Ones&) {}).empty());
  CHECK(error_after([](Ones& o) { o.alpha = 0, o.call.a = o.call.b = nullptr; }).empty());
  CHECK(error_after([](Ones& o) { o.call.scalars_on_device = 1, o.alpha = 2, o.call.c = o.call.d; }).empty());
  CHECK(error_after([](Ones& o) {
          o.call.workspace = reinterpret_cast<void*>(4);
        }).empty());  // The fallback runs.
  CHECK_THAT(error_after([](Ones& o) { o.call.a = nullptr; }), holds("a is null"));
  CHECK_THAT(error_after([](Ones& o) { o.beta = 1; }), holds("c is null"));
  CHECK_THAT(error_after([](Ones& o) { o.call.alpha = nullptr; }), holds("alpha is null"));
  CHECK_THAT(error_after([](Ones& o) { o.call.workspace_bytes = 8; }), holds("workspace has 8 bytes"));
  CHECK_THAT(error_after([](Ones& o) { o.call.d = static_cast<char*>(o.call.d) + 1; }), holds("not aligned"));
}

TEST_CASE("C may be D only if both have one layout") {
  Problem problem = gemm(8, 8, 8);
  problem.ldc = 9;
  const Handle handle = small_database().open();
  const std::shared_ptr<Device> device = open_device("cpu");
  Ones ones(*device, problem, select(handle, problem));
  CHECK(ones.run() == GEMMSMITH_OK);
  ones.call.c = ones.call.d;
  CHECK(ones.run() == GEMMSMITH_BAD_ARGUMENT);
  CHECK_THAT(gemmsmith_last_error(), holds("c is d"));
}

TEST_CASE("misaligned pointers go to the fallback") {
  const Problem problem = gemm(256, 96, 64);
  const Winner winner = altered(winner_of(problem, cpu()), [](Kernel& kernel) {
    kernel.info.align_a = 16;
    kernel.source =
        "extern \"C\" __attribute__((visibility(\"default\"))) void " + kernel.info.name + "() {}";
    kernel.code.clear();
    kernel.id.clear();
  });
  const Handle handle = Database(catalog_of(cpu(), {winner})).open();
  CHECK_FALSE(multiplies(handle, problem, 4));  // The winner does nothing, which shows who ran.
  CHECK(multiplies(handle, problem, 1));
}

TEST_CASE("a stale row still runs, and a kernel that does not load costs only its own rows") {
  const Problem stale = gemm(256, 96, 64), broken = gemm(1024, 8, 2);
  Winner old = altered(winner_of(stale, cpu()), [](Kernel& kernel) { kernel.compiler = "g++ 4.8"; });
  old.evidence.versions = {"g++ 4.8", "old driver", "old BLAS"};
  const Winner bad = altered(winner_of(broken, cpu()), [](Kernel& kernel) {
    kernel.id[0] ^= 1;
    kernel.code = "not a library";
  });
  const Handle handle = Database(catalog_of(cpu(), {old, bad})).open();
  CHECK(gemmsmith_load_kernels(handle.get()) == GEMMSMITH_FAILED);
  CHECK_THAT(gemmsmith_last_error(), holds(bad.solution.main_kernel().info.name));
  CHECK(select(handle, stale).match == GEMMSMITH_MATCH_EXACT);
  CHECK(select(handle, broken).match == GEMMSMITH_MATCH_PREDICTED);
  CHECK(multiplies(handle, stale));
  CHECK(multiplies(handle, broken));
}

TEST_CASE("after opening, nothing touches the database or its folder") {
  const Database& database = small_database();
  const Descriptor watch(inotify_init1(IN_NONBLOCK));
  REQUIRE(inotify_add_watch(watch.number(), database.folder.path().c_str(), IN_ALL_EVENTS) >= 0);
  const auto was_touched = [&] {
    std::array<char, 4096> events{};
    bool any = false;
    while (read(watch.number(), events.data(), events.size()) > 0) any = true;
    return any;
  };
  const Handle handle = database.open();
  REQUIRE(was_touched());

  const Problem problem = gemm(1024, 8, 2);
  const gemmsmith_solution* first = select(handle, problem).solution;
  int same = 0;
  for (int i = 0; i < 100000; ++i) same += select(handle, problem).solution == first ? 1 : 0;
  CHECK(same == 100000);
  CHECK(multiplies(handle, problem));
  CHECK_FALSE(was_touched());
}

TEST_CASE("threads share a handle, and each has its own last error", "[threads]") {
  const Handle handle = small_database().open();
  std::atomic<int> failures = 0;
  {
    std::array<std::jthread, 4> threads;
    for (int id = 0; std::jthread & thread : threads) {
      thread = std::jthread([&, id = ++id] {
        select(handle, gemm(-id, 1, 1));
        for (int n = 1; n <= 40; ++n) failures += multiplies(handle, gemm(400, n, 17)) ? 0 : 1;
        failures += contains(gemmsmith_last_error(), "m is -" + std::to_string(id)) ? 0 : 1;
      });
    }
  }
  CHECK(failures == 0);
}

TEST_CASE("two streams run a kernel that splits K through one handle", "[threads]") {
  const std::shared_ptr<Device> device = open_device("");
  const bool on_gpu = device->info().platform != Platform::cpu;
  if (!on_gpu) report_skip("no GPU, so two threads stand in for two streams");
  const Problem problem = gemm(on_gpu ? 384 : 48, on_gpu ? 192 : 24, 5329, Type::f32, Trans::transpose);
  const Handle handle =
      Database(catalog_of(device->info(), {splitting_winner_of(problem, device->info())})).open(nullptr);
  const gemmsmith_selection selection = select(handle, problem);
  REQUIRE(selection.workspace_bytes > 0);

  std::atomic<int> failures = 0;
  const auto issue = [&](float value) {
    Ones ones(*device, problem, selection, 0, value);
    ones.beta = 1;
    ones.call.c = ones.call.d;
    device->fill(ones.call.d, 0, problem.m * problem.n * 4, ones.call.stream);
    // Each result is added to D and taken off again, so a single wrong call leaves a trace.
    for (int i = 0; i <= (on_gpu ? 5000 : 200); ++i) {
      ones.alpha = i % 2 == 0 ? 1 : -1;
      failures += ones.run() == GEMMSMITH_OK ? 0 : 1;
    }
    failures += ones.all_are(value * value * 5329) ? 0 : 1;
  };
  { const std::jthread first(issue, 1.0F), second(issue, 3.0F); }
  CHECK(failures == 0);
}

}  // namespace
}  // namespace gemmsmith::test
