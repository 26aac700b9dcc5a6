#include "problems/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gemmsmith {
namespace {

constexpr std::array kOperands = {Operand::a, Operand::b, Operand::c, Operand::d};
constexpr std::array kLeadingDimensions = {&Problem::lda, &Problem::ldb, &Problem::ldc, &Problem::ldd};
constexpr std::array kStrides = {&Problem::stride_a, &Problem::stride_b, &Problem::stride_c,
                                 &Problem::stride_d};
// Far beyond any memory, and small enough that byte counts and padded sizes fit 64 bits.
constexpr double kMostBytes = 0x1p56;

char letter_of(Operand operand) { return "abcd"[static_cast<size_t>(operand)]; }

std::optional<std::string> why_invalid(const Problem& problem, Operand operand) {
  const Storage matrix = storage_of(problem, operand);
  const char letter = letter_of(operand);
  if (matrix.ld < std::max<int64_t>(matrix.rows, 1)) {
    return fmt::format("ld{} is {}, but must be at least {}", letter, matrix.ld,
                       std::max<int64_t>(matrix.rows, 1));
  }
  if (matrix.stride < 0)
    return fmt::format("stride_{} is {}, but may not be negative", letter, matrix.stride);
  const double member = static_cast<double>(matrix.ld) * static_cast<double>(matrix.columns);
  const double elements = std::max({member, static_cast<double>(matrix.stride), 1.0}) *
                          static_cast<double>(std::max<int64_t>(problem.batch, 1));
  if (std::max(elements, static_cast<double>(matrix.ld)) * size_of(matrix.type) > kMostBytes) {
    return fmt::format("matrix {} would span more than 2^56 bytes", letter);
  }
  const bool written = problem.op == Op::trsm ? operand == Operand::b : operand >= Operand::c;
  if (written && problem.batch_kind == BatchKind::strided && members_overlap(matrix, problem.batch)) {
    return fmt::format("stride_{} is {}, so the batch's outputs overlap; it must be at least {}", letter,
                       matrix.stride, matrix.span(1));
  }
  return std::nullopt;
}

}  // namespace

size_t ProblemHash::operator()(const Problem& p) const {
  uint64_t hash = 0;
  const auto mix = [&hash](auto... values) {
    ((hash = ((hash ^ (hash >> 29U)) + static_cast<uint64_t>(values)) * 0x9E3779B97F4A7C15U), ...);
  };
  mix(p.op, p.type, p.trans_a, p.trans_b, p.beta_zero, p.m, p.n, p.k, p.batch, p.lda, p.ldb, p.ldc);
  return hash;
}

int64_t Storage::span(int64_t batch) const {
  if (rows == 0 || columns == 0 || batch == 0) return 0;
  return (batch - 1) * stride + (columns - 1) * ld + rows;
}

// Members may follow one another, or interleave column by column as attention heads do.
bool members_overlap(const Storage& matrix, int64_t batch) {
  if (batch < 2 || matrix.rows == 0 || matrix.columns == 0) return false;
  if (matrix.stride >= matrix.span(1)) return false;
  return matrix.stride < matrix.rows || matrix.stride * (batch - 1) + matrix.rows > matrix.ld;
}

Storage storage_of(const Problem& p, Operand operand) {
  if (operand == Operand::a) {
    if (p.op != Op::gemm) return {p.type, p.k, p.k, p.lda, p.stride_a};
    if (p.trans_a == Trans::none) return {p.type, p.m, p.k, p.lda, p.stride_a};
    return {p.type, p.k, p.m, p.lda, p.stride_a};
  }
  if (operand == Operand::b) {
    if (p.op != Op::gemm) return {p.type, p.m, p.n, p.ldb, p.stride_b};
    if (p.trans_b == Trans::none) return {p.type, p.k, p.n, p.ldb, p.stride_b};
    return {p.type, p.n, p.k, p.ldb, p.stride_b};
  }
  if (operand == Operand::c) return {p.out_type, p.m, p.n, p.ldc, p.stride_c};
  return {p.out_type, p.m, p.n, p.ldd, p.stride_d};
}

