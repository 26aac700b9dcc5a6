// The operands of a linear layer of any kind, in the host's memory, and what gemmsmith.h says that it gives.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <random>
#include <vector>

#include "problems/problem.h"

namespace gemmsmith::test {

/// Elements of one type, which are whole numbers from -2 to 2 at first.
class Elements {
 public:
  Elements(Type type, int64_t count, unsigned seed) : type_(type), bytes_(count * size_of(type)) {
    std::minstd_rand random(seed);
    for (int64_t i = 0; i < count; ++i) {
      const int value = static_cast<int>(random() % 5) - 2;
      const uint32_t bits = bits_of(value);
      std::memcpy(&bytes_[i * size_of(type)], &bits, size_of(type));
      first.push_back(value);
    }
  }

  /// For BF16, FP32 and INT32.
  [[nodiscard]] double now(int64_t i) const {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes_[i * size_of(type_)], size_of(type_));
    if (type_ == Type::i32) return std::bit_cast<int32_t>(bits);
    return static_cast<double>(std::bit_cast<float>(type_ == Type::bf16 ? bits << 16U : bits));
  }
  [[nodiscard]] void* data() { return bytes_.data(); }

  std::vector<double> first;

 private:
  [[nodiscard]] uint32_t bits_of(int value) const {
    if (is_integer(type_)) return value;
    const auto wide = std::bit_cast<uint32_t>(static_cast<float>(value));
    if (!is_fp8(type_)) return type_ == Type::bf16 ? wide >> 16U : wide;
    const std::array<uint32_t, 3> sizes{0, type_ == Type::f8e4m3 ? 0x38U : 0x3CU, 0x40};
    return sizes.at(std::abs(value)) | (value < 0 ? 0x80U : 0);
  }

  Type type_;
  std::vector<std::byte> bytes_;
};

/// For a packed TN product with no batch. C is D, alpha is 2, and beta is 3 unless the problem says 0.
class Layer {
 public:
  explicit Layer(const Problem& p)
      : problem(p),
        a(p.type, matrices() * p.m * p.k, 1),
        b(p.type_b.value_or(p.type), p.n * p.k, 2),
        d(p.out_type, p.ldd * p.n, 3),
        bias(p.out_type, matrices() * p.m, 4),
        aux(p.out_type, p.m * p.n, 5),
        scale_a(scales(matrices() * count_of_scales(p, Operand::a), 6)),
        scale_b(scales(count_of_scales(p, Operand::b), 7)),
        floats_{2, p.beta_zero ? 0.0F : 3.0F},
        integers_{2, p.beta_zero ? 0 : 3} {
    // The first group is empty, and the last ends short of n.
    for (int64_t group = 0; group < p.groups; ++group)
      group_ends.push_back(static_cast<int32_t>(p.n * group / p.groups));
  }

  [[nodiscard]] const void* alpha() const { return scalar(0); }
  [[nodiscard]] const void* beta() const { return scalar(1); }

  [[nodiscard]] bool is_untouched() const {
    for (int64_t i = 0; i < std::ssize(d.first); ++i) {
      if (d.now(i) != d.first[i]) return false;
    }
    return true;
  }

  /// Of D and the second output.
  [[nodiscard]] int count_wrong() const {
    const Problem& p = problem;
    // The sums are exact, which leaves the activation's error and one rounding.
    const double tolerance = p.out_type == Type::i32 ? 0 : roundoff_of(p.out_type) + 1e-5;
    int wrong = 0;
    const auto check = [&](double found, double wanted) {
      wrong += std::abs(found - wanted) <= tolerance * std::max(1.0, std::abs(wanted)) ? 0 : 1;
    };
    for (int64_t column = 0; column < p.n; ++column) {
      const int64_t group = std::ranges::upper_bound(group_ends, column) - group_ends.begin();
      const bool written = group < matrices();
      for (int64_t row = 0; row < p.m; ++row) {
        const int64_t at = row + column * p.ldd, in_aux = row + column * p.m;
        if (row < p.ldd) check(d.now(at), written ? activated(group, row, column) : d.first[at]);
        check(aux.now(in_aux), written && p.aux ? linear(group, row, column) : aux.first[in_aux]);
      }
    }
    return wrong;
  }

  const Problem problem;
  Elements a, b, d, bias, aux;
  std::vector<float> scale_a, scale_b;
  std::vector<int32_t> group_ends;

 private:
  [[nodiscard]] int64_t matrices() const { return std::max<int64_t>(problem.groups, 1); }

  static std::vector<float> scales(int64_t count, unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(1 + random() % 7) / 16;
    return values;
  }

  [[nodiscard]] const void* scalar(size_t which) const {
    return problem.out_type == Type::i32 ? static_cast<const void*>(&integers_.at(which))
                                         : &floats_.at(which);
  }

  [[nodiscard]] double scale_at(Operand operand, int64_t group, int64_t line, int64_t depth) const {
    const bool of_a = operand == Operand::a;
    const Scale scale = of_a ? problem.scale_a : problem.scale_b;
    if (scale == Scale::none) return 1;
    const int64_t chunk = depth / 128, lines = of_a ? problem.m : problem.n;
    const int64_t at = scale == Scale::tensor   ? 0
                       : scale == Scale::vector ? line
                       : scale == Scale::vector128
                           ? line + chunk * lines
                           : chunk + line / 128 * round_up(ceil_div(problem.k, 128), 4);
    return static_cast<double>((of_a ? scale_a : scale_b).at(group * count_of_scales(problem, operand) + at));
  }

  [[nodiscard]] double linear(int64_t group, int64_t row, int64_t column) const {
    const Problem& p = problem;
    double sum = 0;
    for (int64_t i = 0; i < p.k; ++i) {
      sum += a.first[(group * p.m + row) * p.k + i] * scale_at(Operand::a, group, row, i) *
             b.first[column * p.k + i] * scale_at(Operand::b, 0, column, i);
    }
    return 2 * sum + (p.beta_zero ? 0 : 3 * d.first[row + column * p.ldd]) +
           (p.bias ? bias.first[group * p.m + row] : 0);
  }

  [[nodiscard]] double activated(int64_t group, int64_t row, int64_t column) const {
    const double x = linear(group, row, column);
    switch (problem.activation) {
      case Activation::none:
        break;
      case Activation::relu:
        return std::max(x, 0.0);
      case Activation::gelu:
        return x / 2 * std::erfc(-x / std::numbers::sqrt2);
      case Activation::gelu_tanh:
        return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
      case Activation::silu:
        return x / (1 + std::exp(-x));
      case Activation::swiglu:
        return x / (1 + std::exp(-x)) * linear(group, row + problem.m / 2, column);
    }
    return x;
  }

  std::array<float, 2> floats_;
  std::array<int32_t, 2> integers_;
};

/// `kind` with sizes that span more than one block of scales.
inline Problem layer_of(Problem kind) {
  kind.trans_a = Trans::transpose;
  kind.m = 136, kind.n = 24, kind.k = 160;
  return packed(kind);
}

}  // namespace gemmsmith::test
