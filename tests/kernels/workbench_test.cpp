// The workbench must pass what is right, and catch each way of being wrong.
#include <cmath>

#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

Problem gemm(Type type, int64_t m, int64_t n, int64_t k, bool beta_zero = true) {
  return packed({.type = type, .out_type = type, .beta_zero = beta_zero, .m = m, .n = n, .k = k});
}

Runner runner_of(Rig& rig, const Problem& problem) {
  return [launcher = rig.launcher(problem, rig.fallback(problem))](const Call& call) { launcher.run(call); };
}

std::string fault_of(Rig& rig, const Problem& problem, const Runner& runner) {
  rig.workbench().set_problem(problem, 512);
  const Verdict verdict = rig.workbench().check(runner);
  CHECK(verdict.passed == verdict.detail.empty());
  return verdict.detail;
}

std::byte* bytes_of(const void* pointer) { return static_cast<std::byte*>(const_cast<void*>(pointer)); }

/// Runs the problem with `count` terms of K left out from `first` on, by zeroing them in a copy of A.
Runner dropping(Rig& rig, const Problem& problem, int64_t first, int64_t count) {
  const size_t column = problem.lda * size_of(problem.type);
  return [=, &device = *rig.device(), right = runner_of(rig, problem),
          a = rig.device()->allocate(column * problem.k)](Call call) {
    device.copy(a.get(), call.a, column * problem.k, call.stream);
    device.fill(a.get() + first * column, 0, count * column, call.stream);
    call.a = a.get();
    right(call);
  };
}

template <class T>
std::vector<T> download(Rig& rig, const void* first, size_t count, Stream stream) {
  std::vector<T> values(count);
  rig.device()->copy(values.data(), first, count * sizeof(T), stream);
  return values;
}

}  // namespace

TEST_CASE("One dropped step of a very long K is caught in every type", "[workbench]") {
  constexpr int64_t kLong = 33712;
  for (Rig& rig : rigs()) {
    for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::c64}) {
      const Problem problem = gemm(type, 5, 3, kLong, false);
      CAPTURE(rig.name(), name_of(type));
      CHECK(fault_of(rig, problem, dropping(rig, problem, 0, 0)).empty());
      for (const int64_t first : {int64_t{0}, int64_t{8000}, kLong / 2, kLong - 8}) {
        CHECK_THAT(fault_of(rig, problem, dropping(rig, problem, first, 8)), holds("on small integers"));
      }
    }
  }
}

TEST_CASE("A candidate that skips the last column is caught after one that wrote it", "[workbench]") {
  for (Rig& rig : rigs()) {
    for (const bool beta_zero : {false, true}) {
      const Problem problem =
          packed({.trans_a = Trans::transpose, .beta_zero = beta_zero, .m = 192, .n = 97, .k = 784});
      Problem shorter = problem;
      --shorter.n;
      CHECK(fault_of(rig, problem, runner_of(rig, problem)).empty());
      CHECK_THAT(fault_of(rig, problem, runner_of(rig, shorter)), holds("row 0, column 96 of member 0"));
    }
  }
}

TEST_CASE("A single wrong or misplaced element is found, and a write outside D", "[workbench]") {
  Problem problem = packed({.m = 700, .n = 500, .k = 40, .batch = 3});
  problem.ldd = 703;
  problem.stride_d = problem.ldd * problem.n;
  for (Rig& rig : rigs()) {
    const Runner right = runner_of(rig, problem);
    const auto fault_after = [&](const Runner& damage) {
      return fault_of(rig, problem, [&](const Call& call) {
        right(call);
        damage(call);
      });
    };
    const auto writing = [&](int64_t element, uint8_t value) {
      return [=, &rig](const Call& call) {
        rig.device()->fill(bytes_of(call.d) + 4 * element, value, 4, call.stream);
      };
    };
    const int64_t inside = 2 * problem.stride_d + 321 * problem.ldd + 123;
    CHECK(fault_after([](const Call&) {}).empty());
    CHECK_THAT(fault_after(writing(inside, 0x41)), holds("row 123, column 321 of member 2"));
    CHECK_THAT(fault_after([&](const Call& call) {
                 rig.device()->copy(bytes_of(call.d) + 4 * inside, bytes_of(call.d) + 4 * (inside + 8), 32,
                                    call.stream);
               }),
               holds("column 321 of member 2"));
    for (const int64_t outside : {int64_t{-1}, problem.m, 3 * problem.stride_d}) {
      for (const uint8_t value : {0x00, 0xFF})
        CHECK_THAT(fault_after(writing(outside, value)), holds("outside D"));
    }
    CHECK_THAT(fault_after([&](const Call& call) {
                 rig.device()->fill(bytes_of(call.workspace) + 512, 0, 1, call.stream);
               }),
               holds("workspace"));
  }
}

