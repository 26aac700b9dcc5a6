#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "solutiondb/unknown_word.h"

namespace gemmsmith::sql {

/// One SQL value. It only points to its bytes. Enums are stored by their spellings.
struct Cell {
  /// The numbers enter checksums.
  enum class Kind : uint8_t { null = 0, integer = 1, real = 2, text = 3, blob = 4 };

  Kind kind = Kind::null;
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;

  // NOLINTBEGIN(google-explicit-constructor): a row is written as a list of plain values.
  Cell() = default;
  Cell(std::integral auto value) : kind(Kind::integer), integer(value) {}
  /// SQLite reads NaN back as null and -0 as 0, and a checksum must foresee that.
  Cell(double value) : kind(__builtin_isnan(value) != 0 ? Kind::null : Kind::real), real(value + 0.0) {}
  Cell(std::string_view text) : kind(Kind::text), bytes(text) {}
  Cell(const std::string& text) : Cell(std::string_view(text)) {}
  template <class Enum>
  requires std::is_enum_v<Enum> Cell(Enum value) : Cell(name_of(value)) {}
  template <class T>
  Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell()) {}
  // NOLINTEND(google-explicit-constructor)

  static Cell blob(std::string_view bytes) {
    Cell cell(bytes);
    cell.kind = Kind::blob;
    return cell;
  }

  /// Throws UnknownWord.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_enum_v<T>) {
      return known_word<T>(bytes);
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer);
    } else if constexpr (std::is_floating_point_v<T>) {
      return kind == Kind::real ? real : 0;
    } else if constexpr (requires(T value) { value.has_value(); }) {
      return kind == Kind::null ? T() : T(as<typename T::value_type>());
    } else {
      return T(bytes);
    }
  }
};

using Cells = std::vector<Cell>;

}  // namespace gemmsmith::sql
