// The host's side of the tile scheduler (codegen/kernels/common/schedule.h): how a product is cut into items.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// Fills in the schedule of `args` from its operands and sizes, and returns the number of items. There may be
/// fewer slices of K than `settings` asks for.
int64_t schedule_tiles(KernelArgs& args, const KernelInfo& kernel, const Settings& settings);

/// Whether a triangular operand gives each tile a part of K of its own.
constexpr bool cuts_k(Region region) { return region >= kUpToRow; }

/// Of a scheduled product's items.
int64_t mean_k_steps(const KernelArgs& args, const KernelInfo& kernel);

/// The slices of K and the tile orders that are worth trying for a product.
std::vector<Settings> product_settings(const Problem& problem, const Solution& solution,
                                       const DeviceInfo& device);

}  // namespace gemmsmith
