// The values of fields, in every library's spelling. Each `..._in` throws BadRecord for a damaged value.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "problems/logs/record.h"

namespace gemmsmith::logs {

/// The key of `text` without `prefixes`, and without the number in "CUBLAS_OP_T(1)".
std::string bare_key(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// Nothing for a type that is not one of ours.
std::optional<Type> type_named(std::string_view name);
/// Whether an unknown type has fewer than 8 bits.
bool is_sub_byte_type(std::string_view name);

/// Also takes "1024.0" and "1e3".
std::optional<int64_t> whole_number(std::string_view text);

std::optional<bool> truth_of(std::string_view text);

std::optional<int64_t> integer_in(const Record& record, Field field);
/// False if missing.
bool switch_in(const Record& record, Field field);
/// Whether a real or complex scalar is known to be zero. Nothing if both parts are missing.
std::optional<bool> is_zero_in(const Record& record, Field real, Field imaginary);
bool is_row_major(const Record& record);

/// Such as "N or T or C".
template <class Enum>
std::string list_of() {
  return join({kSpellings<Enum>.begin(), kSpellings<Enum>.end()}, " or ");
}

// The keys that stand for each value, in the enum's order.
constexpr Spellings<3> keys_of(Trans) {
  return {"n none 111 0 false no notrans", "t transpose trans 112 1 true yes",
          "c conj conjugate conjtrans conjugatetranspose 113 2"};
}
constexpr Spellings<2> keys_of(Side) { return {"l left 141", "r right 142"}; }
constexpr Spellings<2> keys_of(Uplo) { return {"u upper 121", "l lower 122"}; }
constexpr Spellings<2> keys_of(Diag) { return {"n nonunit 131", "u unit 132"}; }
constexpr Spellings<2> keys_of(BatchKind) { return {"strided 0", "pointers pointerarray 1"}; }

template <class Enum>
std::optional<Enum> choice_in(const Record& record, Field field) {
  if (!record.has(field)) return std::nullopt;
  const std::string key = bare_key(record.text(field), {"cublas", "hipblas", "rocblas", "operation", "op",
                                                        "side", "fill", "mode", "diagonal", "diag"});
  for (const Enum value : kAll<Enum>) {
    if (is_among(key, keys_of(value)[static_cast<size_t>(value)])) return value;
  }
  record.refuse(field, list_of<Enum>());
}

}  // namespace gemmsmith::logs
