// The drop-in between an application and stand-ins for the vendors' libraries. The CPU runs what is served.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/text.h"
#include "problems/logs/read_log.h"
#include "tests/dropin/on_stand_ins.h"

namespace gemmsmith::test {
namespace {

Problem triangle_problem(Op op) {
  return packed({.op = op,
                 .side = Side::right,
                 .uplo = Uplo::lower,
                 .diag = Diag::unit,
                 .beta_zero = false,
                 .m = 1,
                 .n = 2});
}

Catalog tuned_catalog() {
  const DeviceInfo cpu = open_device("cpu")->info();
  const auto winner = [](const Problem& problem, double speedup = 2) { return cpu_winner(problem, speedup); };
  const auto splitting = [&](const Problem& problem) {
    Winner result = splitting_winner_of(problem, cpu);
    result.solution.settings.splits = 8;
    return result;
  };
  const auto imported = [&](const Problem& problem, bool checked) {
    Winner result = winner(problem);
    result.measured = false;
    result.checked = checked;
    return result;
  };
  Winner noisy = winner(problem_of(1, 1, 900), 1.4);
  noisy.evidence.spread = 0.5;
  return {cpu,
          {noisy, imported(problem_of(900, 1, 1), false), imported(problem_of(1, 900, 1), true),
           winner(problem_of(40, 24, 16)), winner(problem_of(40, 24, 16, 3)),
           winner(problem_of(40, 24, 16, 1, true)), winner(problem_of(5, 300, 16), 0.9),
           winner(triangle_problem(Op::symm)), winner_of(triangle_problem(Op::trsm), cpu),
           splitting(problem_of(96, 96, kLong))},
          {{problem_of(40, 23, 16), std::nullopt}}};
}

std::string database_variable() {
  static const ScratchFolder folder;
  static const std::string path = (write_database(folder / "tuned.db", tuned_catalog()), folder / "tuned.db");
  return "GEMMSMITH_DB=" + path;
}

TEST_CASE("application: products", "[.]") {
  Device& cpu = start_application();
  for (const Words& words : {kNvidia, kAmd}) {
    CHECK(fate_of_sgemm(words, {cpu, 40, 24, 16}) == "served");
    CHECK(fate_of_sgemm(words, {cpu, 40, 24, 16}, {.pointer_mode = 1}) == "served");
    CHECK(fate_of_sgemm(words, {cpu, 40, 24, 16}, {.math_mode = words.fast_math}) == "forwarded");
    CHECK(fate_of_sgemm(words, {cpu, 40, 25, 16}) == "served");
    CHECK(fate_of_sgemm(words, {cpu, 40, 23, 16}) == "forwarded");
    CHECK(fate_of_sgemm(words, {cpu, 5, 300, 16}) == "forwarded");
    CHECK(fate_of_sgemm(words, {cpu, 5, 301, 16}) == "forwarded");
    CHECK(fate_of_sgemm(words, {cpu, 700, 2, 3}) == "forwarded");
  }
  CHECK(fate_of_sgemm(kAmd, {cpu, 40, 24, 16}, {.size_query = true}) == "forwarded");
}

TEST_CASE("the drop-in serves what beats the vendor, and says why it forwards the rest") {
  const std::string log = output_of("products", {database_variable(), "GEMMSMITH_LOG=2"});
  CHECK_THAT(log, holds("gemmsmith: served 6 of 17 calls"));
  CHECK_THAT(log, holds("forwarded 2, as the vendor is as fast or faster"));
  CHECK_THAT(log, holds("forwarded 2, as it is pinned to the vendor"));
  CHECK_THAT(log, holds("forwarded 2, as it is not tuned, and the vendor is as fast on a similar problem"));
  CHECK_THAT(log, holds("forwarded 4, as it is not tuned, and no similar problem vouches"));
  CHECK_THAT(log, holds("rocblas_sgemm gemm f32 TN 40x24x16: served; direct.1 cpu_f32_tn_m64"));
  CHECK_THAT(output_of("products", {database_variable()}), !holds("gemmsmith:"));
}

TEST_CASE("application: weak evidence", "[.]") {
  Device& cpu = start_application();
  Product other_beta(cpu, 40, 24, 16);
  other_beta.beta = 0;
  CHECK(fate_of_sgemm(kNvidia, other_beta) == "forwarded");
  CHECK(fate_of_sgemm(kNvidia, {cpu, 1, 1, 900}) == "forwarded");
  CHECK(fate_of_sgemm(kNvidia, {cpu, 1, 1, 904}) == "forwarded");
  CHECK(fate_of_sgemm(kNvidia, {cpu, 900, 1, 1}) == "forwarded");
  CHECK(fate_of_sgemm(kNvidia, {cpu, 1, 900, 1}) == "served");
}

TEST_CASE("the drop-in trusts no lead of another beta, within its spread, or of an unchecked kernel") {
  CHECK_THAT(output_of("weak evidence", {database_variable(), "GEMMSMITH_LOG=1"}),
             holds("forwarded 1, as it is not tuned, and no similar problem vouches") &&
                 holds("forwarded 2, as its lead is within the spread") &&
                 holds("forwarded 1, as its kernel has changed since it was tuned; run `gemmsmith verify`"));
}

TEST_CASE("application: HIP's last error", "[.]") {
  Device& cpu = start_application();
  void* hip = dlopen(GEMMSMITH_STAND_IN, RTLD_NOW);
  const auto take_last_error = reinterpret_cast<int (*)()>(dlsym(hip, "hipGetLastError"));
  const auto set_device = reinterpret_cast<int (*)(int)>(dlsym(hip, "hipSetDevice"));
  const Product product(cpu, 96, 96, kLong);
  StandInStream broken{.is_broken = true}, other;
  CHECK(fate_of_sgemm(kAmd, product, {&broken}) == "forwarded");
  CHECK(take_last_error() == 0);
  const int own = set_device(9);
  CHECK(fate_of_sgemm(kAmd, product, {&other}) == "served");
  CHECK((own != 0 && take_last_error() == own));
}

TEST_CASE("the drop-in leaves no HIP error behind, and keeps the application's") {
  output_of("HIP's last error", {database_variable()});
}

TEST_CASE("application: short of files", "[.]") {
  const Product product(start_application(), 40, 24, 16);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const std::string first = fate_of_sgemm(kNvidia, product);
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(first == "forwarded");
  CHECK(fate_of_sgemm(kNvidia, product) == "served");
}

TEST_CASE("the drop-in opens the database again after a shortage of file descriptors") {
  CHECK_THAT(output_of("short of files", {database_variable()}), holds("Too many open files"));
}

TEST_CASE("application: forks", "[.]") {
  Device& cpu = start_application();
  const std::jthread busy([](const std::stop_token& stop) {
    const auto sgemm = ROUTINE(GEMM, "cublasSgemm_v2");
    while (!stop.stop_requested()) sgemm(nullptr, 0, 0, 1, 1, 1, {}, {}, 1, {}, 1, {}, {}, 1);
  });
  REQUIRE(fate_of_sgemm(kNvidia, {cpu, 40, 24, 16}) == "served");
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);  // A hang becomes a failure.
      std::exit(i % 2 == 0 || fate_of_sgemm(kNvidia, {cpu, 40, 24, 16}) == "served" ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }
}

TEST_CASE("a forked child is served, and reports its own calls if it made any") {
  const ScratchFolder folder;
  const std::string log =
      output_of("forks", {database_variable(), "GEMMSMITH_LOG=1", "GEMMSMITH_RECORD=" + folder / "%p"});
  const std::vector<std::string_view> lines = split(log, '\n');
  CHECK(std::ranges::count(lines, "gemmsmith: served 1 of 1 call") >= 10);
  CHECK(std::ranges::count_if(lines, [](auto line) { return line.starts_with("gemmsmith: served"); }) == 11);
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 11);
}

