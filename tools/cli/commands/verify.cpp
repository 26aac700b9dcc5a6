// gemmsmith verify: checks the whole output of what a database serves.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "runtime/selection/selector.h"
#include "solutiondb/contents.h"
#include "tools/cli/evaluating.h"
#include "tools/cli/flags.h"
#include "tools/cli/scoreboard.h"
#include "tools/cli/table.h"
#include "tuner/upkeep/staleness.h"

namespace gemmsmith::cli {
namespace {

/// A problem, a math mode and a limit on workspace.
using Check = std::tuple<Problem, Math, size_t>;

/// One line of the table.
struct TypeSummary {
  int checked = 0, passed = 0;
  double error = 0, redone = 0;
};

/// The imported winner that `evaluation` has just run on its own problem, if that changes its `checked`.
std::optional<Winner> with_new_verdict(const Choice& choice, const Problem& problem,
                                       const Evaluation& evaluation) {
  const Winner* winner = choice.winner;
  if (winner == nullptr || winner->problem != problem || !has_stale_speedup(*winner)) return std::nullopt;
  // The library takes another solution where the selector's does not load.
  const bool ran = choice.match != Match::none &&
                   identity_of(choice.solution) == identity_of(winner->solution) &&
                   evaluation.kernel == winner->solution.main_kernel().info.name;
  if (!ran || winner->checked == evaluation.verdict.passed) return std::nullopt;
  Winner changed = *winner;
  changed.checked = evaluation.verdict.passed;
  return changed;
}

void save_verdicts(const std::string& path, const DeviceInfo& device, const std::vector<Winner>& winners) {
  const std::string which = counted(std::ssize(winners), "imported winner");
  try {
    Store store = Store::open_for_writing(path);
    fmt::print("Recorded the check of {}. The drop-in serves only those that passed.\n",
               counted(record_checks(store, device, winners), "imported winner"));
  } catch (const Error& error) {
    fmt::print(stderr, "The check of {} is not recorded, so the drop-in will not act on it: {}\n", which,
               printable(error.what()));
  }
}

/// A check vouches only for the kind of device that it ran on.
void note_foreign_winners(const std::vector<Catalog>& catalogs, const DeviceInfo& device) {
  for (const Catalog& catalog : catalogs) {
    const int64_t waiting = std::ranges::count_if(catalog.winners, awaits_check);
    if (waiting == 0 || catalog.device.same_kind(device)) continue;
    fmt::print(
        "No check is recorded for {} of another kind of device, {}: this is {}. Run `gemmsmith verify` "
        "there, or `gemmsmith tune` here.\n",
        counted(waiting, "imported winner"), label_of(catalog.device), label_of(device));
  }
}

/// An empty workload stands for the database's own problems.
std::set<Check> tasks_for(const Flags& flags, const Workload& workload,
                          const std::vector<Catalog>& catalogs) {
  const std::optional<Math> only = from_name<Math>(flags.math);
  std::set<Problem> problems;
  std::map<Problem, Math> other_modes;
  for (const WorkloadEntry& entry : workload.entries) problems.insert(entry.problem);
  for (const Catalog& catalog : catalogs) {
    for (const Winner& winner : catalog.winners) {
      if (workload.entries.empty()) problems.insert(winner.problem);
      if (winner.math != Math::ieee) other_modes[winner.problem] = winner.math;
    }
    for (const Pin& pin : catalog.pins) {
      if (workload.entries.empty()) problems.insert(pin.problem);
    }
  }
  if (problems.empty()) {
    throw InputError(
        fmt::format("{}: it has no problems to check; name a log, or run `gemmsmith tune`", flags.database));
  }
  std::set<Check> tasks;
  for (const Problem& problem : problems) {
    tasks.emplace(problem, only.value_or(Math::ieee), SIZE_MAX);
    if (!only && other_modes.contains(problem)) tasks.emplace(problem, other_modes.at(problem), SIZE_MAX);
  }
  for (const Catalog& catalog : catalogs) {
    for (const Winner& runner_up : catalog.runners_up) {
      if (problems.contains(runner_up.problem) && runner_up.math <= only.value_or(runner_up.math))
        tasks.emplace(runner_up.problem, runner_up.math, 0);
    }
  }
  return tasks;
}

}  // namespace

int verify_command(const Flags& flags) {
  Workload workload = flags.input.given() ? flags.input.merged() : Workload{};
  const OpenDatabase database(flags);
  if (flags.input.given()) workload = database.within_reach(only_supported({workload})).front();
  const std::set<Check> tasks = tasks_for(flags, workload, database.catalogs);
  Evaluator evaluator = database.evaluator();

  EvaluationLog log(tasks.size());
  const DeviceInfo& device = database.device->info();
  std::vector<Catalog> own = database.catalogs;
  std::erase_if(own, [&](const Catalog& catalog) { return !catalog.device.same_kind(device); });
  const Selector selector(std::move(own), device);
  std::vector<Winner> verdicts;
  std::map<std::string, TypeSummary> groups;
  for (const auto& [problem, math, workspace_limit] : tasks) {
    const Evaluation evaluation = evaluator.verify({problem, math, workspace_limit});
    log.add(problem, evaluation);
    if (evaluation.left_to_vendor) continue;
    if (const auto winner =
            with_new_verdict(selector.choose({problem, math, workspace_limit}), problem, evaluation))
      verdicts.push_back(*winner);
    TypeSummary& group = groups[fmt::format("{} {}", kind_of(problem), name_of(math))];
    ++group.checked;
    group.passed += evaluation.verdict.passed;
    group.error = std::max(group.error, evaluation.verdict.error);
    group.redone = std::max(group.redone, evaluation.verdict.redone);
  }

  Table table({"", ">checked", ">passed", ">largest error", ">most redone"});
  for (const auto& [name, group] : groups) {
    table.add({name, std::to_string(group.checked), std::to_string(group.passed),
               fmt::format("{:.1e}", group.error), fmt::format("{:.2f}%", 100 * group.redone)});
  }
  table.print();
  fmt::print("{}. {}\n", log.text(),
             log.exit_status() == 0 ? "All passed." : "Tune those that failed again.");
  if (!verdicts.empty()) save_verdicts(flags.database, device, verdicts);
  note_foreign_winners(database.catalogs, device);
  return log.exit_status();
}

}  // namespace gemmsmith::cli
