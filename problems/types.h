// The vocabulary of BLAS calls, and how each word is spelled in commands, JSON, CSV and databases.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gemmsmith {

enum class Op : uint8_t { gemm, symm, hemm, trsm };
enum class Type : uint8_t { f16, bf16, f32, f64, c32, c64 };
enum class Trans : uint8_t { none, transpose, conjugate };
enum class Side : uint8_t { left, right };
enum class Uplo : uint8_t { upper, lower };
enum class Diag : uint8_t { non_unit, unit };
enum class BatchKind : uint8_t { strided, pointers };
/// How FP32 is multiplied: by FP32 instructions, or from narrow pieces on matrix units.
enum class Math : uint8_t { ieee, split };

template <size_t N>
using Spellings = std::array<std::string_view, N>;

constexpr Spellings<4> spellings(Op) { return {"gemm", "symm", "hemm", "trsm"}; }
constexpr Spellings<6> spellings(Type) { return {"f16", "bf16", "f32", "f64", "c32", "c64"}; }
constexpr Spellings<3> spellings(Trans) { return {"N", "T", "C"}; }
constexpr Spellings<2> spellings(Side) { return {"L", "R"}; }
constexpr Spellings<2> spellings(Uplo) { return {"U", "L"}; }
constexpr Spellings<2> spellings(Diag) { return {"N", "U"}; }
constexpr Spellings<2> spellings(BatchKind) { return {"strided", "pointers"}; }
constexpr Spellings<2> spellings(Math) { return {"ieee", "split"}; }

/// Works for any enum with a `spellings` overload.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return spellings(value)[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = spellings(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

constexpr int size_of(Type type) { return std::array{2, 2, 4, 8, 8, 16}[static_cast<size_t>(type)]; }
constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
/// The type of sums, alpha and beta.
constexpr Type compute_type_of(Type type) { return size_of(type) == 2 ? Type::f32 : type; }
/// Whether Math::split means anything for this type.
constexpr bool can_split(Type type) { return type == Type::f32 || type == Type::c32; }

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

}  // namespace gemmsmith
