#include "tuner/live_lab.h"

#include <fmt/core.h>

#include <utility>

#include "base/host.h"
#include "codegen/generator.h"
#include "runtime/cost_model.h"

namespace gemmsmith::tuner {
namespace {

/// Small ragged problems of the same operation and signature, in every layout.
std::set<Problem> probes_like(Problem probe) {
  const Form c = info_of(probe.op).c;
  // All that is not set here stays, so a new field of the signature needs no line.
  probe.compute = Compute::standard;
  probe.diag = Diag::non_unit;
  probe.batch_kind = BatchKind::strided;
  probe.bias = probe.gram = false;
  probe.beta_zero = !takes_c(probe);
  probe.m = probe.activation == Activation::swiglu ? 2 * 139 : 139;
  probe.n = c == Form::general ? 71 : 139;
  probe.k = signature_of(probe).scales_along_k() ? kScaleChunk + 45 : 45;
  probe.batch = 1;
  if (probe.groups != 0) probe.groups = 5;
  std::set<Problem> probes;
  for (int layout = 0; layout < 16; ++layout) {
    const auto bit = [layout](int place) { return (layout >> place & 1) != 0; };
    probe.trans_a = !bit(0) ? Trans::none : c == Form::hermitian ? Trans::conjugate : Trans::transpose;
    probe.trans_b = bit(1) ? Trans::transpose : Trans::none;
    probe.side = bit(2) ? Side::right : Side::left;
    probe.uplo = bit(3) ? Uplo::lower : Uplo::upper;
    probes.insert(packed(probe));
  }
  return probes;
}

}  // namespace

LiveLab::LiveLab(const TuningJob& job, const DeviceInfo& device, std::vector<Card*> cards)
    : job_(job), cards_(std::move(cards)), arch_(architecture(device.arch)), compiler_(arch_) {
  facilities_ = {.device = device,
                 .versions = cards_.empty() ? Versions{} : cards_.front()->versions(),
                 .cards = static_cast<int>(cards_.size()),
                 .threads_per_card = arch_.is_gpu() ? 3 : 1,
                 .cores = usable_cores()};
  facilities_.vendor_has_algorithms = arch_.is_gpu() && !facilities_.versions.vendor.empty();
  facilities_.versions.compiler = compiler_.version();
}

History LiveLab::open_database() {
  Store store = Store::open_for_writing(job_.database);
  const DeviceInfo& device = facilities_.device;
  Catalog catalog = store.catalog(device);
  History history{std::move(catalog.winners), store.measurements(device), store.workloads(),
                  std::move(catalog.runners_up)};
  store.transaction([&] {
    // What is assumed of an absent device must not replace what was read from a real one.
    if (!cards_.empty()) store.put_device(device);
    for (const Workload& workload : job_.workloads) store.put_workload(workload);
  });
  writer_.emplace(std::move(store));
  return history;
}

void LiveLab::heed_stop() const {
  if (job_.stop != nullptr && *job_.stop) throw Interrupted();
}

std::vector<Candidate> LiveLab::candidates(const Problem& problem, Math math) {
  heed_stop();
  return job_.candidates(problem, math, facilities_.device);
}

std::string LiveLab::identity(const Kernel& kernel) {
  if (!kernel.id.empty()) return kernel.id;
  return compiler_.id_of(kernel.source.empty() ? generate_source(kernel.info.name, arch_) : kernel.source);
}

KernelPtr LiveLab::renewed(const KernelPtr& kernel) try {
  return kernel_named(kernel->info.name, arch_);
} catch (const InputError&) {
  return kernel;
}

void LiveLab::submit(const Solution& solution) {
  for (const auto& [role, kernel] : solution.kernels) {
    if (kernel->code.empty()) compiler_.submit(kernel);
  }
}

void LiveLab::request(const Solution& solution) {
  // Compiling in the background would disturb the CPU's timings.
  if (arch_.is_gpu() || cards_.empty()) submit(solution);
}

Trial LiveLab::await(const Solution& solution, const Budget& budget) {
  Trial trial{solution};
  for (auto& [role, kernel] : trial.solution.kernels) {
    if (kernel->code.empty()) {
      const std::shared_future<KernelPtr> compiled = compiler_.submit(kernel);
      while (compiled.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        heed_stop();
        if (budget.left() < 0) throw OutOfTime();
      }
      try {
        kernel = compiled.get();
      } catch (const CompileError& error) {
        trial.failure = {Outcome::compile_failed, error.what(), kernel->info.name};
      }
    }
    // A persistent kernel may park words that it needs only between tiles, or in its slowest store.
    const int harmless = kernel->info.persistent ? 192 : 0;
    if (const int spilled = kernel->resources.spill_bytes; spilled > harmless && !trial.failure) {
      trial.failure = {Outcome::spilled, fmt::format("{} spills {} bytes", kernel->info.name, spilled),
                       kernel->info.name};
    }
  }
  return trial;
}

Trial LiveLab::build(const Solution& solution) {
  submit(solution);
  return await(solution, Budget{});
}

BatchResult LiveLab::run(int card, const Batch& batch) {
  heed_stop();
  for (const BatchEntry& entry : batch.entries) submit(entry.solution);
  BatchResult result;
  for (const BatchEntry& entry : batch.entries)
    result.trials.push_back(await(entry.solution, job_.goals.budget));
  cards_.at(card)->run(batch, result);
  return result;
}

void LiveLab::record(Findings findings) {
  for (const Measurement& row : findings.measurements) {
    if (row.outcome == Outcome::timed) continue;
    const std::scoped_lock lock(mutex_);
    const std::string kernel = row.solution.main_kernel().info.name;
    failures_.try_emplace({row.outcome, kernel}, FailureGroup{row})
        .first->second.problems.insert(row.problem);
  }
  writer_->post([findings = std::move(findings), device = facilities_.device](Store& store) {
    if (!findings.measurements.empty()) store.put_measurements(device, findings.measurements);
    for (const Winner& winner : findings.winners) store.put_winner(device, winner);
    for (const Winner& runner_up : findings.runners_up) store.put_runner_up(device, runner_up);
    for (const Winner& best : findings.bests) store.put_best(device, best);
  });
}

void LiveLab::show(const Progress& progress) {
  if (job_.show) job_.show(facilities_.device, progress);
}

std::vector<FailureGroup> LiveLab::failures() const {
  const std::scoped_lock lock(mutex_);
  std::vector<FailureGroup> all;
  all.reserve(failures_.size());
  for (const auto& [key, group] : failures_) all.push_back(group);
  return all;
}

void LiveLab::request_fallbacks() {
  std::set<std::pair<Op, Signature>> kinds;
  for (const Workload& workload : job_.workloads) {
    for (const WorkloadEntry& entry : workload.entries) {
      const Problem& problem = entry.problem;
      if (!kinds.emplace(problem.op, signature_of(problem)).second) continue;
      for (Solution& fallback : fallbacks_for(problem, facilities_.device)) {
        submit(fallback);
        fallbacks_.emplace_back(problem, std::move(fallback));
      }
    }
  }
}

/// On each probe that it accepts. `problem` becomes the one that it failed on.
std::optional<Failure> LiveLab::check_fallback(Problem& problem, const Solution& fallback) {
  for (const Problem& probe : probes_like(problem)) {
    const Layout layout = lay_out(probe, fallback);
    if (layout.refusal != nullptr || cards_.empty()) continue;
    const BatchEntry entry{fallback, estimate_us(layout, fallback, facilities_.device), true};
    BatchResult result{.trials = {Trial{fallback}}};
    cards_.front()->run({probe, {entry}, {.samples = 0}}, result);
    problem = probe;
    if (result.failure) throw Error("cannot check kernels on this device: " + result.failure->detail);
    if (result.trials.front().failure) return result.trials.front().failure;
  }
  return {};
}

bool LiveLab::store_fallbacks() {
  bool all_stored = true;
  for (int done = 0; auto& [problem, fallback] : fallbacks_) {
    show({"preparing fallbacks", done++, static_cast<int>(fallbacks_.size())});
    Trial trial = build(fallback);
    // A fallback that spills is slow, but it is still right.
    if (trial.failure && trial.failure->outcome == Outcome::spilled) trial.failure.reset();
    if (!trial.failure) trial.failure = check_fallback(problem, trial.solution);
    if (trial.failure) {
      record({.measurements = {failure_row(*this, problem, trial.solution, *trial.failure)}});
      all_stored = false;
    } else {
      writer_->post([solution = trial.solution, device = facilities_.device](Store& store) {
        store.put_fallback(device, solution);
      });
    }
  }
  return all_stored;
}

}  // namespace gemmsmith::tuner
