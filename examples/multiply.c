/* Multiplies two matrices with a tuned kernel, and checks the result.
 *
 *   gemmsmith tune --device cpu --db example.db -f gemm -r f32_r -m 256 -n 96 -k 64
 *   cc multiply.c -lgemmsmith -o multiply && ./multiply example.db
 *
 * On a GPU, open "cuda:0" or "hip:0", put the matrices and the workspace in device memory, and set the
 * stream. */

#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 256, N = 96, K = 64 };

static float a[M * K], b[K * N], d[M * N];
static _Alignas(256) char workspace[1 << 20];

static void check(gemmsmith_status status) {
  if (status == GEMMSMITH_OK) return;
  fprintf(stderr, "%s\n", gemmsmith_last_error());
  exit(1);
}

/* The inputs are small integers, so the right sums are exact. */
static int count_wrong_outputs(void) {
  int wrong = 0;
  for (int i = 0; i < M * N; ++i) {
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += a[i % M + k * M] * b[k + i / M * K];
    wrong += d[i] != sum;
  }
  return wrong;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s DATABASE\n", argv[0]);
    return 2;
  }
  for (int i = 0; i < M * K; ++i) a[i] = (float)(i % 7 - 3);
  for (int i = 0; i < K * N; ++i) b[i] = (float)(i % 5 - 2);

  gemmsmith_handle* handle = NULL;
  check(gemmsmith_open(argv[1], "cpu", &handle));

  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.type = GEMMSMITH_F32;
  problem.m = problem.lda = problem.ldc = M;
  problem.n = N;
  problem.k = problem.ldb = K;
  problem.beta_zero = 1;
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  check(gemmsmith_select(handle, &problem, GEMMSMITH_MATH_IEEE, sizeof workspace, &selection));

  const float alpha = 1, beta = 0;
  gemmsmith_call call = GEMMSMITH_CALL_INIT;
  call.a = a;
  call.b = b;
  call.d = d;
  call.alpha = &alpha;
  call.beta = &beta;
  call.workspace = workspace;
  call.workspace_bytes = sizeof workspace;
  check(gemmsmith_run(selection.solution, &call));

  const int wrong = count_wrong_outputs();
  printf("%s (%s match): %d of %d outputs are right\n", selection.kernel,
         selection.match == GEMMSMITH_MATCH_EXACT ? "exact" : "predicted", M * N - wrong, M * N);
  gemmsmith_close(handle);
  return wrong != 0;
}
