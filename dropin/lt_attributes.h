// Codes of cuBLASLt and hipBLASLt that only applications use, and our baselines do not.
#pragma once

#include <array>

#include "runtime/vendors/dialects.h"

namespace gemmsmith::preload {

constexpr int kLtRowMajor = 1;

constexpr int kCublasLtBatchMode = 8;
constexpr blas::Codes<BatchKind> kCublasLtBatchModes{{0, 1}};
/// It concerns only FP8, but XLA sets it on every product.
constexpr int kCublasLtFastAccum = 25;

/// Attributes that we cannot honour, and that ask for nothing while they are 0: the transpose of C, the
/// bias's stride, the second output, a limit on multiprocessors, the scales and amax; and the offset between
/// planes.
constexpr std::array kCublasLtMatmulOptions{5, 10, 11, 15, 17, 18, 19, 20, 21};
constexpr std::array kCublasLtLayoutOptions{7};

}  // namespace gemmsmith::preload
