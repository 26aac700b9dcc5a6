#include "tuner/measure/test_data.h"

#include <bit>
#include <cmath>

namespace gemmsmith::measure {
namespace {

constexpr int kAlpha = 2;
constexpr int kBeta = -3;

TestData data_of(const Problem& problem, Pattern pattern) {
  TestData data{.alpha = 1, .beta = problem.beta_zero ? 0 : 1, .group_ends = usual_group_ends(problem)};
  for (const Slot slot : kSlots) {
    data.fills[slot] = {pattern, static_cast<unsigned>(slot == kD ? original_of_d(problem) : slot)};
  }
  return data;
}

bool members_share_elements(const Problem& problem, Operand operand) {
  const Storage matrix = storage_of(problem, operand);
  return matrix.stride != 0 && members_overlap(matrix, members_of(problem, operand));
}

/// Whether some element is multiplied by several scales.
bool scales_share_elements(const Problem& problem, Operand operand) {
  return members_share_elements(problem, operand) ||
         (operand == Operand::a && problem.groups > 1 && problem.stride_a == 0);
}

/// How many products of a sum may be left to count; 0 for any number.
int64_t most_terms(const Problem& problem) {
  // An output that is not linear is worked out term by term. Two such sums have a product within FP16's
  // range.
  const bool linear = is_linear(problem);
  if (linear && !is_narrow(problem.out_type)) return 0;
  constexpr int kLargest = Task::kLargestInteger;
  const int exact_up_to = 1 << info_of(linear ? problem.out_type : Type::bf16).precision;
  return (exact_up_to - (1 - kBeta) * kLargest) / (kAlpha * kLargest * kLargest);
}

Cancelling cancelling_for(const Problem& problem) {
  constexpr int kUnpaired = 3;
  const auto period_for = [](int64_t length, int64_t kept) {
    return static_cast<long long>(std::bit_ceil<uint64_t>(ceil_div(length, kept)));
  };
  const int64_t terms = most_terms(problem);
  // FP8 units that never promote are exact below 2^13, which is 9 deviations of a sum of this many products.
  constexpr int64_t kMostFastTerms = 1 << 15;
  if (problem.compute == Compute::fast && problem.k > kMostFastTerms)
    return {.period = period_for(problem.k, terms == 0 ? kMostFastTerms : terms)};
  if (terms == 0 || problem.k <= terms) return {};
  // When B is A, products cannot cancel in pairs.
  if (!info_of(problem.op).has_b || problem.gram)
    return {.period = period_for(problem.k, terms), .second_factor = true};
  // Members that overwrite one another would break the pairs.
  if (members_share_elements(problem, Operand::a) || members_share_elements(problem, Operand::b)) {
    return {.period = period_for(problem.k, terms / 3)};
  }
  // Odd, so that no two aligned K steps cancel each other whole.
  const int64_t distance = (problem.k / 2 - 1) | 1;
  return {.distance = distance, .period = period_for(distance, (terms - kUnpaired) / 2)};
}

TestData first_integer_data(const Problem& problem) {
  TestData data = data_of(problem, Pattern::integers);
  const double imaginary = is_complex(problem.type) ? 1 : 0;
  const OpInfo& op = info_of(problem.op);
  data.alpha = {kAlpha, op.has_real_alpha() ? 0 : -imaginary};
  // Never -0, which some of cuBLASLt's algorithms take for a reason to read C.
  if (!problem.beta_zero) data.beta = {kBeta, op.has_real_beta() ? 0 : imaginary};
  data.fills[kA].cancelling = data.fills[kB].cancelling = cancelling_for(problem);
  data.fills[kB].cancelling.second_factor = true;
  if (is_solve(problem)) data.fills[kA].pattern = Pattern::integer_triangle;
  for (const auto& [slot, operand] : {std::pair{kScaleA, Operand::a}, {kScaleB, Operand::b}}) {
    // Whichever of its scales an element is divided by, it must then be right for all.
    data.fills[slot].pattern =
        scales_share_elements(problem, operand) ? Pattern::ones : Pattern::powers_of_two;
  }
  return data;
}

TestData negated(TestData data) {
  data.alpha = -data.alpha;
  for (const Slot slot : {kC, kD, kBias}) data.fills[slot].amplitude = -1;
  return data;
}

/// Random integers fill their type, as far as sums do not overflow.
double amplitude_for(Type type, Pattern pattern) {
  if (type == Type::i8) return pattern == Pattern::uniform ? 129 : 32;
  return type == Type::i32 ? 0x1p20 : 1;
}

/// Brings the sums near 1 where their size matters: for an activation, and for INT8's within FP16's range.
double random_alpha(const Problem& problem) {
  const int for_integers = is_integer(problem.type) && !is_integer(problem.out_type) ? 12 : 0;
  const int for_depth = problem.activation == Activation::none
                            ? 0
                            : static_cast<int>(std::bit_width<uint64_t>(problem.k / 8)) / 2;
  return std::ldexp(1.0, -for_integers - for_depth);
}

}  // namespace

std::vector<TestData> integer_data(const Problem& problem) {
  std::vector<TestData> passes{first_integer_data(problem)};
  if (problem.activation != Activation::none) passes.push_back(negated(passes[0]));
  for (size_t i = 0, usual = problem.groups == 0 ? 0 : passes.size(); i < usual; ++i) {
    passes.push_back(passes[i]);
    passes.back().group_ends = awkward_group_ends(problem);
  }
  return passes;
}

Cancelling survivors_in(const Problem& problem, const TestData& data) {
  // Members that overwrite one another leave terms anywhere.
  return members_share_elements(problem, Operand::b) ? Cancelling{} : data.fills[kB].cancelling;
}

TestData random_data(const Problem& problem, Distribution distribution) {
  TestData data =
      data_of(problem, distribution == Distribution::uniform ? Pattern::uniform : Pattern::gaussian);
  if (is_solve(problem)) {
    data.fills[kA].pattern = Pattern::near_identity;
    data.fills[kA].departure = 0.5;
  } else if (distribution == Distribution::relu) {
    data.fills[kA].pattern = data.fills[kB].pattern = Pattern::relu;
  } else if (distribution == Distribution::softmax && problem.op == Op::gemm && problem.batch > 1) {
    data.fills[home_of(problem, problem.m > problem.n ? kA : kB)].pattern = Pattern::softmax;
  }
  for (const Slot slot : kSlots)
    data.fills[slot].amplitude = amplitude_for(type_in(problem, slot), data.fills[slot].pattern);
  data.fills[kScaleA].pattern = data.fills[kScaleB].pattern = Pattern::uniform;
  data.alpha = random_alpha(problem);
  return data;
}

TestData repeatable_data(const Problem& problem, Distribution distribution) {
  TestData data = random_data(problem, distribution);
  // The values grow by a factor of e in 2^16 solves at worst.
  data.fills[kA].departure = 0x1p-16;
  // Repeated additions stop changing an FP16 value at about 2^12 times their size, which must not overflow.
  if (problem.out_type == Type::f16 && !problem.beta_zero) data.alpha *= 0x1p-10;
  return data;
}

View along_k(const Problem& problem, Slot slot, const View& view) {
  return info_of(problem.op).uses_trans_b() && slot == kB ? transposed(view) : view;
}

Call with_scalars(Call call, const TestData& data) {
  call.alpha = {nullptr, data.alpha.real(), data.alpha.imag()};
  call.beta = {nullptr, data.beta.real(), data.beta.imag()};
  return call;
}

}  // namespace gemmsmith::measure
