#include <fmt/core.h>

#include <filesystem>
#include <functional>

#include "runtime/api/internals.h"
#include "runtime/vendors/matmul_lt.h"
#include "solutiondb/store.h"
#include "tools/benchmarks/library/benchmarks.h"

namespace gemmsmith {
namespace {

using Action = std::function<void()>;

/// Few enough launches to fit the driver's queue, so that the host never waits for the device.
constexpr int kRuns = 100;
constexpr int kLookups = 2000;
constexpr size_t kWorkspaceBytes = 32 << 20;

/// Microseconds of the host.
struct Costs {
  double first_open, later_open, first_lookup, lookup, run;
};

/// `between` is not timed.
double median_us(
    const Action& action, int calls, const Action& between = [] {}) {
  std::vector<double> samples(11);
  for (double& sample : samples) {
    between();
    sample = time_us(action, calls);
  }
  return quantile(samples, 0.5);
}

void time_lookups(const Action& lookup, Costs& costs) {
  costs.first_lookup = time_us(lookup);
  costs.lookup = median_us(lookup, kLookups);
}

/// The smallest plain GEMM whose winner is one launch, and zeroed operands for it.
struct Subject {
  Subject(const std::string& database, const std::shared_ptr<Device>& device) : device(device) {
    const Catalog catalog = Store::open_for_reading(database).catalog(device->info());
    for (const Winner& winner : catalog.winners) {
      const Problem& p = winner.problem;
      const bool plain = p.op == Op::gemm && p.batch == 1 && p.batch_kind == BatchKind::strided && !p.bias &&
                         p.compute == Compute::standard && accumulator_of(p.type) == Type::f32 &&
                         winner.math == Math::ieee;
      if (plain && lay_out(p, winner.solution).launches.size() == 1 &&
          (problem.m == 0 || flops(p) < flops(problem))) {
        problem = p;
      }
    }
    if (problem.m == 0)
      throw InputError(database + ": it has no single-launch GEMM with FP32 sums for this device");
    for (auto [buffer, operand] : {std::pair{&a, Operand::a}, {&b, Operand::b}, {&d, Operand::d}}) {
      const Storage matrix = storage_of(problem, operand);
      const size_t bytes = matrix.span(1) * size_of(matrix.type);
      *buffer = device->allocate(bytes);
      device->fill(buffer->get(), 0, bytes, stream.get());
    }
  }

  [[nodiscard]] double run_us(const Action& run) const {
    const double result = median_us(run, kRuns, [this] { device->synchronize(stream.get()); });
    device->synchronize(stream.get());
    return result;
  }

  std::shared_ptr<Device> device;
  Problem problem;
  OwnedStream stream = device->create_stream();
  Buffer a, b, d, workspace = device->allocate(kWorkspaceBytes);
  float alpha = 1, beta = 0;
};

Costs our_costs(const std::string& database, const Subject& subject) {
  const auto check = [](gemmsmith_status status) {
    if (status != GEMMSMITH_OK) throw Error(gemmsmith_last_error());
  };
  gemmsmith_handle* handle = nullptr;
  const auto open = [&] { check(gemmsmith_open(database.c_str(), nullptr, &handle)); };
  Costs costs{time_us(open), median_us(open, 1, [&] { gemmsmith_close(handle); })};
  const Handle owner(handle, &gemmsmith_close);

  const gemmsmith_problem problem = to_c(subject.problem);
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  time_lookups(
      [&] { check(gemmsmith_select(handle, &problem, GEMMSMITH_MATH_IEEE, kWorkspaceBytes, &selection)); },
      costs);
  const gemmsmith_call call{.size = sizeof call,
                            .a = subject.a.get(),
                            .b = subject.b.get(),
                            .d = subject.d.get(),
                            .alpha = &subject.alpha,
                            .beta = &subject.beta,
                            .workspace = subject.workspace.get(),
                            .workspace_bytes = kWorkspaceBytes,
                            .stream = subject.stream.get()};
  costs.run = subject.run_us([&] { check(gemmsmith_run(selection.solution, &call)); });
  return costs;
}

/// Loading its libraries is not counted against it.
Costs cublas_costs(const Subject& subject) {
  using blas::kCublas;
  const blas::CublasApi api;
  void* handle = nullptr;
  const auto open = [&] { check_cublas(api.cublasCreate_v2(&handle)); };
  Costs costs{time_us(open), median_us(open, 1, [&] { api.cublasDestroy_v2(handle); })};

  // The descriptors are made beforehand. Later lookups find the heuristic's own cache warm.
  const Problem& p = subject.problem;
  const auto library = blas::open_cublaslt();
  const auto& lt = dynamic_cast<const blas::MatmulLt&>(*library);
  const auto descriptors = lt.descriptors_of(p);
  const auto preference = lt.preference_for(p, kWorkspaceBytes);
  std::vector<std::byte> pick(blas::kCublasLt.heuristic_result_bytes);
  time_lookups(
      [&] {
        if (!descriptors || lt.ask_heuristic(*descriptors, preference, pick) != 1)
          throw Error("cuBLASLt has no algorithm for " + describe(p));
      },
      costs);

  check_cublas(api.cublasSetStream_v2(handle, subject.stream.get()));
  check_cublas(api.cublasSetWorkspace_v2(handle, subject.workspace.get(), kWorkspaceBytes));
  const int in = kCublas.types(p.type);
  costs.run = subject.run_us([&] {
    check_cublas(api.cublasGemmEx(handle, kCublas.options.trans(p.trans_a), kCublas.options.trans(p.trans_b),
                                  p.m, p.n, p.k, &subject.alpha, subject.a.get(), in, p.lda, subject.b.get(),
                                  in, p.ldb, &subject.beta, subject.d.get(), kCublas.types(p.out_type), p.ldd,
                                  kCublas.compute_type(p), kCublas.default_algorithm));
  });
  return costs;
}

void print(const char* who, const Costs& costs) {
  fmt::print("{:<10} {:>12.0f} {:>12.0f} {:>12.0f} {:>10.3f} {:>10.2f}\n", who, costs.first_open,
             costs.later_open, costs.first_lookup, costs.lookup, costs.run);
}

}  // namespace

void measure_overhead(const std::string& database) {
  const std::shared_ptr<Device> device = open_device("");
  device->make_current();
  const Subject subject(database, device);
  fmt::print(
      "{}, a database of {} bytes, {}\nhost us      first open   later open first lookup     lookup        "
      "run\n",
      device->info().model, std::filesystem::file_size(database), describe(subject.problem));
  print("gemmsmith", our_costs(database, subject));
  if (device->info().platform == Platform::cuda) {
    print("cuBLAS", cublas_costs(subject));
    fmt::print("cuBLAS's are cublasCreate, cublasLtMatmulAlgoGetHeuristic and cublasGemmEx.\n");
  }
  fmt::print("Of each open, {:.0f} us go to the device. Our first lookup loads a kernel.\n",
             median_us([] { open_device(""); }, 1));
}

}  // namespace gemmsmith
