// How each vendor numbers the same things. tests/preload checks these against the vendors' headers.
#pragma once

#include <array>

#include "solutiondb/device_info.h"

namespace gemmsmith::preload {

/// Stands for a value that the vendor does not have.
constexpr int kAbsent = -1000;

/// Each array is in the order of our own enum.
struct Dialect {
  Platform platform;
  std::array<int, 3> trans;
  std::array<int, 6> types;
  /// The compute type with which each Type multiplies and adds as our kernels do.
  std::array<int, 6> compute_types;
  int failure;  ///< The status for an internal error. Success is 0.
};

/// cuBLAS and rocBLAS, where a handle holds the stream and the modes.
struct Blas : Dialect {
  std::array<int, 2> side, uplo, diag;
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
constexpr int kNoEpilogue = 1, kBiasEpilogue = 4;
constexpr int kColumnMajor = 0;
constexpr int kDefaultMath = 0, kCublasPedanticMath = 2, kCublasTf32Math = 3, kCublasMathMask = 15;
constexpr int kCublasDefaultAlgorithm = -1, kCublasTensorAlgorithm = 99, kRocblasDefaultAlgorithm = 0;

constexpr Dialect kNvidia{Platform::cuda, {0, 1, 2}, {2, 14, 0, 1, 4, 5}, {68, 68, 68, 70, 68, 70}, 14};

inline constexpr Blas kCublas{kNvidia, {0, 1}, {1, 0}, {0, 1},
                              "cublasGetStream_v2", "cublasGetPointerMode_v2", "cublasGetMathMode", nullptr};

inline constexpr Blas kRocblas{
    {Platform::hip, {111, 112, 113}, {150, 168, 151, 152, 154, 155}, {151, 151, 151, 152, 154, 155}, 6},
    {141, 142}, {121, 122}, {131, 132},
    "rocblas_get_stream", "rocblas_get_pointer_mode", "rocblas_get_math_mode", "rocblas_is_device_memory_size_query"};

inline constexpr Lt kCublasLt{kNvidia, {3, 4, 7, 8, 26, 2}, {0, 1, 2, 3, 4, 5, 6}, kDevicePointerMode};

// hipBLASLt's pointer mode 1 is a scalar in some releases and a vector in others, so it is left to the vendor.
inline constexpr Lt kHipblasLt{{Platform::hip, {111, 112, 113}, {2, 14, 0, 1, 4, 5}, {2, 2, 2, 7, 2, 7}, 6},
                               {0, 1, 2, 3, 4, 13}, {2, 3, 4, 5, 6, 0, 1}, kAbsent};

}  // namespace gemmsmith::preload
