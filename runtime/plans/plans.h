// The plans. Stored kernels rely on what a plan does, so a change of behaviour takes a new version.
#pragma once

#include <string_view>

#include "runtime/layout.h"

namespace gemmsmith {

constexpr std::string_view kDirectPlan = "direct.1";      ///< The GEMM kernel reads the caller's operands.
constexpr std::string_view kPackedPlan = "packed.1";      ///< What it cannot read is copied first.
constexpr std::string_view kJoinedPlan = "joined.1";      ///< A syr2k's two products are copied into one.
constexpr std::string_view kPiecesPlan = "pieces.1";      ///< FP32 operands are split into FP16 pieces first.
constexpr std::string_view kResiduesPlan = "residues.1";  ///< FP64 is multiplied as INT8 residues.
constexpr std::string_view kTrsmPlan = "trsm.1";  ///< Halves a triangle until it fits the solve kernel.
constexpr std::string_view kTrmmPlan = "trmm.1";  ///< Halves a triangle until it fits one tile.

struct Plan {
  std::string_view name;
  bool (*serves)(Op);
  std::vector<Role> roles;  ///< Those that it cannot do without.
  void (*lay_out)(const Problem&, const Solution&, Layout&);
  /// See `sensible_settings`.
  std::vector<Settings> (*settings)(const Problem&, const Solution&, const DeviceInfo&);
};

// Each is defined in the file of its name.
Plan direct_plan();
Plan packed_plan();
Plan joined_plan();
Plan pieces_plan();
Plan residues_plan();
Plan trsm_plan();
Plan trmm_plan();

}  // namespace gemmsmith
