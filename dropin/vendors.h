// All in which the vendors' libraries differ, for the drop-in.
#pragma once

#include "runtime/blas_codes.h"
#include "solutiondb/device_info.h"

namespace gemmsmith::preload {

/// Stands for a value that the vendor does not have.
constexpr int kAbsent = -1000;

struct Dialect {
  Platform platform;
  blas::Vocabulary words;
  blas::Codes<Type> types;
  /// The compute type with which each Type multiplies and adds as our kernels do.
  blas::Codes<Type> compute_types;
  int failure;  ///< The status for an internal error. Success is 0.
};

/// cuBLAS and rocBLAS, where a handle holds the stream and the modes.
struct Blas : Dialect {
  const char* get_stream;
  const char* get_pointer_mode;
  const char* get_math_mode;
  const char* is_size_query;  ///< Null if the vendor has no such mode.
};

/// cuBLASLt and hipBLASLt, where descriptors hold everything.
struct Lt : Dialect {
  struct {
    int trans_a, trans_b, epilogue, bias, bias_type, pointer_mode;
  } matmul;
  struct {
    int type, order, rows, columns, ld, batch, stride;
  } layout;
  int device_pointer_mode;
};

constexpr int kHostPointerMode = 0, kDevicePointerMode = 1;
constexpr int kNoEpilogue = 1;
constexpr int kColumnMajor = 0;
constexpr int kDefaultMath = 0, kCublasPedanticMath = 2, kCublasTf32Math = 3, kCublasMathMask = 15;
constexpr int kCublasTensorAlgorithm = 99, kRocblasDefaultAlgorithm = 0;

constexpr Dialect kNvidia{Platform::cuda, blas::kCublasWords, blas::kDataTypes, blas::kCublasComputeTypes,
                          14};

inline constexpr Blas kCublas{kNvidia, "cublasGetStream_v2", "cublasGetPointerMode_v2", "cublasGetMathMode",
                              nullptr};

inline constexpr Blas kRocblas{
    {Platform::hip, blas::kCblasWords, blas::kRocblasTypes, {151, 151, 151, 152, 154, 155}, 6},
    "rocblas_get_stream",
    "rocblas_get_pointer_mode",
    "rocblas_get_math_mode",
    "rocblas_is_device_memory_size_query"};

inline constexpr Lt kCublasLt{kNvidia, {3, 4, 7, 8, 26, 2}, {0, 1, 2, 3, 4, 5, 6}, kDevicePointerMode};

// hipBLASLt's pointer mode 1 is a scalar in some releases and a vector in others, so it is left to the
// vendor.
inline constexpr Lt kHipblasLt{
    {Platform::hip, blas::kCblasWords, blas::kDataTypes, blas::kHipblasComputeTypes, 6},
    {0, 1, 2, 3, 4, 13},
    {2, 3, 4, 5, 6, 0, 1},
    kAbsent};

}  // namespace gemmsmith::preload
