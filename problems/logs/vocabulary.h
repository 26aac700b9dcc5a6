// Every name that a record's fields go by. A name gives a Field, switches on a feature that Problem cannot
// express, or is known not to matter. Any other name is reported.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "problems/logs/reading.h"

namespace gemmsmith::logs {

// clang-format off
enum class Field : uint8_t {
  function, type, a_type, b_type, c_type, d_type, compute_type,
  trans, trans_a, trans_b, side, uplo, diag, order,
  m, n, k, batch, batch_kind, groups, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, any_stride,
  alpha, alphai, beta, betai, beta_zero, bias, calls, iters,
  // Writers may leave these blank.
  a_compute_type, b_compute_type, math_mode, fast_accum, arch, scale_a, scale_b, gram,
  bias_type, bias_source, gradient, activation, lt_activation, aux, aux_type
};
// clang-format on
constexpr size_t kFieldCount = static_cast<size_t>(Field::aux_type) + 1;

constexpr bool may_be_blank(Field field) { return field > Field::iters; }

/// A feature that Problem cannot express. A record that has it is skipped, or changed to go without.
struct Feature {
  Note::Kind kind;
  std::string_view text, names;
};

/// Neither is set for a name that does not matter.
struct Meaning {
  std::optional<Field> field;
  const Feature* feature = nullptr;
};

/// Lower-case letters and digits alone, so that "stride_A", "strideA" and "--stride_a" are one name.
std::string key_of(std::string_view name);

/// Nothing for an unknown name.
std::optional<Meaning> meaning_of(std::string_view name);
std::optional<Field> field_named(std::string_view name);
/// With spaces between them. Our own comes first.
std::string_view names_of(Field field);
/// Its name in our own CSV.
std::string_view own_name(Field field);

/// Whether `word` is one of `words`, which spaces separate.
bool is_among(std::string_view word, std::string_view words);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

// Reasons to skip that several readers have.
constexpr std::string_view kOtherFunctions = "other functions";
constexpr std::string_view kGroupedProducts = "grouped products";
constexpr std::string_view kOtherLayouts = "unsupported layouts";
constexpr std::string_view kOtherScales = "unsupported block scales";
constexpr std::string_view kSparse = "sparse matrices";
constexpr std::string_view kSubByteTypes = "types narrower than 8 bits";
constexpr std::string_view kOtherCombinations = "unsupported combinations of types";

}  // namespace gemmsmith::logs
