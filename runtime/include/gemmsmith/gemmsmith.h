/* gemmsmith: runs the tuned kernels of a database. Open it, select a solution for a problem, run it.
 *
 * Every function may be called from any thread. None exits, throws or changes the current device.
 * A forked child may run and close a "cpu" handle of its parent; GPU drivers allow no such thing.
 *
 * Structs start with their size, so that later versions can append fields: begin each with its _INIT macro.
 * Fields that the caller's struct lacks take their defaults. Those that the library lacks must be 0.
 */
#ifndef GEMMSMITH_GEMMSMITH_H
#define GEMMSMITH_GEMMSMITH_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define GEMMSMITH_API __attribute__((visibility("default")))
#else
#define GEMMSMITH_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* After any status but GEMMSMITH_OK, gemmsmith_last_error() says what went wrong. */
typedef int32_t gemmsmith_status;
enum {
  GEMMSMITH_OK = 0,
  GEMMSMITH_NO_SOLUTION = 1,  /* Nothing in the database serves this: call the vendor's library. */
  GEMMSMITH_BAD_ARGUMENT = 2, /* Nothing was launched. */
  GEMMSMITH_BAD_DATABASE = 3, /* Missing, damaged, foreign, or newer than this library. */
  GEMMSMITH_NO_DEVICE = 4,
  GEMMSMITH_FAILED = 5 /* The device or the system failed, or memory ran out. */
};

typedef int32_t gemmsmith_op;
enum {
  GEMMSMITH_OP_GEMM = 0,
  GEMMSMITH_OP_SYMM = 1,
  GEMMSMITH_OP_HEMM = 2,
  GEMMSMITH_OP_TRSM = 3,
  GEMMSMITH_OP_SYRK = 4,
  GEMMSMITH_OP_HERK = 5,
  GEMMSMITH_OP_SYR2K = 6,
  GEMMSMITH_OP_HER2K = 7,
  GEMMSMITH_OP_TRMM = 8
};

/* C32 and C64 are pairs of float and of double. The FNUZ types are the FP8 of AMD's MI300. */
typedef int32_t gemmsmith_type;
enum {
  GEMMSMITH_F16 = 1,
  GEMMSMITH_BF16 = 2,
  GEMMSMITH_F32 = 3,
  GEMMSMITH_F64 = 4,
  GEMMSMITH_C32 = 5,
  GEMMSMITH_C64 = 6,
  GEMMSMITH_F8E4M3 = 7,
  GEMMSMITH_F8E5M2 = 8,
  GEMMSMITH_F8E4M3FNUZ = 9,
  GEMMSMITH_F8E5M2FNUZ = 10,
  GEMMSMITH_I8 = 11,
  GEMMSMITH_I32 = 12
};

/* The accuracy that the caller gives up. It is ignored for types that it does not concern. */
typedef int32_t gemmsmith_compute;
enum {
  GEMMSMITH_COMPUTE_DEFAULT = 0,
  GEMMSMITH_COMPUTE_TF32 = 1, /* FP32 inputs may be rounded to TF32. */
  GEMMSMITH_COMPUTE_F16 = 2,  /* Sums of 16-bit inputs may be kept in 16 bits. */
  GEMMSMITH_COMPUTE_FAST = 3  /* Sums of FP8 inputs need never be promoted to FP32. */
};

/* The floats that multiply an 8-bit operand. A line is a row of op(A) or a column of op(B), and a chunk is
 * 128 of k. The members of a batch share their scales. With groups, each group's scales of A follow the
 * last's. */
typedef int32_t gemmsmith_scale;
enum {
  GEMMSMITH_SCALE_NONE = 0,
  GEMMSMITH_SCALE_TENSOR = 1,    /* scale[0] */
  GEMMSMITH_SCALE_VECTOR = 2,    /* scale[line] */
  GEMMSMITH_SCALE_VECTOR128 = 3, /* scale[line + chunk * lines] */
  GEMMSMITH_SCALE_BLOCK128 = 4   /* scale[chunk + line / 128 * (chunks, rounded up to a multiple of 4)] */
};

/* With SWIGLU, m is even, D has m / 2 rows, silu(first half) x second half, and there is no C or beta. */
typedef int32_t gemmsmith_activation;
enum {
  GEMMSMITH_ACTIVATION_NONE = 0,
  GEMMSMITH_ACTIVATION_RELU = 1,
  GEMMSMITH_ACTIVATION_GELU = 2,
  GEMMSMITH_ACTIVATION_GELU_TANH = 3,
  GEMMSMITH_ACTIVATION_SILU = 4,
  GEMMSMITH_ACTIVATION_SWIGLU = 5
};

