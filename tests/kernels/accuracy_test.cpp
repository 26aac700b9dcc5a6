// What each math mode promises against FP64, and the backward error of triangular solves.
#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "codegen/generator.h"
#include "tests/kernels/support/hard_data.h"
#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::test {
namespace {

/// What differs among a family's split kernels is how often they drain.
std::vector<Solution> contenders(Rig& rig, const Problem& problem) {
  std::vector<Solution> solutions = rig.one_of_each_kind(problem, {"tile_k"});
  std::erase_if(solutions, [](const Solution& solution) { return solution.math() != Math::split; });
  solutions.insert(solutions.begin(), rig.fallback(problem));
  return solutions;
}

/// One for each solution, and then the vendor's if there is one.
std::vector<Comparison> compare_all(Rig& rig, const Example& example, const std::vector<Solution>& solutions,
                                    Vendor* vendor = nullptr) {
  std::vector<Matrices> results;
  results.reserve(solutions.size() + 1);
  for (const Solution& solution : solutions) {
    results.push_back(run(*rig.device(), example, rig.launcher(example.problem, solution)));
  }
  if (const Runner theirs = vendor == nullptr ? nullptr : vendor->default_runner(example.problem)) {
    const Staging staging(*rig.device(), example, 0, {.in_place = true});
    theirs(staging.call());
    results.push_back(staging.result());
  }
  return compare_each(example, results);
}

void expect_accurate(Rig& rig, Type type, int64_t k, Data data, Vendor* vendor) {
  const Example example = product_of(type, k, data);
  const std::vector<Solution> solutions = contenders(rig, example.problem);
  const bool ordinary = data == Data::normal || data == Data::positive;
  const auto comparisons = compare_all(rig, example, solutions, ordinary ? vendor : nullptr);
  std::map<std::string, double> largest;
  for (size_t i = 0; i < solutions.size(); ++i) {
    const Solution& solution = solutions[i];
    INFO(context(rig, example.problem, solution) << "\n"
                                                 << name_of(data) << " data: " << comparisons[i].wrong);
    CHECK(comparisons[i].wrong.empty());
    if (ordinary && solution.math() == Math::split) CHECK(comparisons[i].error <= kSplitError);
    double& error =
        largest[fmt::format("{} {}", family_of(solution.main_kernel()), name_of(solution.math()))];
    error = std::max(error, comparisons[i].error);
  }
  if (!ordinary || k < 1024) return;
  if (comparisons.size() > solutions.size()) largest["vendor"] = comparisons.back().error;
  fmt::print("{} {} K={:<5} {:<8} error:", rig.name(), name_of(type), k, name_of(data));
  for (const auto& [who, error] : largest) fmt::print("  {} {:.1e}", who, error);
  fmt::print("\n");
}

/// A split family made worse on purpose, and data that shows it.
struct Control {
  std::string family, flaw;
  Data data;
  int64_t k;
  std::vector<std::pair<std::string, std::string>> edits;
};

// Positive data gives every chunk the same scale, which lets an undrained sum run on through them.
const std::vector<Control> kControls = {
    {"mma", "tf32", Data::normal, 1024, {{"multiply_add(x, kLift, -high_part(x))", "0"}}},
    {"mma",
     "undrained",
     Data::positive,
     43776,
     {{"step_sums_[part][i][j].at[e] = 0;", ""},
      {"Patch step_sums_[kParts];", "Patch step_sums_[kParts] = {};"},
      {"kUnlift, total)", "kUnlift, Real{0})"}}},
    {"wgmma", "tf32", Data::normal, 1024, {{"kLowPieceWeight = 0x1p-11F", "kLowPieceWeight = 0"}}},
    {"wgmma",
     "undrained",
     Data::positive,
     43776,
     {{"Accumulator high, low,", "Accumulator high = {}, low = {},"},
      {"low, a(1), b(0), add", "low, a(1), b(0), true"},
      {"high, a(0), b(0), add", "high, a(0), b(0), true"},
      {"), total[i]);", "), 0.0F);"}}},
};

/// Nothing if the device lacks the family.
std::optional<Solution> flawed(const Control& control, const Problem& problem, const DeviceInfo& device) {
  for (Candidate& candidate :
       candidates_for(problem, Math::split, device, {{"family", {control.family}}, {"splits", {"1"}}})
           .ranked) {
    if (candidate.solution.math() != Math::split) continue;
    Kernel kernel = candidate.solution.main_kernel();
    kernel.source = generate_source(kernel.info.name, architecture(device.arch));
    for (const auto& [from, to] : control.edits) {
      const size_t at = kernel.source.find(from);
      INFO("the source of " << control.family << " should hold: " << from);
      REQUIRE(at != std::string::npos);
      kernel.source.replace(at, from.size(), to);
    }
    candidate.solution.kernels[Role::gemm] = std::make_shared<Kernel>(std::move(kernel));
    return candidate.solution;
  }
  return std::nullopt;
}

/// Of each part: NaN, an infinity of either sign, or finite.
std::string landscape(const Matrices& d) {
  std::string marks;
  for (int64_t row = 0; row < d.storage().rows; ++row, marks += '\n') {
    for (int64_t column = 0; column < d.storage().columns; ++column) {
      const double value = d.at(row, column).real();
      marks += std::isnan(value) ? 'n' : std::isfinite(value) ? '.' : value > 0 ? '+' : '-';
    }
  }
  return marks;
}

}  // namespace

