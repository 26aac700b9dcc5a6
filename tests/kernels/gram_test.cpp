// Gram matrices, as one triangle and its mirror image.
#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::test {
namespace {

using enum Type;

Problem gram(Problem problem, int64_t order, int64_t k) {
  if (problem.trans_a == Trans::none && problem.trans_b == Trans::none) problem.trans_b = Trans::transpose;
  problem.gram = true;
  problem.m = problem.n = order;
  problem.k = k;
  return packed(problem);
}

/// The likeliest solution of each plan, with a mirror kernel and without.
std::vector<Solution> solutions_of(const Problem& problem, const Rig& rig) {
  std::set<std::pair<std::string, bool>> seen;
  std::vector<Solution> solutions;
  for (const Candidate& candidate : candidates_for(problem, Math::emulate, rig.device()->info()).ranked) {
    if (seen.emplace(candidate.solution.plan, candidate.solution.has(Role::mirror)).second)
      solutions.push_back(candidate.solution);
  }
  return solutions;
}

bool mirrors(const Solution& solution) { return solution.has(Role::mirror); }

}  // namespace

TEST_CASE("Gram matrices pass the workbench, mirrored or not", "[gram]") {
  for (Rig& rig : idle_rigs()) {
    std::vector<Problem> problems = {gram({.type = bf16, .out_type = bf16}, 200, 304),
                                     gram({.type = c64,
                                           .out_type = c64,
                                           .trans_a = Trans::transpose,
                                           .batch_kind = BatchKind::pointers,
                                           .batch = 3},
                                          71, 45)};
    if (rig.is_gpu()) {
      problems.push_back(
          gram({.type = f16, .out_type = f32, .trans_a = Trans::transpose, .batch = 2}, 1000, 512));
      problems.push_back(gram({.type = f16,
                               .out_type = f16,
                               .trans_a = Trans::transpose,
                               .batch_kind = BatchKind::pointers,
                               .batch = 3},
                              2120, 1000));
      problems.push_back(gram({.type = bf16, .out_type = bf16}, 4104, 520));
      problems.push_back(gram({.compute = Compute::tf32}, 2113, 300));
      problems.push_back(gram({.type = f64, .out_type = f64}, 777, 600));
    }
    std::vector<Trial> trials;
    for (const Problem& problem : problems) {
      const std::vector<Solution> solutions = solutions_of(problem, rig);
      CHECK(std::ranges::any_of(solutions, mirrors));
      for (const Solution& solution : solutions)
        rig.queue(trials.emplace_back(Trial{problem, solution}).solution);
    }
    for (const auto& [problem, solution] : trials) {
      const Verdict verdict = rig.check(problem, solution);
      INFO(context(rig, problem, solution) << "\n" << verdict.detail);
      CHECK(verdict.passed);
    }
  }
}

TEST_CASE("A result that need not be symmetric is never mirrored", "[gram]") {
  Rig& rig = idle_rigs().front();
  const Solution mirroring = [&] {
    const std::vector<Solution> solutions = solutions_of(gram({.type = c32, .out_type = c32}, 99, 50), rig);
    return *std::ranges::find_if(solutions, mirrors);
  }();
  for (Problem problem : {Problem{.bias = true}, {.beta_zero = false}, {.trans_b = Trans::conjugate}}) {
    problem.type = problem.out_type = c32;
    problem = gram(problem, 99, 50);
    INFO(describe(problem));
    CHECK(std::ranges::none_of(solutions_of(problem, rig), mirrors));
    CHECK(lay_out(problem, mirroring).refusal != nullptr);
    CHECK(rig.check(problem, rig.fallback(problem)).passed);
  }
}

}  // namespace gemmsmith::test
