#include <algorithm>

#include "codegen/generator.h"
#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"
#include "runtime/plans/residue_product.h"
#include "tuner/plans/plans.h"

namespace gemmsmith {
namespace {

/// Below this, converting the operands or rebuilding the sums alone takes about as long as FP64 units do.
constexpr int64_t kLeastExtent = 512;

/// The kernels that could redo a refused panel, fastest first. The search cannot tell them apart, as it times
/// data that is never refused. They are ranked for one size, so that all problems share a few.
std::vector<KernelPtr> native_kernels(const Problem& problem, const DeviceInfo& device) {
  constexpr int64_t kEdge = 2048;
  const KernelArgs args = whole_product(problem).args;
  Signature signature = signature_of(problem);
  // A mirrored operand arrives as a K-major copy.
  signature.trans_a = args.a.transposed != 0 || args.a.structure != kGeneral;
  signature.trans_b = args.b.transposed != 0 && args.b.structure == kGeneral;
  std::vector<KernelPtr> kernels = gemms_by_speed(signature, kEdge, {.group = 8}, device);
  std::erase_if(kernels,
                [](const KernelPtr& kernel) { return !kernel->info.niche.holds(kEdge, kEdge, kEdge); });
  return kernels;
}

/// One for each kernel that multiplies residues.
std::vector<Solution> with_residues(const Problem& problem, Solution solution, const DeviceInfo& device) {
  const auto kernels_for = [&](Role role) -> const std::vector<KernelPtr>& {
    return kernel_space(architecture(device.arch), role, signature_of(problem)).kernels;
  };
  if (std::min({problem.m, problem.n, problem.k}) < kLeastExtent || kernels_for(Role::modular).empty())
    return {};
  for (const Role role : kResidueRoles) solution.kernels[role] = kernels_for(role).front();
  std::vector<Solution> offers;
  for (const KernelPtr& modular : kernels_for(Role::modular))
    offers.emplace_back(solution).kernels[Role::modular] = modular;
  return offers;
}

}  // namespace

std::vector<Solution> residue_offers(const Problem& problem, const DeviceInfo& device) {
  if (!residues_plan().serves(problem.op)) return {};
  std::vector<Solution> offers = with_residues(problem, {std::string(kResiduesPlan)}, device);
  if (offers.empty()) return {};
  for (const KernelPtr& native : native_kernels(problem, device)) {
    for (Solution& offer : offers) offer.kernels[Role::gemm] = native;
    if (lay_out(problem, offers.front()).refusal == nullptr) return offers;
  }
  return {};
}

std::vector<Solution> with_residue_updates(const Problem& problem, const Solution& halving,
                                           const DeviceInfo& device) {
  if (problem.k < 2 * kLeastExtent) return {};
  return with_residues(problem, halving, device);
}

}  // namespace gemmsmith
