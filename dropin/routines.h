// The routines that the drop-in takes over. Handles and matrices are plain pointers here, and enums are ints;
// tests/dropin checks that this passes arguments as the vendors' declarations do.
#pragma once

#include <cstddef>
#include <cstdint>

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

// Each form lists its parameters after the first as P(type, name).
#define GEMMSMITH_PRODUCT(P) P(int, trans_a) P(int, trans_b) P(int, m) P(int, n) P(int, k) P(const void*, alpha)

#define GEMMSMITH_GEMM(P) GEMMSMITH_PRODUCT(P) \
  P(const void*, a) P(int, lda) P(const void*, b) P(int, ldb) P(const void*, beta) P(void*, c) P(int, ldc)

#define GEMMSMITH_STRIDED_GEMM(P) GEMMSMITH_PRODUCT(P) \
  P(const void*, a) P(int, lda) P(int64_t, stride_a) P(const void*, b) P(int, ldb) P(int64_t, stride_b) \
  P(const void*, beta) P(void*, c) P(int, ldc) P(int64_t, stride_c) P(int, batch)

#define GEMMSMITH_SYMM(P) P(int, side) P(int, uplo) P(int, m) P(int, n) P(const void*, alpha) \
  P(const void*, a) P(int, lda) P(const void*, b) P(int, ldb) P(const void*, beta) P(void*, c) P(int, ldc)

// B is overwritten, so it goes by the name of an output.
#define GEMMSMITH_TRSM(P) P(int, side) P(int, uplo) P(int, trans_a) P(int, diag) P(int, m) P(int, n) \
  P(const void*, alpha) P(const void*, a) P(int, lda) P(void*, d) P(int, ldb)

#define GEMMSMITH_EX_INPUTS(P) GEMMSMITH_PRODUCT(P) \
  P(const void*, a) P(int, a_type) P(int, lda) P(const void*, b) P(int, b_type) P(int, ldb) \
  P(const void*, beta) P(void*, c) P(int, c_type) P(int, ldc)

#define GEMMSMITH_STRIDED_EX_INPUTS(P) GEMMSMITH_PRODUCT(P) \
  P(const void*, a) P(int, a_type) P(int, lda) P(int64_t, stride_a) \
  P(const void*, b) P(int, b_type) P(int, ldb) P(int64_t, stride_b) \
  P(const void*, beta) P(void*, c) P(int, c_type) P(int, ldc) P(int64_t, stride_c)

#define GEMMSMITH_CUBLAS_EX(P) GEMMSMITH_EX_INPUTS(P) P(int, compute_type) P(int, algorithm)

#define GEMMSMITH_CUBLAS_STRIDED_EX(P) GEMMSMITH_STRIDED_EX_INPUTS(P) \
  P(int, batch) P(int, compute_type) P(int, algorithm)

#define GEMMSMITH_ROCBLAS_EX(P) GEMMSMITH_EX_INPUTS(P) P(void*, d) P(int, d_type) P(int, ldd) \
  P(int, compute_type) P(int, algorithm) P(int, solution) P(uint32_t, flags)

#define GEMMSMITH_ROCBLAS_STRIDED_EX(P) GEMMSMITH_STRIDED_EX_INPUTS(P) \
  P(void*, d) P(int, d_type) P(int, ldd) P(int64_t, stride_d) \
  P(int, batch) P(int, compute_type) P(int, algorithm) P(int, solution) P(uint32_t, flags)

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

#define GEMMSMITH_DESTROY(P)
#define GEMMSMITH_CREATE_MATMUL(P) P(int, compute_type) P(int, scale_type)
#define GEMMSMITH_CREATE_LAYOUT(P) P(int, type) P(uint64_t, rows) P(uint64_t, columns) P(int64_t, ld)
#define GEMMSMITH_INIT_MATMUL(P) P(size_t, size) GEMMSMITH_CREATE_MATMUL(P)
#define GEMMSMITH_INIT_LAYOUT(P) P(size_t, size) GEMMSMITH_CREATE_LAYOUT(P)
#define GEMMSMITH_SET_ATTRIBUTE(P) P(int, attribute) P(const void*, value) P(size_t, size)
#define GEMMSMITH_MATMUL(P) P(void*, operation) P(const void*, alpha) \
  P(const void*, a) P(void*, a_layout) P(const void*, b) P(void*, b_layout) P(const void*, beta) \
  P(const void*, c) P(void*, c_layout) P(void*, d) P(void*, d_layout) \
  P(const void*, algorithm) P(void*, workspace) P(size_t, workspace_bytes) P(void*, stream)

// clang-format on

#define GEMMSMITH_PARAMETER(type, name) , type name
#define GEMMSMITH_ARGUMENT(type, name) , name
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares parameters.
#define GEMMSMITH_PARAMETERS(form) void* handle GEMMSMITH_##form(GEMMSMITH_PARAMETER)
#define GEMMSMITH_ARGUMENTS(form) handle GEMMSMITH_##form(GEMMSMITH_ARGUMENT)
#define GEMMSMITH_EXPORT extern "C" __attribute__((visibility("default")))
