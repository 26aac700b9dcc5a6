// Rank updates, Gram matrices and triangular products, from each vendor's arguments to the result and the
// log.
#include <complex>
#include <set>

#include "problems/logs/read_log.h"
#include "tests/dropin/on_stand_ins.h"

namespace gemmsmith::test {
namespace {

using Complex = std::complex<float>;
using Matrix = std::array<Complex, 4>;

constexpr Complex kI{0, 1}, kUnread{99, 99};
constexpr Matrix kA{Complex{1}, kI, 2, Complex{1, 1}}, kB{Complex{0}, 1, 1, Complex{0, -1}};

std::vector<Problem> problems() {
  std::vector<Problem> all;
  for (const Op op : {Op::syrk, Op::herk, Op::syr2k, Op::her2k, Op::trmm}) {
    all.push_back(packed({.op = op,
                          .type = Type::c32,
                          .out_type = Type::c32,
                          .uplo = Uplo::lower,
                          .beta_zero = false,
                          .m = 2,
                          .n = 2,
                          .k = 2}));
  }
  return all;
}

TEST_CASE("application: triangles", "[.]") {
  start_application();
  struct Vendor {
    std::string prefix, suffix;
    int none, left, lower, non_unit;
  };
  StandInHandle h;
  const Complex alpha = kI, beta = 2;
  const std::array<float, 2> real{2, NAN};  // What follows a real scalar is no part of it.
  for (const Vendor& v : {Vendor{"cublasC", "_v2", 0, 0, 0, 0}, {"rocblas_c", "", 111, 141, 122, 131}}) {
    const auto name = [&](const char* op) { return v.prefix + op + v.suffix; };
    const auto result = [](auto call) {
      Matrix c{1.0F + kI, 1, kUnread, 1};
      CHECK(call(c.data()) == 0);
      return c;
    };
    const auto rank_k = [&](const char* op, const void* first, const void* second) {
      return result([&](void* c) {
        return ROUTINE(SYRK, name(op).c_str())(&h, v.lower, v.none, 2, 2, first, kA.data(), 2, second, c, 2);
      });
    };
    const auto rank_2k = [&](const char* op, const void* second) {
      return result([&](void* c) {
        return ROUTINE(SYR2K, name(op).c_str())(&h, v.lower, v.none, 2, 2, &alpha, kA.data(), 2, kB.data(), 2,
                                                second, c, 2);
      });
    };
    CHECK(rank_k("syrk", &alpha, &beta) == Matrix{{{2, 7}, {-1, 2}, kUnread, {0, -1}}});
    CHECK(rank_k("herk", real.data(), real.data()) == Matrix{{12, {6, 6}, kUnread, 8}});
    CHECK(rank_2k("syr2k", &beta) == Matrix{{{2, 6}, {3, 2}, kUnread, {2, 2}}});
    CHECK(rank_2k("her2k", real.data()) == Matrix{{2, {-1, 0}, kUnread, -2}});

    const auto trmm = [&](const void* b, void* d, int ldd) {
      return ROUTINE(TRMM, name("trmm").c_str())(&h, v.left, v.lower, v.none, v.non_unit, 2, 2, &alpha,
                                                 kA.data(), 2, b, 2, d, ldd);
    };
    const Matrix product{{0, {-1, 1}, kI, kI}};
    CHECK(result([&](void* d) { return trmm(kB.data(), d, 2); }) == product);
    Matrix in_place = kB;
    CHECK(trmm(in_place.data(), in_place.data(), 2) == 0);
    CHECK(in_place == product);
    CHECK(trmm(in_place.data(), in_place.data(), 3) == kReachedVendor);
  }
}

TEST_CASE("the drop-in serves and records rank updates and triangular products") {
  std::vector<Winner> winners;
  for (const Problem& problem : problems()) winners.push_back(cpu_winner(problem));
  const ScratchDatabase database(winners);
  const ScratchFolder folder;
  CHECK_THAT(output_of("triangles",
                       {database.variable(), "GEMMSMITH_LOG=1", "GEMMSMITH_RECORD=" + folder / "app.log"}),
             holds("served 12 of 14 calls") && holds("b is d, but"));
  std::vector<Problem> recorded;
  for (const WorkloadEntry& entry : logs::read_log(folder / "app.log").workload.entries)
    recorded.push_back(entry.problem);
  std::ranges::sort(recorded);
  CHECK(recorded == problems());
}

Problem square(int64_t order, bool gram, bool beta_zero = true) {
  return packed(
      {.trans_a = Trans::transpose, .beta_zero = beta_zero, .gram = gram, .m = order, .n = order, .k = 9});
}

TEST_CASE("application: gram", "[.]") {
  Device& device = start_application();
  const auto fate_of = [&](int order, float beta) {
    Product product(device, order, order, 9);
    product.beta = beta;
    product.b.values = product.a.values;
    StandInHandle handle;
    const int status =
        ROUTINE(GEMM, "cublasSgemm_v2")(&handle, 1, 0, order, order, 9, &product.alpha, product.a.data(), 9,
                                        product.a.data(), 9, &beta, product.c.data(), order);
    return fate(status, product.c, product.expected());
  };
  CHECK(fate_of(70, 0) == "served");
  CHECK(fate_of(70, 3) == "served");
  CHECK(fate_of(1000, 0) == "served");
  Product distinct(device, 70, 70, 9);
  distinct.beta = 0;
  const std::string fate_of_distinct = fate_of_sgemm(kNvidia, std::move(distinct));
  CHECK(fate_of_distinct == "forwarded");
}

TEST_CASE("the drop-in recognises X.T @ X, and also serves it if it was tuned as any other product") {
  const Winner mirrored = mirroring_winner_of(square(70, true), open_device("cpu")->info());
  const ScratchDatabase database({mirrored, cpu_winner(square(70, false), 0.5),
                                  cpu_winner(square(70, false, false)), cpu_winner(square(1000, false))});
  const ScratchFolder folder;
  CHECK_THAT(
      output_of("gram", {database.variable(), "GEMMSMITH_LOG=1", "GEMMSMITH_RECORD=" + folder / "app.log"}),
      holds("served 3 of 4 calls"));
  std::set<Problem> recorded;
  for (const WorkloadEntry& entry : logs::read_log(folder / "app.log").workload.entries)
    recorded.insert(entry.problem);
  CHECK(recorded ==
        std::set{square(70, true), square(70, false), square(70, false, false), square(1000, true)});
}

}  // namespace
}  // namespace gemmsmith::test
