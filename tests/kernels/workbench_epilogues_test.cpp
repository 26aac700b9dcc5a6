// The workbench on 8-bit types, scales, activations and groups: it must pass what is right, and catch each
// way of being wrong. Its baselines must be right too.
#include <algorithm>
#include <cmath>

#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"
#include "tuner/measure/baselines.h"
#include "tuner/measure/groups.h"
#include "tuner/measure/instruments.h"

namespace gemmsmith::test {
namespace {

using enum Type;
using Change = std::function<void(Call&)>;

/// A problem on one device, with a right kernel that can be made wrong.
class Subject {
 public:
  Subject(Rig& rig, const Problem& problem)
      : rig_(rig), problem_(packed(problem)), right_(rig.launcher(problem_, rig.fallback(problem_))) {}

  [[nodiscard]] const Problem& problem() const { return problem_; }

  /// What the workbench finds wrong if `before` changes each call, and `after` follows it.
  std::string fault(const Change& before = {}, const Change& after = {}, const Leeway& leeway = {}) {
    rig_.workbench().set_problem(problem_, 0);
    const Runner runner = [&](Call call) {
      if (before) before(call);
      right_.run(call);
      if (after) after(call);
    };
    return rig_.workbench().check(runner, leeway).detail;
  }

  /// Edits values on the device where they lie.
  template <class T, class Edit>
  void edit(void* first, int64_t count, Stream stream, Edit change) {
    std::vector<T> values(count);
    rig_.device()->copy(values.data(), first, count * sizeof(T), stream);
    change(values);
    rig_.device()->copy(first, values.data(), count * sizeof(T), stream);
  }

  /// Points a call's input at an edited copy of its first `count` values.
  template <class T, class Pointee, class Edit>
  Change with_edited(const Pointee* Call::*input, int64_t count, Edit change) {
    return [=, this, copy = rig_.device()->allocate(count * sizeof(T))](Call& call) {
      rig_.device()->copy(copy.get(), call.*input, count * sizeof(T), call.stream);
      edit<T>(copy.get(), count, call.stream, change);
      call.*input = reinterpret_cast<const Pointee*>(copy.get());
    };
  }

  /// Leaves one term out of one row's sums. A must be stored transposed.
  template <class T>
  Change dropping(int64_t row, int64_t k) {
    const int64_t count = storage_of(problem_, Operand::a).span(std::max<int64_t>(problem_.groups, 1));
    return with_edited<T>(&Call::a, count, [at = row * problem_.lda + k](auto& a) { a[at] = 0; });
  }

  /// Inverts bits of one element of an output.
  template <class T>
  Change flipping(void* Call::*output, int64_t index, T bits) {
    return [=, this](Call& call) {
      edit<T>(static_cast<T*>(call.*output) + index, 1, call.stream, [bits](auto& one) { one[0] ^= bits; });
    };
  }

