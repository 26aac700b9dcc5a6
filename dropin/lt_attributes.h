// Codes of cuBLASLt and hipBLASLt that only applications use, and our baselines do not.
#pragma once

#include <array>

#include "runtime/vendors/dialects.h"

namespace gemmsmith::preload {

constexpr int kLtRowMajor = 1;

constexpr int kCublasLtBatchMode = 8;
constexpr blas::Codes<BatchKind> kCublasLtBatchModes{0, 1};

/// Attributes that we cannot honour, and that ask for nothing while they are 0: the transpose of C, the
/// bias's stride and a limit on multiprocessors; and the offset between planes.
inline constexpr std::array kCublasLtMatmulOptions{5, 10, 15};
inline constexpr std::array kCublasLtLayoutOptions{7};

}  // namespace gemmsmith::preload
