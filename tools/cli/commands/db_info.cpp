#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "solutiondb/contents.h"
#include "tools/cli/db/output_files.h"
#include "tools/cli/flags.h"
#include "tools/cli/json.h"
#include "tools/cli/terminal.h"
#include "tools/cli/units.h"
#include "tuner/upkeep/staleness.h"

namespace gemmsmith::cli {
namespace {

int64_t total_calls(const Workload& workload) {
  int64_t calls = 0;
  for (const WorkloadEntry& entry : workload.entries) calls += std::min(entry.calls, INT64_MAX - calls);
  return calls;
}

/// The text is printed from this too, so that both say the same.
Json facts_of(const Store& store, const Catalog& catalog) {
  const std::vector<Winner>& winners = catalog.winners;
  const int64_t exact = std::ranges::count_if(winners, &Winner::measured);
  const Staleness staleness = staleness_of(catalog);
  std::string newest;
  std::map<Versions, int64_t> versions;
  for (const Winner& winner : winners) {
    if (winner.measured) ++versions[winner.evidence.versions];
    newest = std::max(newest, winner.evidence.date);
  }
  Json json = {{"model", catalog.device.model},
               {"arch", catalog.device.arch},
               {"units", catalog.device.units},
               {"winners", winners.size()},
               {"exact", exact},
               {"predicted", std::ssize(winners) - exact},
               {"awaiting_verify", std::ranges::count_if(winners, awaits_check)},
               {"split", std::ranges::count(winners, Math::split, &Winner::math)},
               {"emulate", std::ranges::count(winners, Math::emulate, &Winner::math)},
               {"kernels", kernels_of(catalog).size()},
               {"fallbacks", catalog.fallbacks.size()},
               {"pins", catalog.pins.size()},
               {"measurements", Json::object()},
               {"newest", newest},
               {"versions", Json::array()},
               {"stale", staleness.winners},
               {"stale_causes", staleness.causes},
               {"unchecked", staleness.unchecked}};
  for (const auto& [outcome, count] : store.count_measurements(catalog.device))
    json["measurements"][name_of(outcome)] = count;
  for (const auto& [under, count] : versions) {
    json["versions"].push_back({{"compiler", under.compiler},
                                {"driver", under.driver},
                                {"vendor", under.vendor},
                                {"winners", count}});
  }
  return json;
}

void print_device(const DeviceInfo& device, const Json& facts) {
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("  {:<14}{}\n", label, printable(text));
  };
  const auto count = [&facts](const char* name) { return facts[name].get<int64_t>(); };
  fmt::print("\n{}\n", bold(printable(label_of(device))));
  line("winners",
       fmt::format(
           "{} exact, {} predicted{}{}", count("exact"), count("predicted"),
           count("split") > 0 ? fmt::format("; {} of them for split math", count("split")) : "",
           count("emulate") > 0 ? fmt::format("; {} of them for emulate math", count("emulate")) : ""));
  if (const int64_t waiting = count("awaiting_verify"); waiting > 0)
    line("imported", counted(waiting, "winner") + " that the drop-in serves after `gemmsmith verify`");
  line("kernels", fmt::format("{} served, with {} and {}", count("kernels"),
                              counted(count("fallbacks"), "fallback"), counted(count("pins"), "pin")));
  std::vector<std::string> outcomes;
  for (const auto& item : facts["measurements"].items())
    outcomes.push_back(item.value().dump() + " " + item.key());
  line("measurements", outcomes.empty() ? "none" : join(outcomes, ", "));
  if (count("winners") > 0) line("newest", facts["newest"]);
  for (const Json& under : facts["versions"]) {
    std::vector<std::string> parts{under["compiler"], under["driver"], under["vendor"]};
    std::erase(parts, "");
    line("timed under", fmt::format("{} ({})", join(parts, "; "), counted(under["winners"], "winner")));
  }
  if (count("stale") > 0) {
    line("stale", counted(count("stale"), "winner") +
                      ": the stored code still runs, and `gemmsmith tune` times it again");
    for (const auto& cause : facts["stale_causes"].items())
      line("", cause.key() + " (" + cause.value().dump() + ")");
  } else if (count("exact") > 0 && facts["unchecked"].empty()) {
    line("evidence", "up to date");
  }
  for (const Json& part : facts["unchecked"]) line("not compared", part);
}

Json json_of(const Store& store, const Contents& contents) {
  Json json = {{"schema_version", store.format()},
               {"bytes", std::filesystem::file_size(store.path())},
               {"unreadable_rows", contents.passed_over},
               {"workloads", Json::array()},
               {"devices", Json::array()}};
  for (const Workload& workload : contents.workloads) {
    json["workloads"].push_back({{"name", workload.name},
                                 {"problems", workload.entries.size()},
                                 {"calls", total_calls(workload)},
                                 {"date", workload.date}});
  }
  for (const auto& part : contents.devices) json["devices"].push_back(facts_of(store, part.catalog));
  return json;
}

void print_text(const Store& store, const Contents& contents) {
  fmt::print("{}: {}, schema version {}, every checksum holds\n", store.path(),
             human_bytes(static_cast<double>(std::filesystem::file_size(store.path()))), store.format());
  if (contents.passed_over > 0)
    fmt::print("passed over {} that a newer gemmsmith wrote\n", counted(contents.passed_over, "row"));
  for (const Workload& workload : contents.workloads) {
    fmt::print("workload {}: {}, {}\n", printable(workload.name),
               counted(std::ssize(workload.entries), "problem"), counted(total_calls(workload), "call"));
  }
  for (const auto& part : contents.devices) print_device(part.catalog.device, facts_of(store, part.catalog));
  if (contents.devices.empty()) fmt::print("nothing has been tuned into it yet\n");
}

}  // namespace

int db_info_command(const Flags& flags) {
  Store store = Store::open_for_reading(flags.database);
  const Contents contents = contents_of(store, Extent::workloads);
  flags.json ? print_json(json_of(store, contents)) : print_text(store, contents);
  warn_of_folding(contents);
  return 0;
}

}  // namespace gemmsmith::cli