 private:
  Rig& rig_;
  Problem problem_;
  Launcher right_;
};

constexpr uint16_t kExponentBit = 0x2000;

Problem tn(Problem problem, int64_t m, int64_t n, int64_t k) {
  problem.trans_a = Trans::transpose;
  problem.m = m;
  problem.n = n;
  problem.k = k;
  return problem;
}

/// Rounds to nearest, keeping that many bits of the significand.
auto rounding_to(int bits) {
  return [dropped = 24 - bits](std::vector<uint32_t>& values) {
    for (uint32_t& value : values) value = (value + (1U << (dropped - 1))) >> dropped << dropped;
  };
}

}  // namespace

TEST_CASE("One wrong scale of a line, chunk or block is caught", "[workbench]") {
  for (Rig& rig : rigs()) {
    Subject subject(rig, tn({.type = f8e4m3,
                             .type_b = f8e5m2,
                             .out_type = bf16,
                             .scale_a = Scale::block128,
                             .scale_b = Scale::vector128,
                             .beta_zero = false},
                            300, 21, 600));
    CHECK(subject.fault().empty());
    const auto doubling = [&](const float* Call::*scales, Operand operand, int index) {
      return subject.with_edited<float>(scales, count_of_scales(subject.problem(), operand),
                                        [index](auto& values) { values[index] *= 2; });
    };
    CHECK_THAT(subject.fault(doubling(&Call::scale_a, Operand::a, 2 * 8 + 4)), holds("integers, row 25"));
    CHECK_THAT(subject.fault(doubling(&Call::scale_b, Operand::b, 3 * 21 + 17)), holds("column 17 of"));
    CHECK_THAT(subject.fault([](Call& call) { ++call.scale_b; }), holds("on small integers"));
    CHECK_THAT(subject.fault(subject.dropping<uint8_t>(299, 599)), holds("row 299, column 0"));
  }
}

TEST_CASE("FNUZ is told from the other FP8, and sums that are never promoted have a wider bound",
          "[workbench]") {
  for (Rig& rig : rigs()) {
    const Problem problem =
        tn({.type = f8e4m3fnuz, .type_b = f8e5m2fnuz, .out_type = f32, .compute = Compute::fast}, 9, 7, 4096);
    Subject subject(rig, problem);
    CHECK(subject.fault().empty());
    CHECK_THAT(subject.fault([](Call& call) { call.alpha.real *= 2; }), holds("on small integers"));
    // On random data, sums of this length have magnitudes of 1000 in all.
    const Change drifting = [&](Call& call) {
      subject.edit<float>(call.d, 1, call.stream, [](auto& d) { d[0] += d[0] == std::round(d[0]) ? 0 : 50; });
    };
    CHECK_THAT(subject.fault({}, drifting), holds("on random data"));
    CHECK(subject.fault({}, drifting, {Compute::fast}).empty());
    CHECK(Subject(rig, tn(problem, 3, 2, 70000)).fault().empty());
  }
}

TEST_CASE("INT8 must be exact, over its whole range", "[workbench]") {
  for (Rig& rig : rigs()) {
    Subject subject(rig, tn({.type = i8, .out_type = i32, .bias = true, .beta_zero = false}, 33, 20, 500));
    CHECK(subject.fault().empty());
    CHECK_THAT(subject.fault({}, subject.flipping<uint32_t>(&Call::d, 33 * 5 + 4, 1)),
               holds("row 4, column 5"));
    const auto symmetric = [](std::vector<int8_t>& a) { std::ranges::replace(a, -128, -127); };
    CHECK_THAT(subject.fault(subject.with_edited<int8_t>(&Call::a, 33L * 500, symmetric)),
               holds("on random data"));
  }
}

TEST_CASE("Only what gives up accuracy may round to TF32, and no further", "[workbench]") {
  for (Rig& rig : rigs()) {
    Subject subject(rig, {.compute = Compute::tf32, .m = 40, .n = 30, .k = 4});
    const auto rounding = [&](int bits) -> Change {
      return [a = subject.with_edited<uint32_t>(&Call::a, 160, rounding_to(bits)),
              b = subject.with_edited<uint32_t>(&Call::b, 120, rounding_to(bits))](Call& call) {
        a(call);
        b(call);
      };
    };
    CHECK(subject.fault(rounding(11), {}, {Compute::tf32}).empty());
    CHECK_THAT(subject.fault(rounding(11)), holds("on random data"));
    CHECK_THAT(subject.fault(rounding(10), {}, {Compute::tf32}), holds("on random data"));
  }
}

TEST_CASE("Every output of an activation is checked, and so is its second output", "[workbench]") {
  for (Rig& rig : rigs()) {
    const Problem fused{.type = i8,
                        .out_type = f16,
                        .scale_a = Scale::vector,
                        .scale_b = Scale::tensor,
                        .bias = true,
                        .beta_zero = false,
                        .activation = Activation::gelu,
                        .aux = true,
                        .batch = 2};
    Subject subject(rig, tn(fused, 200, 150, 300));
    CHECK(subject.fault().empty());
    const int64_t inside = 200 * (150 + 77) + 123;
    CHECK_THAT(subject.fault({}, subject.flipping(&Call::d, inside, kExponentBit)),
               holds("row 123, column 77 of member 1 is wrong"));
    CHECK_THAT(subject.fault({}, subject.flipping<uint16_t>(&Call::aux, inside, 1)),
               holds("row 123, column 77 of member 1 of the second output"));
    CHECK_THAT(subject.fault({}, subject.flipping<uint16_t>(&Call::aux, -1, 1)),
               holds("outside the second output"));

    Problem arrays = tn(fused, 9, 5, 40);
    arrays.batch_kind = BatchKind::pointers;
    CHECK(Subject(rig, arrays).fault().empty());
  }
}

TEST_CASE("A missing term shows through ReLU, whatever the sign of its sum", "[workbench]") {
  for (Rig& rig : rigs()) {
    Subject subject(rig, tn({.activation = Activation::relu}, 12, 1, 1001));
    CHECK(subject.fault().empty());
    for (int row = 0; row < 12; ++row) {
      CHECK_THAT(subject.fault(subject.dropping<float>(row, 1000 - 90L * row)),
                 holds("on small integers, row " + std::to_string(row)));
    }
  }
}

TEST_CASE("Groups are checked with SwiGLU, when some are empty, and when they end short", "[workbench]") {
  for (Rig& rig : rigs()) {
    Subject subject(rig, tn({.type = bf16,
                             .out_type = bf16,
                             .bias = true,
                             .activation = Activation::swiglu,
                             .aux = true,
                             .groups = 5},
                            60, 90, 200));
    CHECK(subject.fault().empty());
    CHECK_THAT(subject.fault(subject.dropping<uint16_t>(3 * 60 + 41, 150)), holds("of group 3"));
    const auto with_ends = [&](auto change) {
      return subject.with_edited<int32_t>(&Call::group_ends, 5, change);
    };
    CHECK_THAT(subject.fault(with_ends([](auto& ends) { ++ends[1]; })), holds("of group 2"));
    CHECK_THAT(subject.fault(with_ends([](auto& ends) { ends[0] = std::max(ends[0], 1); })),
               holds("column 0 of group 1"));
    CHECK_THAT(subject.fault(with_ends([](auto& ends) { ends[4] = 90; })),
               holds("outside the groups' columns of D"));
  }
}

TEST_CASE("The usual groups take all columns, unevenly", "[workbench]") {
  const auto groups = measure::groups_with_columns(measure::usual_group_ends({.n = 32768, .groups = 128}));
  REQUIRE(groups.size() == 128);
  CHECK(groups.back().first + groups.back().columns == 32768);
  const auto [least, most] = std::ranges::minmax(groups, {}, &measure::Group::columns);
  CHECK(most.columns > 8 * least.columns);
  CHECK(most.columns < 12 * least.columns);
}

TEST_CASE("A baseline of several kernels computes what the problem asks, and can be timed", "[workbench]") {
  for (Rig& rig : rigs()) {
    const std::unique_ptr<Vendor> vendor = open_vendor(rig.device());
    if (!vendor) {
      report_skip("no vendor library for " + rig.name());
      continue;
    }
    std::vector<Problem> problems{{.beta_zero = false, .activation = Activation::gelu, .batch = 2},
                                  {.bias = true, .activation = Activation::swiglu, .aux = true},
                                  {.bias = true, .beta_zero = false, .activation = Activation::silu},
                                  {.activation = Activation::swiglu, .groups = 7}};
    if (rig.device()->info().arch == "sm_90") {
      using enum Scale;
      for (const auto& [a, b] : {std::pair{tensor, tensor}, {vector, vector}, {block128, vector128}})
        problems.push_back({.type = f8e4m3, .out_type = bf16, .scale_a = a, .scale_b = b});
      problems.insert(problems.end(),
                      {{.type = i8, .out_type = i32},
                       {.type = i8, .out_type = bf16, .scale_a = vector, .scale_b = vector, .bias = true},
                       {.type = bf16, .out_type = bf16, .groups = 7},
                       {.activation = Activation::gelu_tanh, .aux = true}});
    }
    Baselines baselines(vendor.get(), rig.device(), rig.compiler(), rig.workbench());
    for (const Problem& kind : problems) {
      const Problem problem = packed(tn(kind, 256, 48, 512));
      CAPTURE(rig.name(), describe(problem));
      rig.workbench().set_problem(problem, 0);
      const Runner baseline = baselines.runner_for(problem);
      CHECK(baseline);
      if (!baseline) continue;
      CHECK(rig.workbench().check_sample(baseline, {.coarse_activation = rig.is_gpu()}).detail.empty());
      CHECK(rig.workbench().time({baseline}, 100, {.samples = 1}).front().time_us > 0);
    }
  }
}

TEST_CASE("The kernels that check activations, and that finish a baseline, compile for GPUs", "[workbench]") {
  const Problem gated = packed({.type = i8,
                                .out_type = bf16,
                                .scale_a = Scale::vector,
                                .bias = true,
                                .activation = Activation::swiglu,
                                .aux = true,
                                .m = 64,
                                .n = 8});
  for (const char* name : {"sm_90", "gfx942"}) {
    const Architecture& arch = architecture(name);
    try {
      Compiler compiler(arch, 1);
      for (const KernelPtr& kernel : {measure::kernel_from("recompute.hip", arch),
                                      measure::elementwise_kernel({{.out_type = i32}, gated, true}, arch)})
        CHECK(compiler.compile(kernel)->resources.spill_bytes == 0);
    } catch (const InputError& error) {
      report_skip(error.what());
    }
  }
}

}  // namespace gemmsmith::test
