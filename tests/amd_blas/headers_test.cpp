// Our declarations of rocBLAS and hipBLASLt against their headers.
#include "dropin/routines.h"
#include "dropin/unserved_routines.h"
#include "runtime/vendors/entry_points.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<rocblas/rocblas.h>) && __has_include(<hipblaslt/hipblaslt-ext.hpp>)
#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#define ROCBLAS_BETA_FEATURES_API
#define ROCBLAS_NO_DEPRECATED_WARNINGS
#include <rocblas/rocblas.h>

#include <hipblaslt/hipblaslt-ext.hpp>

namespace gemmsmith::test {
namespace {

using namespace blas;

#define CHECK_kRocblas(name, form) CHECK_ROUTINE(name, GEMMSMITH_SIGNATURE(form))
#define CHECK_kHipblasLt CHECK_kRocblas
#define CHECK_kCublas(name, form)
#define CHECK_kCublasLt(name, form)
#define CHECK_TAKEN_OVER(vendor, name, form, ...) CHECK_##vendor(name, form)
#define CHECK_TAKEN_OVER_64(vendor, name, form, ...) CHECK_##vendor(name##_64, form)
#define CHECK_LT(name, Result, ...) CHECK_ENTRY(hipblasLt##name, Result, __VA_ARGS__)

TEST_CASE("rocBLAS and hipBLASLt are called as their headers say") {
  GEMMSMITH_ROCBLAS_ENTRIES(CHECK_ENTRY);
  GEMMSMITH_ROCBLAS_SOLUTION_ENTRIES(CHECK_ENTRY);
  GEMMSMITH_LT_ENTRIES(CHECK_LT);
  GEMMSMITH_HIPBLASLT_ENTRIES(CHECK_ENTRY);
  CHECK_ROUTINE(rocblas_set_math_mode, int(void*, int));
  CHECK_ROUTINE(rocblas_get_math_mode, int(void*, int*));
  CHECK_ROUTINE(rocblas_get_pointer_mode, int(void*, int*));
  CHECK_ROUTINE(rocblas_get_stream, int(void*, void**));
  CHECK_ROUTINE(rocblas_is_device_memory_size_query, bool(void*));
  using Layout = hipblasLtMatrixLayout_t;
  CHECK(std::is_same_v<decltype(hipblaslt_ext::matmulIsAlgoSupported),
                       hipblasStatus_t(void*, hipblasLtMatmulDesc_t, const void*, Layout, Layout, const void*,
                                       Layout, Layout, hipblasLtMatmulAlgo_t&, size_t&)>);
}

TEST_CASE("the drop-in takes its arguments as rocBLAS and hipBLASLt do") {
  GEMMSMITH_BLAS_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_UNSERVED_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_UNSERVED_WITHOUT_64(CHECK_TAKEN_OVER);
  GEMMSMITH_LT_ROUTINES(CHECK_TAKEN_OVER);
  using BlasInt = int64_t;
  GEMMSMITH_BLAS_ROUTINES(CHECK_TAKEN_OVER_64);
  GEMMSMITH_UNSERVED_ROUTINES(CHECK_TAKEN_OVER_64);
}

void check_pairs(std::initializer_list<std::pair<int64_t, int64_t>> pairs) {
  for (int row = 0; const auto& [ours, theirs] : pairs) {
    CAPTURE(row);
    CHECK(ours == theirs);
    ++row;
  }
}

TEST_CASE("rocBLAS's numbers are its headers'") {
  const OptionCodes& options = kRocblas.options;
  check_pairs({
      {options.trans(Trans::none), rocblas_operation_none},
      {options.trans(Trans::transpose), rocblas_operation_transpose},
      {options.trans(Trans::conjugate), rocblas_operation_conjugate_transpose},
      {options.side(Side::left), rocblas_side_left},
      {options.side(Side::right), rocblas_side_right},
      {options.uplo(Uplo::upper), rocblas_fill_upper},
      {options.uplo(Uplo::lower), rocblas_fill_lower},
      {options.diag(Diag::non_unit), rocblas_diagonal_non_unit},
      {options.diag(Diag::unit), rocblas_diagonal_unit},
      {kRocblas.types(Type::f16), rocblas_datatype_f16_r},
      {kRocblas.types(Type::bf16), rocblas_datatype_bf16_r},
      {kRocblas.types(Type::f32), rocblas_datatype_f32_r},
      {kRocblas.types(Type::f64), rocblas_datatype_f64_r},
      {kRocblas.types(Type::c32), rocblas_datatype_f32_c},
      {kRocblas.types(Type::c64), rocblas_datatype_f64_c},
      {kRocblas.types(Type::i8), rocblas_datatype_i8_r},
      {kRocblas.types(Type::i32), rocblas_datatype_i32_r},
      {kRocblas.internal_error, rocblas_status_internal_error},
      {kRocblasPerformanceDegraded, rocblas_status_perf_degraded},
      {kHostPointerMode, rocblas_pointer_mode_host},
      {kDevicePointerMode, rocblas_pointer_mode_device},
      {kDefaultMath, rocblas_default_math},
      {kRocblas.tf32_math, rocblas_xf32_xdl_math_op},
      {kRocblas.default_algorithm, rocblas_gemm_algo_standard},
      {kRocblasBySolutionIndex, rocblas_gemm_algo_solution_index},
      {kRocblasOnlyCheckSolution, rocblas_gemm_flags_check_solution_index},
      {kRocblasNoAtomics, rocblas_atomics_not_allowed},
  });
}

TEST_CASE("hipBLASLt's numbers and sizes are its headers'") {
  const LtDialect& lt = kHipblasLt;
  const auto compute = [](Type type, Compute allowed = Compute::standard) {
    return kHipblasLt.compute_type({.type = type, .out_type = type, .compute = allowed});
  };
  check_pairs({
      {lt.options.trans(Trans::none), HIPBLAS_OP_N},
      {lt.options.trans(Trans::transpose), HIPBLAS_OP_T},
      {lt.options.trans(Trans::conjugate), HIPBLAS_OP_C},
      {lt.types(Type::f16), HIP_R_16F},
      {lt.types(Type::bf16), HIP_R_16BF},
      {lt.types(Type::f32), HIP_R_32F},
      {lt.types(Type::f64), HIP_R_64F},
      {lt.types(Type::f8e4m3fnuz), HIP_R_8F_E4M3_FNUZ},
      {lt.types(Type::f8e5m2fnuz), HIP_R_8F_E5M2_FNUZ},
      {compute(Type::f16, Compute::f16), HIPBLAS_COMPUTE_16F},
      {compute(Type::bf16), HIPBLAS_COMPUTE_32F},
      {compute(Type::f32, Compute::tf32), HIPBLAS_COMPUTE_32F_FAST_TF32},
      {compute(Type::f64), HIPBLAS_COMPUTE_64F},
      {compute(Type::i8), HIPBLAS_COMPUTE_32I},
      {lt.internal_error, HIPBLAS_STATUS_INTERNAL_ERROR},
      {kNoEpilogue, HIPBLASLT_EPILOGUE_DEFAULT},
      {kBiasEpilogue, HIPBLASLT_EPILOGUE_BIAS},
      {kLtColumnMajor, HIPBLASLT_ORDER_COL},
      {kHostPointerMode, HIPBLASLT_POINTER_MODE_HOST},
      {lt.matmul.trans_a, HIPBLASLT_MATMUL_DESC_TRANSA},
      {lt.matmul.trans_b, HIPBLASLT_MATMUL_DESC_TRANSB},
      {lt.matmul.epilogue, HIPBLASLT_MATMUL_DESC_EPILOGUE},
      {lt.matmul.bias, HIPBLASLT_MATMUL_DESC_BIAS_POINTER},
      {lt.matmul.bias_type, HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE},
      {lt.matmul.pointer_mode, HIPBLASLT_MATMUL_DESC_POINTER_MODE},
      {lt.matmul.scale_a, HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER},
      {lt.matmul.scale_b, HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER},
      {lt.matmul.scale_c, HIPBLASLT_MATMUL_DESC_C_SCALE_POINTER},
      {lt.matmul.scale_d, HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER},
      {lt.matmul.scale_aux, HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER},
      {lt.matmul.amax_d, HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER},
      {lt.matmul.aux, HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER},
      {lt.matmul.aux_ld, HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD},
      {lt.matmul.aux_stride, HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE},
      {lt.matmul.aux_type, HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE},
      {lt.matmul.scale_a_mode, HIPBLASLT_MATMUL_DESC_A_SCALE_MODE},
      {lt.matmul.scale_b_mode, HIPBLASLT_MATMUL_DESC_B_SCALE_MODE},
      {kLtScaleModes(Scale::tensor), HIPBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F},
      {kLtScaleModes(Scale::vector), HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F},
      {kLtScaleModes(Scale::vector128), HIPBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F},
      {kLtScaleModes(Scale::block128), HIPBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F},
      {lt.epilogue_code({Activation::relu}), HIPBLASLT_EPILOGUE_RELU},
      {lt.epilogue_code({Activation::relu, true}), HIPBLASLT_EPILOGUE_RELU_BIAS},
      {lt.epilogue_code({Activation::relu, false, true}), HIPBLASLT_EPILOGUE_RELU_AUX},
      {lt.epilogue_code({Activation::relu, true, true}), HIPBLASLT_EPILOGUE_RELU_AUX_BIAS},
      {lt.epilogue_code({Activation::gelu_tanh}), HIPBLASLT_EPILOGUE_GELU},
      {lt.epilogue_code({Activation::gelu_tanh, true}), HIPBLASLT_EPILOGUE_GELU_BIAS},
      {lt.epilogue_code({Activation::gelu_tanh, false, true}), HIPBLASLT_EPILOGUE_GELU_AUX},
      {lt.epilogue_code({Activation::gelu_tanh, true, true}), HIPBLASLT_EPILOGUE_GELU_AUX_BIAS},
      {lt.epilogue_code({Activation::silu}), HIPBLASLT_EPILOGUE_SWISH_EXT},
      {lt.epilogue_code({Activation::silu, true}), HIPBLASLT_EPILOGUE_SWISH_BIAS_EXT},
      {lt.layout.type, HIPBLASLT_MATRIX_LAYOUT_TYPE},
      {lt.layout.order, HIPBLASLT_MATRIX_LAYOUT_ORDER},
      {lt.layout.rows, HIPBLASLT_MATRIX_LAYOUT_ROWS},
      {lt.layout.columns, HIPBLASLT_MATRIX_LAYOUT_COLS},
      {lt.layout.ld, HIPBLASLT_MATRIX_LAYOUT_LD},
      {lt.layout.batch, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT},
      {lt.layout.stride, HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET},
      {lt.preference.max_workspace, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES},
  });
  for (const int code :
       {HIPBLASLT_EPILOGUE_DGELU, HIPBLASLT_EPILOGUE_BGRADB, HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT})
    CHECK_FALSE(lt.decode_epilogue(code));
  CHECK(lt.heuristic_result_bytes == sizeof(hipblasLtMatmulHeuristicResult_t));
  CHECK(lt.algorithm_bytes == sizeof(hipblasLtMatmulAlgo_t));
  CHECK(offsetof(hipblasLtMatmulHeuristicResult_t, algo) == 0);
}

}  // namespace
}  // namespace gemmsmith::test
#else
TEST_CASE("rocBLAS's and hipBLASLt's headers are installed") {
  gemmsmith::test::report_skip(
      "rocblas.h and hipblaslt.h are not installed, and tools/test.sh could not fetch them");
}
#endif
