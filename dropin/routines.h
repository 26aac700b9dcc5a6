// The routines that the drop-in takes over, each with its form in runtime/vendors/signatures.h.
#pragma once

#include "runtime/vendors/signatures.h"

// clang-format off

// ROUTINE(vendor, name, form, op, type). The _ex forms take their matrices' types as arguments. Each routine also
// has a form for 64-bit sizes, whose name ends in _64.
#define GEMMSMITH_ROCBLAS_BATCHES(ROUTINE, t, form, op, type) \
  ROUTINE(kRocblas, rocblas_##t##op,                   form,           op, type) \
  ROUTINE(kRocblas, rocblas_##t##op##_batched,         BATCHED_##form, op, type) \
  ROUTINE(kRocblas, rocblas_##t##op##_strided_batched, STRIDED_##form, op, type)

#define GEMMSMITH_GEMM_BATCHES(ROUTINE, T, t, type) \
  ROUTINE(kCublas, cublas##T##gemmBatched,        BATCHED_GEMM, gemm, type) \
  ROUTINE(kCublas, cublas##T##gemmStridedBatched, STRIDED_GEMM, gemm, type) \
  GEMMSMITH_ROCBLAS_BATCHES(ROUTINE, t, GEMM, gemm, type)

#define GEMMSMITH_IN_BOTH(ROUTINE, T, t, form, op, type) \
  ROUTINE(kCublas, cublas##T##op##_v2, form, op, type) \
  GEMMSMITH_ROCBLAS_BATCHES(ROUTINE, t, form, op, type)

#define GEMMSMITH_TYPED_ROUTINES(ROUTINE, T, t, type) \
  ROUTINE(kCublas, cublas##T##gemm_v2,     GEMM,         gemm, type) \
  ROUTINE(kCublas, cublas##T##trsmBatched, BATCHED_TRSM, trsm, type) \
  GEMMSMITH_GEMM_BATCHES(ROUTINE, T, t, type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, SYMM,  symm,  type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, TRSM,  trsm,  type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, TRMM,  trmm,  type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, SYRK,  syrk,  type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, SYR2K, syr2k, type)

#define GEMMSMITH_HERMITIAN_ROUTINES(ROUTINE, T, t, type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, SYMM,  hemm,  type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, SYRK,  herk,  type) \
  GEMMSMITH_IN_BOTH(ROUTINE, T, t, SYR2K, her2k, type)

#define GEMMSMITH_BLAS_ROUTINES(ROUTINE) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, S, s, f32) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, D, d, f64) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, C, c, c32) \
  GEMMSMITH_TYPED_ROUTINES(ROUTINE, Z, z, c64) \
  GEMMSMITH_GEMM_BATCHES(ROUTINE, H, h, f16) \
  GEMMSMITH_HERMITIAN_ROUTINES(ROUTINE, C, c, c32) \
  GEMMSMITH_HERMITIAN_ROUTINES(ROUTINE, Z, z, c64) \
  ROUTINE(kCublas,  cublasHgemm,                     GEMM,               gemm, f16) \
  ROUTINE(kCublas,  cublasSgemmEx,                   EX_INPUTS,          gemm, f32) \
  ROUTINE(kCublas,  cublasCgemmEx,                   EX_INPUTS,          gemm, c32) \
  ROUTINE(kCublas,  cublasGemmEx,                    CUBLAS_EX,          gemm, f32) \
  ROUTINE(kCublas,  cublasGemmBatchedEx,             CUBLAS_BATCHED_EX,  gemm, f32) \
  ROUTINE(kCublas,  cublasGemmStridedBatchedEx,      CUBLAS_STRIDED_EX,  gemm, f32) \
  ROUTINE(kRocblas, rocblas_gemm_ex,                 ROCBLAS_EX,         gemm, f32) \
  ROUTINE(kRocblas, rocblas_gemm_batched_ex,         ROCBLAS_BATCHED_EX, gemm, f32) \
  ROUTINE(kRocblas, rocblas_gemm_strided_batched_ex, ROCBLAS_STRIDED_EX, gemm, f32)

// ROUTINE(vendor, name, form, handler), where the handler sees what becomes of a handle's workspace.
#define GEMMSMITH_SET_WORKSPACE(P) P(void*, workspace) P(size_t, bytes)
#define GEMMSMITH_SET_STREAM(P) P(void*, stream)
#define GEMMSMITH_HANDLE_ROUTINES(ROUTINE) \
  ROUTINE(kCublas, cublasSetWorkspace_v2, SET_WORKSPACE, set_workspace) \
  ROUTINE(kCublas, cublasSetStream_v2,    SET_STREAM,    forget_workspace) \
  ROUTINE(kCublas, cublasDestroy_v2,      DESTROY,       forget_workspace)

// ROUTINE(vendor, name, form, handler), where the handler sees what the vendor's descriptors come to hold.
#define GEMMSMITH_LT_ROUTINES_OF(ROUTINE, vendor, prefix) \
  ROUTINE(vendor, prefix##MatmulDescCreate,         CREATE_MATMUL, create_matmul) \
  ROUTINE(vendor, prefix##MatmulDescSetAttribute,   SET_ATTRIBUTE, set_matmul_attribute) \
  ROUTINE(vendor, prefix##MatmulDescDestroy,        DESTROY,       forget) \
  ROUTINE(vendor, prefix##MatrixLayoutCreate,       CREATE_LAYOUT, create_layout) \
  ROUTINE(vendor, prefix##MatrixLayoutSetAttribute, SET_ATTRIBUTE, set_layout_attribute) \
  ROUTINE(vendor, prefix##MatrixLayoutDestroy,      DESTROY,       forget) \
  ROUTINE(vendor, prefix##MatmulAlgoGetHeuristic,   HEURISTIC,     note_default) \
  ROUTINE(vendor, prefix##Matmul,                   MATMUL,        matmul)

#define GEMMSMITH_LT_ROUTINES(ROUTINE) \
  GEMMSMITH_LT_ROUTINES_OF(ROUTINE, kCublasLt, cublasLt) \
  GEMMSMITH_LT_ROUTINES_OF(ROUTINE, kHipblasLt, hipblasLt) \
  ROUTINE(kCublasLt, cublasLtMatmulDescInit_internal,   INIT_MATMUL, forget) \
  ROUTINE(kCublasLt, cublasLtMatrixLayoutInit_internal, INIT_LAYOUT, forget)

// clang-format on

#define GEMMSMITH_EXPORT extern "C" __attribute__((visibility("default")))
