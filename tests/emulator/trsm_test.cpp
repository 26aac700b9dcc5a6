// Triangular solves, on the emulator and on the host.
#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "runtime/plans/plans.h"
#include "tests/emulator/device.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/staging.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::emulator {
namespace {

using test::Example;
using test::Random;

const std::map<Type, std::string> kGpus = {
    {Type::f32, "gfx1100"}, {Type::f64, "sm_90"}, {Type::c32, "gfx942"}, {Type::c64, "sm_80"}};

/// Every side, triangle, transpose and diagonal.
std::vector<Problem> layouts(Type type) {
  std::vector<Problem> all;
  all.reserve(24);
  for (int i = 0; i < (is_complex(type) ? 24 : 16); ++i) {
    all.push_back({.op = Op::trsm,
                   .type = type,
                   .out_type = type,
                   .trans_a = static_cast<Trans>(i / 8),
                   .side = static_cast<Side>(i / 4 % 2),
                   .uplo = static_cast<Uplo>(i / 2 % 2),
                   .diag = static_cast<Diag>(i % 2)});
  }
  return all;
}

Problem sized(Problem layout, int64_t order, int64_t right_hand_sides) {
  std::tie(layout.m, layout.n) =
      layout.side == Side::left ? std::pair{order, right_hand_sides} : std::pair{right_hand_sides, order};
  return packed(layout);
}

/// Runs the fallbacks of the host, or of an emulated GPU.
class Solver {
 public:
  explicit Solver(const std::string& name)
      : modules_(name == "cpu" ? gemmsmith::open_device(name) : open_device(name)) {
    if (name == "cpu") compiler_.emplace(architecture(modules_.device().info().arch));
  }

  test::Matrices solve(const Example& example, int leaf) {
    const Problem& problem = example.problem;
    auto& fallbacks = fallbacks_[problem.type];
    if (fallbacks.empty()) fallbacks = fallbacks_for(problem, modules_.device().info());
    for (Solution solution : fallbacks) {
      solution.settings.leaf = leaf;
      if (lay_out(problem, solution).refusal != nullptr) continue;
      for (auto& [role, kernel] : solution.kernels) kernel = compiler_ ? compiler_->compile(kernel) : kernel;
      return run(modules_.device(), example, Launcher(problem, solution, modules_));
    }
    throw Error("no fallback takes " + describe(problem));
  }

 private:
  ModuleCache modules_;
  std::optional<Compiler> compiler_;
  std::map<Type, std::vector<Solution>> fallbacks_;
};

TEST_CASE("every kind of triangle is solved by halving, without reading what is not data") {
  Random random(1);
  for (const auto& [type, gpu] : kGpus) {
    for (const std::string& name : {std::string("cpu"), gpu}) {
      Solver solver(name);
      for (const Problem& layout : layouts(type)) {
        const Example example = test::with_any_scalars(test::with_random_sizes(layout, 70, random), random);
        INFO(name << ": " << describe(example.problem));
        CHECK(compare(example, solver.solve(example, 32)).wrong == kNothing);
      }
    }
  }
}

TEST_CASE("each parameter value of the solve kernel works, on full and ragged triangles") {
  Random random(2);
  std::set<std::string> covered;
  for (const std::string arch : {"sm_90", "sm_80", "gfx90a"}) {
    std::vector<KernelPtr> kernels =
        kernel_space(architecture(arch), Role::solve, {Type::f64, Type::f64}).kernels;
    std::ranges::shuffle(kernels, random);
    for (const KernelPtr& kernel : kernels) {
      const size_t before = covered.size();
      covered.insert(arch);
      covered.merge(test::parameter_values(*kernel));
      if (covered.size() == before) continue;
      const int most = kernel->info.max_extent;
      for (const int order : {most, most / 2 + 3, 1}) {
        const Problem problem = sized(layouts(Type::f64)[random() % 16], order, kernel->info.tile_n + 1);
        CHECK(what_is_wrong({problem, {std::string(kTrsmPlan), {{Role::solve, kernel}}, {.leaf = most}}},
                            arch, random) == kNothing);
      }
    }
  }
}

TEST_CASE("ill-conditioned triangles are solved as stably as by substitution") {
  Random random(3);
  for (const auto& [type, gpu] : kGpus) {
    for (const std::string& name : {std::string("cpu"), gpu}) {
      Solver solver(name);
      for (const int layout : {0, 2, 5, 12}) {
        const Example example = test::ill_conditioned_solve(sized(layouts(type)[layout], 300, 24), random);
        INFO(name << ": " << describe(example.problem));
        const double by_substitution = backward_error(example, solve_by_substitution(example));
        REQUIRE(by_substitution < 1e-5);
        CHECK(backward_error(example, solver.solve(example, 192)) / by_substitution <= 4);
      }
    }
  }
}

TEST_CASE("a triangle smaller than any leaf is solved in one launch") {
  Example example(sized(
      {.op = Op::trsm, .type = Type::f64, .out_type = Type::f64, .side = Side::right, .diag = Diag::unit}, 3,
      1));
  example.a.fill([](int64_t i, int64_t j) { return i < j ? 1 : NAN; });
  example.b.fill([](int64_t, int64_t j) { return j + 1.0; });
  for (const std::string name : {"cpu", "sm_90"}) {
    const test::Matrices x = Solver(name).solve(example, 192);
    for (int j = 0; j < 3; ++j) CHECK(x.at(0, j) == 1.0);
  }
  const Candidates candidates = candidates_for(example.problem, Math::ieee, architecture("gfx942").typical);
  CHECK(lay_out(example.problem, candidates.ranked.at(0).solution).launches.size() == 1);
}

TEST_CASE("every architecture has a few dozen ways to solve, none with workspace") {
  for (const Architecture& arch : known_architectures()) {
    for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
      const Problem problem = sized({.op = Op::trsm, .type = type, .out_type = type}, 1001, 500);
      INFO(arch.name << " " << name_of(type));
      const Candidates candidates = candidates_for(problem, Math::ieee, arch.typical);
      CHECK(candidates.ranked.size() <= 72);
      CHECK(lay_out(problem, candidates.ranked.at(0).solution).workspace_bytes == 0);
      CHECK(lay_out(problem, fallbacks_for(problem, arch.typical).front()).refusal == nullptr);
    }
  }
}

}  // namespace
}  // namespace gemmsmith::emulator