TEST_CASE("application: other forms", "[.]") {
  Device& cpu = start_application();
  StandInHandle h;
  Product p(cpu, 40, 24, 16), s(cpu, 40, 24, 16, 3);
  const auto of = [](Product& product, int status) { return fate(status, product.c, product.expected()); };
  void *a = p.a.data(), *b = p.b.data(), *c = p.c.data(), *sa = s.a.data(), *sb = s.b.data(),
       *sc = s.c.data();
  const float *alpha = &p.alpha, *beta = &p.beta;

  for (const auto& [name, none] :
       {std::pair{"cublasSgemmStridedBatched", 0}, {"rocblas_sgemm_strided_batched", 111}}) {
    CHECK(of(s, ROUTINE(STRIDED_GEMM, name)(&h, none + 1, none, 40, 24, 16, alpha, sa, 16, 640, sb, 16, 384,
                                            beta, sc, 40, 960, 3)) == "served");
    CHECK(of(s, ROUTINE(STRIDED_GEMM, name)(&h, none + 1, none, 40, 24, 16, alpha, sa, 16, 640, sb, 16, 384,
                                            beta, sc, 40, 0, 3)) == "forwarded");
  }
  const auto cublas_ex = [&](int b_type, int compute, int algorithm) {
    return of(p, ROUTINE(CUBLAS_EX, "cublasGemmEx")(&h, 1, 0, 40, 24, 16, alpha, a, 0, 16, b, b_type, 16,
                                                    beta, c, 0, 40, compute, algorithm));
  };
  CHECK(cublas_ex(0, 68, -1) == "served");
  CHECK(cublas_ex(0, 77, -1) == "forwarded");
  CHECK(cublas_ex(0, 68, 99) == "served");  // As CuPy calls it.
  CHECK(cublas_ex(0, 0, -1) == "served");   // A type, as the compute type was before cuBLAS 11.
  CHECK(cublas_ex(0, 68, 3) == "forwarded");
  CHECK(cublas_ex(0, 69, -1) == "forwarded");  // Pedantic.
  CHECK(cublas_ex(0, 74, -1) == "forwarded");  // It may round to FP16.
  CHECK(cublas_ex(2, 68, -1) == "forwarded");
  CHECK(of(s, ROUTINE(CUBLAS_STRIDED_EX, "cublasGemmStridedBatchedEx")(&h, 1, 0, 40, 24, 16, alpha, sa, 0, 16,
                                                                       640, sb, 0, 16, 384, beta, sc, 0, 40,
                                                                       960, 3, 68, -1)) == "served");

  Floats d(cpu, 3 * 960, 2);
  CHECK(fate(ROUTINE(ROCBLAS_STRIDED_EX, "rocblas_gemm_strided_batched_ex")(
                 &h, 112, 111, 40, 24, 16, alpha, sa, 151, 16, 640, sb, 151, 16, 384, beta, sc, 151, 40, 960,
                 d.data(), 151, 40, 960, 3, 151, 0, 0, 0),
             d, s.expected()) == "served");
  for (const uint32_t flags : {0, 4}) {
    CHECK(of(p, ROUTINE(ROCBLAS_EX, "rocblas_gemm_ex")(&h, 112, 111, 40, 24, 16, alpha, a, 151, 16, b, 151,
                                                       16, beta, c, 151, 40, c, 151, 40, 151, 0, 0, flags)) ==
          (flags == 0 ? "served" : "forwarded"));
  }

  // The lower triangle of A is (-2; -1 1), B is (-1 0), and C is (-1 0).
  Floats triangle(cpu, 4, 5), row(cpu, 2, 3), out(cpu, 2, 3);
  for (const auto& [w, symm, trsm] :
       {std::tuple{kNvidia, "cublasSsymm_v2", "cublasStrsm_v2"}, {kAmd, "rocblas_ssymm", "rocblas_strsm"}}) {
    CHECK(fate(ROUTINE(SYMM, symm)(&h, w.right, w.lower, 1, 2, alpha, triangle.data(), 2, row.data(), 1, beta,
                                   out.data(), 1),
               out, {1, 2}) == "served");
    Floats sides(cpu, 2, 5);  // (-2 -1)
    CHECK(fate(ROUTINE(TRSM, trsm)(&h, w.right, w.lower, w.none, w.unit, 1, 2, alpha, triangle.data(), 2,
                                   sides.data(), 1),
               sides, {-6, -2}) == "served");
  }
}

