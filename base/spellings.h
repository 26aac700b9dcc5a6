// Enums as words. An enum takes part by having a `spellings` overload, which lists its names in order.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace gemmsmith {

template <size_t N>
using Spellings = std::array<std::string_view, N>;

template <class Enum>
constexpr auto kSpellings = spellings(Enum{});

/// Every value, in order.
template <class Enum>
constexpr auto kAll = [] {
  std::array<Enum, kSpellings<Enum>.size()> values{};
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}();

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return kSpellings<Enum>[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (const Enum value : kAll<Enum>) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

/// The rows of an enum whose table is a switch: `row_of(value)`, which has no name past the last value.
/// The build makes a missing case an error, so such a table is always complete.
template <class Enum>
constexpr auto kRows = [] {
  constexpr size_t kCount = [] {
    size_t count = 0;
    while (!row_of(static_cast<Enum>(count)).name.empty()) ++count;
    return count;
  }();
  std::array<decltype(row_of(Enum{})), kCount> rows{};
  for (size_t i = 0; i < kCount; ++i) rows[i] = row_of(static_cast<Enum>(i));
  return rows;
}();

template <class Enum>
constexpr auto names_in_rows() {
  Spellings<kRows<Enum>.size()> names{};
  for (size_t i = 0; i < names.size(); ++i) names[i] = kRows<Enum>[i].name;
  return names;
}

}  // namespace gemmsmith
