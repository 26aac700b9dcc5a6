#include "tuner/search/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "codegen/signature_names.h"

namespace gemmsmith::tuner {
namespace {

/// A parameter's value has weights for only the first features, which keeps the fit quick.
constexpr int kLeadingFeatures = 6;
/// Within one signature it has fewer still: its own speed, and its share of the prologue and epilogue.
constexpr int kSignatureFeatures = 2;

/// About what one compute unit can load.
constexpr float kBusyBytesPerCycle = 60;

/// Near 1 where `size` is far below `scale`, and near 0 where it is far above.
float smallness(float size, float scale) { return scale / (scale + size); }

/// Whether a leading dimension or stride rules out 16-byte accesses.
bool misaligned(const Problem& p) {
  return (p.lda | p.ldb | p.stride_a | p.stride_b) % (16 / size_of(p.type)) != 0 ||
         (p.ldd | p.stride_d) % (16 / size_of(p.out_type)) != 0;
}

/// As if the groups were of one size.
int64_t tiles_across(const Problem& p, int tile_n) {
  const int64_t groups = std::clamp<int64_t>(p.groups, 1, p.n);
  return groups * ceil_div(ceil_div(p.n, groups), tile_n);
}

}  // namespace

std::vector<Trait> traits_of(const Solution& recipe) {
  const KernelInfo& kernel = recipe.main_kernel().info;
  const std::string family = fmt::format("{} {} {}", kernel.name.substr(0, kernel.name.find('_')),
                                         name_of(kernel.math), name_of(kernel.signature.compute));
  const std::string layout =
      fmt::format("{} {} {}", family, kernel.signature.trans_a, kernel.signature.trans_b);
  std::vector<Trait> traits{{"all", 0.2}, {family, 0.2}, {family + " " + recipe.plan, 0.08}, {layout, 0.04}};
  for (const auto& [role, member] : recipe.kernels) {
    for (const auto& [key, value] : member->info.parameters) {
      traits.push_back(
          {fmt::format("{} {} {}={}", family, name_of(role), key, value), 0.04, kLeadingFeatures});
    }
  }
  if (kernel.signature.is_plain()) return traits;
  // Scales and activations take registers and time, and so favour other tiles.
  const std::string variant = family + " " + spell(kernel.signature);
  traits.push_back({variant, 0.08});
  for (const auto& [key, value] : kernel.parameters)
    traits.push_back({fmt::format("{} {}={}", variant, key, value), 0.03, kSignatureFeatures});
  return traits;
}

FeatureMaker::FeatureMaker(const Shape& shape, const DeviceInfo& device)
    : problem_(shape.problem),
      units_(static_cast<float>(device.units)),
      memory_us_(static_cast<float>(least_bytes(problem_) / (device.memory_gb_per_s * 1e3))),
      best_estimate_us_(shape.candidates.front().estimate_us),
      aspect_(std::tanh(std::log2(static_cast<float>(problem_.m) / static_cast<float>(problem_.n)) / 4)),
      misaligned_(misaligned(problem_) ? 1 : 0) {}

Features FeatureMaker::of(const ShapeCandidate& candidate, const KernelInfo& kernel) const {
  const auto real = [](int64_t value) { return static_cast<float>(value); };
  const float splits = real(candidate.settings.splits);
  const float tiles = real(ceil_div(problem_.m, kernel.tile_m)) * real(tiles_across(problem_, kernel.tile_n));
  const float area = real(kernel.tile_m) * real(kernel.tile_n);
  const float blocks_per_unit = tiles * real(problem_.batch) * splits / units_;
  const float waves = blocks_per_unit / real(kernel.cost.blocks_per_unit);
  const float grouping = std::log2(real(std::max(1, candidate.settings.group))) / 4;
  const float lines = real(kernel.tile_m + kernel.tile_n);
  const float shared_lines =
      real(kernel.tile_m) / real(kernel.cluster_n) + real(kernel.tile_n) / real(kernel.cluster_m);
  const float flow =
      lines * real(size_of(problem_.type)) * static_cast<float>(kernel.cost.macs_per_cycle) / area;
  // Near 1 where loading the tiles, and not multiplying them, limits the speed.
  const float loading = 1 - smallness(flow * flow, kBusyBytesPerCycle * kBusyBytesPerCycle);
  return {
      1,
      smallness(real(problem_.k) / splits, 512) - 0.4F,  // The share of prologue and epilogue.
      smallness(blocks_per_unit, 2) - 0.4F,
      smallness(candidate.estimate_us, 10) - 0.2F,  // The share of the launch.
      std::min(1.0F, memory_us_ / candidate.estimate_us) - 0.3F,
      misaligned_ / 2,
      splits > 1 ? 0.4F : 0,
      std::log2(splits) / 6,
      1 - waves / std::ceil(waves),  // The idle part of the last wave.
      1 - real(problem_.m) * real(problem_.n) / (tiles * area),
      std::min(1.5F, std::log(candidate.estimate_us / best_estimate_us_)),
      std::log2(area / 8192) / 4,
      aspect_ / 2,
      grouping * (1 - smallness(waves, 2)) / 2,
      1.5F * (loading - 0.3F),
      4 * loading * (1 - shared_lines / lines),  // The loads that a cluster saves, which the model overrates.
      problem_.beta_zero ? 0 : 0.3F,
      std::log2(candidate.settings.leaf > 0 ? real(candidate.settings.leaf) / 64 : real(problem_.batch)) / 8};
}

}  // namespace gemmsmith::tuner
