// The BLAS operations, one row for each, and the options that a call gives them.
#pragma once

#include <cstdint>

#include "base/spellings.h"

namespace gemmsmith {

/// They count as in the C API.
///
///   gemm          D = activation(alpha op(A) op(B) + beta C + bias)
///   symm, hemm    D = alpha A B + beta C, or alpha B A + beta C on the right
///   trsm          op(A) X = alpha B, or X op(A) = alpha B on the right; X overwrites B
///   syrk, herk    D = alpha op(A) op(A)' + beta C, in one triangle
///   syr2k, her2k  D = alpha op(A) op(B)' + alpha' op(B) op(A)' + beta C, in one triangle
///   trmm          D = alpha op(A) B, or alpha B op(A) on the right
enum class Op : uint8_t { gemm, symm, hemm, trsm, syrk, herk, syr2k, her2k, trmm };

/// All but a general matrix are square, and only one triangle is stored.
enum class Form : uint8_t { general, symmetric, hermitian, triangular };

struct OpInfo {
  std::string_view name;
  Form a;           ///< Unless general, A has order k, which is m on the left and n on the right.
  Form c;           ///< Of C and D. Unless general, m = n is their order, and B is shaped like A.
  bool has_b;       ///< Whether there is a second input matrix.
  bool has_beta;    ///< Whether C is an input.
  bool in_place;    ///< The result overwrites B, so C and D are B.
  double products;  ///< Its arithmetic, in products of m x n x k.

  // The fields of a Problem that the operation uses.
  [[nodiscard]] constexpr bool uses_side() const { return a != Form::general; }
  [[nodiscard]] constexpr bool uses_uplo() const { return a != Form::general || c != Form::general; }
  [[nodiscard]] constexpr bool uses_diag() const { return a == Form::triangular; }
  [[nodiscard]] constexpr bool uses_trans_a() const { return a == Form::general || a == Form::triangular; }
  [[nodiscard]] constexpr bool uses_trans_b() const { return !uses_uplo(); }
  [[nodiscard]] constexpr bool uses_k() const { return a == Form::general; }
  [[nodiscard]] constexpr bool is_hermitian() const { return a == Form::hermitian || c == Form::hermitian; }

  // A Hermitian result stays so only under a real factor, which BLAS passes as a real number.
  [[nodiscard]] constexpr bool has_real_alpha() const { return c == Form::hermitian && !has_b; }
  [[nodiscard]] constexpr bool has_real_beta() const { return c == Form::hermitian; }

  [[nodiscard]] constexpr bool is_rank_2k() const { return c != Form::general && has_b; }
  /// Whether it multiplies by a triangle. The caller may then pass B as D.
  [[nodiscard]] constexpr bool may_overwrite_b() const { return a == Form::triangular && !in_place; }
};

constexpr OpInfo row_of(Op op) {
  using enum Form;
  // clang-format off
  switch (op) {           // name     A           C          has B  beta   in place products
    case Op::gemm:  return {"gemm",  general,    general,   true,  true,  false,   1};
    case Op::symm:  return {"symm",  symmetric,  general,   true,  true,  false,   1};
    case Op::hemm:  return {"hemm",  hermitian,  general,   true,  true,  false,   1};
    case Op::trsm:  return {"trsm",  triangular, general,   true,  false, true,    0.5};
    case Op::syrk:  return {"syrk",  general,    symmetric, false, true,  false,   0.5};
    case Op::herk:  return {"herk",  general,    hermitian, false, true,  false,   0.5};
    case Op::syr2k: return {"syr2k", general,    symmetric, true,  true,  false,   1};
    case Op::her2k: return {"her2k", general,    hermitian, true,  true,  false,   1};
    case Op::trmm:  return {"trmm",  triangular, general,   true,  false, false,   0.5};
  }
  // clang-format on
  return {};
}

constexpr auto spellings(Op) { return names_in_rows<Op>(); }
constexpr const OpInfo& info_of(Op op) { return kRows<Op>[static_cast<size_t>(op)]; }

enum class Trans : uint8_t { none, transpose, conjugate };
constexpr Spellings<3> spellings(Trans) { return {"N", "T", "C"}; }

enum class Side : uint8_t { left, right };
constexpr Spellings<2> spellings(Side) { return {"L", "R"}; }

enum class Uplo : uint8_t { upper, lower };
constexpr Spellings<2> spellings(Uplo) { return {"U", "L"}; }

enum class Diag : uint8_t { non_unit, unit };
constexpr Spellings<2> spellings(Diag) { return {"N", "U"}; }

enum class BatchKind : uint8_t { strided, pointers };
constexpr Spellings<2> spellings(BatchKind) { return {"strided", "pointers"}; }

/// The accuracy that the caller asked for. All but `standard` allow less than the type's own.
enum class Compute : uint8_t {
  standard,
  tf32,  ///< FP32 inputs may be rounded to TF32.
  f16,   ///< Sums may be kept in 16 bits.
  fast,  ///< FP8 sums need never be promoted to FP32.
};
constexpr Spellings<4> spellings(Compute) { return {"default", "tf32", "f16", "fast"}; }

/// Which elements of an operand share a factor.
enum class Scale : uint8_t {
  none,
  tensor,
  vector,     ///< A row of op(A), or a column of op(B).
  vector128,  ///< 128 of K in such a row or column.
  block128,   ///< A block of 128 x 128.
};
constexpr Spellings<5> spellings(Scale) { return {"none", "tensor", "vector", "vector128", "block128"}; }

constexpr int kScaleChunk = 128;
/// Such scales cannot wait for the epilogue: they apply to the sums of each chunk of K.
constexpr bool changes_along_k(Scale scale) { return scale == Scale::vector128 || scale == Scale::block128; }

/// With `swiglu`, D has m / 2 rows: silu(first half) x second half.
enum class Activation : uint8_t { none, relu, gelu, gelu_tanh, silu, swiglu };
constexpr Spellings<6> spellings(Activation) {
  return {"none", "relu", "gelu", "gelu_tanh", "silu", "swiglu"};
}

}  // namespace gemmsmith
