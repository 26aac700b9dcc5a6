// How a solution runs on a problem: its launches and its workspace. Nothing here touches a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "problems/problem.h"
#include "solutiondb/device_info.h"
#include "solutiondb/kernel_args.h"
#include "solutiondb/solution.h"

namespace gemmsmith {

/// Which pointer of the call a matrix argument takes.
enum class Source : uint8_t { a, b, c, d, workspace };

enum class ScalarSource : uint8_t {
  alpha,
  beta,
  constant,
  constant_unless_alpha_is_zero,
};

/// One launch, less the pointers and scalars that come with the call.
struct Step {
  Role role = Role::gemm;
  KernelArgs args{};
  Source a = Source::a, b = Source::b, c = Source::c, d = Source::d;
  ScalarSource alpha = ScalarSource::alpha, beta = ScalarSource::beta;
  /// Byte offsets into the workspace, for the arguments of the same names.
  std::optional<size_t> partials, packed_a, packed_b, scales_a, scales_b;
  int cluster = 1;

  /// For the cost model: K steps of each of `args.blocks`, and bytes to and from memory.
  int64_t k_steps = 0;
  double bytes = 0;
};

struct Layout {
  /// Why the solution cannot serve the problem. If set, the rest means nothing.
  const char* refusal = nullptr;
  std::vector<Step> steps;  ///< None for a problem with no output.
  size_t workspace_bytes = 0;
  /// Bytes that must divide the call's pointers, or the members' pointers in an array, by Operand.
  std::array<int, 4> alignment{1, 1, 1, 1};

  /// Sets workspace aside, and returns its offset.
  size_t reserve(size_t bytes);
};

/// Bytes that must divide the workspace's address.
constexpr size_t kWorkspaceAlignment = 256;

/// `problem` is canonical and valid. An unknown plan kind is a refusal.
Layout lay_out(const Problem& problem, const Solution& solution);

/// The few settings worth trying for the solution's plan and kernels on this problem. Some may be refused.
std::vector<Settings> sensible_settings(const Problem& problem, const Solution& solution,
                                        const DeviceInfo& device);

}  // namespace gemmsmith
