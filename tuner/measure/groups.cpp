#include "tuner/measure/groups.h"

#include <cmath>
#include <numeric>
#include <random>
#include <type_traits>

namespace gemmsmith::measure {
namespace {

std::vector<double> drawn_weights(int64_t groups, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> weights(groups);
  for (double& weight : weights) {
    const double u = static_cast<double>(random()) * 0x1p-32;
    weight = u * u + 0.1;
  }
  return weights;
}

GroupEnds deal(int64_t columns, std::vector<double> weights) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  GroupEnds ends;
  ends.reserve(weights.size());
  for (const double total : weights)
    ends.push_back(static_cast<int32_t>(std::lround(total / weights.back() * static_cast<double>(columns))));
  return ends;
}

/// From one column of op(B) to the next.
int64_t step_of_b(const Problem& problem) { return problem.trans_b == Trans::none ? problem.ldb : 1; }

}  // namespace

GroupEnds usual_group_ends(const Problem& problem) {
  return deal(problem.n, drawn_weights(problem.groups, 1));
}

GroupEnds awkward_group_ends(const Problem& problem) {
  std::vector<double> weights = drawn_weights(problem.groups, 2);
  for (size_t i = 0; i < weights.size() && weights.size() > 1; i += 3) weights[i] = 0;
  // Odd, so that the end falls within a tile.
  const int64_t left_over = problem.n == 0 ? 0 : problem.n / 8 | 1;
  return deal(problem.n - left_over, weights);
}

std::vector<Group> groups_with_columns(const GroupEnds& ends) {
  std::vector<Group> groups;
  for (int64_t index = 0, first = 0; index < std::ssize(ends); first = ends[index++]) {
    if (ends[index] > first) groups.push_back({index, first, ends[index] - first});
  }
  return groups;
}

Call call_of_group(const Problem& problem, Call call, const Group& group) {
  const auto skip = []<class T>(T*& pointer, int64_t elements, Type type) {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    if (pointer != nullptr) pointer = static_cast<Byte*>(pointer) + elements * size_of(type);
  };
  skip(call.a, group.index * problem.stride_a, problem.type);
  skip(call.b, group.first * step_of_b(problem), problem.type);
  if (!problem.beta_zero) skip(call.c, group.first * problem.ldc, problem.out_type);
  for (void** output : {&call.d, &call.aux}) skip(*output, group.first * problem.ldd, problem.out_type);
  skip(call.bias, group.index * problem.m, problem.out_type);
  if (call.scale_a != nullptr) call.scale_a += group.index * count_of_scales(problem, Operand::a);
  return call;
}

bool groups_are_aligned(const Problem& p) {
  const int64_t outputs = p.ldd | (p.beta_zero ? 0 : p.ldc) | (p.bias ? p.m : 0);
  return ((p.stride_a | step_of_b(p)) * size_of(p.type) | outputs * size_of(p.out_type)) % 16 == 0;
}

}  // namespace gemmsmith::measure
