#include "tests/kernels/support/example.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <span>

#include "tests/kernels/support/float8.h"

namespace gemmsmith::test {
namespace {

constexpr std::byte kNanByte{0xFF};
const Number kNan{NAN, NAN};

/// Calls `use` with a value of the C++ type of one real part.
template <class Use>
void with_part_type(Type type, Use use) {
  if (type == Type::i8) return use(int8_t{});
  if (type == Type::i32) return use(int32_t{});
  if (type == Type::f16) return use(Eigen::half{});
  if (type == Type::bf16) return use(Eigen::bfloat16{});
  return type == Type::f32 || type == Type::c32 ? use(float{}) : use(double{});
}

Matrices matrices_of(const Problem& problem, Storage storage, int64_t members) {
  if (problem.batch_kind == BatchKind::pointers)
    storage.stride = round_up(storage.span(1), size_of(storage.type) == 1 ? 256 : 128);
  return {storage, members};
}

Matrices matrices_of(const Problem& problem, Operand operand) {
  return matrices_of(problem, storage_of(problem, operand), members_of(problem, operand));
}

/// As gemmsmith.h lays them out: `block128` as chunks by blocks of lines, and the others as lines by chunks.
Matrices scales_of(const Problem& problem, Operand operand) {
  const Scale kind = operand == Operand::a ? problem.scale_a : problem.scale_b;
  const int64_t lines = operand == Operand::a ? problem.m : problem.n, chunks = ceil_div(problem.k, 128);
  const auto stored = [&](int64_t rows, int64_t columns, int64_t ld) {
    const int64_t matrices = operand == Operand::a ? std::max<int64_t>(problem.groups, 1) : 1;
    Matrices scales({Type::f32, rows, columns, ld, ld * columns}, matrices);
    scales.bytes.resize(ld * columns * matrices * sizeof(float), kNanByte);
    return scales;
  };
  if (kind == Scale::block128) return stored(chunks, ceil_div(lines, 128), round_up(chunks, 4));
  const int64_t rows = kind == Scale::none ? 0 : kind == Scale::tensor ? 1 : lines;
  return stored(rows, kind == Scale::vector128 ? chunks : 1, rows);
}

int64_t between(int64_t least, int64_t most, Random& random) {
  return least + static_cast<int64_t>(random() % (most - least + 1));
}

int largest_integer(Type type) { return type == Type::i8 ? 127 : 4; }

void draw_8_bit_operands(Example& example, Random& random) {
  const int largest = largest_integer(example.problem.type);
  const int least = example.problem.type == Type::i8 ? INT8_MIN : -largest;
  for (Matrices* factor : {&example.a, &example.b})
    factor->fill([&](auto...) { return static_cast<double>(between(least, largest, random)); });
  constexpr std::array kScales = {0.5, 0.75, 1.25, 1.5, 1.75, 2.0};
  for (Matrices* scales : {&example.scale_a, &example.scale_b})
    scales->fill([&](auto...) { return kScales[random() % kScales.size()]; });
}

std::vector<int32_t> random_totals(const Problem& problem, Random& random) {
  const int64_t used = random() % 3 == 0 ? between(0, problem.n, random) : problem.n;
  std::vector<int32_t> totals(problem.groups, static_cast<int32_t>(used));
  for (size_t i = 1; i < totals.size(); ++i)
    totals[i] = random() % 4 == 0 ? totals[i - 1] : static_cast<int32_t>(between(0, used, random));
  std::ranges::sort(totals);
  if (random() % 4 == 0) {
    const std::array<int64_t, 5> bad = {INT32_MIN, -1, between(0, used, random), problem.n + 1, INT32_MAX};
    const size_t group = random() % totals.size();
    totals[group] = static_cast<int32_t>(bad[random() % bad.size()]);
  }
  return totals;
}

}  // namespace

Matrices::Matrices(const Storage& storage, int64_t batch)
    : bytes(storage.span(batch) * size_of(storage.type), kNanByte), storage_(storage), batch_(batch) {}

size_t Matrices::offset(int64_t row, int64_t column, int64_t member) const {
  return (member * storage_.stride + column * storage_.ld + row) * size_of(storage_.type);
}

Number Matrices::at(int64_t row, int64_t column, int64_t member) const {
  if (is_fp8(storage_.type))
    return decode_float8(storage_.type, static_cast<uint8_t>(bytes[offset(row, column, member)]));
  Number value;
  with_part_type(storage_.type, [&]<class Part>(Part zero) {
    std::array parts{zero, zero};
    std::memcpy(static_cast<void*>(parts.data()), &bytes[offset(row, column, member)],
                size_of(storage_.type));
    value = {static_cast<double>(parts[0]), static_cast<double>(parts[1])};
  });
  return value;
}

void Matrices::set(int64_t row, int64_t column, int64_t member, Number value) {
  if (is_fp8(storage_.type)) {
    bytes[offset(row, column, member)] = std::byte{encode_float8(storage_.type, value.real())};
    return;
  }
  if (is_integer(storage_.type)) value = std::isnan(value.real()) ? -1 : value.real();
  with_part_type(storage_.type, [&]<class Part>(Part) {
    const std::array parts{static_cast<Part>(value.real()), static_cast<Part>(value.imag())};
    std::memcpy(&bytes[offset(row, column, member)], parts.data(), size_of(storage_.type));
  });
}

void Matrices::fill(const std::function<Number(int64_t, int64_t)>& value) {
  for (int64_t member = 0; member < batch_; ++member) {
    for (int64_t column = 0; column < storage_.columns; ++column) {
      for (int64_t row = 0; row < storage_.rows; ++row) set(row, column, member, value(row, column));
    }
  }
}

void Matrices::fill(Number value) {
  fill([value](int64_t, int64_t) { return value; });
}

bool Matrices::equal_outside(Uplo triangle, const Matrices& other) const {
  for (int64_t member = 0; member < batch_; ++member) {
    for (int64_t j = 0; j < storage_.columns; ++j) {
      for (int64_t i = 0; i < j; ++i) {
        const size_t at = triangle == Uplo::upper ? offset(j, i, member) : offset(i, j, member);
        if (std::memcmp(&bytes[at], &other.bytes[at], size_of(storage_.type)) != 0) return false;
      }
    }
  }
  return true;
}

bool Matrices::equal_from(int64_t column, const Matrices& other) const {
  const size_t first = std::min(offset(0, column, 0), bytes.size());
  return std::ranges::equal(std::span(bytes).subspan(first), std::span(other.bytes).subspan(first));
}

bool Matrices::padding_is_untouched() const {
  Matrices erased = *this;
  Matrices fresh(storage_, batch_);
  erased.fill(0.0);
  fresh.fill(0.0);
  return erased.bytes == fresh.bytes;
}

Example::Example(const Problem& canonical_problem)
    : problem(canonical_problem),
      a(matrices_of(problem, Operand::a)),
      b(matrices_of(problem, Operand::b)),
      c(matrices_of(problem, Operand::c)),
      bias({problem.out_type, problem.bias ? problem.m : 0, 1, problem.m, problem.m},
           std::max<int64_t>(problem.groups, 1)),
      scale_a(scales_of(problem, Operand::a)),
      scale_b(scales_of(problem, Operand::b)),
      group_ends(problem.groups) {}

Matrices Example::initial_d(bool in_place) const {
  if (problem.op == Op::trsm || (problem.op == Op::trmm && in_place)) return b;
  return in_place ? c : matrices_of(problem, Operand::d);
}

Matrices Example::initial_aux() const {
  const int64_t factor = problem.activation == Activation::swiglu ? 2 : 1;
  return matrices_of(problem,
                     {problem.out_type, problem.aux ? problem.m : 0, problem.n, factor * problem.ldd,
                      factor * problem.stride_d},
                     problem.batch);
}

double Example::scale_of(Operand operand, int64_t line, int64_t k, int64_t group) const {
  const Matrices& scales = operand == Operand::a ? scale_a : scale_b;
  switch (operand == Operand::a ? problem.scale_a : problem.scale_b) {
    case Scale::none:
      break;
    case Scale::tensor:
      return scales.at(0, 0, group).real();
    case Scale::vector:
      return scales.at(line, 0, group).real();
    case Scale::vector128:
      return scales.at(line, k / 128, group).real();
    case Scale::block128:
      return scales.at(k / 128, line / 128, group).real();
  }
  return 1;
}

std::vector<int64_t> Example::column_ends() const {
  if (problem.groups == 0) return {problem.n};
  std::vector<int64_t> ends;
  ends.reserve(group_ends.size());
  for (const int32_t total : group_ends)
    ends.push_back(std::clamp<int64_t>(total, ends.empty() ? 0 : ends.back(), problem.n));
  return ends;
}

void Example::poison_unread() {
  if (beta == 0.0) c.fill(kNan);
  if (alpha == 0.0) {
    for (Matrices* matrices : {&a, &b, &scale_a, &scale_b}) matrices->fill(kNan);
  }
  if (problem.op == Op::gemm) return;
  Matrices& square = info_of(problem.op).c == Form::general ? a : c;
  for (int64_t member = 0; member < problem.batch; ++member) {
    for (int64_t j = 0; j < square.storage().columns; ++j) {
      for (int64_t i = 0; i < j; ++i) {
        problem.uplo == Uplo::upper ? square.set(j, i, member, kNan) : square.set(i, j, member, kNan);
      }
      if (problem.diag == Diag::unit) a.set(j, j, member, kNan);
    }
  }
}

double unit_of_alpha(const Problem& problem) {
  const bool overflows = problem.type == Type::i8 && problem.out_type == Type::f16;
  if (problem.activation == Activation::none && !overflows) return 1;
  const double term = size_of(problem.type) == 1 ? std::pow(largest_integer(problem.type), 2) / 2 : 1;
  return std::ldexp(1, -std::ilogb(term * std::sqrt(problem.k + 1)));
}

Example random_example(const Problem& problem, Random& random) {
  std::normal_distribution<double> normal;
  const bool complex = is_complex(problem.type);
  const auto draw = [&](auto...) {
    if (is_integer(problem.out_type)) return Number(std::ceil(3 * normal(random)));
    return Number{normal(random), complex ? normal(random) : 0};
  };
  // Scalars must survive the trip through any compute type.
  const auto scalar = [&] { return Number(std::complex<float>(draw())); };
  Example example(problem);
  if (size_of(problem.type) == 1) {
    draw_8_bit_operands(example, random);
  } else {
    for (Matrices* factor : {&example.a, &example.b}) factor->fill(draw);
  }
  for (Matrices* addend : {&example.c, &example.bias}) addend->fill(draw);
  if (problem.groups != 0) example.group_ends = random_totals(problem, random);
  if (problem.op == Op::trsm) {
    const double small = 0.25 / std::sqrt(problem.k);
    example.a.fill([&](int64_t i, int64_t j) { return i == j ? 2.0 + 0.25 * draw() : small * draw(); });
  }
  example.alpha = scalar() * unit_of_alpha(problem);
  example.beta = problem.beta_zero ? 0 : scalar();
  if (info_of(problem.op).has_real_alpha()) example.alpha.imag(0);
  if (info_of(problem.op).has_real_beta()) example.beta.imag(0);
  example.poison_unread();
  return example;
}

Example ill_conditioned_solve(const Problem& problem, Random& random) {
  Example example = random_example(problem, random);
  // Unknowns grow by about exp(size^2 / 2) from one to the next.
  const double size = std::min(std::sqrt(50.0 / static_cast<double>(problem.k)), 1.0);
  std::normal_distribution<double> normal(0, is_complex(problem.type) ? size / std::sqrt(2) : size);
  std::uniform_real_distribution<double> near_one(0.8, 1.25);
  example.a.fill([&](int64_t i, int64_t j) {
    return Number{i == j ? near_one(random) : normal(random), normal(random)};
  });
  example.poison_unread();
  return example;
}

}  // namespace gemmsmith::test
