#include "tuner/measure/elementwise.h"

#include <fmt/core.h>

#include <utility>

#include "tuner/measure/instruments.h"

namespace gemmsmith::measure {
namespace {

constexpr int kThreads = 128, kColumns = 4;

int64_t rows_of_d(const Problem& pass) { return storage_of(pass, Operand::d).rows; }

/// 16 bytes of D, if every column starts on such a boundary.
int rows_of_a_thread(const Problem& pass) {
  const int widest = 16 / size_of(pass.out_type);
  const int64_t of_c = pass.beta_zero ? 0 : pass.ldc | pass.stride_c;
  return (rows_of_d(pass) | pass.ldd | pass.stride_d | of_c) % widest == 0 ? widest : 1;
}

}  // namespace

KernelPtr elementwise_kernel(const TwoSteps& steps, const Architecture& arch) {
  const Problem& pass = steps.pass;
  std::string macros;
  const auto define = [&macros](const char* name, auto value) {
    macros += fmt::format("#define {} {}\n", name, value);
  };
  for (const char* name : {"TYPE", "TYPE_B"}) define(name, name_of(steps.product.out_type));
  define("OUT_TYPE", name_of(pass.out_type));
  define("ACTIVATION", name_of(pass.activation));
  define("WITH_FUSION", 1);
  for (const auto& [name, value] : {std::pair<const char*, int>{"THREADS", kThreads},
                                    {"ROWS", rows_of_a_thread(pass)},
                                    {"COLUMNS", kColumns},
                                    {"ALPHA", steps.pass_takes_alpha},
                                    {"BETA", !pass.beta_zero},
                                    {"BIAS", pass.bias},
                                    {"AUX", pass.aux},
                                    {"SCALE_A", static_cast<int>(pass.scale_a)},
                                    {"SCALE_B", static_cast<int>(pass.scale_b)}}) {
    define(name, value);
  }
  return kernel_from("elementwise.hip", arch, kThreads, macros);
}

Runner elementwise_pass(const TwoSteps& steps, std::shared_ptr<Module> kernel) {
  const Problem& pass = steps.pass;
  const int64_t threads = rows_of_d(pass) / rows_of_a_thread(pass) * ceil_div(pass.n, kColumns) * pass.batch;
  const Grid grid{.blocks = static_cast<unsigned>(ceil_div(threads, kThreads))};
  return [steps, grid, kernel = std::move(kernel)](const Call& call) {
    const Problem &product = steps.product, &p = steps.pass;
    const KernelArgs args{.a = {const_cast<void*>(call.a), product.ldd, product.stride_d},
                          .c = {const_cast<void*>(call.c), p.ldc, p.stride_c},
                          .d = {call.d, p.ldd, p.stride_d},
                          .alpha = call.alpha,
                          .beta = call.beta,
                          .bias = call.bias,
                          .m = p.m,
                          .n = p.n,
                          .batch = p.batch,
                          .scale_a = call.scale_a,
                          .scale_b = call.scale_b,
                          .aux = call.aux};
    if (grid.blocks != 0) kernel->launch(grid, {args}, call.stream);
  };
}

}  // namespace gemmsmith::measure
