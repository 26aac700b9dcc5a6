#include "problems/logs/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>

#include "base/text.h"
#include "problems/support.h"

namespace gemmsmith::logs {
namespace {

using Words = std::initializer_list<std::string_view>;

bool drop_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

/// The key of `text` without `prefixes`, and without the number in "CUBLAS_OP_T(1)".
std::string bare_key(std::string_view text, Words prefixes) {
  std::string key = key_of(text.substr(0, text.find('(')));
  for (const auto prefix : prefixes) {
    if (key.starts_with(prefix) && key != prefix) key.erase(0, prefix.size());
  }
  return key;
}

/// The index of the list, of words between spaces, that holds `key`.
std::optional<size_t> index_of(const std::string& key, Words lists) {
  const std::string word = " " + key + " ";
  const auto* found = std::ranges::find_if(lists, [&](auto list) { return contains(list, word); });
  return found == lists.end() ? std::nullopt : std::optional<size_t>(found - lists.begin());
}

std::optional<size_t> choice_of(const std::string& key, Trans /*tag*/) {
  return index_of(key, {" n none 111 0 false no notrans ", " t transpose trans 112 1 true yes ",
                        " c conj conjugate conjtrans conjugatetranspose 113 2 "});
}
std::optional<size_t> choice_of(const std::string& key, Side /*tag*/) {
  return index_of(key, {" l left 141 ", " r right 142 "});
}
std::optional<size_t> choice_of(const std::string& key, Uplo /*tag*/) {
  return index_of(key, {" u upper 121 ", " l lower 122 "});
}
std::optional<size_t> choice_of(const std::string& key, Diag /*tag*/) {
  return index_of(key, {" n nonunit 131 ", " u unit 132 "});
}
std::optional<size_t> choice_of(const std::string& key, BatchKind /*tag*/) {
  return index_of(key, {" strided 0 ", " pointers pointerarray 1 "});
}

/// Beside those of the table of types: BLAS's, CUDA's, PyTorch's and Tensile's.
std::string_view other_names(Type type) {
  using enum Type;
  // clang-format off
  switch (type) {
    case f16:  return "h half fp16 float16 r_16f";
    case bf16: return "b bfloat16 r_16bf r_16b";
    case f32:  return "s single float fp32 float32 r_32f tf32 xf32_r";
    case f64:  return "d double fp64 float64 r_64f";
    case c32:  return "c complex_single complex_float complex64 c_32f";
    case c64:  return "z complex_double complex128 c_64f";
    case f8e4m3: case f8e5m2: case f8e4m3fnuz: case f8e5m2fnuz: case i8: case i32: break;
  }
  // clang-format on
  return {};
}

}  // namespace

std::optional<Function> function_named(std::string_view name) {
  std::string key = bare_key(name, {"rocblas", "hipblaslt", "hipblas", "cublas", "cblas"});
  if (key == "matmul") return Function{.general = true, .matmul = true};
  Function function;
  drop_suffix(key, "64");
  drop_suffix(key, "v2");
  function.general = drop_suffix(key, "ex") || drop_suffix(key, "ex3");
  if (drop_suffix(key, "batched")) {
    function.batching = drop_suffix(key, "strided") ? BatchKind::strided : BatchKind::pointers;
  }
  drop_suffix(key, "3m");
  if (key.size() == 5 && contains("hsdcz", key.substr(0, 1))) {
    function.type = type_named(key.substr(0, 1));
    key.erase(0, 1);
  }
  const auto op = from_name<Op>(key);
  if (!op || !has_kernels(*op) || (function.general && op != Op::gemm)) return std::nullopt;
  function.op = *op;
  return function;
}

std::optional<Type> type_named(std::string_view name) {
  static const auto kTypes = [] {
    std::map<std::string, Type> types;
    for (const Type type : kAll<Type>) {
      const TypeInfo& info = info_of(type);
      if (!has_kernels(type)) continue;
      // Old traces print rocblas_datatype's numbers.
      const auto names =
          fmt::format("{} {} {} {}", info.name, info.amd_name, info.rocblas_code, other_names(type));
      for (const auto word : split(names, ' ')) types.emplace(key_of(word), type);
    }
    return types;
  }();
  const auto found =
      kTypes.find(bare_key(name, {"torch", "c10", "cuda", "hipblas", "hip", "rocblasdatatype"}));
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

bool is_narrow_type(std::string_view name) {
  const std::string key = key_of(name);
  const Words marks = {"f8", "fp8", "float8", "i8", "u8",  "int8",   "r8",
                       "c8", "f6r", "r6f",    "f4", "fp4", "float4", "r4"};
  return std::ranges::any_of(marks, [&](auto mark) { return contains(key, mark); });
}

std::optional<int64_t> whole_number(std::string_view text) {
  if (const auto integer = to_integer(text)) return integer;
  const auto real = to_real(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) > 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::optional<bool> truth_of(std::string_view text) {
  const std::string word = whole_number(text) ? std::to_string(*whole_number(text)) : lower(text);
  const auto index = index_of(word, {" 0 false no off none ", " 1 true yes on "});
  return index ? std::optional(index == 1) : std::nullopt;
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
      const bool unknown =
          part == "?" || part.starts_with("0x") || contains(part, "nan") || contains(part, "inf");
      const auto number = unknown ? 1 : to_real(part);
      if (!number) record.refuse(field, "a number");
      zero = zero && number == 0;
    }
  }
  return zero;
}

bool is_row_major(const Record& record) {
  if (!record.has(Field::order)) return false;
  const auto index = index_of(key_of(record.text(Field::order)),
                              {" column col columnmajor colmajor c ", " row rowmajor r "});
  if (!index) record.refuse(Field::order, "row or column");
  return index == 1;
}

template <class Enum>
std::optional<Enum> choice_in(const Record& record, Field field) {
  if (!record.has(field)) return std::nullopt;
  const std::string key = bare_key(record.text(field), {"cublas", "hipblas", "rocblas", "operation", "op",
                                                        "side", "fill", "mode", "diagonal", "diag"});
  if (const auto index = choice_of(key, Enum{})) return static_cast<Enum>(*index);
  const auto names = spellings(Enum{});
  record.refuse(field, join(std::vector<std::string>(names.begin(), names.end()), " or "));
}

template std::optional<Trans> choice_in(const Record&, Field);
template std::optional<Side> choice_in(const Record&, Field);
template std::optional<Uplo> choice_in(const Record&, Field);
template std::optional<Diag> choice_in(const Record&, Field);
template std::optional<BatchKind> choice_in(const Record&, Field);

}  // namespace gemmsmith::logs
