// What every reader produces: the fields of one call, still as text.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "problems/workload.h"

namespace gemmsmith::logs {

// clang-format off
enum class Field : uint8_t {
  function, type, a_type, b_type, c_type, d_type, compute_type,
  trans, trans_a, trans_b, side, uplo, diag, order,
  m, n, k, batch, batch_kind, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, any_stride,
  alpha, alphai, beta, betai, beta_zero, bias, activation, grouped, calls, iters
};
// clang-format on
constexpr size_t kFieldCount = static_cast<size_t>(Field::iters) + 1;

/// Lower-case letters and digits alone, so that "stride_A", "strideA" and "--stride_a" are one name.
std::string key_of(std::string_view name);

/// By any of the names that formats give it.
std::optional<Field> field_named(std::string_view name);

/// A record is damaged. The message names the field; the file and line are added later.
struct BadRecord : InputError {
  using InputError::InputError;
};

/// The input is beyond one of limits.h. Unlike a damaged record, this is never skipped.
struct TooLarge : BadRecord {
  using BadRecord::BadRecord;
};

/// A library may log each call once per layer. Only its highest layer present is counted.
struct Layer {
  std::string_view library;
  int rank = 0;
};

/// How a format fills in and repairs its records.
struct Dialect {
  enum class Raises : uint8_t { illegal_strides, output_strides, all_strides };

  std::string_view name;
  Layer layer;
  Type type = Type::f32;
  int64_t size = 0;                         ///< For a missing size; 0 makes that an error.
  int64_t ld = 0;                           ///< For a missing leading dimension; 0 is packed.
  int64_t stride = 0;                       ///< For a missing stride; 0 is packed.
  Raises raises = Raises::illegal_strides;  ///< Which strides below packed become packed.
  bool rocblas_functions = false;  ///< The function's name decides on the batch, on D and on accumulation.
  bool iters_are_calls = false;
  bool types_fall_back = false;  ///< A missing type of B, C or D is the precision, not that of A.
  bool open_ended = false;       ///< A line that is cut short may still parse.
  bool plain_by_rule = false;    ///< Missing transposes, layout and beta need no note.
};

class Record {
 public:
  explicit Record(const Dialect& dialect) : dialect(&dialect) {}

  /// `name` is what the file calls the field, for messages. Empty text leaves the field missing.
  void set(Field field, std::string_view text, std::string_view name = {});
  /// Ignores names that are not fields.
  void set_named(std::string_view name, std::string_view text);

  /// Leaves out what is not a positive number: a bench program may print nan or inf.
  void add_speed(std::string_view label, std::string_view gflops);

  [[nodiscard]] bool has(Field field) const { return !text(field).empty(); }
  [[nodiscard]] const std::string& text(Field field) const { return texts_[static_cast<size_t>(field)]; }
  [[nodiscard]] std::string name(Field field) const;
  /// Throws BadRecord, saying what the field holds and that this `is_not`, such as "a whole number".
  [[noreturn]] void refuse(Field field, std::string_view is_not) const;

  const Dialect* dialect;
  std::string_view skip;  ///< A reason to skip it that the reader already knows; a literal.
  std::string skip_example;
  std::string_view repair;  ///< Something that the reader changed, to be told; a literal.
  std::vector<RecordedSpeed> recorded;

 private:
  std::array<std::string, kFieldCount> texts_, names_;
};

constexpr std::string_view kOtherFunctions = "other functions";
constexpr std::string_view kGroupedProducts = "grouped products";
constexpr std::string_view kOtherLayouts = "unsupported layouts";

}  // namespace gemmsmith::logs
