#pragma once

#include <map>
#include <string>

#include "solutiondb/kernel.h"

namespace gemmsmith {

/// A plan's run-time choices. They cost no compile, and are chosen afresh for an unseen shape.
struct Settings {
  int splits = 1;  ///< Split-K: the number of slices. It changes the bits of the result.
  int group = 1;   ///< See KernelArgs::group.
  int leaf = 0;    ///< The order of the diagonal blocks that halving a triangle leaves.

  auto operator<=>(const Settings&) const = default;
};

/// A plan plus kernels by role.
struct Solution {
  std::string plan;  ///< With its version, such as "direct.1". See runtime/plans.
  std::map<Role, KernelPtr> kernels;
  Settings settings;

  [[nodiscard]] bool has(Role role) const { return kernels.contains(role); }
  /// The kernel that stands for the solution in tables: its GEMM, or else its only one.
  [[nodiscard]] const Kernel& main_kernel() const { return *kernels.begin()->second; }
  /// The mode that all its kernels need.
  [[nodiscard]] Math math() const;
  /// The accuracy that it gives up.
  [[nodiscard]] Compute compute() const { return main_kernel().info.signature.compute; }
  /// Tells solutions apart, such as "direct.1 fma_f32_nn_m64 reduce_f32_nn splits=4 group=8".
  [[nodiscard]] std::string name() const;
};

}  // namespace gemmsmith