TEST_CASE("the drop-in reads batched, _ex, symm and trsm calls") {
  output_of("other forms", {database_variable()});
}

TEST_CASE("application: linear layers", "[.]") {
  Product product(start_application(), 40, 24, 16);
  StandInHandle handle;
  for (const LtWords& words : {kCublasLtWords, kHipblasLtWords}) {
    const auto fate_after = [&](int compute_type, auto change) {
      Linear linear(words, product, compute_type);
      const bool with_bias = change(linear);
      return fate(linear.run(&handle, nullptr), product.c, product.expected(with_bias));
    };
    const auto setting = [](int attribute, auto value) {
      return [=](Linear& l) { return l.set(attribute, value), false; };
    };
    CHECK(fate_after(words.compute_32f, [](Linear&) { return true; }) == "served");
    CHECK(fate_after(words.compute_32f, setting(words.epilogue, 1)) == "served");
    CHECK(fate_after(words.tf32, [](Linear&) { return true; }) == "forwarded");
    CHECK(fate_after(words.compute_32f, setting(words.epilogue, 36)) == "forwarded");  // GELU and bias.
    CHECK(fate_after(words.compute_32f, setting(words.scale_pointer, &product.alpha)) == "forwarded");
    CHECK(fate_after(words.compute_32f, setting(4321, 0)) == "forwarded");
    CHECK(fate_after(words.compute_32f, [&](Linear& l) { return l.set(words.order, 2, l.b), true; }) ==
          "forwarded");
    CHECK(fate_after(words.compute_32f, [](Linear& l) { return std::swap(l.a, l.b), true; }) == "forwarded");
  }
  Linear reused(kCublasLtWords, product, 68);
  ROUTINE(INIT_MATMUL, "cublasLtMatmulDescInit_internal")(reused.operation, 256, 77, 0);
  CHECK(reused.run(&handle, nullptr) == kReachedVendor);
}

