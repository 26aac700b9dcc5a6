#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "solutiondb/contents.h"
#include "tools/cli/command.h"
#include "tools/cli/terminal.h"
#include "tools/cli/units.h"
#include "tuner/upkeep/staleness.h"

namespace gemmsmith::cli {
namespace {

using Json = nlohmann::ordered_json;

struct DeviceFacts {
  DeviceInfo device;
  int64_t exact = 0, predicted = 0, split = 0, kernels = 0, fallbacks = 0, pins = 0;
  int64_t awaiting_check = 0;
  std::map<Outcome, int64_t> measurements;
  std::string newest;
  std::map<Versions, int64_t> versions;  ///< Of measured winners.
  Staleness staleness;
};

DeviceFacts facts_of(const Store& store, const Catalog& catalog) {
  DeviceFacts facts{.device = catalog.device,
                    .kernels = std::ssize(kernels_of(catalog)),
                    .fallbacks = std::ssize(catalog.fallbacks),
                    .pins = std::ssize(catalog.pins),
                    .measurements = store.count_measurements(catalog.device),
                    .staleness = staleness_of(catalog)};
  for (const Winner& winner : catalog.winners) {
    ++(winner.measured ? facts.exact : facts.predicted);
    if (winner.math == Math::split) ++facts.split;
    if (awaits_check(winner)) ++facts.awaiting_check;
    if (winner.measured) ++facts.versions[winner.evidence.versions];
    facts.newest = std::max(facts.newest, winner.evidence.date);
  }
  return facts;
}

int64_t total_calls(const Workload& workload) {
  int64_t calls = 0;
  for (const WorkloadEntry& entry : workload.entries) calls += std::min(entry.calls, INT64_MAX - calls);
  return calls;
}

Json json_of(const DeviceFacts& facts) {
  Json json = {{"model", facts.device.model},
               {"arch", facts.device.arch},
               {"units", facts.device.units},
               {"winners", facts.exact + facts.predicted},
               {"exact", facts.exact},
               {"predicted", facts.predicted},
               {"awaiting_verify", facts.awaiting_check},
               {"split", facts.split},
               {"kernels", facts.kernels},
               {"fallbacks", facts.fallbacks},
               {"pins", facts.pins},
               {"measurements", Json::object()},
               {"newest", facts.newest},
               {"versions", Json::array()},
               {"stale", facts.staleness.winners},
               {"stale_causes", facts.staleness.causes},
               {"unchecked", facts.staleness.unchecked}};
  for (const auto& [outcome, count] : facts.measurements) json["measurements"][name_of(outcome)] = count;
  for (const auto& [under, count] : facts.versions) {
    json["versions"].push_back({{"compiler", under.compiler},
                                {"driver", under.driver},
                                {"vendor", under.vendor},
                                {"winners", count}});
  }
  return json;
}

void print(const DeviceFacts& facts) {
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("  {:<14}{}\n", label, printable(text));
  };
  fmt::print("\n{}\n", bold(printable(label_of(facts.device))));
  line("winners",
       fmt::format("{} exact, {} predicted{}", facts.exact, facts.predicted,
                   facts.split > 0 ? fmt::format("; {} of them for split math", facts.split) : ""));
  if (facts.awaiting_check > 0) {
    line("imported",
         counted(facts.awaiting_check, "winner") + " that the drop-in serves after `gemmsmith verify`");
  }
  line("kernels", fmt::format("{} served, with {} and {}", facts.kernels,
                              counted(facts.fallbacks, "fallback"), counted(facts.pins, "pin")));
  std::vector<std::string> outcomes;
  outcomes.reserve(facts.measurements.size());
  for (const auto& [outcome, count] : facts.measurements)
    outcomes.push_back(fmt::format("{} {}", count, name_of(outcome)));
  line("measurements", outcomes.empty() ? "none" : join(outcomes, ", "));
  if (!facts.newest.empty()) line("newest", facts.newest);
  for (const auto& [under, count] : facts.versions) {
    std::vector<std::string> parts{under.compiler, under.driver, under.vendor};
    std::erase(parts, "");
    line("timed under", fmt::format("{} ({})", join(parts, "; "), counted(count, "winner")));
  }
  if (facts.staleness.winners > 0) {
    line("stale", counted(facts.staleness.winners, "winner") +
                      ": the stored code still runs, and `gemmsmith tune` times it again");
    for (const auto& [cause, count] : facts.staleness.causes) line("", fmt::format("{} ({})", cause, count));
  } else if (facts.exact > 0 && facts.staleness.unchecked.empty()) {
    line("evidence", "up to date");
  }
  for (const std::string& part : facts.staleness.unchecked) line("not compared", part);
}

class DbInfo : public Command {
 public:
  explicit DbInfo(CLI::App& app)
      : Command(app, "Check a database, and show what it holds and what has gone stale",
                "gemmsmith db info app.db") {
    app.add_option("FILE", path_, "The database")->required();
    app.add_flag("--json", json_, "Print JSON");
  }

  int run() override {
    Store store = Store::open_for_reading(path_);
    const Contents contents = contents_of(store, Extent::workloads);
    format_ = store.format();
    std::vector<DeviceFacts> devices;
    devices.reserve(contents.devices.size());
    for (const Contents::OfDevice& part : contents.devices) devices.push_back(facts_of(store, part.catalog));
    if (json_) {
      print_json(contents, devices);
    } else {
      print_text(contents, devices);
    }
    return 0;
  }

 private:
  void print_json(const Contents& contents, const std::vector<DeviceFacts>& devices) const {
    Json json = {{"schema_version", format_},
                 {"bytes", std::filesystem::file_size(path_)},
                 {"unreadable_rows", contents.passed_over},
                 {"workloads", Json::array()},
                 {"devices", Json::array()}};
    for (const auto& [workload, date] : contents.workloads) {
      json["workloads"].push_back({{"name", workload.name},
                                   {"problems", workload.entries.size()},
                                   {"calls", total_calls(workload)},
                                   {"date", date}});
    }
    for (const DeviceFacts& facts : devices) json["devices"].push_back(json_of(facts));
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
  }

  void print_text(const Contents& contents, const std::vector<DeviceFacts>& devices) const {
    fmt::print("{}: {}, schema version {}, every checksum holds\n", path_,
               human_bytes(static_cast<double>(std::filesystem::file_size(path_))), format_);
    if (contents.passed_over > 0)
      fmt::print("passed over {} that a newer gemmsmith wrote\n", counted(contents.passed_over, "row"));
    for (const auto& [workload, date] : contents.workloads) {
      fmt::print("workload {}: {}, {}\n", printable(workload.name),
                 counted(std::ssize(workload.entries), "problem"), counted(total_calls(workload), "call"));
    }
    for (const DeviceFacts& facts : devices) print(facts);
    if (devices.empty()) fmt::print("nothing has been tuned into it yet\n");
  }

  std::string path_;
  bool json_ = false;
  int64_t format_ = 0;
};

}  // namespace

std::unique_ptr<Command> db_info_command(CLI::App& app) { return std::make_unique<DbInfo>(app); }

}  // namespace gemmsmith::cli