typedef int32_t gemmsmith_trans;
enum { GEMMSMITH_TRANS_N = 0, GEMMSMITH_TRANS_T = 1, GEMMSMITH_TRANS_C = 2 };
typedef int32_t gemmsmith_side;
enum { GEMMSMITH_LEFT = 0, GEMMSMITH_RIGHT = 1 };
typedef int32_t gemmsmith_uplo;
enum { GEMMSMITH_UPPER = 0, GEMMSMITH_LOWER = 1 };
typedef int32_t gemmsmith_diag;
enum { GEMMSMITH_NON_UNIT = 0, GEMMSMITH_UNIT = 1 };
typedef int32_t gemmsmith_batch_kind;
enum { GEMMSMITH_BATCH_STRIDED = 0, GEMMSMITH_BATCH_POINTERS = 1 };

/* IEEE multiplies FP32 with FP32 instructions. SPLIT also allows products of narrow pieces on matrix units.
 * EMULATE is SPLIT, and also allows FP64 to be multiplied as INT8 residues. */
typedef int32_t gemmsmith_math;
enum { GEMMSMITH_MATH_IEEE = 0, GEMMSMITH_MATH_SPLIT = 1, GEMMSMITH_MATH_EMULATE = 2 };

/* EXACT: timed and checked for this problem on this kind of device. */
typedef int32_t gemmsmith_match;
enum { GEMMSMITH_MATCH_NONE = 0, GEMMSMITH_MATCH_PREDICTED = 1, GEMMSMITH_MATCH_EXACT = 2 };

/* One column-major BLAS call, less its pointers and scalars. Sizes and strides count elements.
 *
 *   GEMM          D = activation(alpha op(A) op(B) + beta C + bias); D is m x n
 *   SYMM, HEMM    D = alpha A B + beta C, or alpha B A + beta C on the right
 *   TRSM          op(A) X = alpha B, or X op(A) = alpha B on the right; X overwrites B
 *   TRMM          D = alpha op(A) B, or alpha B op(A) on the right
 *   SYRK, HERK    D = alpha op(A) op(A)' + beta C
 *   SYR2K, HER2K  D = alpha op(A) op(B)' + alpha' op(B) op(A)' + beta C
 *
 * In the last four, m and n are both D's order, `trans_a` holds for B too, ' transposes (and conjugates, in
 * the Hermitian two), and only the triangle `uplo` of C and D is touched.
 * Fields that the operation does not use are ignored, but all but GEMM refuse a bias, scales, an activation,
 * groups and `gram`. */
typedef struct gemmsmith_problem {
  size_t size;
  int64_t batch; /* 1 after GEMMSMITH_PROBLEM_INIT, which sets the rest to 0. */
  int64_t m, n, k;
  int64_t lda, ldb, ldc, ldd; /* With ldd 0, D has C's leading dimension and stride. */
  int64_t stride_a, stride_b, stride_c, stride_d;
  gemmsmith_op op;
  gemmsmith_type type;     /* Of A, and of B unless `type_b` is set. */
  gemmsmith_type out_type; /* Of C, D and the bias: 0 for `type`, or a wider one for narrow inputs. */
  gemmsmith_trans trans_a, trans_b;
  gemmsmith_side side;
  gemmsmith_uplo uplo;
  gemmsmith_diag diag;
  gemmsmith_batch_kind batch_kind;
  int32_t bias;      /* Nonzero: m values are added to every column of every batch member. */
  int32_t beta_zero; /* Nonzero if beta will be 0. Any beta may be run: this steers choice and evidence. */
  int32_t reserved;  /* 0 */
  /* If not 0, A holds this many matrices, `stride_a` apart, each with its own scales and bias, and `batch` is
   * 1. The call's `group_ends` deal the n columns of B, C and D among them. */
  int64_t groups;
  gemmsmith_type type_b; /* 0 for `type`. Only FP8 types mix. */
  gemmsmith_compute compute;
  gemmsmith_scale scale_a, scale_b;
  gemmsmith_activation activation;
  int32_t aux; /* Nonzero: a second output keeps the values before the activation. */
  /* Nonzero: B is A itself, and exactly one of them is transposed. b, `ldb` and `stride_b` are ignored. */
  int32_t gram;
  int32_t padding; /* 0 */
} gemmsmith_problem;

typedef struct gemmsmith_handle gemmsmith_handle;
typedef struct gemmsmith_solution gemmsmith_solution;

