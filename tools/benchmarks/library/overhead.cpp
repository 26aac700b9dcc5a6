#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "runtime/api/internals.h"
#include "solutiondb/store.h"
#include "tools/benchmarks/library/benchmarks.h"
#include "tuner/measure/vendors/blas_api.h"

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

double time_us(const Action& action, int calls = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
}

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
  Subject(const std::string& database, const std::shared_ptr<Device>& device) : device(*device) {
    const Catalog catalog = Store::open_for_reading(database).catalog(device->info());
    for (const Winner& winner : catalog.winners) {
      const Problem& p = winner.problem;
      const bool plain = p.op == Op::gemm && p.batch == 1 && p.batch_kind == BatchKind::strided && !p.bias &&
                         accumulator_of(p.type) == Type::f32 && winner.math == Math::ieee;
      if (plain && lay_out(p, winner.solution).steps.size() == 1 &&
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
    const double result = median_us(run, kRuns, [this] { device.synchronize(stream.get()); });
    device.synchronize(stream.get());
    return result;
  }

  Device& device;
  Problem problem;
  OwnedStream stream = device.create_stream();
  Buffer a, b, d, workspace = device.allocate(kWorkspaceBytes);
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
class Cublas {
 public:
  explicit Cublas(const Subject& subject) : subject_(subject) {
    GEMMSMITH_CUBLAS_ENTRIES(GEMMSMITH_BIND_ENTRY)
#define GEMMSMITH_BIND_LT(name, ...) lt.bind(name, "cublasLt" #name);
    GEMMSMITH_LT_ENTRIES(GEMMSMITH_BIND_LT)
  }

  [[nodiscard]] Costs costs() const {
    blas::Handle handle = nullptr;
    const auto open = [&] { check(cublasCreate_v2(&handle)); };
    Costs costs{time_us(open), median_us(open, 1, [&] { cublasDestroy_v2(handle); })};
    time_heuristic(costs);
    check(cublasSetStream_v2(handle, subject_.stream.get()));
    check(cublasSetWorkspace_v2(handle, subject_.workspace.get(), kWorkspaceBytes));
    const Problem& p = subject_.problem;
    const int in = blas::kDataTypes(p.type);
    costs.run = subject_.run_us([&] {
      check(cublasGemmEx(handle, blas::kCublasWords.trans(p.trans_a), blas::kCublasWords.trans(p.trans_b),
                         p.m, p.n, p.k, &subject_.alpha, subject_.a.get(), in, p.lda, subject_.b.get(), in,
                         p.ldb, &subject_.beta, subject_.d.get(), blas::kDataTypes(p.out_type), p.ldd,
                         blas::kCublasComputeTypes(p.type), blas::kCublasDefaultAlgorithm));
    });
    return costs;
  }

 private:
  static void check(int status) {
    if (status != 0) throw Error(fmt::format("cuBLAS failed with status {}", status));
  }

  /// With the descriptors made beforehand. Later lookups find the heuristic's own cache warm.
  void time_heuristic(Costs& costs) const {
    const Problem& p = subject_.problem;
    const blas::LtDialect& words = blas::kCublasLt;
    blas::Handle handle = nullptr, operation = nullptr, preference = nullptr;
    check(Create(&handle));
    check(MatmulDescCreate(&operation, words.compute_type(p.type), blas::kDataTypes(Type::f32)));
    for (const auto& [attribute, trans] : {std::pair{words.trans_a, p.trans_a}, {words.trans_b, p.trans_b}}) {
      const int value = words.trans(trans);
      check(MatmulDescSetAttribute(operation, attribute, &value, sizeof value));
    }
    check(MatmulPreferenceCreate(&preference));
    check(MatmulPreferenceSetAttribute(preference, words.max_workspace, &kWorkspaceBytes,
                                       sizeof kWorkspaceBytes));
    const auto layout_of = [&](Operand operand) {
      const Storage matrix = storage_of(p, operand);
      blas::Handle layout = nullptr;
      check(
          MatrixLayoutCreate(&layout, blas::kDataTypes(matrix.type), matrix.rows, matrix.columns, matrix.ld));
      return layout;
    };
    blas::Handle a = layout_of(Operand::a), b = layout_of(Operand::b), d = layout_of(Operand::d);
    std::vector<std::byte> pick(words.pick_bytes);
    int found = 0;
    time_lookups(
        [&] {
          check(MatmulAlgoGetHeuristic(handle, operation, a, b, d, d, preference, 1, pick.data(), &found));
        },
        costs);
  }

  const Subject& subject_;
  const SharedLibrary lt{in_cuda({"libcublasLt.so.13", "libcublasLt.so.12"}), "cublasLtCreate"};
  const SharedLibrary library{lt.beside({"libcublas.so.13", "libcublas.so.12"}), "cublasCreate_v2"};
  GEMMSMITH_CUBLAS_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
  GEMMSMITH_LT_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
};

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
    print("cuBLAS", Cublas(subject).costs());
    fmt::print("cuBLAS's are cublasCreate, cublasLtMatmulAlgoGetHeuristic and cublasGemmEx.\n");
  }
  fmt::print(
      "Of each open, {:.0f} us go to the device. Our first lookup decodes a shipped database,\n"
      "asks the device for its clocks, and loads a kernel.\n",
      median_us([] { open_device(""); }, 1));
}

}  // namespace gemmsmith
