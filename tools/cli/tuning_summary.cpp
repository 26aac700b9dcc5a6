// The closing summary of `tune` and `compile`.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "tools/cli/scoreboard.h"
#include "tools/cli/tuning.h"
#include "tools/cli/units.h"
#include "tuner/measure/floor.h"
#include "tuner/search/campaign.h"

namespace gemmsmith::cli {
namespace {

using tuner::Report;
using tuner::Standing;

constexpr size_t kHeaviest = 8, kMishapsOfAKind = 12;

bool is_measured(const Standing& standing) { return standing.winner && standing.winner->measured; }

/// A type with no split mode runs the same in both, and so counts in both.
std::vector<Score> scores_of(const Report& report, Math math) {
  std::vector<Score> scores;
  for (const Standing& standing : report.standings) {
    if (!is_measured(standing) || (standing.math != math && can_split(standing.problem.type))) continue;
    const Winner& winner = *standing.winner;
    scores.push_back({.problem = standing.problem,
                      .calls = static_cast<int64_t>(standing.calls),
                      .time_us = winner.evidence.time_us,
                      .floor_us = floor_us(standing.problem, math, report.device),
                      .vendor_us = winner.evidence.vendor_us,
                      .kernel = winner.solution.main_kernel().info.name});
  }
  return scores;
}

void print_counts(const Report& report, Math math) {
  int64_t measured = 0, predicted = 0, bare = 0, restricted = 0;
  for (const Standing& standing : report.standings) {
    if (standing.math != tuner::modes_for(standing.problem, math).back()) continue;
    ++(is_measured(standing)     ? measured
       : standing.winner         ? predicted
       : standing.has_candidates ? bare
                                 : restricted);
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
  for (const Standing& standing : report.standings) {
    if (standing.winner) kernels.insert(standing.winner->solution.main_kernel().info.name);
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
void print_mishaps(const Report& report) {
  std::map<Outcome, std::vector<const tuner::Mishap*>> by_outcome;
  for (const tuner::Mishap& mishap : report.mishaps) by_outcome[mishap.first.outcome].push_back(&mishap);
  for (const auto& [outcome, mishaps] : by_outcome) {
    fmt::print("\n{}: {}\n", name_of(outcome), counted(std::ssize(mishaps), "kernel"));
    if (outcome == Outcome::spilled) continue;
    for (size_t i = 0; i < std::min(kMishapsOfAKind, mishaps.size()); ++i) {
      const auto& [first, problems] = *mishaps[i];
      fmt::print("  {} on {}{}\n    {}\n", first.solution.name(), describe(first.problem),
                 problems.size() > 1 ? fmt::format(" and {} more", problems.size() - 1) : "",
                 printable(split(first.detail, '\n').front()));
    }
    if (mishaps.size() > kMishapsOfAKind)
      fmt::print("  and {} more, all in the database\n", mishaps.size() - kMishapsOfAKind);
  }
}

void print_report(const tuner::Job& job, const Report& report) {
  print_counts(report, job.goals.math);
  print_kernel_set(report, job.goals.max_kernels);
  if (!report.versions.vendor.empty()) fmt::print("The vendor library is {}.\n", report.versions.vendor);
  const bool both_modes = std::ranges::count(report.standings, Math::split, &Standing::math) > 0;
  for (const Math math : {Math::ieee, Math::split}) {
    const std::vector<Score> scores = scores_of(report, math);
    if (scores.empty() || report.cards == 0 || (math == Math::split && !both_modes)) continue;
    fmt::print("\nWhere the time goes{}:\n",
               both_modes ? fmt::format(", with --math {}", name_of(math)) : "");
    print_heaviest(scores, kHeaviest);
    fmt::print("\n");
    print_summary(scores);
  }
  print_mishaps(report);
  fmt::print("\n");
}

/// Why a report counts as a failure; null if it does not.
const char* why_failed(const Report& report) {
  if (report.interrupted)
    return "stopped early; what was found is saved, and the same command carries on from there";
  if (!report.fallbacks_stored) return "a fallback kernel failed, so some problems have no solution";
  const bool none_won = std::ranges::none_of(
      report.standings, [](const Standing& standing) { return standing.winner.has_value(); });
  return none_won && !report.mishaps.empty() ? "no candidate worked on any shape" : nullptr;
}

}  // namespace

void print_reports(const tuner::Job& job, const std::vector<Report>& reports) {
  clear_progress();
  for (const Report& report : reports) print_report(job, report);
  fmt::print("Saved in {} after {}.", job.database, human_duration(job.goals.budget.clock.seconds()));
  fmt::print("{}\n", reports.front().cards > 0
                         ? " These times are the tuner's own; gemmsmith bench measures afresh."
                         : " Nothing was timed; gemmsmith tune on the device starts from these.");
  std::fflush(stdout);
  for (const Report& report : reports) {
    if (const char* why = why_failed(report)) throw Error(why);
  }
}

}  // namespace gemmsmith::cli
