#include "runtime/launcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/cost_model.h"

namespace gemmsmith {
namespace {

// HIP counts the threads of a launch in 32 bits. Every cluster size divides 840.
constexpr unsigned kBlocksPerLaunch = 840U << 12U;

// Overlapping the caller's kernel saves up to a microsecond. But it can make a longer call a third slower,
// probably as blocks then go to whichever units come free first, and not where they went when it was tuned.
constexpr double kLongestOverlappedCallUs = 9;

const void* pointer_of(Source source, const Call& call) {
  const std::array<const void*, 5> pointers = {call.a, call.b, call.c, call.d, call.workspace};
  return pointers[static_cast<size_t>(source)];
}

void bind_scalar(ScalarSource source, const Call& call, ScalarArg& scalar, KernelArgs& args) {
  if (source == ScalarSource::alpha) scalar = call.alpha;
  if (source == ScalarSource::beta) scalar = call.beta;
  if (source == ScalarSource::constant_unless_alpha_is_zero) {
    args.gate = call.alpha.pointer;
    if (args.gate == nullptr && call.alpha.real == 0 && call.alpha.imaginary == 0) scalar = {};
  }
}

KernelArgs bind(const Launch& launch, const Call& call) {
  KernelArgs args = launch.args;
  // One struct serves inputs and outputs; kernels write only through D and the workspace.
  args.a.data = const_cast<void*>(pointer_of(launch.a, call));
  args.b.data = const_cast<void*>(pointer_of(launch.b, call));
  args.c.data = const_cast<void*>(pointer_of(launch.c, call));
  args.d.data = const_cast<void*>(pointer_of(launch.d, call));
  bind_scalar(launch.alpha, call, args.alpha, args);
  bind_scalar(launch.beta, call, args.beta, args);
  args.workspace = static_cast<char*>(call.workspace);
  if (launch.gate) args.gate = args.workspace + *launch.gate;
  args.alpha_is_nonzero =
      args.alpha.pointer == nullptr && args.gate == nullptr && static_cast<float>(args.alpha.real) != 0;
  args.beta_is_zero = !may_be_nonzero(args.beta);
  if (launch.partials) args.partials = args.workspace + *launch.partials;
  args.redone = call.redone;
  args.scale_a = call.scale_a;
  args.scale_b = call.scale_b;
  args.aux = call.aux;
  args.group_ends = call.group_ends;
  return args;
}

/// Slices of K leave only partial sums, until they are reduced.
bool writes_d(const Launch& launch) {
  return launch.d == Source::d && (!launch.partials || launch.role == Role::reduce);
}

}  // namespace

std::shared_ptr<Module> ModuleCache::load(const Kernel& kernel) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Module>& module = modules_[kernel.info.name + kernel.id];
  if (!module) module = device_->load(kernel);
  return module;
}

Launcher::Launcher(const Problem& problem, const Solution& solution, ModuleCache& modules)
    : layout_(lay_out(problem, solution)),
      pointer_arrays_(problem.batch_kind == BatchKind::pointers),
      bias_(problem.bias) {
  if (layout_.refusal != nullptr) {
    throw Error(fmt::format("{} cannot run {}: {}", solution.name(), describe(problem), layout_.refusal));
  }
  for (Launch& launch : layout_.launches) {
    launch.args.dies = modules.device().info().dies();
    const Kernel& kernel = *solution.kernels.at(launch.role);
    Grid grid{launch.args.blocks, launch.cluster, launch.may_overlap && kernel.info.dependent_launch};
    if (grid.overlap_previous && loaded_.empty())
      grid.overlap_pays = estimate_us(layout_, solution, modules.device().info()) < kLongestOverlappedCallUs;
    // Slices that add up in a cluster do so in the memory that a next tile would be loading into.
    const bool persistent =
        kernel.info.persistent && launch.cluster == kernel.info.cluster_m * kernel.info.cluster_n;
    std::shared_ptr<Module> module = modules.load(kernel);
    if (persistent || launch.cluster > 1) {
      const unsigned resident = module->resident_blocks(launch.cluster);
      if (resident == 0)
        throw Error(fmt::format("a cluster of {} does not fit the device", kernel.info.name));
      if (persistent) grid.blocks = std::min(grid.blocks, resident);
    }
    loaded_.push_back({std::move(module), grid});
  }
}

bool Launcher::accepts(const Call& call, int member_alignment) const {
  if (layout_.needs_zero_beta && may_be_nonzero(call.beta)) return false;
  for (const Source source : {Source::a, Source::b, Source::c, Source::d}) {
    const uintptr_t address =
        pointer_arrays_ ? member_alignment : reinterpret_cast<uintptr_t>(pointer_of(source, call));
    if (address % layout_.alignment[static_cast<size_t>(source)] != 0) return false;
  }
  return layout_.workspace_bytes == 0 ||
         reinterpret_cast<uintptr_t>(call.workspace) % kWorkspaceAlignment == 0;
}

void Launcher::run(const Call& call, bool* wrote_d) const {
  for (size_t i = 0; i < loaded_.size(); ++i) {
    const Launch& launch = layout_.launches[i];
    Arguments arguments{bind(launch, call), launch.plan_args};
    arguments.common.bias = bias_ && launch.adds_bias ? call.bias : nullptr;
    Grid grid = loaded_[i].grid;
    for (unsigned left = grid.blocks; left > 0; left -= grid.blocks) {
      grid.blocks = std::min(left, kBlocksPerLaunch);
      loaded_[i].module->launch(grid, arguments, call.stream);
      arguments.common.first_block += grid.blocks;
      if (wrote_d != nullptr && writes_d(launch)) *wrote_d = true;
    }
  }
}

}  // namespace gemmsmith
