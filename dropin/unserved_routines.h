// The level-3 routines that we have no kernels for. The drop-in only counts their calls, so that its summary
// leaves no work out. Each also has a form for 64-bit sizes, whose name ends in _64.
#pragma once

#include "runtime/vendors/signatures.h"

// clang-format off

// Their forms, as in signatures.h. HERK is called as SYRK is; HER2K, SYRKX and HERKX as SYR2K is.
#define GEMMSMITH_RANK_K(P) P(int, uplo) P(int, trans_a) P(BlasInt, n) P(BlasInt, k) P(const void*, alpha)
#define GEMMSMITH_TRIANGULAR(P) P(int, side) P(int, uplo) P(int, trans_a) P(int, diag) \
  P(BlasInt, m) P(BlasInt, n) P(const void*, alpha)
#define GEMMSMITH_MATRIX(P, x) P(const void*, x) P(BlasInt, ld##x)
#define GEMMSMITH_MATRICES(P, x) GEMMSMITH_MATRIX(P, x) P(int64_t, stride_##x)

// MATRIX is one of the two above.
#define GEMMSMITH_SYRK_OF(P, MATRIX) GEMMSMITH_RANK_K(P) MATRIX(P, a) P(const void*, beta) MATRIX(P, c)
#define GEMMSMITH_SYR2K_OF(P, MATRIX) GEMMSMITH_RANK_K(P) MATRIX(P, a) MATRIX(P, b) P(const void*, beta) MATRIX(P, c)
#define GEMMSMITH_TRMM_OF(P, MATRIX) GEMMSMITH_TRIANGULAR(P) MATRIX(P, a) MATRIX(P, b) MATRIX(P, c)
#define GEMMSMITH_GEMMT_OF(P, MATRIX) P(int, uplo) P(int, trans_a) P(int, trans_b) P(BlasInt, n) P(BlasInt, k) \
  P(const void*, alpha) MATRIX(P, a) MATRIX(P, b) P(const void*, beta) MATRIX(P, c)

#define GEMMSMITH_SYRK(P) GEMMSMITH_SYRK_OF(P, GEMMSMITH_MATRIX)
#define GEMMSMITH_SYR2K(P) GEMMSMITH_SYR2K_OF(P, GEMMSMITH_MATRIX)
#define GEMMSMITH_TRMM(P) GEMMSMITH_TRMM_OF(P, GEMMSMITH_MATRIX)
#define GEMMSMITH_GEMMT(P) GEMMSMITH_GEMMT_OF(P, GEMMSMITH_MATRIX)
#define GEMMSMITH_BATCHED_SYRK(P) GEMMSMITH_SYRK(P) P(BlasInt, batch)
#define GEMMSMITH_BATCHED_SYR2K(P) GEMMSMITH_SYR2K(P) P(BlasInt, batch)
#define GEMMSMITH_BATCHED_TRMM(P) GEMMSMITH_TRMM(P) P(BlasInt, batch)
#define GEMMSMITH_BATCHED_GEMMT(P) GEMMSMITH_GEMMT(P) P(BlasInt, batch)
#define GEMMSMITH_STRIDED_SYRK(P) GEMMSMITH_SYRK_OF(P, GEMMSMITH_MATRICES) P(BlasInt, batch)
#define GEMMSMITH_STRIDED_SYR2K(P) GEMMSMITH_SYR2K_OF(P, GEMMSMITH_MATRICES) P(BlasInt, batch)
#define GEMMSMITH_STRIDED_TRMM(P) GEMMSMITH_TRMM_OF(P, GEMMSMITH_MATRICES) P(BlasInt, batch)
#define GEMMSMITH_STRIDED_GEMMT(P) GEMMSMITH_GEMMT_OF(P, GEMMSMITH_MATRICES) P(BlasInt, batch)

#define GEMMSMITH_SYRK_EX(P) GEMMSMITH_RANK_K(P) P(const void*, a) P(int, a_type) P(BlasInt, lda) \
  P(const void*, beta) P(void*, c) P(int, c_type) P(BlasInt, ldc)

