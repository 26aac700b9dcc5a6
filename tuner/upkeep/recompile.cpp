#include "tuner/upkeep/recompile.h"

#include <set>
#include <utility>

#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "problems/support.h"
#include "runtime/cost_model.h"
#include "solutiondb/contents.h"
#include "tuner/candidates.h"

namespace gemmsmith {
namespace {

/// Today's kernels, by the names that an export uses. Several names may lead to one kernel.
class Successors {
 public:
  explicit Successors(const DeviceInfo& device) : arch_(&architecture(device.arch)), compiler_(*arch_) {}

  /// Throws InputError if the name leads nowhere.
  std::shared_future<KernelPtr> queued(const std::string& name) {
    const auto known = kernels_.find(name);
    if (known != kernels_.end()) return known->second;
    return kernels_[name] = compiler_.submit(successor_of(name, *arch_));
  }

  Solution compiled(const Solution& exported) {
    Solution solution{.plan = exported.plan, .settings = exported.settings};
    for (const auto& entry : exported.kernels) {
      const KernelPtr kernel = queued(entry.second->info.name).get();
      solution.kernels[kernel->info.role] = kernel;
    }
    return solution;
  }

 private:
  const Architecture* arch_;
  Compiler compiler_;
  std::map<std::string, std::shared_future<KernelPtr>> kernels_;
};

/// `solution` with its own settings or, if its kernels now refuse them, the cost model's.
Solution fitted(Solution solution, const Problem& problem, const DeviceInfo& device) {
  if (const auto why = why_unsupported(problem)) throw Error(*why);
  const Layout layout = lay_out(problem, solution);
  if (layout.refusal == nullptr) return solution;
  const auto best = best_settings(problem, solution, device, SIZE_MAX);
  if (!best) throw Error(solution.name() + ": " + layout.refusal);
  solution.settings = best->settings;
  return solution;
}

Winner imported(const Winner& exported, Successors& today, const DeviceInfo& device) {
  Winner winner = exported;
  winner.solution = fitted(today.compiled(exported.solution), winner.problem, device);
  if (identity_of(winner.solution) == identity_of(exported.solution)) return winner;
  winner.measured = winner.checked = false;
  winner.evidence.error.reset();
  winner.evidence.search.clear();
  if (has_stale_speedup(winner) && winner.solution.settings == exported.solution.settings) return winner;
  winner.evidence = {
      .time_us = estimate_us(lay_out(winner.problem, winner.solution), winner.solution, device),
      .date = exported.evidence.date,
      .versions = {.compiler = winner.solution.main_kernel().compiler}};
  return winner;
}

std::vector<Solution> todays_fallbacks(const Catalog& catalog) {
  std::vector<Solution> fallbacks;
  std::set<std::pair<Op, Signature>> seen;
  for (const Winner& winner : catalog.winners) {
    const Problem& p = winner.problem;
    if (why_unsupported(p) || !seen.emplace(p.op, signature_of(p)).second) continue;
    for (Solution& fallback : fallbacks_for(p, catalog.device)) fallbacks.push_back(std::move(fallback));
  }
  return fallbacks;
}

}  // namespace

Recompiled recompile(const Catalog& exported, const std::function<void(size_t, size_t)>& progress) {
  const DeviceInfo& device = exported.device;
  Successors today(device);
  std::vector<std::shared_future<KernelPtr>> queue;
  for (const KernelPtr& kernel : kernels_of(exported)) {
    try {
      queue.push_back(today.queued(kernel->info.name));
    } catch (const InputError&) {
      continue;  // It is reported below, with the rows that it costs.
    }
  }
  for (size_t done = 0; done < queue.size(); ++done) {
    progress(done, queue.size());
    queue[done].wait();
  }

  Recompiled result{.catalog = {.device = device}};
  const auto each_row = [&result](const auto& rows, const auto& add) {
    for (const auto& row : rows) {
      try {
        add(row);
      } catch (const Error& error) {
        const std::string reason = error.what();
        ++result.lost[reason.substr(0, reason.find('\n'))];
      }
    }
  };
  const auto add_fallback = [&](const Solution& row) {
    result.catalog.fallbacks.push_back(today.compiled(row));
  };
  each_row(exported.fallbacks, add_fallback);
  if (!result.lost.empty()) each_row(todays_fallbacks(exported), add_fallback);
  each_row(exported.winners, [&](const Winner& row) {
    const Winner& winner = result.catalog.winners.emplace_back(imported(row, today, device));
    if (row.measured && !winner.measured) ++result.demoted;
  });
  each_row(exported.runners_up,
           [&](const Winner& row) { result.catalog.runners_up.push_back(imported(row, today, device)); });
  each_row(exported.pins, [&](Pin pin) {
    if (pin.solution) pin.solution = fitted(today.compiled(*pin.solution), pin.problem, device);
    result.catalog.pins.push_back(std::move(pin));
  });
  return result;
}

}  // namespace gemmsmith
