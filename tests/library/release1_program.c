/* A program of the first release: it is compiled with that release's header, and runs on today's library. */
#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

/* Each struct is followed by bytes that the library must neither take for fields nor overwrite. */
#define JUNK "not the library's"

enum { M = 256, N = 96, K = 64, LDD = M + 8 };

static float a[M * K], b[K * N], c[M * N], d[LDD * N], bias[M];
static _Alignas(256) char workspace[1 << 20];

static void expect(int holds, const char* condition) {
  if (holds) return;
  fprintf(stderr, "not so: %s (%s)\n", condition, gemmsmith_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  struct {
    gemmsmith_problem value;
    char after[sizeof JUNK];
  } problem = {GEMMSMITH_PROBLEM_INIT, JUNK};
  struct {
    gemmsmith_selection value;
    char after[sizeof JUNK];
  } selection = {GEMMSMITH_SELECTION_INIT, JUNK};
  struct {
    gemmsmith_call value;
    char after[sizeof JUNK];
  } call = {GEMMSMITH_CALL_INIT, JUNK};
  gemmsmith_handle* handle = NULL;
  EXPECT(argc == 2 && strlen(gemmsmith_version()) > 0);
  EXPECT(gemmsmith_open(argv[1], "cuda:99", &handle) == GEMMSMITH_NO_DEVICE);
  EXPECT(gemmsmith_open(argv[1], "cpu", &handle) == GEMMSMITH_OK);
  EXPECT(gemmsmith_load_kernels(handle) == GEMMSMITH_OK);

  gemmsmith_problem* p = &problem.value;
  gemmsmith_selection* s = &selection.value;
  p->type = GEMMSMITH_F64;
  p->m = p->lda = p->ldc = M;
  p->n = N;
  p->k = p->ldb = K;
  p->beta_zero = 1;
  EXPECT(gemmsmith_select(handle, p, GEMMSMITH_MATH_IEEE, sizeof workspace, s) == GEMMSMITH_NO_SOLUTION);
  p->type = GEMMSMITH_F32;
  EXPECT(gemmsmith_select(handle, p, GEMMSMITH_MATH_SPLIT, sizeof workspace, s) == GEMMSMITH_OK);
  EXPECT(s->match == GEMMSMITH_MATCH_EXACT && s->speedup == 2 && s->time_us > 0);
  EXPECT(strncmp(s->kernel, "cpu_f32", 7) == 0);
  p->beta_zero = 0;
  p->bias = 1;
  p->ldd = LDD;
  EXPECT(gemmsmith_select(handle, p, GEMMSMITH_MATH_IEEE, sizeof workspace, s) == GEMMSMITH_OK);
  EXPECT(s->match == GEMMSMITH_MATCH_PREDICTED && s->size == sizeof *s && strcmp(selection.after, JUNK) == 0);

  for (int i = 0; i < M * K; ++i) a[i] = (float)(i % 7);
  for (int i = 0; i < K * N; ++i) b[i] = (float)(i % 5);
  for (int i = 0; i < M * N; ++i) c[i] = (float)(i % 3);
  for (int i = 0; i < M; ++i) bias[i] = (float)i;
  const float alpha = 2, beta = 3;
  call.value = (gemmsmith_call){sizeof(gemmsmith_call), a,    b, c, d, bias, &alpha, &beta, workspace,
                                sizeof workspace,       NULL, 0, 0};
  EXPECT(gemmsmith_run(s->solution, &call.value) == GEMMSMITH_OK);
  for (int i = 0; i < M * N; ++i) {
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += a[i % M + k * M] * b[k + i / M * K];
    EXPECT(d[i % M + i / M * LDD] == alpha * sum + beta * c[i] + bias[i % M]);
  }
  gemmsmith_close(handle);
  return 0;
}