Problem canonical(Problem p) {
  if (p.op == Op::gemm) {
    p.side = Side::left;
    p.uplo = Uplo::upper;
  } else {
    p.k = p.side == Side::left ? p.m : p.n;
    p.trans_b = Trans::none;
  }
  if (p.op == Op::trsm) {
    p.ldc = p.ldd = p.ldb;
    p.stride_c = p.stride_d = p.stride_b;
    p.beta_zero = true;
  } else {
    p.diag = Diag::non_unit;
  }
  if (p.op == Op::symm || p.op == Op::hemm) p.trans_a = Trans::none;
  for (Trans* trans : {&p.trans_a, &p.trans_b}) {
    if (*trans == Trans::conjugate && !is_complex(p.type)) *trans = Trans::transpose;
  }
  if (p.batch == 1 || p.batch_kind == BatchKind::pointers) {
    for (const auto stride : kStrides) p.*stride = 0;
  }
  return p;
}

Problem packed(Problem problem) {
  problem = canonical(problem);
  for (size_t i = 0; i < kOperands.size(); ++i) {
    const Storage matrix = storage_of(problem, kOperands[i]);
    const int64_t ld = std::max<int64_t>(matrix.rows, 1);
    problem.*kLeadingDimensions[i] = ld;
    // A stride that overflows belongs to a matrix that why_invalid refuses anyway.
    if (__builtin_mul_overflow(ld, matrix.columns, &(problem.*kStrides[i]))) problem.*kStrides[i] = 0;
  }
  return canonical(problem);
}

std::optional<std::string> why_invalid(const Problem& p) {
  for (const auto& [name, size] : {std::pair{"m", p.m}, {"n", p.n}, {"k", p.k}, {"batch", p.batch}}) {
    if (size < 0) return fmt::format("{} is {}, but may not be negative", name, size);
  }
  if (p.out_type != p.type && p.out_type != compute_type_of(p.type)) {
    return fmt::format("{} inputs cannot give {} output", name_of(p.type), name_of(p.out_type));
  }
  if (p.op != Op::gemm && size_of(p.type) == 2) {
    return fmt::format("{} has no {} form", name_of(p.op), name_of(p.type));
  }
  if (p.op == Op::hemm && !is_complex(p.type)) return "hemm needs a complex type";
  if (p.op != Op::gemm && p.bias) return "only gemm takes a bias";
  for (const Operand operand : kOperands) {
    if (auto why = why_invalid(p, operand)) return why;
  }
  return std::nullopt;
}

double flops(const Problem& p) {
  const double per_term = (p.op == Op::trsm ? 1.0 : 2.0) * (is_complex(p.type) ? 4 : 1);
  return per_term * static_cast<double>(p.m) * static_cast<double>(p.n) * static_cast<double>(p.k) *
         static_cast<double>(p.batch);
}

double least_bytes(const Problem& p) {
  const auto bytes = [&p](Operand operand) {
    const Storage matrix = storage_of(p, operand);
    const bool shared = p.batch_kind == BatchKind::strided && matrix.stride == 0;
    return static_cast<double>(matrix.rows) * static_cast<double>(matrix.columns) * size_of(matrix.type) *
           static_cast<double>(shared ? 1 : p.batch);
  };
  return bytes(Operand::a) * (p.op == Op::gemm ? 1 : 0.5) + bytes(Operand::b) +
         (p.beta_zero ? 0 : bytes(Operand::c)) + bytes(Operand::d);
}

std::string describe(const Problem& p) {
  std::string text = fmt::format("{} {}", name_of(p.op), name_of(p.type));
  if (p.out_type != p.type) text += fmt::format(">{}", name_of(p.out_type));
  if (p.op == Op::gemm) {
    text += fmt::format(" {}{} {}x{}x{}", name_of(p.trans_a), name_of(p.trans_b), p.m, p.n, p.k);
  } else {
    text += fmt::format(" {}{}", name_of(p.side), name_of(p.uplo));
    if (p.op == Op::trsm) text += fmt::format("{}{}", name_of(p.trans_a), name_of(p.diag));
    text += fmt::format(" {}x{}", p.m, p.n);
  }
  if (p.batch != 1) text += fmt::format(" batch {}", p.batch);
  if (p.bias) text += " +bias";
  return text;
}

}  // namespace gemmsmith
