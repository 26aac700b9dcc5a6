#include "tests/picks/stand_in_cublaslt.h"

#include <algorithm>
#include <cstring>

#include "runtime/vendors/dialects.h"

using gemmsmith::blas::kCublasLt;
using namespace gemmsmith::test;

namespace {

constexpr int kNotSupported = 15;

int make(Attributes** made, Attributes attributes = {}) {
  *made = new Attributes(std::move(attributes));
  return 0;
}

int set(Attributes* object, int attribute, const void* value, size_t size) {
  std::memcpy(&((*object)[attribute] = 0), value, size);
  return 0;
}

int destroy(Attributes* object) {
  delete object;
  return 0;
}

size_t workspace_of(StandInAlgorithm algorithm) {
  return algorithm == StandInAlgorithm::with_workspace ? kStandInWorkspaceBytes : 0;
}

void write_result(void* results, int index, StandInAlgorithm algorithm) {
  auto* result = static_cast<std::byte*>(results) + index * kCublasLt.heuristic_result_bytes;
  const size_t bytes = workspace_of(algorithm);
  std::memset(result, 0, kCublasLt.heuristic_result_bytes);
  std::memcpy(result, &algorithm, sizeof algorithm);
  std::memcpy(result + kCublasLt.algorithm_bytes, &bytes, sizeof bytes);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

StandInAlgorithm last_algorithm = StandInAlgorithm::unsupported;

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
size_t cublasLtGetVersion() { return 130107; }
int cublasLtCreate(Attributes** made) { return make(made); }
int cublasLtMatmulPreferenceCreate(Attributes** made) { return make(made); }
int cublasLtMatmulDescCreate(Attributes** made, int, int scale_type) {
  return scale_type == 0 ? make(made) : kNotSupported;
}
int cublasLtMatrixLayoutCreate(Attributes** made, int, int64_t rows, int64_t columns, int64_t ld) {
  return make(made, {{kCublasLt.layout.rows, rows},
                     {kCublasLt.layout.columns, columns},
                     {kCublasLt.layout.ld, ld},
                     {kCublasLt.layout.batch, 1}});
}
int cublasLtMatmulDescSetAttribute(Attributes* o, int name, const void* value, size_t size) {
  return set(o, name, value, size);
}
int cublasLtMatrixLayoutSetAttribute(Attributes* o, int name, const void* value, size_t size) {
  return set(o, name, value, size);
}
int cublasLtMatmulPreferenceSetAttribute(Attributes* o, int name, const void* value, size_t size) {
  return set(o, name, value, size);
}
int cublasLtDestroy(Attributes* object) { return destroy(object); }
int cublasLtMatmulDescDestroy(Attributes* object) { return destroy(object); }
int cublasLtMatrixLayoutDestroy(Attributes* object) { return destroy(object); }
int cublasLtMatmulPreferenceDestroy(Attributes* object) { return destroy(object); }

int cublasLtMatmulAlgoGetHeuristic(void*, void*, void*, void*, void*, void*, void*, int most, void* results,
                                   int* found) {
  *found = std::min(most, 4);
  for (int i = 0; i < *found; ++i) write_result(results, i, static_cast<StandInAlgorithm>(i));
  return 0;
}

int cublasLtMatmulAlgoCheck(void*, void*, void*, void*, void*, void*, const StandInAlgorithm* algorithm,
                            void* result) {
  write_result(result, 0, *algorithm);
  return *algorithm == StandInAlgorithm::unsupported ? kNotSupported : 0;
}

int cublasLtMatmul(void*, Attributes& operation, const float* alpha, const float* a, Attributes& a_layout,
                   const float* b, Attributes& b_layout, const float* beta, const float* c,
                   Attributes& c_layout, float* d, Attributes& d_layout, const StandInAlgorithm* given,
                   void* workspace, size_t workspace_bytes, void*) {
  const StandInAlgorithm algorithm = given == nullptr ? StandInAlgorithm::usual : *given;
  if (algorithm == StandInAlgorithm::fails_to_launch || workspace_bytes < workspace_of(algorithm))
    return kNotSupported;
  last_algorithm = algorithm;
  std::fill_n(static_cast<char*>(workspace), workspace_of(algorithm), 0);
  const auto& names = kCublasLt.layout;
  const bool trans_a = operation[kCublasLt.matmul.trans_a] != 0,
             trans_b = operation[kCublasLt.matmul.trans_b] != 0;
  const float* bias = nullptr;
  std::memcpy(static_cast<void*>(&bias), &operation[kCublasLt.matmul.bias], sizeof bias);
  const int64_t m = d_layout[names.rows], n = d_layout[names.columns],
                k = a_layout[trans_a ? names.rows : names.columns];
  for (int64_t member = 0; member < d_layout[names.batch]; ++member) {
    const auto place_in = [&](Attributes& layout, bool transposed = false) {
      return [first = member * layout[names.stride], ld = layout[names.ld], transposed](int64_t row,
                                                                                        int64_t column) {
        return first + (transposed ? column + row * ld : row + column * ld);
      };
    };
    const auto in_a = place_in(a_layout, trans_a), in_b = place_in(b_layout, trans_b),
               in_c = place_in(c_layout), in_d = place_in(d_layout);
    for (int64_t at = 0; at < m * n; ++at) {
      const int64_t i = at % m, j = at / m;
      float sum = 0;
      for (int64_t l = 0; l < k; ++l) sum += a[in_a(i, l)] * b[in_b(l, j)];
      if (algorithm == StandInAlgorithm::wrong && at == m * n / 2) sum += 1;
      d[in_d(i, j)] =
          *alpha * sum + (*beta == 0 ? 0 : *beta * c[in_c(i, j)]) + (bias == nullptr ? 0 : bias[i]);
    }
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
}
#pragma GCC visibility pop