TEST_CASE("FP32 products keep their error bounds in both math modes", "[accuracy]") {
  for (Rig& rig : rigs()) {
    const std::unique_ptr<Vendor> vendor = open_vendor(rig.device());
    for (const Type type : {Type::f32, Type::c32}) {
      // mma takes a coarser product from 128 or 256 up to 8192, and its errors peak at those ends.
      for (const int64_t k : {type == Type::f32 ? 43808 : 10001, 8192, 1024, 256, 128, 64, 7, 1}) {
        for (size_t data = 0; data < spellings(Data{}).size(); ++data) {
          CHECK_NOTHROW(expect_accurate(rig, type, k, static_cast<Data>(data), vendor.get()));
        }
      }
    }
  }
}

TEST_CASE("Plain TF32 and an undrained accumulator miss the error that split promises", "[accuracy]") {
  for (const Control& control : kControls) {
    const Example example = product_of(Type::f32, control.k, control.data);
    for (Rig& rig : rigs()) {
      const std::optional<Solution> solution = flawed(control, example.problem, rig.device()->info());
      if (!solution) continue;
      const double error = compare_all(rig, example, {*solution}).front().error;
      fmt::print("{} control: {} {} has error {:.1e}\n", rig.name(), control.family, control.flaw, error);
      CHECK(error > kSplitError);
      CHECK(error < 1e-2);  // Imprecise, not broken.
    }
  }
}

TEST_CASE("The flawed kernels follow the families' sources, and compile", "[coverage]") {
  const Architecture& arch = architecture("sm_90");
  for (const Control& control : kControls) {
    const Problem problem = packed({.trans_a = Trans::transpose, .m = 24, .n = 20, .k = control.k});
    const std::optional<Solution> solution = flawed(control, problem, arch.typical);
    REQUIRE(solution);
    try {
      CHECK_FALSE(Compiler(arch, 1).compile(solution->kernels.at(Role::gemm))->code.empty());
    } catch (const InputError& error) {
      report_skip(error.what());
    }
  }
}

TEST_CASE("Split puts Inf and NaN where ieee does", "[accuracy]") {
  Example example = product_of(Type::f32, 200, Data::normal);
  example.a.set(3, 1, 0, INFINITY);
  example.a.set(199, 5, 0, NAN);
  example.b.set(70, 2, 0, -INFINITY);
  example.b.set(3, 4, 0, 0.0);
  // The largest value times a half is finite, and times four is not.
  example.a.set(130, 9, 0, FLT_MAX);
  for (int64_t column = 0; column < example.problem.n; ++column)
    example.b.set(130, column, 0, column % 2 == 0 ? 0.5 : 4.0);
  for (Rig& rig : rigs()) {
    std::string exact;
    for (const Solution& solution : contenders(rig, example.problem)) {
      const std::string found =
          landscape(run(*rig.device(), example, rig.launcher(example.problem, solution)));
      if (exact.empty()) exact = found;
      INFO(context(rig, example.problem, solution));
      CHECK(found == exact);
    }
    CHECK_THAT(exact, holds("\nnnnnnnnnnnnnnnnnnnnn\n"));
    CHECK_THAT(exact, holds(".+.+.+.+\n"));
  }
}

TEST_CASE("On ill-conditioned triangles, the backward error is within 4 times Eigen's", "[accuracy]") {
  for (Rig& rig : rigs()) {
    Random random(9);
    for (const Trial& trial : rig.sample()) {
      if (trial.problem.op != Op::trsm) continue;
      for (const int64_t order : {60, 500}) {
        Problem problem = trial.problem;
        problem.m = problem.n = order;
        (problem.side == Side::left ? problem.n : problem.m) = 24;
        problem.batch = 1;
        problem = packed(problem);
        if (lay_out(problem, trial.solution).refusal != nullptr) continue;
        const Example example = ill_conditioned_solve(problem, random);
        const double eigens = backward_error(example, solve_by_substitution(example));
        INFO(context(rig, problem, trial.solution));
        CHECK(eigens < 1e-5);
        CHECK(backward_error(example, run(*rig.device(), example, rig.launcher(problem, trial.solution))) <=
              4 * eigens);
      }
    }
  }
}

}  // namespace gemmsmith::test
