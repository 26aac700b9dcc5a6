#include "problems/logs/record.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "base/text.h"

namespace gemmsmith::logs {
namespace {

// In the order of Field. Our own name comes first.
constexpr std::array<std::string_view, kFieldCount> kNames = {
    "op function rocblas_function hipblas_function operation routine",
    "type precision dtype data_type",
    "a_type input_type in_type in_dtype",
    "b_type",
    "c_type",
    "out_type d_type output_type out_dtype",  // "d_type" and "dtype" are told apart in field_named.
    "compute_type",
    "trans transposes",
    "trans_a transpose_a op_a",
    "trans_b transpose_b op_b",
    "side",
    "uplo",
    "diag",
    "order",
    "m size_m",
    "n size_n",
    "k size_k",
    "batch batch_count batch_size batches",
    "batch_kind batch_mode",
    "lda",
    "ldb",
    "ldc",
    "ldd",
    "stride_a bsa",
    "stride_b bsb",
    "stride_c bsc",
    "stride_d",
    "any_stride",
    "alpha",
    "alphai",
    "beta",
    "betai",
    "beta_zero",
    "bias bias_vector",
    "activation_type",
    "grouped_gemm",
    "calls call_count count counts weight",
    "iters",
};

std::unordered_map<std::string, Field> fields_by_key() {
  std::unordered_map<std::string, Field> fields;
  for (size_t i = 0; i < kFieldCount; ++i) {
    for (const auto name : split(kNames[i], ' ')) fields.emplace(key_of(name), static_cast<Field>(i));
  }
  return fields;
}

}  // namespace

std::string key_of(std::string_view name) {
  std::string key = lower(name);
  std::erase_if(key, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return key;
}

std::optional<Field> field_named(std::string_view name) {
  static const auto kFields = fields_by_key();
  const std::string key = key_of(name);
  if (key == "dtype" && trim(name, " \"'").size() > key.size()) return Field::d_type;
  const auto found = kFields.find(key);
  return found == kFields.end() ? std::nullopt : std::optional(found->second);
}

void Record::set(Field field, std::string_view text, std::string_view name) {
  texts_[static_cast<size_t>(field)] = text;
  names_[static_cast<size_t>(field)] = name;
}

void Record::set_named(std::string_view name, std::string_view text) {
  if (const auto field = field_named(name)) set(*field, text, name);
}

void Record::add_speed(std::string_view label, std::string_view gflops) {
  const double speed = to_real(gflops).value_or(0);
  if (std::isfinite(speed) && speed > 0 && !trim(label).empty()) {
    recorded.push_back({printable(trim(label)), speed});
  } else {
    repair = "unreadable speeds left out";
  }
}

std::string Record::name(Field field) const {
  const auto index = static_cast<size_t>(field);
  return printable(names_[index].empty() ? split(kNames[index], ' ').front() : names_[index]);
}

void Record::refuse(Field field, std::string_view is_not) const {
  throw BadRecord(fmt::format("{} is {}, which is not {}", name(field), in_quotes(text(field)), is_not));
}

}  // namespace gemmsmith::logs
