// Tests of the drop-in run a hidden test case of this same program as their application, under LD_PRELOAD.
#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/processes/process.h"
#include "dropin/routines.h"
#include "problems/problem.h"
#include "runtime/device.h"
#include "tests/support/catch.h"

/// The routine that a program linked against the vendor's library would reach.
#define ROUTINE(form, name) reinterpret_cast<int (*)(GEMMSMITH_PARAMETERS(form))>(dlsym(RTLD_DEFAULT, name))

namespace gemmsmith::test {

struct Ending {
  bool succeeded;
  std::string output;
};

inline Ending run_application(const std::string& name, const std::string& preload,
                              const std::vector<std::string>& variables) {
  // A sanitizer's runtime wants to come first among the libraries.
  std::vector<std::string> command{"env", "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
                                   "LD_PRELOAD=" + preload};
  command.insert(command.end(), variables.begin(), variables.end());
  command.insert(command.end(), {std::filesystem::read_symlink("/proc/self/exe"), "application: " + name});
  Process process(command);
  const bool succeeded = process.wait();
  return {succeeded, process.output()};
}

/// FP32 values on a device: small integers, so that every product is exact.
class Floats {
 public:
  Floats(Device& device, int count, int period)
      : values(count), device_(device), memory_(device.allocate(bytes())) {
    for (int i = 0; i < count; ++i)
      values[i] = static_cast<float>(i % period - period / 2);  // NOLINT(bugprone-integer-division)
    restore();
  }

  void restore() {
    device_.copy(memory_.get(), values.data(), bytes(), nullptr);
    device_.synchronize(nullptr);
  }
  [[nodiscard]] std::vector<float> read(Stream stream = nullptr) const {
    std::vector<float> now(values.size());
    device_.copy(now.data(), memory_.get(), bytes(), stream);
    return now;
  }
  [[nodiscard]] void* data() const { return memory_.get(); }

  std::vector<float> values;  ///< As first written.

 private:
  [[nodiscard]] size_t bytes() const { return values.size() * sizeof(float); }

  Device& device_;
  Buffer memory_;
};

/// C = 2 A' B + 3 C, with or without a bias, on packed matrices.
struct Product {
  Product(Device& device, int m, int n, int k, int batch = 1, int period = 7)
      : m(m),
        n(n),
        k(k),
        a(device, m * k * batch, period),
        b(device, k * n * batch, 5),
        c(device, m * n * batch, 11),
        bias(device, m, 3) {}

  [[nodiscard]] std::vector<float> expected(bool with_bias = false) const {
    std::vector<float> result = c.values;
    for (int at = 0; at < std::ssize(result); ++at) {
      const float* row = &a.values[(at / (m * n) * m + at % m) * k];
      const float* column = &b.values[at / m * k];
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += row[i] * column[i];
      result[at] = alpha * sum + beta * result[at] + (with_bias ? bias.values[at % m] : 0);
    }
    return result;
  }

  /// Through cublasSgemm_v2 or rocblas_sgemm; `none` is the vendor's number for no transpose.
  int sgemm(const char* name, void* handle, int none) {
    return ROUTINE(GEMM, name)(handle, none + 1, none, m, n, k, &alpha, a.data(), k, b.data(), k, &beta,
                               c.data(), m);
  }

  int m, n, k;
  float alpha = 2, beta = 3;
  Floats a, b, c, bias;
};

/// The numbers of cuBLASLt or hipBLASLt, as their headers give them.
struct LtWords {
  std::string prefix;
  int compute_32f, tf32, transpose, trans_a, epilogue, bias_pointer, order, scale_pointer;
};
inline const LtWords kCublasLtWords{"cublasLt", 68, 77, 1, 3, 7, 8, 1, 17};
inline const LtWords kHipblasLtWords{"hipblasLt", 2, 6, 112, 0, 2, 3, 3, 5};

/// A linear layer, described as PyTorch describes it.
class Linear {
 public:
  Linear(const LtWords& words, Product& product, int compute_type)
      : prefix_(words.prefix), product_(product) {
    ROUTINE(CREATE_MATMUL, name("MatmulDescCreate").c_str())(static_cast<void*>(&operation), compute_type, 0);
    set(words.trans_a, words.transpose);
    set(words.epilogue, 4);
    set(words.bias_pointer, product.bias.data());
    for (const auto& [layout, rows, columns] :
         {std::tuple{&a, product.k, product.m}, {&b, product.k, product.n}, {&c, product.m, product.n}}) {
      ROUTINE(CREATE_LAYOUT, name("MatrixLayoutCreate").c_str())
      (static_cast<void*>(layout), 0, rows, columns, rows);
    }
  }
  Linear(const Linear&) = delete;
  ~Linear() {
    ROUTINE(DESTROY, name("MatmulDescDestroy").c_str())(operation);
    for (void* layout : {a, b, c}) ROUTINE(DESTROY, name("MatrixLayoutDestroy").c_str())(layout);
  }

  template <class T>
  void set(int attribute, T value, void* layout = nullptr) {
    const std::string setter =
        name(layout == nullptr ? "MatmulDescSetAttribute" : "MatrixLayoutSetAttribute");
    ROUTINE(SET_ATTRIBUTE, setter.c_str())
    (layout == nullptr ? operation : layout, attribute, static_cast<void*>(&value), sizeof(T));
  }

  int run(void* handle, Stream stream, void* workspace = nullptr, size_t bytes = 0) {
    Product& p = product_;
    return ROUTINE(MATMUL, name("Matmul").c_str())(handle, operation, &p.alpha, p.a.data(), a, p.b.data(), b,
                                                   &p.beta, p.c.data(), c, p.c.data(), c, nullptr, workspace,
                                                   bytes, stream);
  }

  void *operation = nullptr, *a = nullptr, *b = nullptr, *c = nullptr;

 private:
  [[nodiscard]] std::string name(const char* rest) const { return prefix_ + rest; }

  std::string prefix_;
  Product& product_;
};

/// The problem that a Product is.
inline Problem problem_of(int m, int n, int k, int batch = 1, bool bias = false) {
  return packed({.trans_a = Trans::transpose,
                 .bias = bias,
                 .beta_zero = false,
                 .m = m,
                 .n = n,
                 .k = k,
                 .batch = batch});
}

}  // namespace gemmsmith::test