TEST_CASE("Reading what must not be read, or ignoring an argument, is caught", "[workbench]") {
  for (Rig& rig : rigs()) {
    const auto caught = [&](const Problem& problem, const std::function<void(Problem&)>& misread) {
      Problem misunderstood = problem;
      misread(misunderstood);
      CHECK(fault_of(rig, problem, runner_of(rig, problem)).empty());
      return !fault_of(rig, problem, runner_of(rig, misunderstood)).empty();
    };
    const Problem hemm = packed({.op = Op::hemm, .type = Type::c32, .out_type = Type::c32, .m = 33, .n = 20});
    CHECK(caught(hemm, [](Problem& p) { p.uplo = Uplo::lower; }));
    CHECK(caught(hemm, [](Problem& p) { p.op = Op::symm; }));
    const Problem trsm = packed({.op = Op::trsm, .side = Side::right, .m = 20, .n = 300});
    CHECK(caught(trsm, [](Problem& p) { p.diag = Diag::unit; }));
    CHECK(caught(trsm, [](Problem& p) { p.trans_a = Trans::transpose; }));
    CHECK(caught(packed({.bias = true, .m = 9, .n = 9, .k = 9}), [](Problem& p) { p.bias = false; }));

    const Problem problem = gemm(Type::f32, 9, 9, 9);
    CHECK_FALSE(fault_of(rig, problem, [right = runner_of(rig, problem)](Call call) {
                  call.beta.real = 1e-30;
                  right(call);
                }).empty());
  }
}

TEST_CASE("Lost precision is caught on random data, though small integers survive it", "[workbench]") {
  Problem problem = gemm(Type::f32, 40, 30, 20);
  problem.compute =
      GENERATE(Compute::standard, Compute::tf32);  // Which relaxes only the vendor's arithmetic.
  for (Rig& rig : rigs()) {
    const Runner right = runner_of(rig, problem);
    const Runner chopping = [&](const Call& call) {
      right(call);
      auto d = download<uint32_t>(rig, call.d, problem.m * problem.n, call.stream);
      for (uint32_t& bits : d) bits &= ~0xFFFU;
      rig.device()->copy(call.d, d.data(), d.size() * sizeof d[0], call.stream);
    };
    CHECK_THAT(fault_of(rig, problem, chopping), holds("on random data"));
    const double error = rig.workbench().check(right).error;
    CHECK(error > 1e-9);
    CHECK(error < 3e-7);
  }
}

TEST_CASE("Empty problems, and inputs whose members overlap, pass", "[workbench]") {
  Problem overlapping =
      packed({.type = Type::bf16, .out_type = Type::bf16, .m = 20, .n = 9, .k = 900, .batch = 3});
  overlapping.stride_a = overlapping.stride_b = 7;
  for (Rig& rig : rigs()) {
    for (const Problem& problem : {overlapping, gemm(Type::f32, 0, 4, 4), gemm(Type::f32, 4, 4, 0, false)}) {
      CHECK(fault_of(rig, problem, runner_of(rig, problem)).empty());
    }
  }
}

TEST_CASE("Each distribution is what its name says", "[workbench]") {
  const Problem problem = packed({.m = 16, .n = 50, .k = 400, .batch = 2});
  for (Rig& rig : rigs()) {
    const auto mean_of_b = [&](Distribution distribution, int power) {
      double total = 0;
      rig.workbench().set_distribution(distribution);
      rig.workbench().set_problem(problem, 0);
      const Verdict verdict = rig.workbench().check_sample([&](const Call& call) {
        runner_of(rig, problem)(call);
        for (const float value : download<float>(rig, call.b, 40000, call.stream))
          total += std::pow(value, power);
      });
      CHECK(verdict.passed);
      return total / 40000;
    };
    CHECK(std::abs(mean_of_b(Distribution::gaussian, 2) - 1) < 0.03);
    CHECK(std::abs(mean_of_b(Distribution::relu, 1) - 0.399) < 0.02);
    CHECK(std::abs(mean_of_b(Distribution::softmax, 1) * 400 - 1) < 1e-5);
    CHECK(mean_of_b(Distribution::softmax, 2) * 400 > 0.2);  // A few weights dominate each row.
    CHECK(std::abs(mean_of_b(Distribution::uniform, 2) - 1.0 / 3) < 0.01);
  }
}

TEST_CASE("Timing rotates the operands, and repeated solves stay finite", "[workbench]") {
  const Problem problem = packed({.op = Op::trsm, .m = 96, .n = 8});
  for (Rig& rig : rigs()) {
    const Runner solve = runner_of(rig, problem);
    std::set<void*> outputs;
    Call last;
    const Runner spying = [&](const Call& call) {
      outputs.insert(call.d);
      solve(last = call);
    };
    rig.workbench().set_problem(problem, 0);
    const std::vector<Timing> timings =
        rig.workbench().time({spying, solve}, 10, {.samples = 4, .sample_us = 100});
    CHECK(outputs.size() >= 10);
    REQUIRE(timings.size() == 2);
    CHECK(timings[0].samples == 4);
    CHECK(timings[1].time_us > 0);
    for (int i = 0; i < 1000; ++i) solve(last);
    for (const float value : download<float>(rig, last.d, 96 * 8, last.stream)) REQUIRE(std::abs(value) < 2);
  }
}

}  // namespace gemmsmith::test
