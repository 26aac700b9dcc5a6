#include "tuner/measure/test_data.h"

#include <bit>

namespace gemmsmith::measure {
namespace {

constexpr int kAlpha = 2;
constexpr int kBeta = -3;

TestData data_of(const Problem& problem, Pattern pattern) {
  TestData data{.alpha = 1, .beta = problem.beta_zero ? 0 : 1};
  for (const Slot slot : kSlots) {
    data.fills[slot] = {pattern, static_cast<unsigned>(slot == kD ? original_of_d(problem) : slot)};
  }
  return data;
}

bool members_share_elements(const Problem& problem, Operand operand) {
  const Storage matrix = storage_of(problem, operand);
  return matrix.stride != 0 && members_overlap(matrix, problem.batch);
}

Cancelling cancelling_for(const Problem& problem) {
  if (!is_narrow(problem.out_type)) return {};
  constexpr int kLargest = Task::kLargestInteger;
  constexpr int kUnpaired = 3;
  const int exact_up_to = 1 << info_of(problem.out_type).precision;
  const int terms = (exact_up_to - (1 - kBeta) * kLargest) / (kAlpha * kLargest * kLargest);
  if (problem.k <= terms) return {};
  const auto period_for = [](int64_t length, int64_t kept) {
    return static_cast<long long>(std::bit_ceil<uint64_t>(ceil_div(length, kept)));
  };
  // Nothing cancels in a square.
  if (!info_of(problem.op).has_b) return {.period = period_for(problem.k, terms), .second_factor = true};
  // Members that overwrite one another would break the pairs.
  if (members_share_elements(problem, Operand::a) || members_share_elements(problem, Operand::b)) {
    return {.period = period_for(problem.k, terms / 3)};
  }
  // Odd, so that no two aligned K steps cancel each other whole.
  const int64_t distance = (problem.k / 2 - 1) | 1;
  return {.distance = distance, .period = period_for(distance, (terms - kUnpaired) / 2)};
}

}  // namespace

TestData integer_data(const Problem& problem) {
  TestData data = data_of(problem, Pattern::integers);
  const double imaginary = is_complex(problem.type) ? 1 : 0;
  const OpInfo& op = info_of(problem.op);
  data.alpha = {kAlpha, op.has_real_alpha() ? 0 : -imaginary};
  // Never -0, which some of cuBLASLt's algorithms take for a reason to read C.
  if (!problem.beta_zero) data.beta = {kBeta, op.has_real_beta() ? 0 : imaginary};
  data.fills[kA].cancelling = data.fills[kB].cancelling = cancelling_for(problem);
  data.fills[kB].cancelling.second_factor = true;
  if (is_solve(problem)) data.fills[kA].pattern = Pattern::integer_triangle;
  return data;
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
    data.fills[problem.m > problem.n ? kA : kB].pattern = Pattern::softmax;
  }
  return data;
}

TestData repeatable_data(const Problem& problem, Distribution distribution) {
  TestData data = random_data(problem, distribution);
  // The values grow by a factor of e in 2^16 solves at worst.
  data.fills[kA].departure = 0x1p-16;
  // Repeated additions stop changing an FP16 value at about 2^12 times their size, which must not overflow.
  if (problem.out_type == Type::f16 && !problem.beta_zero) data.alpha = 0x1p-10;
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