TEST_CASE("the drop-in serves Lt products with a bias, and forwards what it does not know") {
  CHECK_THAT(output_of("linear layers", {database_variable(), "GEMMSMITH_LOG=1"}),
             holds("forwarded 2, as it sets matmul attribute 4321"));
}

TEST_CASE("application: repeats", "[.]") {
  Device& cpu = start_application();
  StandInHandle handle;
  for (const int n : {24, 23}) {  // The second is pinned to the vendor.
    Product product(cpu, 40, n, 16);
    const auto fate_with = [&](float alpha, const void* a) {
      const int status = ROUTINE(GEMM, "cublasSgemm_v2")(
          &handle, 1, 0, 40, n, 16, &alpha, a, 16, product.b.data(), 16, &product.beta, product.c.data(), 40);
      return fate(status, product.c, product.expected());
    };
    for (int repeat = 0; repeat < 3; ++repeat) {
      CHECK(fate_with(product.alpha, product.a.data()) == (n == 24 ? "served" : "forwarded"));
      CHECK(fate_with(0, product.a.data()) == "forwarded");
      CHECK(fate_with(product.alpha, nullptr) == "forwarded");
    }
  }
}

TEST_CASE("a repeated call's operands are checked each time before it is served or recorded") {
  CHECK_THAT(output_of("repeats", {database_variable(), "GEMMSMITH_LOG=1"}), holds("served 3 of 18 calls"));
  const ScratchFolder folder;
  output_of("repeats", {database_variable(), "GEMMSMITH_RECORD=" + folder / "app.log"});
  const Workload workload = logs::read_log(folder / "app.log").workload;
  REQUIRE(workload.entries.size() == 2);
  for (const WorkloadEntry& entry : workload.entries) CHECK(entry.calls == 3);
}

