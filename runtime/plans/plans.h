// The plan kinds. Stored kernels rely on what a kind does, so a change of behaviour takes a new version.
#pragma once

#include <string_view>

#include "runtime/layout.h"

namespace gemmsmith {

/// A product's K is split within a cluster, or through the workspace if the solution has a reduce kernel.
constexpr std::string_view kDirectPlan = "direct.1";  ///< The GEMM kernel reads the caller's operands.
constexpr std::string_view kPackedPlan = "packed.1";  ///< What it cannot read is copied first.
constexpr std::string_view kPiecesPlan = "pieces.1";  ///< FP32 operands are split into FP16 pieces first.
constexpr std::string_view kTrsmPlan = "trsm.1";      ///< Halves a triangle until it fits the solve kernel.

void lay_out_direct(const Problem& problem, const Solution& solution, Layout& layout);
void lay_out_packed(const Problem& problem, const Solution& solution, Layout& layout);
void lay_out_pieces(const Problem& problem, const Solution& solution, Layout& layout);
void lay_out_trsm(const Problem& problem, const Solution& solution, Layout& layout);

std::vector<Settings> product_settings(const Problem& problem, const Solution& solution,
                                       const DeviceInfo& device);
std::vector<Settings> trsm_settings(const Problem& problem, const Solution& solution,
                                    const DeviceInfo& device);

}  // namespace gemmsmith
