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

/// Whether the types' own accuracy is more than `compute` asks for.
bool relaxes(Compute compute, Type type) {
  switch (compute) {
    case Compute::standard:
      return false;
    case Compute::tf32:
      return real_of(type) == Type::f32;
    case Compute::f16:
      return is_half(type);
    case Compute::fast:
      return is_fp8(type);
  }
  return false;
}

std::optional<std::string> why_types_differ(const Problem& p) {
  if (p.type == Type::i32) return "i32 is a type for outputs only";
  if (p.type_b && (!is_fp8(p.type) || !is_fp8(*p.type_b))) {
    return fmt::format("A is {} and B is {}, but only FP8 types mix", name_of(p.type), name_of(*p.type_b));
  }
  const bool widened = size_of(p.type) == 1 && (is_half(p.out_type) || p.out_type == Type::f32);
  if (p.out_type != p.type && p.out_type != accumulator_of(p.type) && !widened) {
    return fmt::format("{} inputs cannot give {} output", name_of(p.type), name_of(p.out_type));
  }
  if (is_narrow(p.type) && p.op != Op::gemm && (p.op != Op::syrk || !is_half(p.type))) {
    return fmt::format("{} has no {} form", name_of(p.op), name_of(p.type));
  }
  if (info_of(p.op).is_hermitian() && !is_complex(p.type)) {
    return fmt::format("{} needs a complex type", name_of(p.op));
  }
  return std::nullopt;
}

std::optional<std::string> why_options_clash(const Problem& p) {
  if (p.op != Op::gemm) {
    if (p.bias) return "only gemm takes a bias";
    if (p.activation != Activation::none || p.aux) return "only gemm takes an activation";
    if (p.scale_a != Scale::none || p.scale_b != Scale::none) return "only gemm takes scales";
    if (p.gram || p.groups != 0) return "only gemm takes gram or groups";
  }
  const Form c = info_of(p.op).c;
  if (c != Form::general && p.m != p.n) return fmt::format("{} needs m = n, its order", name_of(p.op));
  if (c != Form::general && p.trans_a == (c == Form::hermitian ? Trans::transpose : Trans::conjugate)) {
    return fmt::format("{} takes no trans_a of {}", name_of(p.op), name_of(p.trans_a));
  }
  if (p.activation == Activation::swiglu && (p.m % 2 != 0 || !p.beta_zero)) {
    return "swiglu needs an even m, and a beta of 0";
  }
  if (p.gram && (p.m != p.n || (p.trans_a == Trans::none) == (p.trans_b == Trans::none))) {
    return "gram needs m = n, and exactly one of A and B transposed";
  }
  if (p.groups != 0 && (p.batch != 1 || p.batch_kind != BatchKind::strided)) return "groups take no batch";
  return std::nullopt;
}

std::optional<std::string> why_invalid(const Problem& problem, Operand operand) {
  const Storage matrix = storage_of(problem, operand);
  const char letter = "abcd"[static_cast<size_t>(operand)];
  if (matrix.ld < std::max<int64_t>(matrix.rows, 1)) {
    return fmt::format("ld{} is {}, but must be at least {}", letter, matrix.ld,
                       std::max<int64_t>(matrix.rows, 1));
  }
  if (matrix.stride < 0)
    return fmt::format("stride_{} is {}, but may not be negative", letter, matrix.stride);
  const double member = static_cast<double>(matrix.ld) * static_cast<double>(matrix.columns);
  const double elements = std::max({member, static_cast<double>(matrix.stride), 1.0}) *
                          static_cast<double>(std::max<int64_t>(members_of(problem, operand), 1));
  if (std::max(elements, static_cast<double>(matrix.ld)) * size_of(matrix.type) > kMostBytes) {
    return fmt::format("matrix {} would span more than 2^56 bytes", letter);
  }
  const bool written = info_of(problem.op).in_place ? operand == Operand::b : operand >= Operand::c;
  if (written && problem.batch_kind == BatchKind::strided && members_overlap(matrix, problem.batch)) {
    return fmt::format("stride_{} is {}, so the batch's outputs overlap; it must be at least {}", letter,
                       matrix.stride, matrix.span(1));
  }
  return std::nullopt;
}

}  // namespace

size_t ProblemHash::operator()(const Problem& p) const {
  // Each field has a factor of its own, known at compile time, so that no product waits for another.
  uint64_t hash = 0, factor = 1;
  each_field(p, [&](std::string_view, const auto& field) {
    factor *= 0x9E3779B97F4A7C15U;
    hash += factor * std::hash<std::remove_cvref_t<decltype(field)>>{}(field);
  });
  // A sum alone would put problems on a grid of strides into few buckets.
  return (hash ^ hash >> 32U) * 0x9E3779B97F4A7C15U;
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
  const OpInfo& op = info_of(p.op);
  const auto stored = [&](Type type, Trans trans, int64_t rows, int64_t columns) {
    if (trans != Trans::none) std::swap(rows, columns);
    const auto index = static_cast<size_t>(operand);
    return Storage{type, rows, columns, p.*kLeadingDimensions[index], p.*kStrides[index]};
  };
  if (operand == Operand::a) return stored(p.type, p.trans_a, op.a == Form::general ? p.m : p.k, p.k);
  if (operand == Operand::b) {
    const Type type = p.type_b.value_or(p.type);
    if (op.a != Form::general) return stored(type, Trans::none, p.m, p.n);
    if (op.c == Form::general) return stored(type, p.trans_b, p.k, p.n);
    return op.has_b ? stored(type, p.trans_a, p.m, p.k) : stored(type, Trans::none, 0, 0);
  }
  return stored(p.out_type, Trans::none, p.activation == Activation::swiglu ? p.m / 2 : p.m, p.n);
}

