// The routines that the drop-in takes over, each with its form in runtime/vendors/signatures.h.
#pragma once

#include "runtime/vendors/signatures.h"

// clang-format off

// ROUTINE(vendor, name, form, op, type). The _ex forms take their types as arguments.
#define GEMMSMITH_TYPED_ROUTINES(ROUTINE, T, t, type) \
  ROUTINE(kCublas,  cublas##T##gemm_v2,                GEMM,         gemm, type) \
  ROUTINE(kCublas,  cublas##T##gemmStridedBatched,     STRIDED_GEMM, gemm, type) \
  ROUTINE(kCublas,  cublas##T##symm_v2,                SYMM,         symm, type) \
  ROUTINE(kCublas,  cublas##T##trsm_v2,                TRSM,         trsm, type) \
  ROUTINE(kRocblas, rocblas_##t##gemm,                 GEMM,         gemm, type) \
  ROUTINE(kRocblas, rocblas_##t##gemm_strided_batched, STRIDED_GEMM, gemm, type) \
  ROUTINE(kRocblas, rocblas_##t##symm,                 SYMM,         symm, type) \
  ROUTINE(kRocblas, rocblas_##t##trsm,                 TRSM,         trsm, type)

#define GEMMSMITH_BLAS_ROUTINES(ROUTINE) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, S, s, f32) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, D, d, f64) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, C, c, c32) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, Z, z, c64) \
  ROUTINE(kCublas,  cublasChemm_v2,                  SYMM,               hemm, c32) \
  ROUTINE(kCublas,  cublasZhemm_v2,                  SYMM,               hemm, c64) \
  ROUTINE(kRocblas, rocblas_chemm,                   SYMM,               hemm, c32) \
  ROUTINE(kRocblas, rocblas_zhemm,                   SYMM,               hemm, c64) \
  ROUTINE(kCublas,  cublasGemmEx,                    CUBLAS_EX,          gemm, f32) \
  ROUTINE(kCublas,  cublasGemmStridedBatchedEx,      CUBLAS_STRIDED_EX,  gemm, f32) \
  ROUTINE(kRocblas, rocblas_gemm_ex,                 ROCBLAS_EX,         gemm, f32) \
  ROUTINE(kRocblas, rocblas_gemm_strided_batched_ex, ROCBLAS_STRIDED_EX, gemm, f32)

// ROUTINE(vendor, name, form, handler), where the handler sees what the vendor's descriptors come to hold.
#define GEMMSMITH_LT_ROUTINES_OF(ROUTINE, vendor, prefix) \
  ROUTINE(vendor, prefix##MatmulDescCreate,         CREATE_MATMUL, create_matmul) \
  ROUTINE(vendor, prefix##MatmulDescSetAttribute,   SET_ATTRIBUTE, set_matmul_attribute) \
  ROUTINE(vendor, prefix##MatmulDescDestroy,        DESTROY,       forget) \
  ROUTINE(vendor, prefix##MatrixLayoutCreate,       CREATE_LAYOUT, create_layout) \
  ROUTINE(vendor, prefix##MatrixLayoutSetAttribute, SET_ATTRIBUTE, set_layout_attribute) \
  ROUTINE(vendor, prefix##MatrixLayoutDestroy,      DESTROY,       forget) \
  ROUTINE(vendor, prefix##Matmul,                   MATMUL,        matmul)

#define GEMMSMITH_LT_ROUTINES(ROUTINE) \
  GEMMSMITH_LT_ROUTINES_OF(ROUTINE, kCublasLt, cublasLt) \
  GEMMSMITH_LT_ROUTINES_OF(ROUTINE, kHipblasLt, hipblasLt) \
  ROUTINE(kCublasLt, cublasLtMatmulDescInit_internal,   INIT_MATMUL, forget) \
  ROUTINE(kCublasLt, cublasLtMatrixLayoutInit_internal, INIT_LAYOUT, forget)

// clang-format on

#define GEMMSMITH_EXPORT extern "C" __attribute__((visibility("default")))
