// The element types: one row for each. Code asks a type's row, and never goes by its size or its place.
#pragma once

#include <cstdint>

#include "base/arithmetic.h"
#include "base/spellings.h"

namespace gemmsmith {

/// In the order of the C API, which counts them from 1.
enum class Type : uint8_t { f16, bf16, f32, f64, c32, c64, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, i8, i32 };

/// For a type that a vendor has no number for.
constexpr int kNoCode = -1;

struct TypeInfo {
  std::string_view name;      ///< In commands, JSON, CSV and databases.
  int bits;                   ///< Of a whole element.
  Type real;                  ///< Of one part: the type itself, unless it is complex.
  Type accumulator;           ///< Of sums, alpha and beta.
  int precision;              ///< Bits of a part's significand, the implied one included; 0 for integers.
  char blas_letter;           ///< As in sgemm; 0 if there is none.
  std::string_view amd_name;  ///< In rocblas-bench and hipblaslt-bench.
  int cuda_code, hip_code, rocblas_code;  ///< cudaDataType, hipDataType and rocblas_datatype.
};

constexpr TypeInfo row_of(Type type) {
  using enum Type;
  // clang-format off
  switch (type) {
    case f16:        return {"f16",         16, f16,        f32, 11, 'h', "f16_r",            2,    2,     150};
    case bf16:       return {"bf16",        16, bf16,       f32,  8,   0, "bf16_r",          14,   14,     168};
    case f32:        return {"f32",         32, f32,        f32, 24, 's', "f32_r",            0,    0,     151};
    case f64:        return {"f64",         64, f64,        f64, 53, 'd', "f64_r",            1,    1,     152};
    case c32:        return {"c32",         64, f32,        c32, 24, 'c', "f32_c",            4,    4,     154};
    case c64:        return {"c64",        128, f64,        c64, 53, 'z', "f64_c",            5,    5,     155};
    case f8e4m3:     return {"f8e4m3",       8, f8e4m3,     f32,  4,   0, "f8_r",            28,   28, kNoCode};
    case f8e5m2:     return {"f8e5m2",       8, f8e5m2,     f32,  3,   0, "bf8_r",           29,   29, kNoCode};
    case f8e4m3fnuz: return {"f8e4m3fnuz",   8, f8e4m3fnuz, f32,  4,   0, "f8_fnuz_r",  kNoCode, 1000,     170};
    case f8e5m2fnuz: return {"f8e5m2fnuz",   8, f8e5m2fnuz, f32,  3,   0, "bf8_fnuz_r", kNoCode, 1001,     171};
    case i8:         return {"i8",           8, i8,         i32,  0,   0, "i8_r",             3,    3,     160};
    case i32:        return {"i32",         32, i32,        i32,  0,   0, "i32_r",           10,   10,     162};
  }
  // clang-format on
  return {};
}

constexpr auto spellings(Type) { return names_in_rows<Type>(); }
constexpr const TypeInfo& info_of(Type type) { return kRows<Type>[static_cast<size_t>(type)]; }

/// In bytes.
constexpr int size_of(Type type) { return info_of(type).bits / 8; }
constexpr Type real_of(Type type) { return info_of(type).real; }
constexpr Type accumulator_of(Type type) { return info_of(type).accumulator; }
constexpr bool is_complex(Type type) { return real_of(type) != type; }
constexpr int parts_of(Type type) { return is_complex(type) ? 2 : 1; }
constexpr bool is_integer(Type type) { return info_of(type).precision == 0; }
/// Whether its sums are kept in a wider type.
constexpr bool is_narrow(Type type) { return accumulator_of(type) != type; }
/// FP16 or BF16.
constexpr bool is_half(Type type) { return info_of(type).bits == 16 && !is_integer(type); }
constexpr bool is_fp8(Type type) { return info_of(type).bits == 8 && !is_integer(type); }
/// AMD's FP8 of the MI300, which has one NaN in the place of -0.
constexpr bool is_fnuz(Type type) { return type == Type::f8e4m3fnuz || type == Type::f8e5m2fnuz; }
/// The largest relative error of one rounding to the type.
constexpr double roundoff_of(Type type) {
  return is_integer(type) ? 0 : 1 / static_cast<double>(uint64_t{1} << info_of(type).precision);
}

/// Our permission to emulate a type's own accuracy: `split` multiplies FP32 as FP16 pieces on matrix units,
/// and `emulate` also FP64 as INT8 residues.
enum class Math : uint8_t { ieee, split, emulate };
constexpr Spellings<3> spellings(Math) { return {"ieee", "split", "emulate"}; }

/// Whether Math::split means anything for this type.
constexpr bool can_split(Type type) { return real_of(type) == Type::f32; }
constexpr bool can_emulate(Type type) { return real_of(type) == Type::f64; }

/// The first mode that allows a type as much as `math` does. Its winners are stored under that one.
constexpr Math mode_for(Type type, Math math) {
  if (can_emulate(type) && math == Math::emulate) return Math::emulate;
  return can_split(type) && math != Math::ieee ? Math::split : Math::ieee;
}

}  // namespace gemmsmith
