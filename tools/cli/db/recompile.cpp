#include "tools/cli/db/recompile.h"

#include <set>

#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "runtime/cost_model.h"
#include "solutiondb/contents.h"
#include "tuner/candidates.h"

namespace gemmsmith::cli {
namespace {

class Recompiler {
 public:
  explicit Recompiler(const Catalog& exported)
      : arch_(&architecture(exported.device.arch)),
        compiler_(*arch_),
        result_{.catalog = {.device = exported.device}} {
    // Queued first, they compile side by side. A name that fails is reported with the rows that it costs.
    for (const KernelPtr& kernel : kernels_of(exported)) {
      try {
        queued(kernel->info.name);
      } catch (const InputError&) {
        continue;
      }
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
    winner.solution = compiled(exported.solution);
    const Layout layout = legal_layout(winner.problem, winner.solution);
    if (identity_of(winner.solution) != identity_of(exported.solution)) {
      result_.demoted += winner.measured ? 1 : 0;
      winner.measured = false;
      winner.evidence = {.time_us = estimate_us(layout, winner.solution, result_.catalog.device),
                         .date = exported.evidence.date,
                         .versions = {.compiler = compiler_.version()}};
    }
    result_.catalog.winners.push_back(std::move(winner));
  }

  void add(Pin pin) {
    if (pin.solution) {
      pin.solution = compiled(*pin.solution);
      legal_layout(pin.problem, *pin.solution);
    }
    result_.catalog.pins.push_back(std::move(pin));
  }

  void add(const Solution& fallback) { result_.catalog.fallbacks.push_back(compiled(fallback)); }

  void add_todays_fallbacks(const std::vector<Winner>& winners) {
    std::set<std::string> names;
    for (const Solution& fallback : result_.catalog.fallbacks) names.insert(fallback.name());
    std::set<std::tuple<Op, Type, Type>> kinds;
    for (const Winner& winner : winners) {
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

  static Layout legal_layout(const Problem& problem, const Solution& solution) {
    Layout layout = lay_out(problem, solution);
    if (layout.refusal != nullptr) throw Error(solution.name() + ": " + layout.refusal);
    return layout;
  }

  const Architecture* arch_;
  Compiler compiler_;
  std::map<std::string, std::shared_future<KernelPtr>> kernels_;
  Recompiled result_;
};

}  // namespace

Recompiled recompile(const Catalog& exported) {
  Recompiler recompiler(exported);
  const auto add_all = [&recompiler](const auto& rows) {
    for (const auto& row : rows) recompiler.try_row([&] { recompiler.add(row); });
  };
  add_all(exported.fallbacks);
  if (!recompiler.result().lost.empty()) recompiler.add_todays_fallbacks(exported.winners);
  add_all(exported.winners);
  add_all(exported.pins);
  return std::move(recompiler.result());
}

}  // namespace gemmsmith::cli
