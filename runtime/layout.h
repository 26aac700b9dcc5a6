// How a solution runs on a problem: its launches and its workspace. Nothing here touches a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "problems/problem.h"
#include "runtime/arguments.h"
#include "solutiondb/device_info.h"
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
struct Launch {
  Role role = Role::gemm;
  KernelArgs args{};
  PlanArgs plan_args;
  Source a = Source::a, b = Source::b, c = Source::c, d = Source::d;
  ScalarSource alpha = ScalarSource::alpha, beta = ScalarSource::beta;
  std::optional<int64_t> partials;  ///< Bytes into the workspace.
  std::optional<int64_t> gate;      ///< Likewise: see KernelArgs::gate.
  bool adds_bias = true;            ///< If the problem has one.
  int cluster = 1;
  bool may_overlap = true;  ///< With the kernel before it, if its own kernel supports PDL.

  /// For the cost model: K steps of each of `args.blocks`, and bytes to and from memory.
  int64_t k_steps = 0;
  double bytes = 0;
};

struct Layout {
  /// Why the solution cannot serve the problem. If set, the rest means nothing.
  const char* refusal = nullptr;
  std::vector<Launch> launches;  ///< None for a problem with no output.
  size_t workspace_bytes = 0;
  /// Bytes that must divide the call's pointers, or the members' pointers in an array, by Operand.
  std::array<int, 4> alignment{1, 1, 1, 1};
  bool needs_zero_beta = false;  ///< Given on the host.

  /// Sets workspace aside, and returns its offset.
  int64_t reserve(int64_t bytes);
};

/// Bytes that must divide the workspace's address.
constexpr size_t kWorkspaceAlignment = 256;

/// `problem` is canonical and valid. An unknown plan is a refusal.
Layout lay_out(const Problem& problem, const Solution& solution);

/// The few settings worth trying for the solution's plan and kernels on this problem. Some may be refused.
std::vector<Settings> sensible_settings(const Problem& problem, const Solution& solution,
                                        const DeviceInfo& device);

}  // namespace gemmsmith
