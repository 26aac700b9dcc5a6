// The part of the cost model for persistent kernels that stream operands, or one piece of each, by TMA.
// Predictions for untuned linear layers rest on it, so it knows more than the general model does.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// Kernels of ABI 1 overhang their tensors, which the general model prices.
inline bool has_tma_cost(const KernelInfo& kernel) {
  return kernel.persistent && kernel.abi > 1 && kernel.math != Math::split;
}

/// The launch's time in microseconds, beyond what any launch takes.
double tma_launch_us(const Launch& launch, const KernelInfo& kernel, const DeviceInfo& device);

/// The lines that so many consecutive `items` load, if what they share is fetched only once.
double shared_lines(double items, const KernelArgs& args, const KernelInfo& kernel);

}  // namespace gemmsmith
