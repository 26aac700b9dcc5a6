#include "tuner/measure/baselines.h"

#include <cmath>
#include <map>
#include <utility>

#include "problems/support.h"
#include "runtime/vendors/dialects.h"
#include "tuner/measure/floor.h"
#include "tuner/measure/groups.h"
#include "tuner/measure/views.h"

namespace gemmsmith {
namespace {

using measure::Group;
using measure::TwoSteps;

/// The product's output has m rows, laid out as the second output is.
Problem before_activation(Problem problem) {
  if (problem.activation == Activation::swiglu) {
    problem.ldc = problem.ldd *= 2;
    problem.stride_c = problem.stride_d *= 2;
  }
  problem.activation = Activation::none;
  problem.aux = false;
  return problem;
}

/// The ways to divide a problem, of which the first leaves the most to the vendor.
std::vector<TwoSteps> divisions_of(const Problem& problem) {
  const bool linear = measure::is_linear(problem);
  if (problem.batch_kind != BatchKind::strided || is_integer(problem.out_type) ||
      (linear && size_of(problem.type) > 1))
    return {};
  std::vector<TwoSteps> divisions;
  // A vendor may read C from its output, so with a beta the product cannot go to the second output.
  if (!linear && (problem.beta_zero || !problem.aux)) {
    Problem pass = problem;
    pass.scale_a = pass.scale_b = Scale::none;
    pass.bias = pass.aux = false;
    pass.beta_zero = true;
    divisions.push_back({before_activation(problem), pass});
  }

  Problem product = before_activation(problem), pass = problem;
  product.bias = false;
  product.beta_zero = true;
  Problem& unscaled = is_integer(problem.type) ? product : pass;
  unscaled.scale_a = unscaled.scale_b = Scale::none;
  if (is_integer(problem.type)) product.out_type = Type::i32;
  // The pass does not know the groups.
  if (problem.groups == 0 || (!pass.bias && pass.scale_a == Scale::none))
    divisions.push_back({product, pass, true});
  return divisions;
}

}  // namespace

Baselines::Baselines(Vendor* vendor, std::shared_ptr<Device> device, Compiler& compiler, Workbench& workbench)
    : vendor_(vendor), modules_(std::move(device)), compiler_(compiler), workbench_(workbench) {}

Runner Baselines::runner_for(const Problem& problem) {
  if (vendor_ == nullptr || why_unsupported(problem)) return {};
  if (latest_problem_ == problem) return latest_runner_;
  latest_problem_.reset();
  latest_runner_ = nullptr;  // Frees its memory.
  latest_runner_ =
      problem.groups != 0
          ? fastest_for_groups(problem)
          : with_epilogue([this](const Problem& p) { return vendor_->default_runner(p); }, problem);
  latest_problem_ = problem;
  return latest_runner_;
}

Runner Baselines::with_epilogue(const Routine& routine, const Problem& problem) {
  if (Runner whole = routine(problem)) return whole;
  for (const TwoSteps& steps : divisions_of(problem)) {
    if (const Runner product = routine(steps.product)) return in_two_steps(product, steps, problem);
  }
  return {};
}

Runner Baselines::in_two_steps(const Runner& product, const TwoSteps& steps, const Problem& problem) {
  Device& device = modules_.device();
  const KernelPtr kernel =
      compiler_.compile(measure::elementwise_kernel(steps, architecture(device.info().arch)));
  const Runner pass = measure::elementwise_pass(steps, modules_.load(*kernel));
  // The product goes straight to an output if it fits, and the pass needs nothing that is there.
  const bool fits = steps.product.out_type == problem.out_type && steps.pass.beta_zero;
  const bool to_aux = fits && problem.aux, to_d = fits && problem.activation != Activation::swiglu;
  const int64_t elements = storage_of(steps.product, Operand::d).span(problem.batch);
  const Buffer scratch =
      to_aux || to_d ? nullptr : device.allocate((elements + 1) * size_of(steps.product.out_type));
  const Runner both = [=](const Call& call) {
    Call first = call, second = call;
    second.a = first.d = to_aux ? call.aux : to_d ? call.d : scratch.get();
    if (steps.pass_takes_alpha) {
      first.alpha = {nullptr, 1, 0};
      first.beta = {nullptr, 0, 0};
    }
    product(first);
    pass(second);
  };
  return product.target<Uncapturable>() != nullptr ? Uncapturable{both} : both;
}

Runner Baselines::group_by_group(const Problem& problem) {
  Problem one = problem;
  one.groups = one.stride_a = 0;
  // An Lt library's algorithm counts on aligned pointers. Scales that change along K cannot be cut by
  // columns.
  const bool scales_divide =
      problem.scale_b <= Scale::tensor &&
      (problem.scale_a == Scale::none || count_of_scales(problem, Operand::a) % 4 == 0);
  if (!blas::is_classic(one) && !(measure::groups_are_aligned(problem) && scales_divide)) return {};
  const std::vector<Group> groups = measure::groups_with_columns(measure::usual_group_ends(problem));
  std::map<int64_t, Runner> by_columns;
  for (const Group& group : groups) {
    one.n = group.columns;
    Runner& runner = by_columns[one.n];
    if (!runner) runner = vendor_->default_runner(one);
    if (!runner) return {};
  }
  return [=](const Call& call) {
    for (const Group& group : groups)
      by_columns.at(group.columns)(measure::call_of_group(problem, call, group));
  };
}

Runner Baselines::fastest_for_groups(const Problem& problem) {
  const double expected_us = 2 * floor_us(problem, Math::ieee, modules_.device().info());
  Runner fastest;
  double least_us = HUGE_VAL;
  for (const Routine& routine : {Routine([this](const Problem& p) { return group_by_group(p); }),
                                 Routine([this](const Problem& p) { return vendor_->grouped_runner(p); })}) {
    const Runner runner = with_epilogue(routine, problem);
    if (!runner) continue;
    try {
      const double time_us = workbench_.time({runner}, expected_us, {}).front().time_us;
      if (time_us >= least_us) continue;
      least_us = time_us;
      fastest = runner;
    } catch (const Error&) {
      continue;  // A library may refuse a call only when it is made.
    }
  }
  return fastest;
}

}  // namespace gemmsmith
