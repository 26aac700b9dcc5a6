#include "problems/logs/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/text.h"

namespace gemmsmith::logs {
namespace {

/// Beside those of the table of types: BLAS's, CUDA's, PyTorch's, CUTLASS's and Tensile's.
std::string_view other_names(Type type) {
  using enum Type;
  // clang-format off
  switch (type) {
    case f16:        return "h half fp16 float16 r_16f";
    case bf16:       return "b bfloat16 r_16bf r_16b";
    case f32:        return "s single float fp32 float32 r_32f tf32 xf32 xf32_r";
    case f64:        return "d double fp64 float64 r_64f";
    case c32:        return "c complex_single complex_float complex64 c_32f cf32";
    case c64:        return "z complex_double complex128 c_64f cf64";
    case f8e4m3:     return "f8 fp8 e4m3 fe4m3 fp8_e4m3 f8e4m3fn float8_e4m3fn float8_e4m3 r_8f_e4m3";
    case f8e5m2:     return "b8 bf8 e5m2 fe5m2 fp8_e5m2 float8_e5m2 r_8f_e5m2";
    case f8e4m3fnuz: return "f8n f8_fnuz e4m3fnuz float8_e4m3fnuz r_8f_e4m3_fnuz";
    case f8e5m2fnuz: return "b8n bf8_fnuz e5m2fnuz float8_e5m2fnuz r_8f_e5m2_fnuz";
    case i8:         return "int8 s8 r_8i";
    case i32:        return "i int32 s32 r_32i";
  }
  // clang-format on
  return {};
}

}  // namespace

std::string bare_key(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  std::string key = key_of(text.substr(0, text.find('(')));
  for (const auto prefix : prefixes) {
    if (key.starts_with(prefix) && key != prefix) key.erase(0, prefix.size());
  }
  return key;
}

std::optional<Type> type_named(std::string_view name) {
  static const auto kTypes = [] {
    std::unordered_map<std::string, Type> types;
    for (const Type type : kAll<Type>) {
      const TypeInfo& info = info_of(type);
      const auto names = fmt::format("{} {} {}", info.name, info.amd_name, other_names(type));
      for (const auto word : split(names, ' ')) types.emplace(key_of(word), type);
      if (info.rocblas_code != kNoCode)
        types.emplace(std::to_string(info.rocblas_code), type);  // In old traces.
    }
    return types;
  }();
  const auto found =
      kTypes.find(bare_key(name, {"torch", "c10", "cuda", "hipblas", "hip", "rocblasdatatype"}));
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

bool is_sub_byte_type(std::string_view name) {
  return contains_any(key_of(name), {"f4", "fp4", "float4", "i4", "int4", "s4", "u4", "r4", "e2m1", "f6",
                                     "fp6", "b6", "r6f", "e2m3", "e3m2"});
}

std::optional<int64_t> whole_number(std::string_view text) {
  if (const auto integer = to_integer(text)) return integer;
  const auto real = to_real(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) > 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::optional<bool> truth_of(std::string_view text) {
  const std::string word = whole_number(text) ? std::to_string(*whole_number(text)) : lower(text);
  if (is_among(word, "0 false no off none")) return false;
  return is_among(word, "1 true yes on") ? std::optional(true) : std::nullopt;
}

std::optional<int64_t> integer_in(const Record& record, Field field) {
  if (!record.has(field)) return std::nullopt;
  if (const auto number = whole_number(record.text(field))) return number;
  const bool is_huge = std::abs(to_real(record.text(field)).value_or(0)) > 0x1p53;
  record.refuse(field, is_huge ? "small enough for 64-bit byte counts" : "a whole number");
}

bool switch_in(const Record& record, Field field) {
  if (!record.has(field)) return false;
  const auto truth = truth_of(record.text(field));
  if (!truth) record.refuse(field, "true or false");
  return *truth;
}

std::optional<bool> is_zero_in(const Record& record, Field real, Field imaginary) {
  if (!record.has(real) && !record.has(imaginary)) return std::nullopt;
  bool zero = record.has(real) || real == Field::beta;  // A missing alpha is 1.
  for (const Field field : {real, imaginary}) {
    if (!record.has(field)) continue;
    std::string text = lower(trim(record.text(field), "'() "));
    std::ranges::replace(text, ':', ',');  // A decimal comma splits too, which leaves zero as zero.
    for (const auto part : split(text, ',')) {
      const bool unknown = part == "?" || part.starts_with("0x") || contains_any(part, {"nan", "inf"});
      const auto number = unknown ? 1 : to_real(part);
      if (!number) record.refuse(field, "a number");
      zero = zero && number == 0;
    }
  }
  return zero;
}

bool is_row_major(const Record& record) {
  if (!record.has(Field::order)) return false;
  const std::string key = key_of(record.text(Field::order));
  if (is_among(key, "row rowmajor r")) return true;
  if (is_among(key, "column col columnmajor colmajor c")) return false;
  record.refuse(Field::order, "row or column");
}

}  // namespace gemmsmith::logs
