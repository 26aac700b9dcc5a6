#include "tests/kernels/support/residue_cases.h"

#include <fmt/core.h>

#include <cmath>

#include "tests/kernels/support/hard_data.h"
#include "tuner/candidates.h"
#include "tuner/plans/plans.h"

namespace gemmsmith::test {
namespace {

constexpr int kSmallestPanel = 128;
constexpr std::string_view kIntegers = "integer";  // Such sums must be exact.

/// Those of a problem that is large enough for the plan, and aligned alike.
std::vector<Solution> solutions_for(Problem problem, const DeviceInfo& device, int leaf) {
  for (int64_t* size :
       {&problem.m, &problem.n, &problem.k, &problem.lda, &problem.ldb, &problem.ldc, &problem.ldd})
    *size += 1024;
  problem.batch = 1;
  problem = canonical(problem);
  std::vector<Solution> solutions = residue_offers(problem, device);
  for (Solution& solution : solutions) solution.settings = {.group = 2, .leaf = leaf};
  return solutions;
}

Example changed(Example example,
                const std::function<Number(bool is_b, int64_t k, int64_t line, Number)>& change) {
  for (Matrices* operand : {&example.a, &example.b})
    operand->fill([&](int64_t k, int64_t line) {
      return change(operand == &example.b, k, line, operand->at(k, line));
    });
  return example;
}

void add_data(Type type, const DeviceInfo& device, int64_t depth, std::vector<ResidueCase>& cases) {
  const Example normal = product_of(type, depth, Data::normal);
  const Solution solution = solutions_for(normal.problem, device, 0).at(0);
  const auto add = [&](std::string_view data, const Example& example, Redone redone) {
    cases.push_back({std::string(data), solution, example, redone});
  };
  for (const Data data : kAll<Data>)
    add(name_of(data), product_of(type, depth, data),
        data == Data::log_uniform ? Redone::any : Redone::nothing);
  const auto change = [&](std::string_view data, Redone redone, const auto& how) {
    add(data, changed(normal, how), redone);
  };
  // Every sum is as large as the norms allow, and they are spread over a factor of two.
  change("parallel lines", Redone::nothing, [](bool is_b, int64_t, int64_t line, Number) {
    return Number{std::exp2(static_cast<double>(line) / 20) * (is_b && line % 2 == 0 ? -1 : 1)};
  });
  change(kIntegers, Redone::nothing, [](bool, int64_t, int64_t, Number x) {
    return Number{std::round(x.real()), std::round(x.imag())};
  });
  change("lines of zeros", Redone::nothing,
         [](bool, int64_t, int64_t line, Number x) { return line % 3 == 0 ? 0 : x; });
  change("triangular", Redone::any,
         [](bool is_b, int64_t k, int64_t line, Number x) { return (k <= line) != is_b ? x : 0; });
  // Each line's large values meet only the other's small ones.
  for (const int bits : {2, 6, 12, 24, 60}) {
    change(fmt::format("2^{} apart", bits),
           bits == 2   ? Redone::nothing
           : bits > 20 ? Redone::all
                       : Redone::any,
           [bits](bool is_b, int64_t k, int64_t, Number x) {
             return x * std::exp2((k % 2 == 0) == is_b ? -bits : 0);
           });
  }
  for (const int bits : {-1000, -520, -440, 440, 520, 990}) {
    change(fmt::format("A times 2^{}", bits), std::abs(bits) == 440 ? Redone::nothing : Redone::all,
           [bits](bool is_b, int64_t, int64_t, Number x) { return x * std::exp2(is_b ? 0 : bits); });
  }
  for (const int bits : {-440, 440}) {
    change(fmt::format("both times 2^{}", bits), Redone::nothing,
           [bits](bool, int64_t, int64_t, Number x) { return x * std::exp2(bits); });
  }
  for (const double special : {INFINITY, NAN}) {
    change(fmt::format("{} times zeros", special), Redone::all,
           [special](bool is_b, int64_t k, int64_t line, Number x) {
             return is_b ? (line == 0 ? 0 : x) : (k == 7 && line == 5 ? special : x);
           });
  }
}

/// With ordinary data, with one element of A that makes some panels fail, and with alpha zero.
void add_panels(Problem problem, const DeviceInfo& device, bool every_kernel, Random& random,
                std::vector<ResidueCase>& cases) {
  problem.out_type = problem.type;
  problem = packed(problem);
  const std::vector<Solution> solutions = solutions_for(problem, device, kSmallestPanel);
  for (size_t i = every_kernel ? 0 : solutions.size() - 1; i < solutions.size(); ++i) {
    Example example = random_example(problem, random);
    const Passing passing{.in_place = i % 2 == 0, .scalars_on_device = problem.beta_zero};
    cases.push_back({"random", solutions[i], example, Redone::nothing, passing});
    example.a.set(0, 0, 0, 0x1p60);
    example.b.fill([&](int64_t row, int64_t column) {
      return row == 0 || column == 0 ? 0x1p-60 : example.b.at(row, column);
    });
    cases.push_back({"lopsided", solutions[i], example, Redone::a_part, passing});
    example.alpha = 0;
    example.poison_unread();
    cases.push_back({"unread", solutions[i], example, Redone::nothing, passing});
  }
}

/// The first cut of the triangle is emulated, and the next are not.
void add_halving(Problem problem, const DeviceInfo& device, Random& random, std::vector<ResidueCase>& cases) {
  problem.out_type = problem.type;
  Problem large = problem;
  large.m = large.n = 1024;
  problem = packed(problem);
  for (Solution fallback : fallbacks_for(problem, device)) {
    fallback.settings.leaf = 16;
    if (lay_out(problem, fallback).refusal != nullptr) continue;
    const Solution solution = with_residue_updates(packed(large), fallback, device).at(0);
    Example example = random_example(problem, random);
    cases.push_back({"random", solution, example, Redone::nothing, {.in_place = true}});
    example.b.fill([&](int64_t row, int64_t column) { return example.b.at(row, column) * 0x1p-470; });
    cases.push_back({"tiny", solution, example, Redone::a_part, {.in_place = true}});
    example.alpha = 0;
    example.poison_unread();
    cases.push_back({"unread", solution, example, Redone::nothing, {.scalars_on_device = true}});
    return;
  }
  throw Error("no fallback runs " + describe(problem));
}

std::string first_beyond_bound(const ResidueCase& tried, const Matrices& d) {
  const Example& example = tried.example;
  using Long = std::complex<long double>;
  const Problem& problem = example.problem;
  const int64_t roundings = tried.data == kIntegers ? 0 : problem.k + 16;
  for (int64_t j = 0; j < problem.n; ++j) {
    for (int64_t i = 0; i < problem.m; ++i) {
      Long sum = 0;
      long double size = 0;
      for (int64_t k = 0; k < problem.k; ++k) {
        const Long a = example.a.at(k, i), b = example.b.at(k, j);
        const Long term = is_complex(problem.type) ? a * b : a.real() * b.real();
        sum += term;
        size += std::abs(term);
      }
      const Long found = d.at(i, j);
      const bool right = std::isfinite(size) ? std::abs(found - sum) <= size * roundings * 0x1p-53L
                         : is_complex(problem.type)
                             ? !std::isfinite(std::abs(found))
                             : found == sum || (std::isnan(sum.real()) && std::isnan(found.real()));
      if (!right) return fmt::format("row {}, column {}: {} should be {}", i, j, found.real(), sum.real());
    }
  }
  return {};
}

}  // namespace

std::vector<ResidueCase> residue_cases(const DeviceInfo& device, bool thorough) {
  using enum Type;
  constexpr Trans kT = Trans::transpose, kC = Trans::conjugate;
  std::vector<ResidueCase> cases;
  if (solutions_for(packed({.type = f64, .out_type = f64}), device, 0).empty()) return cases;
  for (const Type type : {f64, c64}) add_data(type, device, 100, cases);

  Random random(20);
  const auto add = [&](const Problem& problem, bool every_kernel = false) {
    add_panels(problem, device, every_kernel, random, cases);
  };
  add({.type = f64, .bias = true, .beta_zero = false, .m = 139, .n = 131, .k = 530}, thorough);
  add({.op = Op::symm, .type = f64, .uplo = Uplo::lower, .m = 150, .n = 20, .batch = 2});
  add({.op = Op::hemm, .type = c64, .side = Side::right, .beta_zero = false, .m = 20, .n = 141});
  add({.op = Op::her2k, .type = c64, .trans_a = kC, .beta_zero = false, .m = 137, .n = 137, .k = 90});
  add_halving({.op = Op::trsm, .type = f64, .m = 64, .n = 30}, device, random, cases);
  add_halving({.op = Op::trmm, .type = c64, .side = Side::right, .m = 30, .n = 64}, device, random, cases);
  if (!thorough) return cases;
  for (const Type type : {f64, c64}) {
    for (const Op op : {Op::trsm, Op::trmm}) {
      for (const Side side : kAll<Side>)
        add_halving({.op = op, .type = type, .trans_a = kC, .side = side, .m = 125, .n = 127}, device, random,
                    cases);
    }
    add({.type = type, .trans_a = kC, .trans_b = kT, .m = 260, .n = 300, .k = 200}, true);
    add({.op = Op::symm, .type = type, .m = 600, .n = 30});
    for (const Uplo uplo : kAll<Uplo>) {
      add({.op = Op::syrk, .type = type, .uplo = uplo, .beta_zero = false, .m = 270, .n = 270, .k = 70});
      add({.op = Op::syr2k, .type = type, .trans_a = kT, .uplo = uplo, .m = 140, .n = 140, .k = 520});
    }
  }
  add({.op = Op::herk, .type = c64, .uplo = Uplo::lower, .m = 140, .n = 140, .k = 520});
  // One panel of many tiles.
  for (const Problem& problem :
       {packed({.type = f64, .out_type = f64, .m = 530, .n = 290, .k = 300}),
        packed({.op = Op::syrk, .type = f64, .out_type = f64, .m = 530, .n = 530, .k = 130})}) {
    for (const Solution& solution : solutions_for(problem, device, 0))
      cases.push_back({"random", solution, random_example(problem, random)});
  }
  for (const Type type : {f64, c64}) add_data(type, device, 8192, cases);
  return cases;
}

std::string what_is_wrong(const ResidueCase& tried, Device& device, const Launcher& launcher) {
  const Example& example = tried.example;
  const Problem& problem = example.problem;
  const Staging staging(device, example, launcher.layout().workspace_bytes, tried.passing);
  int64_t redone = 0;
  const Buffer counter = device.allocate(sizeof redone);
  Call call = staging.call();
  call.redone = reinterpret_cast<unsigned long long*>(counter.get());
  device.fill(call.redone, 0, sizeof redone, call.stream);
  launcher.run(call);
  device.copy(&redone, call.redone, sizeof redone, call.stream);

  const bool is_plain = problem.op == Op::gemm && example.alpha == 1.0;
  const std::string wrong =
      is_plain ? first_beyond_bound(tried, staging.result()) : what_is_wrong(example, staging);
  const int64_t outputs = problem.m * problem.n * problem.batch;
  const Redone found = redone == 0 ? Redone::nothing : redone == outputs ? Redone::all : Redone::a_part;
  if (wrong.empty() && (tried.redone == Redone::any || tried.redone == found)) return {};
  return fmt::format("{}, {} data: {} of {} outputs were redone\n{}\n{}", describe(problem), tried.data,
                     redone, outputs, tried.solution.name(), wrong);
}

}  // namespace gemmsmith::test