// Each of these parameters is an array, with an entry for each group.
#define GEMMSMITH_GROUPS(P) P(const void*, trans_a) P(const void*, trans_b) \
  P(const void*, m) P(const void*, n) P(const void*, k) P(const void*, alpha)
#define GEMMSMITH_GROUPED(P) GEMMSMITH_GROUPS(P) P(const void*, a) P(const void*, lda) \
  P(const void*, b) P(const void*, ldb) P(const void*, beta) P(const void*, c) P(const void*, ldc) \
  P(BlasInt, groups) P(const void*, sizes)
#define GEMMSMITH_GROUPED_EX(P) GEMMSMITH_GROUPS(P) P(const void*, a) P(int, a_type) P(const void*, lda) \
  P(const void*, b) P(int, b_type) P(const void*, ldb) P(const void*, beta) \
  P(const void*, c) P(int, c_type) P(const void*, ldc) P(BlasInt, groups) P(const void*, sizes) P(int, compute_type)

// ROUTINE(vendor, name, form)
#define GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, name, form) \
  ROUTINE(kRocblas, rocblas_##name,                   form) \
  ROUTINE(kRocblas, rocblas_##name##_batched,         BATCHED_##form) \
  ROUTINE(kRocblas, rocblas_##name##_strided_batched, STRIDED_##form)

#define GEMMSMITH_UNSERVED_RANK_K(ROUTINE, Start, start) \
  ROUTINE(kCublas, cublas##Start##k_v2,  SYRK) \
  ROUTINE(kCublas, cublas##Start##2k_v2, SYR2K) \
  ROUTINE(kCublas, cublas##Start##kx,    SYR2K) \
  GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, start##k,  SYRK) \
  GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, start##2k, SYR2K) \
  GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, start##kx, SYR2K)

#define GEMMSMITH_UNSERVED_TYPED(ROUTINE, T, t) \
  GEMMSMITH_UNSERVED_RANK_K(ROUTINE, T##syr, t##syr) \
  ROUTINE(kCublas, cublas##T##trmm_v2, TRMM) \
  GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, t##trmm,  TRMM) \
  GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, t##gemmt, GEMMT)

#define GEMMSMITH_UNSERVED_ROUTINES(ROUTINE) \
  GEMMSMITH_UNSERVED_TYPED(ROUTINE, S, s) \
  GEMMSMITH_UNSERVED_TYPED(ROUTINE, D, d) \
  GEMMSMITH_UNSERVED_TYPED(ROUTINE, C, c) \
  GEMMSMITH_UNSERVED_TYPED(ROUTINE, Z, z) \
  GEMMSMITH_UNSERVED_RANK_K(ROUTINE, Cher, cher) \
  GEMMSMITH_UNSERVED_RANK_K(ROUTINE, Zher, zher) \
  ROUTINE(kCublas, cublasCsyrkEx,               SYRK_EX) \
  ROUTINE(kCublas, cublasCsyrk3mEx,             SYRK_EX) \
  ROUTINE(kCublas, cublasCherkEx,               SYRK_EX) \
  ROUTINE(kCublas, cublasCherk3mEx,             SYRK_EX) \
  ROUTINE(kCublas, cublasCgemm3m,               GEMM) \
  ROUTINE(kCublas, cublasZgemm3m,               GEMM) \
  ROUTINE(kCublas, cublasCgemm3mEx,             EX_INPUTS) \
  ROUTINE(kCublas, cublasCgemm3mBatched,        BATCHED_GEMM) \
  ROUTINE(kCublas, cublasCgemm3mStridedBatched, STRIDED_GEMM) \
  ROUTINE(kCublas, cublasSgemmGroupedBatched,   GROUPED) \
  ROUTINE(kCublas, cublasDgemmGroupedBatched,   GROUPED) \
  ROUTINE(kCublas, cublasGemmGroupedBatchedEx,  GROUPED_EX)

// clang-format on
