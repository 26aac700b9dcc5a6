// The math mode `emulate`, on the GPUs that have it.
#include "tests/kernels/support/residue_cases.h"
#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"
#include "tuner/plans/plans.h"

namespace gemmsmith::test {

TEST_CASE("Residues are as accurate as FP64, and only hard data is redone", "[residues]") {
  for (Rig& rig : idle_rigs()) {
    const std::vector<ResidueCase> cases = residue_cases(rig.device()->info(), true);
    for (const ResidueCase& tried : cases) rig.queue(tried.solution);
    for (const ResidueCase& tried : cases) {
      const std::string wrong =
          what_is_wrong(tried, *rig.device(), rig.launcher(tried.example.problem, tried.solution));
      INFO(wrong);
      CHECK(wrong.empty());
    }
  }
}

TEST_CASE("Residues pass the workbench in several full-sized panels", "[residues]") {
  for (Rig& rig : idle_rigs()) {
    for (const Type type : {Type::f64, Type::c64}) {
      const Problem problem =
          packed({.type = type, .out_type = type, .beta_zero = false, .m = 6001, .n = 5003, .k = 8300});
      for (const Solution& solution : residue_offers(problem, rig.device()->info())) {
        const Verdict verdict = rig.check(problem, solution);
        INFO(context(rig, problem, solution) << "\n" << verdict.detail);
        CHECK(verdict.passed);
        CHECK(verdict.redone == 0);
      }
    }
  }
}

}  // namespace gemmsmith::test
