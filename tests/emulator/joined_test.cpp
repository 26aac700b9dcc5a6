// The joined plan on the emulator.
#include "codegen/architecture.h"
#include "tests/emulator/trials.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::emulator {
namespace {

using namespace test;

const std::string kArch = "sm_90";

std::vector<Candidate> joined(const Problem& problem) {
  return candidates_for(problem, Math::ieee, architecture(kArch).typical, {{"plan", {"joined"}}}).ranked;
}

TEST_CASE("A syr2k's two products run as one") {
  Problem problem{.op = Op::syr2k,
                  .type = Type::f64,
                  .out_type = Type::f64,
                  .beta_zero = false,
                  .m = 75,
                  .n = 75,
                  .k = 21,
                  .batch = 2};
  const Solution solution = joined(packed(problem)).at(0).solution;
  Random random(8);
  for (const Trans trans : {Trans::none, Trans::transpose}) {
    for (const BatchKind kind : kAll<BatchKind>) {
      problem.trans_a = trans;
      problem.batch_kind = kind;
      problem.uplo = kind == BatchKind::strided ? Uplo::lower : Uplo::upper;
      const Trial trial{packed(problem), solution};
      CHECK(std::ranges::count(lay_out(trial.problem, solution).launches, Role::gemm, &Launch::role) == 1);
      CHECK(what_is_wrong(trial, kArch, random) == kNothing);
    }
  }

  problem.batch_kind = BatchKind::strided;
  problem = packed(problem);
  problem.stride_a = 0;
  CHECK(joined(problem).empty());
  CHECK(joined(packed({.op = Op::her2k, .type = Type::c64, .out_type = Type::c64, .m = 75, .n = 75, .k = 21}))
            .empty());
}

}  // namespace
}  // namespace gemmsmith::emulator
