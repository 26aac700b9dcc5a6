// The level-3 routines that we have no kernels for. The drop-in only counts their calls, so that its summary
// leaves no work out. Most also have a form for 64-bit sizes, whose name ends in _64.
#pragma once

#include "runtime/vendors/signatures.h"

// clang-format off

// Their forms, as in signatures.h. SYRKX and HERKX are called as SYR2K is.
#define GEMMSMITH_GEMMT_OF(P, MATRIX) P(int, uplo) P(int, trans_a) P(int, trans_b) P(BlasInt, n) P(BlasInt, k) \
  P(const void*, alpha) MATRIX(P, const void*, a) MATRIX(P, const void*, b) P(const void*, beta) MATRIX(P, void*, c)
#define GEMMSMITH_GEMMT(P) GEMMSMITH_GEMMT_OF(P, GEMMSMITH_MATRIX)
#define GEMMSMITH_BATCHED_GEMMT(P) GEMMSMITH_GEMMT(P) P(BlasInt, batch)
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

#define GEMMSMITH_INVERSES(P) P(const void*, inverses) P(BlasInt, inverses_size)
#define GEMMSMITH_TRSM_EX(P) GEMMSMITH_TRSM(P) GEMMSMITH_INVERSES(P) P(int, compute_type)
#define GEMMSMITH_BATCHED_TRSM_EX(P) GEMMSMITH_BATCHED_TRSM(P) GEMMSMITH_INVERSES(P) P(int, compute_type)
#define GEMMSMITH_STRIDED_TRSM_EX(P) GEMMSMITH_STRIDED_TRSM(P) GEMMSMITH_INVERSES(P) P(int64_t, stride_inverses) P(int, compute_type)

// ROUTINE(vendor, name, form)
#define GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, name, form) \
  ROUTINE(kRocblas, rocblas_##name,                   form) \
  ROUTINE(kRocblas, rocblas_##name##_batched,         BATCHED_##form) \
  ROUTINE(kRocblas, rocblas_##name##_strided_batched, STRIDED_##form)

#define GEMMSMITH_UNSERVED_RANK_K(ROUTINE, Start, start) \
  ROUTINE(kCublas, cublas##Start##kx, SYR2K) \
  GEMMSMITH_UNSERVED_IN_ROCBLAS(ROUTINE, start##kx, SYR2K)

#define GEMMSMITH_UNSERVED_TYPED(ROUTINE, T, t) \
  GEMMSMITH_UNSERVED_RANK_K(ROUTINE, T##syr, t##syr) \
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

#define GEMMSMITH_UNSERVED_WITHOUT_64(ROUTINE) \
  ROUTINE(kRocblas, rocblas_trsm_ex,                 TRSM_EX) \
  ROUTINE(kRocblas, rocblas_trsm_batched_ex,         BATCHED_TRSM_EX) \
  ROUTINE(kRocblas, rocblas_trsm_strided_batched_ex, STRIDED_TRSM_EX)

// clang-format on