/* Its pointers are valid until the handle is closed. */
typedef struct gemmsmith_selection {
  size_t size;
  const gemmsmith_solution* solution;
  const char* kernel;     /* The name of its main kernel. */
  size_t workspace_bytes; /* What each run needs. */
  double time_us;         /* Measured if the match is exact, else estimated. */
  /* The vendor library's time over ours; for a prediction, the least among nearby calls of the same kind, or
   * that of an imported winner before its kernel changed. 0 if unknown. */
  double speedup;
  gemmsmith_match match;
  int32_t reserved;
} gemmsmith_selection;

/* The pointers of one run, all on the device but for alpha and beta. In a batch of pointers, a, b, c, d and
 * aux are arrays of pointers. TRSM takes B as d, and ignores b, c and beta. TRMM ignores c and beta. */
typedef struct gemmsmith_call {
  size_t size;
  const void* a; /* A and B are not read when alpha is 0. */
  const void* b; /* For TRMM it may be d, if both have one layout. */
  const void* c; /* Not read when beta is 0. It may be d, if both have one layout. */
  void* d;
  const void* bias;
  const void* alpha; /* Of the problem's type; float for narrow types, but int32_t for I32 output. */
  const void* beta;  /* Likewise. As in BLAS, HERK's two and HER2K's beta are real. */
  /* May hold anything. Align it to 256 bytes, and share it only among runs that are ordered. */
  void* workspace;
  size_t workspace_bytes;
  void* stream;              /* A cudaStream_t or hipStream_t. The CPU ignores it. */
  int32_t scalars_on_device; /* Nonzero: alpha and beta point to device memory. */
  int32_t member_alignment;  /* Bytes that divide every pointer in the arrays; 0 for an element's size. */
  const float *scale_a, *scale_b; /* Not read when alpha is 0. */
  /* Of D's type and layout; with SWIGLU it has twice the rows, leading dimension and stride. */
  void* aux;
  /* For each group, the column after its last. Each is clamped between the one before, or 0, and n.
   * Columns past the last stay untouched. */
  const int32_t* group_ends;
} gemmsmith_call;

/* clang-format off */
#define GEMMSMITH_PROBLEM_INIT \
  {sizeof(gemmsmith_problem), 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, \
   0, 0, 0, 0, 0, 0, 0, 0, 0}
#define GEMMSMITH_SELECTION_INIT {sizeof(gemmsmith_selection), NULL, NULL, 0, 0, 0, 0, 0}
#define GEMMSMITH_CALL_INIT \
  {sizeof(gemmsmith_call), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, NULL, NULL, NULL, NULL}
/* clang-format on */

/* Reads the database at `path` for "cpu", "cuda:N" or "hip:N"; NULL means the first GPU, else the CPU. The
 * file is never touched again. It holds executable code: trust it as you would a library. On failure *handle
 * is NULL; the status is GEMMSMITH_NO_SOLUTION if the file has nothing for the device's architecture. */
GEMMSMITH_API gemmsmith_status gemmsmith_open(const char* path, const char* device,
                                              gemmsmith_handle** handle);

/* Accepts NULL. The handle's runs must have finished, and graphs that captured them must not be replayed. */
GEMMSMITH_API void gemmsmith_close(gemmsmith_handle* handle);

/* Loads every kernel now, so that no later gemmsmith_select waits for one. If some do not load it returns
 * GEMMSMITH_FAILED, and the handle works without them. */
GEMMSMITH_API gemmsmith_status gemmsmith_load_kernels(gemmsmith_handle* handle);

/* Picks a solution that needs at most `workspace_limit` bytes, and loads its kernels. For every operation and
 * type that was tuned, with the same scales, activation, aux and use of groups, there is one, even with a
 * limit of 0, unless the problem is pinned to the vendor's library. The handle remembers each answer, so
 * asking again is cheap. After 32768 distinct requests it keeps under 200 bytes for each new one, and the
 * launches of the 1024 of those that were last selected or run. */
GEMMSMITH_API gemmsmith_status gemmsmith_select(gemmsmith_handle* handle, const gemmsmith_problem* problem,
                                                gemmsmith_math math, size_t workspace_limit,
                                                gemmsmith_selection* selection);

/* Launches on the call's stream. On a GPU it never waits for the device, can be captured in a graph, and
 * allocates nothing, except host memory for a solution whose launches are no longer kept (see above). On the
 * CPU it returns when done. Pointers that are aligned less than the solution needs go to a slower kernel. */
GEMMSMITH_API gemmsmith_status gemmsmith_run(const gemmsmith_solution* solution, const gemmsmith_call* call);

/* This thread's latest failure, valid until its next. Never NULL; do not free it. */
GEMMSMITH_API const char* gemmsmith_last_error(void);

/* Such as "0.1.0". */
GEMMSMITH_API const char* gemmsmith_version(void);

#ifdef __cplusplus
}
#endif
#endif