TEST_CASE("application: layers in threads", "[.]") {
  Device& cpu = start_application();
  std::atomic<int> wrong = 0;
  const auto work = [&](int thread) {
    Product product(cpu, 40, 24, 16, 1, 3 + thread);
    StandInHandle handle;
    for (int call = 0; call < 200; ++call) {
      Linear linear(kCublasLtWords, product,
                    call % 2 == 0 ? kCublasLtWords.compute_32f : kCublasLtWords.tf32);
      const std::string found = fate(linear.run(&handle, nullptr), product.c, product.expected(true));
      if (found != (call % 2 == 0 ? "served" : "forwarded")) ++wrong;
    }
  };
  { const std::array threads{std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2)}; }
  CHECK(wrong == 0);
}

TEST_CASE("threads that make and destroy descriptors get their own results, and every call is counted") {
  CHECK_THAT(output_of("layers in threads", {database_variable(), "GEMMSMITH_LOG=1"}),
             holds("served 300 of 600 calls"));
}

TEST_CASE("application: all forwarded", "[.]") {
  Device& cpu = start_application();
  for (const Words& words : {kNvidia, kNvidia, kAmd})
    CHECK(fate_of_sgemm(words, {cpu, 40, 24, 16}) == "forwarded");
}

TEST_CASE("with a bad database, every call is forwarded after one warning") {
  const ScratchFolder folder;
  std::ofstream(folder / "text.db") << "no database";
  const std::string path = folder / GENERATE("text.db", "absent.db");
  const std::string log = output_of("all forwarded", {"GEMMSMITH_DB=" + path});
  CHECK_THAT(log, holds(path) && holds("every call goes to the vendor"));
  CHECK(log.find("gemmsmith:") == log.rfind("gemmsmith:"));
}

TEST_CASE("a bad setting gets a warning, and harms no call") {
  const std::string log = output_of(
      "all forwarded", {"GEMMSMITH_MATH=fast", "GEMMSMITH_LOG=yes", "GEMMSMITH_RECORD=/dev/null/log"});
  CHECK_THAT(log, holds("GEMMSMITH_MATH is \"fast\"") && holds("GEMMSMITH_LOG is \"yes\"") &&
                      holds("cannot record to /dev/null/log"));
}

TEST_CASE("application: killed", "[.]") {
  Product product(start_application(), 40, 24, 16);
  StandInHandle handle{.math_mode = 3};  // TF32 does not concern the types below.
  const double one[2] = {1, 0}, zero[2] = {};
  void* x = product.a.data();
  for (int i = 0; i < 1234; ++i)
    ROUTINE(SYMM, "cublasZhemm_v2")(&handle, 1, 0, 7, 9, one, x, 9, x, 7, zero, x, 7);
  if (const pid_t child = fork()) {
    waitpid(child, nullptr, 0);
  } else {
    ROUTINE(CUBLAS_EX, "cublasGemmEx")
    (&handle, 0, 1, 3, 4, 5, &product.alpha, x, 14, 3, x, 14, 4, zero, x, 0, 3, 68, 99);
  }
  raise(SIGKILL);
}

TEST_CASE("each process records a log that tune reads, even if it is killed") {
  const ScratchFolder folder;
  CHECK_FALSE(
      run_application("killed", GEMMSMITH_PRELOAD, {"GEMMSMITH_RECORD=" + folder / "app-%p.log"}).succeeded);
  std::map<std::string, int64_t> calls;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    const Workload workload = logs::read_log(file.path()).workload;
    REQUIRE(workload.entries.size() == 1);
    calls[describe(workload.entries[0].problem)] = workload.entries[0].calls;
  }
  CHECK(calls == std::map<std::string, int64_t>{{"hemm c64 RL 7x9", 1234}, {"gemm bf16>f32 NT 3x4x5", 1}});
}

}  // namespace
}  // namespace gemmsmith::test
