// Faults that BLAS libraries have shipped, each on every kind of solution and through the C API.
#include <cmath>
#include <future>

#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

constexpr Trans kT = Trans::transpose;
using Pattern = std::function<Number(int64_t row, int64_t column)>;

Example ones(const Problem& problem) {
  Example example(problem);
  example.a.fill(1.0);
  example.b.fill(1.0);
  return example;
}

void for_each_kind(const Problem& problem, const std::function<void(Rig&, const Pinned&)>& test) {
  for (Rig& rig : rigs()) {
    std::vector<Solution> solutions = rig.one_of_each_kind(problem);
    solutions.push_back(rig.fallback(problem));
    for (const Solution& solution : solutions) {
      INFO(context(rig, problem, solution));
      CHECK_NOTHROW(test(rig, Pinned(rig, problem, solution)));
    }
  }
}

void expect_equal(const Matrices& d, const Pattern& expected) {
  for (int64_t column = 0; column < d.storage().columns; ++column) {
    for (int64_t row = 0; row < d.storage().rows; ++row) {
      if (d.at(row, column) == expected(row, column)) continue;
      CAPTURE(row, column);
      CHECK(d.at(row, column) == expected(row, column));
      return;
    }
  }
  SUCCEED();
}

/// With scalars by value and on the device, and with D apart from C and in its place.
void expect_everywhere(const Example& example, const Pattern& expected) {
  for_each_kind(example.problem, [&](Rig&, const Pinned& library) {
    for (const bool other_way : {false, true}) {
      expect_equal(library.run(example, {.in_place = other_way, .scalars_on_device = other_way}), expected);
    }
  });
}

Number ramp(int64_t row, int64_t column) { return static_cast<double>(row - 3 * column); }

}  // namespace

TEST_CASE("FP16 is right to the last output at tiny odd sizes", "[edges][memcheck]") {
  Example example = ones(packed({.type = Type::f16, .out_type = Type::f16, .m = 5, .n = 1, .k = 7}));
  example.a.fill([](int64_t row, int64_t) { return static_cast<double>(row + 1); });
  expect_everywhere(example, [](int64_t row, int64_t) { return 7.0 * static_cast<double>(row + 1); });
}

TEST_CASE("Outputs beyond 4 GiB are written", "[edges]") {
  const Example example = ones(packed({.m = 9, .n = 3, .k = 8}));
  Problem problem = example.problem;
  problem.ldc = problem.ldd = 600'000'000;
  constexpr size_t kColumnBytes = 9 * sizeof(float);
  for_each_kind(problem, [&](Rig& rig, const Pinned& library) {
    Device& device = *rig.device();
    const size_t pitch = problem.ldd * sizeof(float);
    if (device.free_bytes() < 2 * pitch) return report_skip("outputs beyond 4 GiB: too little memory");
    const Buffer d = device.allocate(2 * pitch + kColumnBytes);
    const Staging staging(device, example, library.workspace_bytes());
    Call call = staging.call();
    for (int j = 0; j < 3; ++j) device.fill(d.get() + j * pitch, 0xFF, kColumnBytes, call.stream);
    call.c = call.d = d.get();
    library.run(call);
    Matrices found = example.initial_d(false);
    for (int j = 0; j < 3; ++j) {
      device.copy(&found.bytes[j * kColumnBytes], d.get() + j * pitch, kColumnBytes, call.stream);
    }
    expect_equal(found, [](auto...) { return 8.0; });
  });
}

TEST_CASE("C is not read when beta is zero", "[edges][memcheck]") {
  expect_everywhere(ones(packed({.trans_a = kT, .m = 33, .n = 31, .k = 4099})),
                    [](auto...) { return 4099.0; });
}

TEST_CASE("An empty K still scales C", "[edges][memcheck]") {
  Example example(packed({.beta_zero = false, .m = 17, .n = 9, .k = 0}));
  expect_everywhere(example, [](auto...) { return 0.0; });
  example.c.fill(ramp);
  example.beta = 2;
  expect_everywhere(example, [](int64_t row, int64_t column) { return 2.0 * ramp(row, column); });
}

TEST_CASE("A and B are not read when alpha is zero", "[edges]") {
  for (const int64_t k : {16, 2048}) {
    Example example(packed({.trans_b = kT, .beta_zero = false, .m = 16, .n = 16, .k = k}));
    example.c.fill(ramp);
    example.alpha = 0;
    example.beta = 0.5;
    expect_everywhere(example, [](int64_t row, int64_t column) { return 0.5 * ramp(row, column); });
  }
}

TEST_CASE("A batch may share B, but not its output", "[edges][memcheck]") {
  Problem problem = packed({.beta_zero = false, .m = 49, .n = 8, .k = 8, .batch = 4});
  problem.stride_b = 0;
  Random random(6);
  const Example example = random_example(problem, random);
  for_each_kind(problem, [&](Rig&, const Pinned& library) {
    CHECK(compare(example, library.run(example, {.in_place = true})).wrong.empty());
    gemmsmith_problem overlapping = to_c(problem);
    overlapping.stride_c = overlapping.stride_d = 0;
    gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
    CHECK(gemmsmith_select(library.handle(), &overlapping, GEMMSMITH_MATH_IEEE, 0, &selection) ==
          GEMMSMITH_BAD_ARGUMENT);
    CHECK_THAT(gemmsmith_last_error(), holds("stride_c"));
  });
}

TEST_CASE("Infinity times one is infinity in every math mode", "[edges][memcheck]") {
  Example example = ones(packed({.trans_a = kT, .m = 128, .n = 128, .k = 64}));
  example.a.set(0, 0, 0, INFINITY);
  expect_everywhere(example, [](int64_t row, int64_t) { return row == 0 ? INFINITY : 64.0; });
}

TEST_CASE("Two streams on one handle split K without meeting", "[edges]") {
  Random random(8);
  const Example example = random_example(packed({.trans_a = kT, .m = 384, .n = 192, .k = 5329}), random);
  for_each_kind(example.problem, [&](Rig& rig, const Pinned& library) {
    if (!library.splits_k()) return;
    const Matrices alone = library.run(example);
    const auto repeats_it = [&] {
      Staging staging(*rig.device(), example, library.workspace_bytes());
      bool same = true;
      for (int round = 0; round < 5; ++round) {
        staging.reset();
        for (int i = 0; i < (rig.is_gpu() ? 1000 : 1); ++i) library.run(staging.call());
        same &= staging.result().bytes == alone.bytes;
      }
      return same;
    };
    std::future<bool> other_stream = std::async(std::launch::async, repeats_it);
    CHECK(repeats_it());
    CHECK(other_stream.get());
  });
}

TEST_CASE("A triangle smaller than any leaf is solved, and read only above its unit diagonal",
          "[edges][memcheck]") {
  Example example = ones(packed({.op = Op::trsm,
                                 .type = Type::f64,
                                 .out_type = Type::f64,
                                 .side = Side::right,
                                 .diag = Diag::unit,
                                 .m = 1,
                                 .n = 3}));
  example.b.fill([](int64_t, int64_t column) { return static_cast<double>(column + 1); });
  example.poison_unread();
  expect_everywhere(example, [](auto...) { return 1.0; });
}

}  // namespace gemmsmith::test
