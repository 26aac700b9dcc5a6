#include "problems/logs/vocabulary.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "base/text.h"

namespace gemmsmith::logs {
namespace {

// What changes the operands makes another product, which is skipped. What only adds to the output is left
// out.
constexpr auto kSkipped = Note::Kind::skipped, kChanged = Note::Kind::changed;
constexpr std::array<Feature, 10> kFeatures = {{
    {kSkipped, kGroupedProducts, "grouped_gemm"},
    {kSkipped, kSparse, "sparse"},
    {kSkipped, kOtherScales, "mx_block_a mx_block_b scale_block_size_a"},
    {kSkipped, "swizzled operands", "swizzle_a swizzle_b swizzle_tensor_a swizzle_tensor_b"},
    {kChanged, "preshuffled weights taken as plain ones", "bpreshuffle"},
    {kChanged, "vector of alphas left out", "scale_alpha_vector use_scale_alpha_vec"},
    {kChanged, "scales of the outputs left out",
     "scale_c scale_d scale_e use_scale_cd c_scale_pointer d_scale_pointer d_out_scale_pointer "
     "epilogue_aux_scale_pointer"},
    {kChanged, "search for the largest element left out",
     "amax_d amax_scale_a amax_scale_b output_amax_d amax_d_pointer epilogue_aux_amax_pointer"},
    {kChanged, "one bias taken for the whole batch", "bias_stride bias_batch_stride"},
    {kChanged, "stochastic rounding left out", "stochastic_rounding"},
}};

/// These say how a call was run, timed or labelled, and not what it computes. A '*' stands for any ending.
constexpr std::string_view kIrrelevant =
    // The bench programs and their suites.
    "algo algo_method api api_method atomics_mode atomics_allowed atomics_not_allowed c_equal_d c_noalias_d "
    "category cold_iters hot_iters device devices device_scalar_alpha flags flush flush_* fortran gpu_arch "
    "graph_test hmm incx incy initialization j v z verify ulp known_bug* lde stride_e log_datatype "
    "log_function_name norm_check unit_check allclose_check timing outofplace os_flags pad pointer_mode* "
    "print_* repeatability_check requested_solution* rotating rotating_buffer scale_type scan solution "
    "solution_idx solution_index solution_name kernel_name split_k split_k_* wgm gsu streams threads "
    "stride_scale "
    "use_ext* use_user_args use_gpu_timer user_allocated_workspace workspace workspace_size workspace_bytes "
    "adaptive* activation_arg* arguments int4_encoding skip_slow_solution_ratio "
    // Their results, and other tables.
    "us ms time usec runtime tflops gb_s bw bytes flops flops_byte rocblas_gb_s hipblas_gb_s hipblas_us "
    "hipblaslt_gb_s cpu_gflops cpu_us norm_error* atol rtol cus name label layer note notes comment id index "
    "offa offb offc library num_queues pad_kernels pad_kenels "
    // cuBLAS and the Lt libraries.
    "handle bias_pointer epilogue_aux_pointer epilogue_aux_ld epilogue_aux_batch_stride sm_count_target "
    "c_scale_mode d_scale_mode d_out_scale_mode epilogue_aux_scale_mode "
    // aiter's and CUTLASS's choice of kernel.
    "libtype kernel_id solidx soltimes err_ratio rank_k_kind symm_kind trmm_kind problem disposition status "
    "op_class cta_* cluster_* stages "
    "warps_* inst_m inst_n inst_k min_cc max_cc raster_order swizzle_size use_pdl enable_sm90_* "
    "runtime_input_datatype_* "
    // What Tensile derives from a problem type, or uses to choose its kernels.
    "activation_compute_data_type activation_hpa activation_no_guard allow_no_free_dims batched "
    "assigned_derived_parameters beta_only_use_bias bias_data_type_list convolution_config data_type_amax_d "
    "data_type_e data_type_mxs* fp16_alt_impl* index_assignments* index_unroll* index0* index1 indices_* "
    "is_mix_mode metadata_layout mirror_dims* num_indices* set_const_stride* "
    "silent_high_precision_accumulate "
    "support_user_args tensor0 tensor1 tile_a tile_b tile_aware_selection tlua tlub total_indices "
    "use_initial_strides* zero_pad* "
    // Our own output.
    "records unsupported workload match basis plan kernel kernels settings math time_us speedup "
    "units pinned parameters recorded_gflops* vendor_* evidence runners_up dropin reason passed error redone "
    "spread ratio_spread floor_us checked dropin_* reason_lt pick without_workspace";

struct Vocabulary {
  std::unordered_map<std::string, Meaning> meanings;
  std::vector<std::string> irrelevant_starts;

