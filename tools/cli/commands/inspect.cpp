#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "problems/roofline.h"
#include "problems/support.h"
#include "tools/cli/flags.h"
#include "tools/cli/json.h"
#include "tools/cli/table.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

/// Of the flops of every routine whose work is known: those that were skipped, or have no kernels.
double unserved_share(const logs::Reading::Work& work) {
  return (work.skipped_flops + work.unsupported_flops) / (work.skipped_flops + work.flops);
}

Json json_of(const WorkloadEntry& entry) {
  Json json = problem_to_json(entry.problem);
  json["calls"] = entry.calls;
  json["records"] = entry.records;
  if (const auto why = why_unsupported(entry.problem)) json["unsupported"] = *why;
  for (const RecordedSpeed& speed : entry.recorded) json["recorded_gflops"][speed.label] = speed.gflops;
  return json;
}

Json json_of(const logs::Reading& reading) {
  Json json = {{"records", reading.records},
               {"skipped", Json::object()},
               {"unserved_share", unserved_share(reading.work)},
               {"formats", reading.formats},
               {"notes", Json::array()}};
  for (const logs::Note& note : reading.notes) {
    if (note.kind == logs::Note::Kind::skipped) {
      json["skipped"][note.text] = json["skipped"].value(note.text, int64_t{0}) + note.records;
    }
    json["notes"].push_back({{"kind", name_of(note.kind)},
                             {"text", note.text},
                             {"records", note.records},
                             {"file", printable(note.source)},
                             {"first_line", note.first_line},
                             {"examples", note.examples}});
  }
  for (const WorkloadEntry& entry : reading.workload.entries) json["problems"].push_back(json_of(entry));
  return json;
}

/// What `describe` leaves out, where it is not the plainest.
std::string layout_of(const Problem& problem) {
  const Problem plain = packed(problem);
  std::vector<std::string> parts;
  if (problem.lda != plain.lda || problem.ldb != plain.ldb || problem.ldc != plain.ldc) {
    parts.push_back(fmt::format("ld {},{},{}", problem.lda, problem.ldb, problem.ldc));
  }
  if (problem.ldd != problem.ldc) parts.push_back(fmt::format("ldd {}", problem.ldd));
  if (problem.stride_a != plain.stride_a || problem.stride_b != plain.stride_b ||
      problem.stride_c != plain.stride_c) {
    parts.push_back(fmt::format("strides {},{},{}", problem.stride_a, problem.stride_b, problem.stride_c));
  }
  if (problem.stride_d != problem.stride_c) parts.push_back(fmt::format("stride_d {}", problem.stride_d));
  if (problem.batch_kind == BatchKind::pointers) parts.emplace_back("pointer arrays");
  if (!problem.beta_zero) parts.emplace_back("reads C");
  return join(parts, "; ");
}

/// Shares are of the roofline time of all that was read, however it was narrowed.
void print_problems(const logs::Reading& reading, size_t most) {
  const Workload& workload = reading.workload;
  const double total = reading.work.roofline_us;
  Table table({">time", ">so far", ">calls", "problem", ""});
  double so_far = 0;
  for (size_t i = 0; i < std::min(most, workload.entries.size()); ++i) {
    const WorkloadEntry& entry = workload.entries[i];
    so_far += weight_of(entry);
    table.add({fmt::format("{:.1f}%", 100 * weight_of(entry) / total),
               fmt::format("{:.1f}%", 100 * so_far / total), std::to_string(entry.calls),
               describe(entry.problem), layout_of(entry.problem)});
  }
  table.print();
  if (workload.entries.size() > most) {
    fmt::print("... and {} more; --top N or --json shows them\n", workload.entries.size() - most);
  }
}

void print_summary(const logs::Reading& reading) {
  const Workload& workload = reading.workload;
  double calls = 0, work = 0;
  for (const WorkloadEntry& entry : workload.entries) {
    calls += static_cast<double>(entry.calls);
    work += flops(entry.problem) * static_cast<double>(entry.calls);
  }
  fmt::print("{}: {} read ({})", workload.name, counted(reading.records, "record"),
             join({reading.formats.begin(), reading.formats.end()}, ", "));
  if (reading.other_lines > 0) fmt::print(", beside {}", counted(reading.other_lines, "other line"));
  fmt::print("\n{}, {:.0f} call{}, {}\n", counted(std::ssize(workload.entries), "problem"), calls,
             calls == 1 ? "" : "s", human_amount(work, "FLOP"));
  if (const double share = unserved_share(reading.work); share > 0)
    fmt::print("{:.3g}% of the flops cannot be tuned, as they were skipped or have no kernels\n",
               100 * share);
}

void print_unsupported(const logs::Reading& reading) {
  std::map<std::string, std::pair<int64_t, double>> problems_and_time;
  for (const WorkloadEntry& entry : reading.workload.entries) {
    if (const auto why = why_unsupported(entry.problem)) {
      auto& [problems, time_us] = problems_and_time[*why];
      ++problems;
      time_us += weight_of(entry);
    }
  }
  for (const auto& [why, total] : problems_and_time) {
    fmt::print("{} with {:.3g}% of the time cannot be tuned yet: {}\n", counted(total.first, "problem"),
               100 * total.second / reading.work.roofline_us, why);
  }
}

}  // namespace

int inspect_command(const Flags& flags) {
  constexpr size_t kShownByDefault = 25;
  const logs::Reading reading = logs::merge(flags.input.readings());
  if (flags.json) {
    print_json(json_of(reading));
  } else {
    print_summary(reading);
    print_unsupported(reading);
    for (const logs::Note& note : reading.notes) {
      if (note.kind != logs::Note::Kind::warning) fmt::print("{}\n", describe(note));
    }
    fmt::print("\n");
    print_problems(reading, flags.input.top.empty() ? kShownByDefault : reading.workload.entries.size());
  }
  for (const logs::Note& note : reading.notes) {
    if (note.kind == logs::Note::Kind::warning) fmt::print(stderr, "{}\n", describe(note));
  }
  return 0;
}

}  // namespace gemmsmith::cli
