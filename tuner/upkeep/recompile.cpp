#include "tuner/upkeep/recompile.h"

#include <set>

#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "problems/support.h"
#include "runtime/cost_model.h"
#include "solutiondb/contents.h"
#include "tuner/candidates.h"

namespace gemmsmith {
namespace {

class Recompiler {
 public:
  explicit Recompiler(const DeviceInfo& device)
      : arch_(&architecture(device.arch)), compiler_(*arch_), result_{.catalog = {.device = device}} {}

  /// Queued together, they compile side by side. One that fails is reported with the rows that it costs.
  void compile(const std::vector<KernelPtr>& kernels, const std::function<void(size_t, size_t)>& progress) {
    std::vector<std::shared_future<KernelPtr>> queue;
    for (const KernelPtr& kernel : kernels) {
      try {
        queue.push_back(queued(kernel->info.name));
      } catch (const InputError&) {
        continue;
      }
    }
    for (size_t done = 0; done < queue.size(); ++done) {
      progress(done, queue.size());
      queue[done].wait();
    }
  }

  /// Runs `add`; a kernel that is gone or no longer compiles costs that one row.
  void try_row(const std::function<void()>& add) {
    try {
      add();
    } catch (const Error& error) {
      const std::string reason = error.what();
      ++result_.lost[reason.substr(0, reason.find('\n'))];
    }
  }

  void add(const Winner& exported) {
    Winner winner = exported;
    winner.solution = fitted(winner.problem, compiled(exported.solution));
    if (identity_of(winner.solution) != identity_of(exported.solution)) {
      result_.demoted += winner.measured ? 1 : 0;
      winner.measured = winner.checked = false;
      Evidence& evidence = winner.evidence;
      evidence.error.reset();
      evidence.search.clear();
      if (!evidence.vendor_us || winner.solution.settings != exported.solution.settings) {
        const Layout layout = lay_out(winner.problem, winner.solution);
        evidence = {.time_us = estimate_us(layout, winner.solution, result_.catalog.device),
                    .date = exported.evidence.date,
                    .versions = {.compiler = compiler_.version()}};
      }
    }
    result_.catalog.winners.push_back(std::move(winner));
  }

  void add(Pin pin) {
    if (pin.solution) pin.solution = fitted(pin.problem, compiled(*pin.solution));
    result_.catalog.pins.push_back(std::move(pin));
  }

  void add(const Solution& fallback) { result_.catalog.fallbacks.push_back(compiled(fallback)); }

  void add_todays_fallbacks(const std::vector<Winner>& winners) {
    std::set<std::string> names;
    for (const Solution& fallback : result_.catalog.fallbacks) names.insert(fallback.name());
    std::set<std::tuple<Op, Type, Type>> kinds;
    for (const Winner& winner : winners) {
      if (why_unsupported(winner.problem)) continue;
      if (!kinds.emplace(winner.problem.op, winner.problem.type, winner.problem.out_type).second) continue;
      for (const Solution& fallback : fallbacks_for(winner.problem, result_.catalog.device)) {
        if (names.insert(fallback.name()).second) add(fallback);
      }
    }
  }

  Recompiled& result() { return result_; }

 private:
  std::shared_future<KernelPtr> queued(const std::string& name) {
    const auto known = kernels_.find(name);
    if (known != kernels_.end()) return known->second;
    return kernels_.emplace(name, compiler_.submit(kernel_named(name, *arch_))).first->second;
  }

  Solution compiled(const Solution& exported) {
    Solution solution{.plan = exported.plan, .settings = exported.settings};
    for (const auto& entry : exported.kernels) {
      const KernelPtr kernel = queued(entry.second->info.name).get();
      solution.kernels[kernel->info.role] = kernel;
    }
    return solution;
  }

  /// With its own settings, unless today's kernels refuse them.
  [[nodiscard]] Solution fitted(const Problem& problem, Solution solution) const {
    if (const auto why = why_unsupported(problem)) throw Error(*why);
    const Layout layout = lay_out(problem, solution);
    if (layout.refusal == nullptr) return solution;
    const auto best = best_settings(problem, solution, result_.catalog.device, SIZE_MAX);
    if (!best) throw Error(solution.name() + ": " + layout.refusal);
    solution.settings = best->settings;
    return solution;
  }

  const Architecture* arch_;
  Compiler compiler_;
  std::map<std::string, std::shared_future<KernelPtr>> kernels_;  ///< By exported name.
  Recompiled result_;
};

}  // namespace

Recompiled recompile(const Catalog& exported, const std::function<void(size_t, size_t)>& progress) {
  Recompiler recompiler(exported.device);
  recompiler.compile(kernels_of(exported), progress);
  const auto add_all = [&recompiler](const auto& rows) {
    for (const auto& row : rows) recompiler.try_row([&] { recompiler.add(row); });
  };
  add_all(exported.fallbacks);
  if (!recompiler.result().lost.empty()) recompiler.add_todays_fallbacks(exported.winners);
  add_all(exported.winners);
  add_all(exported.pins);
  return std::move(recompiler.result());
}

}  // namespace gemmsmith
