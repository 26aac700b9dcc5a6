// The C structs between a caller and a library of different releases.
#include <gemmsmith/gemmsmith.h>

#include <cstdint>

#include "runtime/api/sized_structs.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

/// Today's struct as a later release might have it.
struct LaterProblem {
  size_t size = sizeof(LaterProblem);
  int64_t batch = 1, m = 0;
  char others[sizeof(gemmsmith_problem) - 3 * sizeof(int64_t)] = {};
  int64_t groups = 7;
};

TEST_CASE("a later library gives an earlier caller's struct the defaults of the new fields") {
  struct {
    gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
    int64_t after = -1;
  } caller;
  caller.problem.m = 40;
  LaterProblem inside = copy_in(&caller.problem, LaterProblem(), "problem");
  CHECK(inside.m == 40);
  CHECK(inside.groups == 7);

  inside.m = 41;
  copy_out(inside, &caller.problem, "problem");
  CHECK(caller.problem.m == 41);
  CHECK(caller.problem.size == sizeof caller.problem);
  CHECK(caller.after == -1);
}

TEST_CASE("an earlier library takes a later caller's struct unless it uses the new fields") {
  LaterProblem caller{.m = 40, .groups = 0};
  CHECK(copy_in(&caller, gemmsmith_problem{}, "problem").m == 40);
  caller.groups = 2;
  CHECK_THROWS_WITH(copy_in(&caller, gemmsmith_problem{}, "problem"), holds("does not know"));
  copy_out(gemmsmith_problem{.m = 41}, &caller, "problem");
  CHECK((caller.m == 41 && caller.groups == 2 && caller.size == sizeof caller));
}

}  // namespace
}  // namespace gemmsmith::test
