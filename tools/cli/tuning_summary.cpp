#include "tools/cli/tuning_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/selection/selector.h"
#include "tools/cli/scoreboard.h"
#include "tools/cli/terminal.h"
#include "tools/cli/units.h"
#include "tuner/measure/floor.h"
#include "tuner/search/search.h"

namespace gemmsmith::cli {
namespace {

using tuner::Report;
using tuner::ShapeReport;

constexpr size_t kHeaviest = 8, kShownOfAKind = 12;

bool is_measured(const ShapeReport& row) { return row.winner && row.winner->measured; }

void add_fate(Score& score, const Winner& winner, Platform platform) {
  Choice choice = choice_of(winner, winner.problem);
  if (winner.evidence.pick) choice.with_pick = &winner.evidence;
  const Decision decision = foresee(winner.problem, choice, {platform});
  score.fate = decision.fate;
  score.dropin_us = decision.fate == Fate::serves  ? score.time_us
                    : decision.fate == Fate::picks ? decision.pick->time_us
                                                   : score.vendor_us;
}

/// A type that runs the same in several modes counts in each.
std::vector<Score> scores_of(const Report& report, Math math) {
  std::vector<Score> scores;
  for (const ShapeReport& row : report.rows) {
    if (!is_measured(row) || row.math != mode_for(row.problem.type, math)) continue;
    const Winner& winner = *row.winner;
    scores.push_back({.problem = row.problem,
                      .calls = static_cast<int64_t>(row.calls),
                      .time_us = winner.evidence.time_us,
                      .floor_us = floor_us(row.problem, math, report.device),
                      .vendor_us = winner.evidence.vendor_us,
                      .kernel = winner.solution.main_kernel().info.name,
                      .spread = winner.evidence.spread});
    if (report.device.platform != Platform::cpu) add_fate(scores.back(), winner, report.device.platform);
  }
  return scores;
}

void print_counts(const Report& report, Math math) {
  auto bare = static_cast<int64_t>(report.left_out);
  int64_t measured = 0, predicted = 0, restricted = 0;
  for (const ShapeReport& row : report.rows) {
    if (row.math != tuner::modes_for(row.problem, math).back()) continue;
    ++(is_measured(row) ? measured : row.winner ? predicted : row.has_candidates ? bare : restricted);
  }
  std::vector<std::string> parts;
  if (report.cards > 0 || measured > 0) parts.push_back(counted(measured, "shape") + " measured");
  if (report.already_tuned > 0) parts.back() += fmt::format(" ({} before this run)", report.already_tuned);
  if (predicted > 0) parts.push_back(counted(predicted, "shape") + " predicted");
  if (bare > 0) parts.push_back(counted(bare, "shape") + " left to the library's own prediction");
  if (restricted > 0) parts.push_back(counted(restricted, "shape") + " with no candidate");
  if (report.cards > 0) parts.push_back(counted(static_cast<int64_t>(report.trials), "candidate") + " tried");
  fmt::print("{}{}: {}\n", printable(report.device.model),
             report.cards > 1 ? fmt::format(" on {} devices", report.cards) : "", join(parts, ", "));
}

void print_kernel_set(const Report& report, size_t limit) {
  std::set<std::string> kernels;
  for (const ShapeReport& row : report.rows) {
    if (row.winner) kernels.insert(row.winner->solution.main_kernel().info.name);
  }
  if (kernels.empty()) return;
  fmt::print("The winners use {}", counted(std::ssize(kernels), "kernel"));
  if (report.cards > 0) {
    fmt::print(", and lose {:.1f}% weighted against each shape's own best, {:.1f}% at worst",
               100 * report.loss.workload, 100 * report.loss.shape);
  }
  fmt::print(".\n");
  if (limit != 0 && kernels.size() > limit) {
    fmt::print("That is above --max-kernels {}: no smaller set was found to serve every shape.\n", limit);
  }
}

/// Spills are routine, and only counted.
void print_failures(const Report& report) {
  std::map<Outcome, std::vector<const tuner::FailureGroup*>> by_outcome;
  for (const tuner::FailureGroup& group : report.failures) by_outcome[group.first.outcome].push_back(&group);
  for (const auto& [outcome, failures] : by_outcome) {
    fmt::print("\n{}: {}\n", name_of(outcome), counted(std::ssize(failures), "kernel"));
    if (outcome == Outcome::spilled) continue;
    for (size_t i = 0; i < std::min(kShownOfAKind, failures.size()); ++i) {
      const auto& [first, problems] = *failures[i];
      fmt::print("  {} on {}{}\n    {}\n", first.solution.name(), describe(first.problem),
                 problems.size() > 1 ? fmt::format(" and {} more", problems.size() - 1) : "",
                 printable(split(first.detail, '\n').front()));
    }
    if (failures.size() > kShownOfAKind)
      fmt::print("  and {} more, all in the database\n", failures.size() - kShownOfAKind);
  }
}

void print_algorithms(const Report& report) {
  std::map<Problem, int> timed;
  for (const ShapeReport& row : report.rows) {
    if (row.winner && row.winner->evidence.algorithms > 0)
      timed[row.problem] = row.winner->evidence.algorithms.value_or(0);
  }
  int64_t total = 0;
  for (const auto& [problem, count] : timed) total += count;
  if (total > 0)
    fmt::print("{} of its own algorithms were timed, on {}.\n", total, counted(std::ssize(timed), "shape"));
  const std::vector<std::string>& failures = report.algorithm_failures;
  if (failures.empty()) return;
  fmt::print("{} of them failed, and will not be picked:\n", failures.size());
  for (size_t i = 0; i < std::min(kShownOfAKind, failures.size()); ++i)
    fmt::print("  {}\n", printable(split(failures[i], '\n').front()));
}

void print_budget_advice(const Report& report, const tuner::Budget& budget) {
  const auto not_finished = static_cast<int64_t>(report.unfinished + report.left_out);
  if (not_finished == 0) return;
  const auto too_long = static_cast<int64_t>(report.too_long);
  const int64_t cut_short = not_finished - too_long;
  const bool none_measured = std::ranges::none_of(report.rows, is_measured);
  if (none_measured && !report.failures.empty() && budget.left() > 0) return;  // More time would not help.
  if (none_measured && (cut_short > 0 || budget.left() <= 0)) {
    fmt::print("The budget ran out before anything was measured. ");
  } else if (cut_short > 0) {
    fmt::print("The budget cut short the search of {}. ", counted(cut_short, "shape"));
  }
  if (too_long > 0) {
    fmt::print("{} would {}take longer to tune than the budget allows. ", counted(too_long, "shape"),
               too_long > 1 ? "each " : "");
  }
  fmt::print(
      "Compiled kernels and timings are kept: run the command again, with a larger --budget or none.\n");
}

void print_report(const tuner::TuningJob& job, const Report& report) {
  print_counts(report, job.goals.math);
  print_kernel_set(report, job.goals.max_kernels);
  if (!report.versions.vendor.empty()) fmt::print("The vendor library is {}.\n", report.versions.vendor);
  print_algorithms(report);
  if (!report.vendor_handicap.empty()) fmt::print("Warning: {}\n", report.vendor_handicap);
  const bool several_modes =
      std::ranges::count(report.rows, Math::ieee, &ShapeReport::math) < std::ssize(report.rows);
  for (const Math math : kAll<Math>) {
    if (math != Math::ieee && std::ranges::count(report.rows, math, &ShapeReport::math) == 0) continue;
    const std::vector<Score> scores = scores_of(report, math);
    if (scores.empty() || report.cards == 0) continue;
    fmt::print("\nWhere the time goes{}:\n",
               several_modes ? fmt::format(", with --math {}", name_of(math)) : "");
    print_scores(scores, kHeaviest);
    if (const std::string warning = noise_warning(scores); !warning.empty()) {
      fmt::print("{} Tune again with --fresh when it is quiet.\n", warning);
    }
  }
  print_failures(report);
  fmt::print("\n");
  if (job.goals.budget.limited() && !report.interrupted) print_budget_advice(report, job.goals.budget);
}

/// Why a report counts as a failure; null if it does not.
const char* why_failed(const Report& report) {
  if (report.interrupted)
    return "stopped early; what was found is saved, and the same command carries on from there";
  if (!report.fallbacks_stored) return "a fallback kernel failed, so some problems have no solution";
  const bool none_won =
      std::ranges::none_of(report.rows, [](const ShapeReport& row) { return row.winner.has_value(); });
  return none_won && !report.failures.empty() ? "no candidate worked on any shape" : nullptr;
}

}  // namespace

void print_reports(const tuner::TuningJob& job, const std::vector<Report>& reports) {
  clear_progress();
  for (const Report& report : reports) print_report(job, report);
  fmt::print("Saved in {} after {}.", job.database, human_duration(job.goals.budget.clock.seconds()));
  fmt::print("{}\n", reports.front().cards > 0
                         ? " These times are the tuner's own; gemmsmith bench measures afresh."
                         : " Nothing was timed; gemmsmith tune on the device starts from these.");
  for (const Report& report : reports) {
    if (const char* why = why_failed(report)) throw Error(why);
  }
}

}  // namespace gemmsmith::cli
