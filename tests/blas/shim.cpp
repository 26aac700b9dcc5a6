// Fortran's BLAS routines on the C API and the cpu device, with the database that GEMMSMITH_DB names.
#include <gemmsmith/gemmsmith.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <string_view>

#include "tests/blas/routines.h"

namespace {

void check(gemmsmith_status status) {
  if (status == GEMMSMITH_OK) return;
  std::fprintf(stderr, "%s\n", gemmsmith_last_error());
  std::exit(1);
}

/// The C API's enums count in the order of their letters.
int option(const char* letter, std::string_view letters) { return static_cast<int>(letters.find(*letter)); }

void run(const char* routine, const gemmsmith_problem& problem, gemmsmith_call call) {
  static gemmsmith_handle* handle = nullptr;
  alignas(256) static char workspace[1 << 20];
  static std::set<std::string> announced;
  if (handle == nullptr) check(gemmsmith_open(std::getenv("GEMMSMITH_DB"), "cpu", &handle));
  if (announced.insert(routine).second) std::fprintf(stderr, "gemmsmith runs %s\n", routine);

  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  check(gemmsmith_select(handle, &problem, GEMMSMITH_MATH_IEEE, sizeof workspace, &selection));
  call.size = sizeof call;
  call.workspace = workspace;
  call.workspace_bytes = sizeof workspace;
  check(gemmsmith_run(selection.solution, &call));
}

}  // namespace

// Each form lists its parameters as P(type, name, the statement that passes it on).
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define SIZE(P, name) P(const int*, name, problem.name = *name)
#define OPTION(P, name, letters) P(const char*, name, problem.name = option(name, letters))
#define INPUT(P, name) P(const void*, name, call.name = name)
#define ALPHA_AND_A(P) INPUT(P, alpha) INPUT(P, a) SIZE(P, lda)
#define BETA_AND_C(P) INPUT(P, beta) P(void*, c, call.c = call.d = c) SIZE(P, ldc)
#define B_AND_C(P) INPUT(P, b) SIZE(P, ldb) BETA_AND_C(P)
#define RANK_K(P) OPTION(P, uplo, "UL") OPTION(P, trans_a, "NTC") P(const int*, n, problem.m = problem.n = *n) \
  SIZE(P, k) ALPHA_AND_A(P)
#define TRIANGULAR(P) OPTION(P, side, "LR") OPTION(P, uplo, "UL") OPTION(P, trans_a, "NTC") OPTION(P, diag, "NU") \
  SIZE(P, m) SIZE(P, n) ALPHA_AND_A(P)

#define FORM_GEMM(P) OPTION(P, trans_a, "NTC") OPTION(P, trans_b, "NTC") SIZE(P, m) SIZE(P, n) SIZE(P, k) \
  ALPHA_AND_A(P) B_AND_C(P)
#define FORM_SYMM(P) OPTION(P, side, "LR") OPTION(P, uplo, "UL") SIZE(P, m) SIZE(P, n) ALPHA_AND_A(P) B_AND_C(P)
#define FORM_SYRK(P) RANK_K(P) BETA_AND_C(P)
#define FORM_SYR2K(P) RANK_K(P) B_AND_C(P)
#define FORM_TRSM(P) TRIANGULAR(P) P(void*, b, call.d = b) SIZE(P, ldb)
#define FORM_TRMM(P) TRIANGULAR(P) P(void*, b, call.b = call.d = b) P(const int*, ldb, problem.ldb = problem.ldd = *ldb)

#define DECLARE(type, name, statement) type name,
#define PASS_ON(type, name, statement) statement;
// Fortran appends the length of each string.
#define DEFINE(name, form, operation, element) \
  extern "C" GEMMSMITH_API void name##_(FORM_##form(DECLARE) size_t /*first_length*/) { \
    gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT; \
    gemmsmith_call call = GEMMSMITH_CALL_INIT; \
    problem.op = GEMMSMITH_OP_##operation; \
    problem.type = GEMMSMITH_##element; \
    FORM_##form(PASS_ON) \
    run(#name, problem, call); \
  }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

GEMMSMITH_FORTRAN_ROUTINES(DEFINE)