  Vocabulary() {
    for (size_t i = 0; i < kFieldCount; ++i) add(names_of(static_cast<Field>(i)), {static_cast<Field>(i)});
    for (const Feature& feature : kFeatures) add(feature.names, {.feature = &feature});
    add(kIrrelevant, {});
  }

  void add(std::string_view names, Meaning meaning) {
    for (const auto name : split(names, ' ')) {
      if (name.ends_with('*')) irrelevant_starts.push_back(key_of(name));
      meanings.emplace(key_of(name), meaning);
    }
  }
};

}  // namespace

std::string_view names_of(Field field) {
  using enum Field;
  // clang-format off
  switch (field) {
    case function:       return "op function rocblas_function hipblas_function operation routine";
    case type:           return "type precision dtype data_type";
    case a_type:         return "a_type type_a input_type in_type in_dtype";
    case b_type:         return "type_b b_type";
    case c_type:         return "c_type type_c";
    case d_type:         return "out_type type_d output_type out_dtype otype";  // And d_type: see meaning_of.
    case compute_type:   return "compute compute_type compute_type_gemm composite_compute_type accum";
    case trans:          return "trans transposes";
    case trans_a:        return "trans_a transpose_a op_a a_t";
    case trans_b:        return "trans_b transpose_b op_b b_t";
    case side:           return "side side_mode";
    case uplo:           return "uplo fill_mode";
    case diag:           return "diag diag_type";
    case order:          return "order";
    case m:              return "m size_m";
    case n:              return "n size_n";
    case k:              return "k size_k";
    case batch:          return "batch batch_count batch_size batches";
    case batch_kind:     return "batch_kind batch_mode";
    case groups:         return "groups";
    case lda:            return "lda";
    case ldb:            return "ldb";
    case ldc:            return "ldc";
    case ldd:            return "ldd";
    case stride_a:       return "stride_a bsa";
    case stride_b:       return "stride_b bsb";
    case stride_c:       return "stride_c bsc";
    case stride_d:       return "stride_d";
    case any_stride:     return "any_stride";
    case alpha:          return "alpha";
    case alphai:         return "alphai";
    case beta:           return "beta";
    case betai:          return "betai";
    case beta_zero:      return "beta_zero";
    case bias:           return "bias bias_vector";
    case calls:          return "calls call_count count counts weight";
    case iters:          return "iters";
    case a_compute_type: return "compute_input_type_a";
    case b_compute_type: return "compute_input_type_b";
    case math_mode:      return "math_mode";
    case fast_accum:     return "fast_accum use_fast_accum fast_accumulation_flag";
    case arch:           return "arch gcn_arch_name gfx";
    case scale_a:        return "scale_a";
    case scale_b:        return "scale_b";
    case gram:           return "gram";
    case bias_type:      return "bias_type";
    case bias_source:    return "bias_source bias_src";
    case gradient:       return "gradient";
    case activation:     return "activation";
    case lt_activation:  return "activation_type";
    case aux:            return "aux use_e";
    case aux_type:       return "aux_type";
  }
  // clang-format on
  return {};
}

std::string key_of(std::string_view name) {
  std::string key = lower(name);
  std::erase_if(key, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return key;
}

std::optional<Meaning> meaning_of(std::string_view name) {
  static const Vocabulary kVocabulary;
  const std::string key = key_of(name);
  if (key == "dtype" && trim(name, " \"'").size() > key.size()) return Meaning{Field::d_type};
  if (const auto found = kVocabulary.meanings.find(key); found != kVocabulary.meanings.end())
    return found->second;
  const auto starts_key = [&](const std::string& start) { return key.starts_with(start); };
  if (trim(name, " -*#").empty() || std::ranges::any_of(kVocabulary.irrelevant_starts, starts_key))
    return Meaning{};
  return std::nullopt;
}

std::optional<Field> field_named(std::string_view name) { return meaning_of(name).value_or(Meaning{}).field; }

std::string_view own_name(Field field) { return names_of(field).substr(0, names_of(field).find(' ')); }

bool is_among(std::string_view word, std::string_view words) {
  for (size_t start = 0; start < words.size();) {
    const size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

}  // namespace gemmsmith::logs
