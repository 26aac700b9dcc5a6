#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "runtime/selection/decision.h"
#include "runtime/selection/selector.h"
#include "solutiondb/contents.h"
#include "solutiondb/text/words.h"
#include "tools/report/report.h"
#include "tuner/measure/floor.h"

namespace gemmsmith::report {
namespace {

using Json = nlohmann::json;

/// Each problem's place in the page's list.
using Places = std::map<Problem, size_t>;

/// Winners that no workload calls, as in a shipped database, count once each.
Workload uncalled_winners(const Contents& contents, Places listed) {
  Workload rest{.name =
                    contents.workloads.empty() ? "one call of each shape" : "other shapes, one call of each"};
  for (const Contents::OfDevice& part : contents.devices) {
    for (const Winner& winner : part.catalog.winners) {
      if (listed.emplace(winner.problem, listed.size()).second) rest.entries.push_back({winner.problem, 1});
    }
  }
  return rest;
}

/// What the shapes of a sweep share, such as "trsm f64 LUNN" or "gemm f16 TN +bias +relu,".
std::string kind_of(const Problem& p) {
  // Its description, less the sizes.
  std::string kind = describe(p);
  const size_t sizes = kind.find(fmt::format(" {}x{}", p.m, p.n));
  const size_t rest = kind.find(' ', sizes + 1);
  return rest == std::string::npos ? kind.substr(0, sizes) : kind.erase(sizes, rest - sizes) + ",";
}

Json json_of(const Problem& p) {
  return {{"text", text::spell(p)}, {"kind", kind_of(p)},     {"m", p.m}, {"n", p.n}, {"k", p.k},
          {"flops", flops(p)},      {"bytes", least_bytes(p)}};
}

void add_workload(Json& data, Places& places, const Workload& workload, bool logged) {
  if (workload.entries.empty()) return;
  Json entries;
  for (const WorkloadEntry& entry : workload.entries) {
    const auto [place, is_new] = places.emplace(entry.problem, places.size());
    if (is_new) data["problems"].push_back(json_of(entry.problem));
    Json json = {{"problem", place->second}, {"calls", entry.calls}};
    for (const auto& [label, gflops] : entry.recorded)
      json["recorded"].push_back({{"label", label}, {"gflops", gflops}});
    entries.push_back(std::move(json));
  }
  data["workloads"].push_back({{"name", workload.name}, {"logged", logged}, {"entries", std::move(entries)}});
}

Json json_of(const Solution& solution, Type type, const DeviceInfo& device) {
  const Math math = solution.math();
  std::string arithmetic(name_of(type));
  if (math != Math::ieee) arithmetic += fmt::format(" {}", name_of(math));
  if (solution.compute() != Compute::standard) arithmetic += fmt::format(" {}", name_of(solution.compute()));
  return {{"name", solution.name()},
          {"kernel", solution.main_kernel().info.name},
          {"arithmetic", arithmetic},
          {"peak", peak_flops(type, math, device, solution.compute())}};
}

/// What the drop-in does, why, and how much faster than the vendor's default it is then.
void add_fate(Json& answer, const Outlook& outlook) {
  const auto& [choice, decision, lt] = outlook;
  answer["dropin"] = name_of(decision.fate);
  answer["reason"] = lt.fate == decision.fate ? decision.reason
                                              : fmt::format("{}; in an Lt call it {}, as {}", decision.reason,
                                                            name_of(lt.fate), lt.reason);
  answer["dropin_speedup"] = decision.fate == Fate::forwards ? 1
                             : decision.fate == Fate::serves ? choice.speedup.value_or(1)
                                                             : speedup_of_pick(choice);
}

/// Adds the selector's answer for each problem in one math mode, and the solutions that those name.
void add_answers(Json& device, const DeviceInfo& info, const Selector& selector, const Places& places,
                 Math math) {
  std::map<std::string, size_t> listed;
  Json answers(places.size(), Json());
  for (const auto& [problem, place] : places) {
    if (math != Math::ieee && mode_for(problem.type, math) == Math::ieee)
      continue;  // The page takes the ieee answer.
    const Choice choice = selector.choose({problem, math});
    Json& answer = answers[place] = {{"match", name_of(choice.match)}};
    if (choice.basis == Basis::pin) answer["pinned"] = true;
    if (choice.is_stale() && !choice.winner->checked) answer["stale"] = true;
    if (info.platform != Platform::cpu)
      add_fate(answer, outlook_of(selector, {problem, math}, {info.platform}));
    if (choice.match == Match::none) continue;

    const Solution& solution = choice.solution;
    const auto [entry, is_new] = listed.emplace(solution.name(), device["solutions"].size());
    if (is_new) device["solutions"].push_back(json_of(solution, problem.type, info));
    answer["solution"] = entry->second;
    answer["time_us"] = choice.time_us;
    if (choice.match == Match::exact && choice.speedup)
      answer["vendor_us"] = *choice.speedup * choice.time_us;
  }
  device["answers"][name_of(math)] = std::move(answers);
  device["modes"].push_back(name_of(math));  // From the default on, which an object's keys would not keep.
}

void add_provenance(Json& device, const Catalog& catalog) {
  std::set<std::string> dates, versions, vendors;
  for (const Winner& winner : catalog.winners) {
    if (!winner.measured) continue;
    const auto& [compiler, driver, vendor] = winner.evidence.versions;
    dates.insert(winner.evidence.date);
    versions.insert({compiler, driver, vendor});
    if (winner.evidence.vendor_us && !vendor.empty()) vendors.insert(vendor.substr(0, vendor.find(' ')));
  }
  versions.erase("");
  device["versions"] = versions;
  device["vendor"] = vendors.size() == 1 ? *vendors.begin() : "the vendor library";
  if (!dates.empty()) device["dates"] = {*dates.begin(), *dates.rbegin()};
}

Json json_of(const Store& store, const Catalog& catalog, const Places& places) {
  const DeviceInfo& info = catalog.device;
  Json device = {{"label", label_of(info)},
                 {"model", info.model},
                 {"drop_in", info.platform != Platform::cpu},
                 {"bytes_per_s", info.memory_gb_per_s * 1e9},
                 {"kernels", kernels_of(catalog).size()},
                 {"solutions", Json::array()}};
  add_provenance(device, catalog);
  const Selector selector(catalogs_for(store, info), info);
  for (const Math math : kAll<Math>) {
    if (math == Math::ieee || std::ranges::count(catalog.winners, math, &Winner::math) > 0)
      add_answers(device, info, selector, places, math);
  }
  return device;
}

}  // namespace

std::string page_data(Store& store) {
  const Contents contents = contents_of(store, Extent::workloads);
  Json data = {{"file", store.path().substr(store.path().rfind('/') + 1)}};
  Places places;
  for (const Workload& workload : contents.workloads) add_workload(data, places, workload, true);
  add_workload(data, places, uncalled_winners(contents, places), false);
  for (const Contents::OfDevice& part : contents.devices) {
    if (!part.catalog.winners.empty()) data["devices"].push_back(json_of(store, part.catalog, places));
  }
  if (!data.contains("devices"))
    throw InputError(store.path() + ": it has no winners to report on; run `gemmsmith tune` first");
  return data.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gemmsmith::report
