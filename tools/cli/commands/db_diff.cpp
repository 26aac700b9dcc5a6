#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "solutiondb/contents.h"
#include "solutiondb/text/words.h"
#include "tools/cli/flags.h"
#include "tools/cli/table.h"
#include "tools/cli/terminal.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

/// What one database serves for a problem and math mode; by default, nothing.
struct Answer {
  std::string name = "-";
  std::string identity;
  std::optional<double> time_us;
  bool measured = false;
};

struct Change {
  std::string problem;
  Math math = Math::ieee;
  int64_t calls = 1;
  Answer before, after;

  [[nodiscard]] std::optional<double> weighted_us() const {
    if (!before.time_us || !after.time_us) return std::nullopt;
    return static_cast<double>(calls) * (*after.time_us - *before.time_us);
  }
};

using Changes = std::map<std::pair<Problem, Math>, Change>;

void add_side(Changes& rows, const Catalog& catalog, Answer Change::*side) {
  for (const Winner& winner : catalog.winners) {
    rows[{winner.problem, winner.math}].*side = {winner.solution.name(), identity_of(winner.solution),
                                                 winner.evidence.time_us, winner.measured};
  }
  for (const Pin& pin : catalog.pins) {
    const Math least = pin.solution ? pin.solution->math() : Math::ieee;
    const std::string identity = pin.solution ? identity_of(*pin.solution) : "vendor";
    for (const Math math : kAll<Math>) {
      if (math < least || (math > least && !rows.contains({pin.problem, math}))) continue;
      Answer& answer = rows[{pin.problem, math}].*side;
      if (answer.identity != identity) answer = {};  // The winner's time says nothing about the pin.
      answer.name = "pinned: " + (pin.solution ? pin.solution->name() : "vendor");
      answer.identity = "pinned: " + identity;
    }
  }
}

std::vector<Change> changes_in(const Changes& rows, const std::map<Problem, int64_t>& calls) {
  std::vector<Change> changes;
  for (auto [key, change] : rows) {
    if (change.before.identity == change.after.identity && change.before.measured == change.after.measured)
      continue;
    change.problem = text::spell(key.first);
    change.math = key.second;
    if (const auto found = calls.find(key.first); found != calls.end()) change.calls = found->second;
    if (change.before.name == change.after.name) {
      change.after.name =
          change.before.identity == change.after.identity ? "the same" : "the same, recompiled";
    }
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater(),
                           [](const Change& change) { return std::abs(change.weighted_us().value_or(0)); });
  return changes;
}

std::string time_text(const Answer& answer) {
  return answer.time_us ? human_time(*answer.time_us, answer.measured) : "-";
}

std::string change_text(std::optional<double> us) {
  return us ? (*us < 0 ? "-" : "+") + human_time(std::abs(*us)) : "";
}

void print_changes(const std::vector<Change>& changes) {
  Table table({">weighted", ">calls", ">old", ">new", "problem", "math", "old solution", "new solution"});
  std::map<Math, double> measured_us;
  bool predictions = false;
  for (const Change& change : changes) {
    const std::optional<double> weighted_us = change.weighted_us();
    const bool measured = change.before.measured && change.after.measured;
    table.add({(weighted_us && !measured ? "~" : "") + change_text(weighted_us), std::to_string(change.calls),
               time_text(change.before), time_text(change.after), change.problem,
               std::string(name_of(change.math)), change.before.name, change.after.name});
    if (measured) measured_us[change.math] += weighted_us.value_or(0);
    for (const Answer* side : {&change.before, &change.after})
      predictions = predictions || (side->time_us && !side->measured);
  }
  table.print();
  for (const auto& [math, us] : measured_us) {
    fmt::print("{}: {} in calls x time, over the changes measured on both sides\n", name_of(math),
               change_text(us));
  }
  if (predictions) fmt::print("~ marks a predicted time\n");
}

/// Added up over all workloads.
std::map<Problem, int64_t> calls_of(const Contents& contents) {
  std::map<Problem, int64_t> calls;
  for (const Workload& workload : contents.workloads) {
    for (const WorkloadEntry& entry : workload.entries) {
      int64_t& total = calls[entry.problem];
      total += std::min(entry.calls, INT64_MAX - total);
    }
  }
  return calls;
}

}  // namespace

int db_diff_command(const Flags& flags) {
  const Contents before = contents_of(flags.database, Extent::workloads);
  const Contents after = contents_of(flags.later_database, Extent::workloads);
  std::map<Problem, int64_t> calls = calls_of(after);
  calls.merge(calls_of(before));

  std::vector<std::pair<DeviceInfo, Changes>> by_device;
  const auto rows_of = [&by_device](const DeviceInfo& device) -> Changes& {
    for (auto& [known, rows] : by_device) {
      if (known.same_kind(device)) return rows;
    }
    return by_device.emplace_back(device, Changes{}).second;
  };
  for (const auto& part : before.devices)
    add_side(rows_of(part.catalog.device), part.catalog, &Change::before);
  for (const auto& part : after.devices) add_side(rows_of(part.catalog.device), part.catalog, &Change::after);
  for (const auto& [device, rows] : by_device) {
    const std::vector<Change> changes = changes_in(rows, calls);
    fmt::print("{}: {} of {} changed\n", bold(printable(label_of(device))), changes.size(),
               counted(std::ssize(rows), "winner"));
    if (!changes.empty()) print_changes(changes);
  }
  return 0;
}

}  // namespace gemmsmith::cli
