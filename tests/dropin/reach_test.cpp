// The less usual ways in which applications call BLAS.
#include <array>
#include <cstdint>
#include <map>

#include "dropin/unserved_routines.h"
#include "problems/logs/read_log.h"
#include "runtime/vendors/alignment.h"
#include "tests/dropin/on_stand_ins.h"

namespace gemmsmith::test {
namespace {

constexpr int kM = 40, kN = 24, kK = 16, kBatch = 3;

Problem with(Problem problem, BatchKind kind, Compute compute = Compute::standard) {
  problem.batch_kind = kind;
  problem.compute = compute;
  return canonical(problem);
}

Problem half_problem() {
  return packed({.type = Type::f16,
                 .out_type = Type::f16,
                 .compute = Compute::f16,
                 .beta_zero = false,
                 .m = 1,
                 .n = 1,
                 .k = 2});
}

Problem triangles(Op op, BatchKind kind) {
  return packed({.op = op,
                 .side = Side::right,
                 .uplo = Uplo::lower,
                 .diag = Diag::unit,
                 .batch_kind = kind,
                 .beta_zero = false,
                 .m = 1,
                 .n = 2,
                 .batch = 2});
}

std::string log_of(const std::string& application) {
  static const ScratchDatabase database = [] {
    const DeviceInfo cpu = open_device("cpu")->info();
    std::vector winners{cpu_winner(problem_of(kM, kN, kK)),
                        cpu_winner(problem_of(kM, kN, kK, kBatch)),
                        cpu_winner(with(problem_of(kM, kN, kK, kBatch), BatchKind::pointers)),
                        cpu_winner(with(problem_of(kM, kN, kK), BatchKind::strided, Compute::tf32)),
                        cpu_winner(problem_of(5, 300, kK)),
                        cpu_winner(with(problem_of(5, 300, kK), BatchKind::strided, Compute::tf32), 0.5),
                        winner_of(half_problem(), cpu)};
    for (const BatchKind kind : kAll<BatchKind>) {
      winners.push_back(cpu_winner(triangles(Op::symm, kind)));
      winners.push_back(winner_of(triangles(Op::trsm, kind), cpu));
    }
    return ScratchDatabase(winners);
  }();
  return output_of(application, {database.variable(), "GEMMSMITH_LOG=1"});
}

std::string fate_of(Product& product, int status) { return fate(status, product.c, product.expected()); }

/// The members of a packed batch, last first, so that strides would not reach them in this order.
std::vector<void*> members_of(const Floats& batch, size_t count) {
  std::vector<void*> members;
  for (size_t i = count; i-- > 0;)
    members.push_back(static_cast<float*>(batch.data()) + i * batch.values.size() / count);
  return members;
}

TEST_CASE("application: 64-bit sizes", "[.]") {
  using BlasInt = int64_t;
  Product p(start_application(), kM, kN, kK), s(start_application(), kM, kN, kK, kBatch);
  StandInHandle h;
  for (const auto& [name, none] : {std::pair{"cublasSgemm_v2_64", 0}, {"rocblas_sgemm_64", 111}}) {
    // Cut to 32 bits, the second leading dimension would be the first.
    for (const int64_t ldb : {int64_t{kK}, kK - (int64_t{1} << 32)}) {
      CHECK(fate_of(p, ROUTINE(GEMM, name)(&h, none + 1, none, kM, kN, kK, &p.alpha, p.a.data(), kK,
                                           p.b.data(), ldb, &p.beta, p.c.data(), kM)) ==
            (ldb == kK ? "served" : "forwarded"));
    }
  }
  CHECK(fate_of(s, ROUTINE(CUBLAS_STRIDED_EX, "cublasGemmStridedBatchedEx_64")(
                       &h, 1, 0, kM, kN, kK, &s.alpha, s.a.data(), 0, kK, 640, s.b.data(), 0, kK, 384,
                       &s.beta, s.c.data(), 0, kM, 960, kBatch, 68, -1)) == "served");
}

TEST_CASE("the drop-in takes over the _64 names") { log_of("64-bit sizes"); }

TEST_CASE("application: batches", "[.]") {
  Device& cpu = start_application();
  Product p(cpu, kM, kN, kK, kBatch);
  StandInHandle h;
  std::vector a = members_of(p.a, kBatch), b = members_of(p.b, kBatch), c = members_of(p.c, kBatch);
  void *as = static_cast<void*>(a.data()), *bs = static_cast<void*>(b.data()),
       *cs = static_cast<void*>(c.data());
  const float *alpha = &p.alpha, *beta = &p.beta;
  for (const auto& [name, none] : {std::pair{"cublasSgemmBatched", 0}, {"rocblas_sgemm_batched", 111}}) {
    CHECK(fate_of(p, ROUTINE(BATCHED_GEMM, name)(&h, none + 1, none, kM, kN, kK, alpha, as, kK, bs, kK, beta,
                                                 cs, kM, kBatch)) == "served");
  }
  CHECK(fate_of(p, ROUTINE(CUBLAS_BATCHED_EX, "cublasGemmBatchedEx")(
                       &h, 1, 0, kM, kN, kK, alpha, as, 0, kK, bs, 0, kK, beta, cs, 0, kM, kBatch, 68, -1)) ==
        "served");
  CHECK(fate_of(p, ROUTINE(ROCBLAS_BATCHED_EX, "rocblas_gemm_batched_ex")(
                       &h, 112, 111, kM, kN, kK, alpha, as, 151, kK, bs, 151, kK, beta, cs, 151, kM, cs, 151,
                       kM, kBatch, 151, 0, 0, 0)) == "served");
  Linear lt(kCublasLtWords, p, 68);
  lt.set(kCublasLtWords.epilogue, 1);
  for (void* layout : {lt.a, lt.b, lt.c}) {
    lt.set(5, kBatch, layout);
    lt.set(8, 1, layout);  // Pointer arrays.
  }
  CHECK(fate_of(p, ROUTINE(MATMUL, "cublasLtMatmul")(&h, lt.operation, alpha, as, lt.a, bs, lt.b, beta, cs,
                                                     lt.c, cs, lt.c, {}, {}, 0, {})) == "served");

  // The lower triangles of A are (-2; -1 1) and (2; -2 0). B and C are (-2 -1) and (0 1).
  Floats triangle(cpu, 8, 5), rows(cpu, 4, 5), out(cpu, 4, 5);
  a = members_of(triangle, 2), b = members_of(rows, 2), c = members_of(out, 2);
  as = static_cast<void*>(a.data()), bs = static_cast<void*>(b.data()), cs = static_cast<void*>(c.data());
  const std::vector<float> product{4, -1, -4, 3}, solved{-6, -2, 4, 2};
  CHECK(fate(ROUTINE(BATCHED_SYMM, "rocblas_ssymm_batched")(&h, 142, 122, 1, 2, alpha, as, 2, bs, 1, beta, cs,
                                                            1, 2),
             out, product) == "served");
  CHECK(fate(ROUTINE(STRIDED_SYMM, "rocblas_ssymm_strided_batched")(&h, 142, 122, 1, 2, alpha,
                                                                    triangle.data(), 2, 4, rows.data(), 1, 2,
                                                                    beta, out.data(), 1, 2, 2),
             out, product) == "served");
  CHECK(fate(ROUTINE(STRIDED_TRSM, "rocblas_strsm_strided_batched")(
                 &h, 142, 122, 111, 132, 1, 2, alpha, triangle.data(), 2, 4, rows.data(), 1, 2, 2),
             rows, solved) == "served");
  for (const auto& [w, name] : {std::pair{kNvidia, "cublasStrsmBatched"}, {kAmd, "rocblas_strsm_batched"}}) {
    CHECK(
        fate(ROUTINE(BATCHED_TRSM, name)(&h, w.right, w.lower, w.none, w.unit, 1, 2, alpha, as, 2, bs, 1, 2),
             rows, solved) == "served");
  }
}

TEST_CASE("the drop-in serves batches of pointers, and batches of symm and trsm") { log_of("batches"); }

TEST_CASE("a member of a pointer array is taken to be aligned only where cuBLAS demands it") {
  Layout vectors;
  vectors.alignment = {16, 16, 1, 1};
  const auto can_serve = [&](const Problem& problem, Platform platform = Platform::cuda) {
    return blas::why_members_misaligned(with(problem, BatchKind::pointers), vectors, platform) == nullptr;
  };
  CHECK(can_serve(gemm(64, 64, 64, Type::f16)));
  CHECK(can_serve(gemm(64, 64, 64, Type::c64)));
  CHECK_FALSE(can_serve(gemm(64, 64, 64, Type::f16), Platform::hip));
  CHECK_FALSE(can_serve(gemm(64, 64, 60, Type::f16)));
  CHECK_FALSE(can_serve(gemm(64, 1, 64, Type::f16)));
  CHECK_FALSE(can_serve(gemm(64, 64, 64, Type::f32)));
  CHECK(blas::why_members_misaligned(gemm(64, 64, 64), vectors, Platform::hip) == nullptr);
}

TEST_CASE("application: less accuracy", "[.]") {
  Device& cpu = start_application();
  for (const Words& words : {kNvidia, kAmd}) {
    CHECK(fate_of_sgemm(words, {cpu, kM, kN, kK}, {.math_mode = words.fast_math}) == "served");
    CHECK(fate_of_sgemm(words, {cpu, 5, 300, kK}, {.math_mode = words.fast_math}) == "forwarded");
  }
  StandInHandle h;
  // In FP16: 0.5 (1 2)(3 4)' - 2 x 1 = 3.5.
  const std::array<uint16_t, 2> a{0x3c00, 0x4000}, b{0x4200, 0x4400};
  const uint16_t alpha = 0x3800, beta = 0xc000;
  const auto result_of = [](auto call) {
    uint16_t c = 0x3c00;
    return call(&c) == 0 ? c : 0;
  };
  for (const Words& words : {kNvidia, kAmd}) {
    const auto hgemm = [&](void* c) {
      return ROUTINE(GEMM, words.none == 0 ? "cublasHgemm" : "rocblas_hgemm")(
          &h, words.none, words.none, 1, 1, 2, &alpha, a.data(), 1, b.data(), 2, &beta, c, 1);
    };
    h.pointer_mode = 1;
    CHECK(result_of(hgemm) == 0);
    h.pointer_mode = 0;
    CHECK(result_of(hgemm) == 0x4300);
  }
  CHECK(result_of([&](void* c) {
          return ROUTINE(CUBLAS_EX, "cublasGemmEx")(&h, 0, 0, 1, 1, 2, &alpha, a.data(), 2, 1, b.data(), 2, 2,
                                                    &beta, c, 2, 1, 64, 99);
        }) == 0x4300);
  Product p(cpu, kM, kN, kK);
  CHECK(fate_of(p, ROUTINE(EX_INPUTS, "cublasSgemmEx")(&h, 1, 0, kM, kN, kK, &p.alpha, p.a.data(), 0, kK,
                                                       p.b.data(), 0, kK, &p.beta, p.c.data(), 0, kM)) ==
        "served");
}

TEST_CASE("calls that allow TF32 or FP16 sums are served on their own evidence") {
  CHECK_THAT(log_of("less accuracy"),
             holds("forwarded 2, as the vendor is as fast or faster") &&
                 holds("forwarded 2, as alpha and beta are FP16 values on the device"));
}

TEST_CASE("application: allows TF32", "[.]") {
  Device& cpu = start_application();
  for (const auto& [words, m] : {std::pair{kNvidia, 5}, {kAmd, 6}})
    CHECK(fate_of_sgemm(words, {cpu, m, kN, kK}, {.math_mode = words.fast_math}) == "forwarded");
}

TEST_CASE("NVIDIA_TF32_OVERRIDE=0 withdraws the permission for TF32 from cuBLAS's calls") {
  const ScratchFolder folder;
  output_of("allows TF32", {"GEMMSMITH_RECORD=" + folder / "app.log", "NVIDIA_TF32_OVERRIDE=0"});
  std::map<int64_t, Compute> by_m;
  const Workload workload = logs::read_log(folder / "app.log").workload;
  for (const WorkloadEntry& entry : workload.entries) by_m[entry.problem.m] = entry.problem.compute;
  CHECK(by_m == std::map<int64_t, Compute>{{5, Compute::standard}, {6, Compute::tf32}});
}

TEST_CASE("application: orders", "[.]") {
  Product p(start_application(), kM, kN, kK);
  StandInHandle handle;
  for (const LtWords& words : {kCublasLtWords, kHipblasLtWords}) {
    const bool is_nvidia = words.trans_a == 3;
    const int rows = is_nvidia ? 2 : 4, none = words.transpose - 1;
    // The same memory in each of the eight orders. If D is row-major, the product is restated as D' = B' A.
    for (int orders = 0; orders < 8; ++orders) {
      const bool a_by_rows = (orders & 1) != 0, b_by_rows = (orders & 2) != 0, d_by_rows = (orders & 4) != 0;
      Linear lt(words, p, words.compute_32f);
      const auto restate = [&](void* layout, uint64_t stored_rows, uint64_t stored_columns) {
        lt.set(words.order, 1, layout);
        lt.set(rows, stored_columns, layout);
        lt.set(rows + 1, stored_rows, layout);
      };
      if (a_by_rows) restate(lt.a, kK, kM);
      if (b_by_rows) restate(lt.b, kK, kN);
      if (d_by_rows) restate(lt.c, kM, kN);
      lt.set(words.trans_a + (d_by_rows ? 1 : 0), none + int{a_by_rows == d_by_rows});
      lt.set(words.trans_a + (d_by_rows ? 0 : 1), none + int{b_by_rows != d_by_rows});
      if (is_nvidia) {
        lt.set(25, int8_t{0});  // XLA always sets FAST_ACCUM.
        lt.set(words.scale_pointer, nullptr);
      }
      std::pair first{p.a.data(), lt.a}, second{p.b.data(), lt.b};
      if (d_by_rows) std::swap(first, second);
      const auto run = [&] {
        return ROUTINE(MATMUL, (words.prefix + "Matmul").c_str())(
            &handle, lt.operation, &p.alpha, first.first, first.second, second.first, second.second, &p.beta,
            p.c.data(), lt.c, p.c.data(), lt.c, {}, {}, 0, {});
      };
      CAPTURE(orders);
      if (d_by_rows) CHECK(run() == kReachedVendor);  // The bias would run along the other axis.
      lt.set(words.epilogue, 1);
      CHECK(fate_of(p, run()) == "served");
    }
  }
}

TEST_CASE("the drop-in serves Lt products in any mix of row-major and column-major") {
  CHECK_THAT(log_of("orders"), holds("forwarded 8, as it has a bias and a row-major D"));
}

TEST_CASE("application: dlsym", "[.]") {
  Product p(start_application(), kM, kN, kK);
  StandInHandle h;
  const auto fate_through = [&](void* library) {
    auto* sgemm = reinterpret_cast<GEMMSMITH_SIGNATURE(GEMM)*>(dlsym(library, "cublasSgemm_v2"));
    REQUIRE(sgemm != nullptr);
    return fate_of(
        p, sgemm(&h, 1, 0, kM, kN, kK, &p.alpha, p.a.data(), kK, p.b.data(), kK, &p.beta, p.c.data(), kM));
  };
  void* vendor = dlopen(GEMMSMITH_STAND_IN, RTLD_NOW);
  CHECK(fate_through(vendor) == "served");
  CHECK(dlerror() == nullptr);
  CHECK(fate_through(dlopen(nullptr, RTLD_NOW)) == "served");
  // From the drop-in's place, no next definition would be found.
  CHECK(fate_through(RTLD_NEXT) == "served");
  h.math_mode = 2;
  CHECK(fate_through(vendor) == "forwarded");
  h.math_mode = 0;

  CHECK(dlsym(vendor, "cublasGetMathMode") != nullptr);
  CHECK(dlsym(dlopen("libm.so.6", RTLD_NOW), "cublasSgemm_v2") == nullptr);
  const char* error = dlerror();
  CHECK_THAT(error != nullptr ? error : "", holds("cublasSgemm_v2"));

  const ScratchFolder folder;
  std::filesystem::copy_file(GEMMSMITH_STAND_IN, folder / "another_version.so");
  CHECK(fate_through(dlopen((folder / "another_version.so").c_str(), RTLD_NOW)) == "forwarded");
}

TEST_CASE("the drop-in reaches a program that finds routines with dlsym, and changes no other lookup") {
  CHECK_THAT(log_of("dlsym"), holds("served 3 of"));
}

TEST_CASE("application: two versions", "[.]") {
  start_application();
  const ScratchFolder folder;
  std::filesystem::copy_file(GEMMSMITH_STAND_IN, folder / "other.so");
  REQUIRE(dlopen((folder / "other.so").c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr);
  StandInHandle h;
  CHECK(ROUTINE(DESTROY, "cublasDestroy_v2")(&h) == 0);
}

TEST_CASE("a call that two versions of a library could take gets a warning") {
  CHECK_THAT(output_of("two versions", {}),
             holds("cannot tell whether a call of cublasDestroy_v2") && holds("other.so"));
}

TEST_CASE("application: no kernels", "[.]") {
  start_application();
  StandInHandle h;
  for (int i = 0; i < 3; ++i)
    CHECK(ROUTINE(SYR2K, "cublasDsyrkx")(&h, 0, 0, 8, 8, {}, {}, 8, {}, 8, {}, {}, 8) == kReachedVendor);
  CHECK(ROUTINE(TRSM_EX, "rocblas_trsm_ex")(&h, 141, 121, 111, 131, 8, 8, {}, {}, 8, {}, 8, {}, 0, 151) ==
        kReachedVendor);
  using BlasInt = int64_t;
  auto* herkx = reinterpret_cast<GEMMSMITH_SIGNATURE(SYR2K)*>(
      dlsym(dlopen(GEMMSMITH_STAND_IN, RTLD_NOW), "rocblas_zherkx_64"));
  CHECK(herkx(&h, 121, 111, 8, 8, {}, {}, 8, {}, 8, {}, {}, 8) == kReachedVendor);
}

TEST_CASE("level-3 routines that have no kernels are counted") {
  CHECK_THAT(
      output_of("no kernels", {"GEMMSMITH_LOG=1"}),
      holds("served 0 of 5 calls\ngemmsmith: forwarded 3, as gemmsmith has no kernels for cublasDsyrkx\n"
            "gemmsmith: forwarded 1, as gemmsmith has no kernels for rocblas_trsm_ex\n"
            "gemmsmith: forwarded 1, as gemmsmith has no kernels for rocblas_zherkx_64"));
}

TEST_CASE("application: weights", "[.]") {
  Device& cpu = start_application();
  StandInGraph graph{1};
  StandInStream capturing{&graph};
  fate_of_sgemm(kNvidia, {cpu, kM, kN, kK});
  fate_of_sgemm(kNvidia, {cpu, kM, kN, kK}, {&capturing});
  fate_of_sgemm(kAmd, {cpu, kM, kN, kK}, {.math_mode = kAmd.fast_math});
  const uint16_t one = 0x3c00;
  uint16_t c = 0;
  StandInHandle h;
  ROUTINE(GEMM, "cublasHgemm")(&h, 0, 0, 1, 1, 1, &one, &one, 1, &one, 1, &one, &c, 1);
}

TEST_CASE("a log keeps each call's compute, and weighs a captured call as a hundred") {
  const ScratchFolder folder;
  CHECK_THAT(output_of("weights", {"GEMMSMITH_RECORD=" + folder / "app.log", "GEMMSMITH_LOG=1"}),
             holds("graphs captured 1 of"));
  std::map<std::string, int64_t> calls;
  const Workload workload = logs::read_log(folder / "app.log").workload;
  for (const WorkloadEntry& entry : workload.entries) calls[describe(entry.problem)] = entry.calls;
  CHECK(calls == std::map<std::string, int64_t>{{"gemm f32 TN 40x24x16", 101},
                                                {"gemm f32 TN 40x24x16 compute tf32", 1},
                                                {"gemm f16 NN 1x1x1 compute f16", 1}});
}

}  // namespace
}  // namespace gemmsmith::test