int64_t count_of_scales(const Problem& p, Operand operand) {
  const int64_t lines = operand == Operand::a ? p.m : p.n, chunks = ceil_div(p.k, kScaleChunk);
  switch (operand == Operand::a ? p.scale_a : p.scale_b) {
    case Scale::none:
      return 0;
    case Scale::tensor:
      return 1;
    case Scale::vector:
      return lines;
    case Scale::vector128:
      return lines * chunks;
    case Scale::block128:
      return ceil_div(lines, kScaleChunk) * round_up(chunks, 4);
  }
  return 0;
}

Problem canonical(Problem p) {
  const OpInfo& op = info_of(p.op);
  if (!op.uses_side()) p.side = Side::left;
  if (!op.uses_uplo()) p.uplo = Uplo::upper;
  if (!op.uses_diag()) p.diag = Diag::non_unit;
  if (!op.uses_trans_a()) p.trans_a = Trans::none;
  if (!op.uses_trans_b()) p.trans_b = Trans::none;
  if (!op.uses_k()) p.k = p.side == Side::left ? p.m : p.n;
  if (!op.has_beta) p.beta_zero = true;
  if (!op.has_b) p.ldb = 1, p.stride_b = 0;
  if (p.gram) p.ldb = p.lda, p.stride_b = p.stride_a;
  if (op.in_place) {
    p.ldc = p.ldd = p.ldb;
    p.stride_c = p.stride_d = p.stride_b;
  }
  if (!takes_c(p)) p.ldc = p.ldd, p.stride_c = p.stride_d;
  if (p.type_b == p.type) p.type_b.reset();
  if (!relaxes(p.compute, p.type)) p.compute = Compute::standard;
  for (Trans* trans : {&p.trans_a, &p.trans_b}) {
    if (*trans == Trans::conjugate && !is_complex(p.type)) *trans = Trans::transpose;
  }
  for (size_t i = 0; i < kOperands.size(); ++i) {
    if (members_of(p, kOperands[i]) == 1 || p.batch_kind == BatchKind::pointers) p.*kStrides[i] = 0;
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
  for (const auto& [name, size] :
       {std::pair{"m", p.m}, {"n", p.n}, {"k", p.k}, {"batch", p.batch}, {"groups", p.groups}}) {
    if (size < 0) return fmt::format("{} is {}, but may not be negative", name, size);
  }
  if (auto why = why_types_differ(p)) return why;
  if (auto why = why_options_clash(p)) return why;
  for (const Operand operand : kOperands) {
    if (operand == Operand::c && p.activation == Activation::swiglu) continue;  // It only repeats D.
    if (auto why = why_invalid(p, operand)) return why;
  }
  return std::nullopt;
}

double flops(const Problem& p) {
  const double per_term = 2 * info_of(p.op).products * (is_complex(p.type) ? 4 : 1);
  return per_term * static_cast<double>(p.m) * static_cast<double>(p.n) * static_cast<double>(p.k) *
         static_cast<double>(p.batch);
}

double least_bytes(const Problem& p) {
  const auto bytes = [&p](Operand operand) {
    const Storage matrix = storage_of(p, operand);
    const bool shared = p.batch_kind == BatchKind::strided && matrix.stride == 0;
    // A group with no columns is never read.
    const int64_t members = p.groups != 0 ? std::min(members_of(p, operand), p.n) : p.batch;
    return static_cast<double>(matrix.rows) * static_cast<double>(matrix.columns) * size_of(matrix.type) *
           static_cast<double>(shared ? 1 : members);
  };
  const auto stored_share = [](Form form) { return form == Form::general ? 1 : 0.5; };
  const OpInfo& op = info_of(p.op);
  const double inputs = bytes(Operand::a) * stored_share(op.a) + (p.gram ? 0 : bytes(Operand::b));
  const double aux = p.aux ? bytes(Operand::d) * (p.activation == Activation::swiglu ? 2 : 1) : 0;
  return inputs + ((p.beta_zero ? 0 : bytes(Operand::c)) + bytes(Operand::d)) * stored_share(op.c) + aux;
}

std::string options_of(const Problem& p) {
  const OpInfo& op = info_of(p.op);
  std::string letters;
  if (op.uses_side()) letters += name_of(p.side);
  if (op.uses_uplo()) letters += name_of(p.uplo);
  if (op.uses_trans_a()) letters += name_of(p.trans_a);
  if (op.uses_trans_b()) letters += name_of(p.trans_b);
  if (op.uses_diag()) letters += name_of(p.diag);
  return letters;
}

std::string describe(const Problem& p) {
  std::string text = fmt::format("{} {}", name_of(p.op), name_of(p.type));
  if (p.type_b) text += fmt::format("*{}", name_of(*p.type_b));
  if (p.out_type != p.type) text += fmt::format(">{}", name_of(p.out_type));
  text += fmt::format(" {} {}x{}", options_of(p), p.m, p.n);
  if (info_of(p.op).uses_k()) text += fmt::format("x{}", p.k);
  if (p.batch != 1) text += fmt::format(" batch {}", p.batch);
  if (p.groups != 0) text += fmt::format(" groups {}", p.groups);
  if (p.compute != Compute::standard) text += fmt::format(" compute {}", name_of(p.compute));
  if (p.scale_a != Scale::none || p.scale_b != Scale::none) {
    text += fmt::format(" scales {},{}", name_of(p.scale_a), name_of(p.scale_b));
  }
  if (p.gram) text += " gram";
  if (p.bias) text += " +bias";
  if (p.activation != Activation::none) text += fmt::format(" +{}", name_of(p.activation));
  if (p.aux) text += " +aux";
  return text;
}

}  // namespace gemmsmith
