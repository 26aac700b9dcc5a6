#include "tests/kernels/support/example.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>

namespace gemmsmith::test {
namespace {

constexpr std::byte kNanByte{0xFF};
const Number kNan{NAN, NAN};

/// Calls `use` with a value of the C++ type of one real part.
template <class Use>
void with_part_type(Type type, Use use) {
  if (type == Type::f16) return use(Eigen::half{});
  if (type == Type::bf16) return use(Eigen::bfloat16{});
  return type == Type::f32 || type == Type::c32 ? use(float{}) : use(double{});
}

Matrices matrices_of(const Problem& problem, Operand operand) {
  Storage storage = storage_of(problem, operand);
  if (problem.batch_kind == BatchKind::pointers) storage.stride = round_up(storage.span(1), 128);
  return {storage, problem.batch};
}

}  // namespace

Matrices::Matrices(const Storage& storage, int64_t batch)
    : bytes(storage.span(batch) * size_of(storage.type), kNanByte), storage_(storage), batch_(batch) {}

size_t Matrices::offset(int64_t row, int64_t column, int64_t member) const {
  return (member * storage_.stride + column * storage_.ld + row) * size_of(storage_.type);
}

Number Matrices::at(int64_t row, int64_t column, int64_t member) const {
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
      bias({problem.out_type, problem.bias ? problem.m : 0, 1, problem.m, 0}, 1) {}

Matrices Example::initial_d(bool in_place) const {
  if (problem.op == Op::trsm || (problem.op == Op::trmm && in_place)) return b;
  return in_place ? c : matrices_of(problem, Operand::d);
}

void Example::poison_unread() {
  if (beta == 0.0) c.fill(kNan);
  if (alpha == 0.0) {
    a.fill(kNan);
    b.fill(kNan);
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

Example random_example(const Problem& problem, Random& random) {
  std::normal_distribution<double> normal;
  const bool complex = is_complex(problem.type);
  const auto draw = [&](auto...) { return Number{normal(random), complex ? normal(random) : 0}; };
  // Scalars must survive the trip through any compute type.
  const auto scalar = [&] { return Number(std::complex<float>(draw())); };
  Example example(problem);
  for (Matrices* matrices : {&example.a, &example.b, &example.c, &example.bias}) matrices->fill(draw);
  if (problem.op == Op::trsm) {
    const double small = 0.25 / std::sqrt(problem.k);
    example.a.fill([&](int64_t i, int64_t j) { return i == j ? 2.0 + 0.25 * draw() : small * draw(); });
  }
  example.alpha = scalar();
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
