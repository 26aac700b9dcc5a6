#include "codegen/compilers/rtc_api.h"
#include "runtime/devices/gpu_api.h"
#include "runtime/vendors/entry_points.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>

namespace gemmsmith::test {

TEST_CASE("the CUDA driver and NVRTC are called as their headers say"){
#define CHECK_CUDA_CALL(ours, symbol, hip, ...) CHECK_ENTRY(symbol, int, __VA_ARGS__)
    GEMMSMITH_GPU_CALLS(CHECK_CUDA_CALL) GEMMSMITH_CUDA_ENTRIES(CHECK_ENTRY)
        GEMMSMITH_RTC_CALLS(CHECK_CUDA_CALL) GEMMSMITH_NVRTC_ENTRIES(CHECK_ENTRY)}

TEST_CASE("we load no CUDA symbol that the header has replaced with a later version") {
  // The timer is the exception: its second version, which drivers before 12.8 lack, is called alike.
#define SPELLED(symbol) std::string(#symbol)
#define CHECK_CURRENT(symbol, ...) CHECK(SPELLED(symbol) == #symbol);
#define CHECK_CURRENT_CALL(ours, symbol, ...) \
  CHECK((SPELLED(symbol) == #symbol || SPELLED(ours) == "elapsed_ms"));
  GEMMSMITH_GPU_CALLS(CHECK_CURRENT_CALL)
  GEMMSMITH_CUDA_ENTRIES(CHECK_CURRENT)
}

#if CUDA_VERSION >= 12030
TEST_CASE("a CUDA graph's edges are edited as the header says") {
  CHECK(offsetof(cuda::EdgeData, from_port) == offsetof(CUgraphEdgeData, from_port));
  CHECK(offsetof(cuda::EdgeData, type) == offsetof(CUgraphEdgeData, type));
  GEMMSMITH_CUDA_EDGE_ENTRIES(CHECK_ENTRY)
}
#endif

TEST_CASE("CUDA's numbers are its header's") {
  CHECK(gpu::kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(gpu::kNoDevice == CUDA_ERROR_NO_DEVICE);
  CHECK(gpu::kSystemCallFailed == CUDA_ERROR_OPERATING_SYSTEM);
  CHECK(gpu::kIllegalDuringCapture == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CHECK(gpu::kNonBlockingStream == CU_STREAM_NON_BLOCKING);
  CHECK(gpu::kRelaxedCapture == CU_STREAM_CAPTURE_MODE_RELAXED);
  CHECK(cuda::kAttributes.units == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  CHECK(cuda::kAttributes.clock_khz == CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  CHECK(cuda::kAttributes.memory_clock_khz == CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  CHECK(cuda::kAttributes.memory_bus_bits == CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  CHECK(cuda::kAttributes.l2_bytes == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  CHECK(cuda::kMajorVersion == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  CHECK(cuda::kMinorVersion == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  CHECK(cuda::kMaxDynamicShared == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  CHECK(cuda::kAllowLargeClusters == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  CHECK(cuda::kClusterDimension == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  CHECK(cuda::kProgrammaticSerialization == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  CHECK(cuda::kNoInterleave == CU_TENSOR_MAP_INTERLEAVE_NONE);
  CHECK(cuda::kPromoteTo256Bytes == CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  CHECK(cuda::kZeroFill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  CHECK(cuda::tensor_type(2) == CU_TENSOR_MAP_DATA_TYPE_UINT16);
  CHECK(cuda::tensor_type(4) == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32);
  CHECK(cuda::tensor_type(1) == CU_TENSOR_MAP_DATA_TYPE_UINT8);
  CHECK(cuda::swizzle_mode(0) == CU_TENSOR_MAP_SWIZZLE_NONE);
  CHECK(cuda::swizzle_mode(32) == CU_TENSOR_MAP_SWIZZLE_32B);
  CHECK(cuda::swizzle_mode(64) == CU_TENSOR_MAP_SWIZZLE_64B);
  CHECK(cuda::swizzle_mode(128) == CU_TENSOR_MAP_SWIZZLE_128B);
}

TEST_CASE("CUDA's launch structures are laid out as in its header") {
  CHECK(sizeof(cuda::LaunchAttribute) == sizeof(CUlaunchAttribute));
  CHECK(offsetof(cuda::LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
  CHECK(offsetof(cuda::LaunchConfig, block) == offsetof(CUlaunchConfig, blockDimX));
  CHECK(offsetof(cuda::LaunchConfig, shared_bytes) == offsetof(CUlaunchConfig, sharedMemBytes));
  CHECK(offsetof(cuda::LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
  CHECK(offsetof(cuda::LaunchConfig, attributes) == offsetof(CUlaunchConfig, attrs));
  CHECK(offsetof(cuda::LaunchConfig, attribute_count) == offsetof(CUlaunchConfig, numAttrs));
}

}  // namespace gemmsmith::test
#else
TEST_CASE("CUDA's headers are installed") {
  gemmsmith::test::report_skip("cuda.h and nvrtc.h are not installed");
}
#endif

#if __has_include(<cublasLt.h>) && __has_include(<crt/host_defines.h>)
#include <cublasLt.h>
#include <cublas_v2.h>

namespace gemmsmith::test {

using namespace blas;
using In = const void*;
using Out = void*;

EXPORTED_FORM(cublasGemmEx, cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                           int, In, In, cudaDataType, int, In, cudaDataType, int, In, Out,
                                           cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t));
EXPORTED_FORM(cublasGemmBatchedEx,
              cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, In,
                             const In*, cudaDataType, int, const In*, cudaDataType, int, In, const Out*,
                             cudaDataType, int, int, cublasComputeType_t, cublasGemmAlgo_t));
EXPORTED_FORM(cublasGemmStridedBatchedEx,
              cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, In, In,
                             cudaDataType, int, long long, In, cudaDataType, int, long long, In, Out,
                             cudaDataType, int, long long, int, cublasComputeType_t, cublasGemmAlgo_t));

TEST_CASE("cuBLAS and cuBLASLt are called as their headers say"){
#define CHECK_LT(name, Result, ...) CHECK_ENTRY(cublasLt##name, Result, __VA_ARGS__)
    GEMMSMITH_LT_ENTRIES(CHECK_LT) GEMMSMITH_CUBLASLT_ENTRIES(CHECK_ENTRY)
        GEMMSMITH_CUBLAS_ENTRIES(CHECK_ENTRY) CHECK_ROUTINE(cublasSsymm_v2, GEMMSMITH_SIGNATURE(SYMM))
            CHECK_ROUTINE(cublasZhemm_v2, GEMMSMITH_SIGNATURE(SYMM))
                CHECK_ROUTINE(cublasDtrsm_v2, GEMMSMITH_SIGNATURE(TRSM))
                    CHECK_ROUTINE(cublasCtrsmBatched, GEMMSMITH_SIGNATURE(BATCHED_TRSM))}

#if CUBLAS_VERSION >= 120500
TEST_CASE("cuBLAS's grouped routine is called as its header says") {
  CHECK_ROUTINE(cublasGemmGroupedBatchedEx, CublasGroupedGemm);
}
#endif

TEST_CASE("cuBLAS's numbers are its headers'") {
  CHECK(kCublas.options.trans.numbers == std::array<int, 3>{CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C});
  CHECK(kCublas.options.side.numbers == std::array<int, 2>{CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT});
  CHECK(kCublas.options.uplo.numbers == std::array<int, 2>{CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_LOWER});
  CHECK(kCublas.options.diag.numbers == std::array<int, 2>{CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT});
  CHECK(kCublas.types.numbers ==
        std::to_array<int>({CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F,
                            CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, kNoCode, kNoCode, CUDA_R_8I, CUDA_R_32I}));
  const std::pair<int, int> pairs[] = {
    {kCublas.internal_error, CUBLAS_STATUS_INTERNAL_ERROR},
    {kHostPointerMode, CUBLAS_POINTER_MODE_HOST},
    {kDevicePointerMode, CUBLAS_POINTER_MODE_DEVICE},
    {kDefaultMath, CUBLAS_DEFAULT_MATH},
    {kCublasPedanticMath, CUBLAS_PEDANTIC_MATH},
    {kCublas.tf32_math, CUBLAS_TF32_TENSOR_OP_MATH},
    {kCublasNoReducedPrecisionSums, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION},
    {kCublasTensorAlgorithm, CUBLAS_GEMM_DEFAULT_TENSOR_OP},
    {kNoEpilogue, CUBLASLT_EPILOGUE_DEFAULT},
    {kLtColumnMajor, CUBLASLT_ORDER_COL},
    {kCublasLt.device_pointer_mode, CUBLASLT_POINTER_MODE_DEVICE},
    {kCublasLt.matmul.trans_a, CUBLASLT_MATMUL_DESC_TRANSA},
    {kCublasLt.matmul.trans_b, CUBLASLT_MATMUL_DESC_TRANSB},
    {kCublasLt.matmul.epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE},
    {kCublasLt.matmul.bias, CUBLASLT_MATMUL_DESC_BIAS_POINTER},
    {kCublasLt.matmul.bias_type, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE},
    {kCublasLt.matmul.pointer_mode, CUBLASLT_MATMUL_DESC_POINTER_MODE},
    {kCublasLt.matmul.scale_a, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER},
    {kCublasLt.matmul.scale_b, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER},
    {kCublasLt.matmul.scale_c, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER},
    {kCublasLt.matmul.scale_d, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER},
    {kCublasLt.matmul.scale_aux, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER},
    {kCublasLt.matmul.amax_d, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER},
    {kCublasLt.matmul.aux, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER},
    {kCublasLt.matmul.aux_ld, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD},
    {kCublasLt.matmul.aux_stride, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE},
    {kCublasLt.matmul.aux_type, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE},
    {kCublasLt.matmul.amax_aux, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER},
    {kCublasLt.matmul.fast_accumulation, CUBLASLT_MATMUL_DESC_FAST_ACCUM},
#if CUBLAS_VERSION >= 120900
    {kCublasLt.matmul.scale_a_mode, CUBLASLT_MATMUL_DESC_A_SCALE_MODE},
    {kCublasLt.matmul.scale_b_mode, CUBLASLT_MATMUL_DESC_B_SCALE_MODE},
    {kLtScaleModes(Scale::tensor), CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F},
    {kLtScaleModes(Scale::vector), CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F},
    {kLtScaleModes(Scale::vector128), CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F},
    {kLtScaleModes(Scale::block128), CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F},
#endif
    {kCublasLt.layout.type, CUBLASLT_MATRIX_LAYOUT_TYPE},
    {kCublasLt.layout.order, CUBLASLT_MATRIX_LAYOUT_ORDER},
    {kCublasLt.layout.rows, CUBLASLT_MATRIX_LAYOUT_ROWS},
    {kCublasLt.layout.columns, CUBLASLT_MATRIX_LAYOUT_COLS},
    {kCublasLt.layout.ld, CUBLASLT_MATRIX_LAYOUT_LD},
    {kCublasLt.layout.batch, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT},
    {kCublasLt.layout.stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET},
    {kCublas.default_algorithm, CUBLAS_GEMM_DEFAULT},
    {kCublasLt.preference.max_workspace, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES},
    {kCublasLt.preference.reduction_schemes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK},
    {kBiasEpilogue, CUBLASLT_EPILOGUE_BIAS},
    {kReduceInComputeType, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE},
  };
  for (const auto& [ours, theirs] : pairs) CHECK(ours == theirs);
  CHECK(kCublasLt.heuristic_result_bytes == sizeof(cublasLtMatmulHeuristicResult_t));
  CHECK(offsetof(cublasLtMatmulHeuristicResult_t, algo) == 0);
  CHECK(kCublasLt.algorithm_bytes == sizeof(cublasLtMatmulAlgo_t));
  CHECK(kCublasLt.algorithm_bytes == offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize));
}

TEST_CASE("cuBLASLt's epilogues mean what its header says") {
  using enum Activation;
  const std::pair<int, LtEpilogue> known[] = {
      {CUBLASLT_EPILOGUE_DEFAULT, {}},
      {CUBLASLT_EPILOGUE_BIAS, {none, true}},
      {CUBLASLT_EPILOGUE_RELU, {relu}},
      {CUBLASLT_EPILOGUE_RELU_BIAS, {relu, true}},
      {CUBLASLT_EPILOGUE_GELU, {gelu_tanh}},
      {CUBLASLT_EPILOGUE_GELU_BIAS, {gelu_tanh, true}},
      {CUBLASLT_EPILOGUE_GELU_AUX, {gelu_tanh, false, true}},
      {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, {gelu_tanh, true, true}},
  };
  for (const auto& [code, epilogue] : known) {
    CHECK(kCublasLt.epilogue_code(epilogue) == code);
    CHECK(kCublasLt.decode_epilogue(code) == epilogue);
  }
  for (const int code : {CUBLASLT_EPILOGUE_RELU_AUX, CUBLASLT_EPILOGUE_RELU_AUX_BIAS, CUBLASLT_EPILOGUE_DRELU,
                         CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA})
    CHECK_FALSE(kCublasLt.decode_epilogue(code));
  for (const Activation activation : {gelu, silu, swiglu})
    CHECK(kCublasLt.epilogue_code({activation}) == kNoCode);
}

TEST_CASE("cuBLAS is asked for the accuracy that the problem asks for") {
  const auto code = [](Type type, Type out_type, Compute compute = Compute::standard) {
    return kCublas.compute_type({.type = type, .out_type = out_type, .compute = compute});
  };
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::c32})
    CHECK(code(type, type) == CUBLAS_COMPUTE_32F);
  for (const Type type : {Type::f64, Type::c64}) CHECK(code(type, type) == CUBLAS_COMPUTE_64F);
  CHECK(code(Type::i8, Type::i32) == CUBLAS_COMPUTE_32I);
  CHECK(code(Type::f32, Type::f32, Compute::tf32) == CUBLAS_COMPUTE_32F_FAST_TF32);
  CHECK(code(Type::f16, Type::f16, Compute::f16) == CUBLAS_COMPUTE_16F);
  CHECK(code(Type::f16, Type::f32, Compute::f16) == CUBLAS_COMPUTE_32F);
  CHECK(code(Type::bf16, Type::bf16, Compute::f16) == CUBLAS_COMPUTE_32F);
}

}  // namespace gemmsmith::test
#else
TEST_CASE("cuBLAS's headers are installed") { gemmsmith::test::report_skip("cublasLt.h is not installed"); }
#endif
