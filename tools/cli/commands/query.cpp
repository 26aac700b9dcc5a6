// gemmsmith query: what the library would run for each problem, and why. It needs no device and loads no
// code.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "runtime/selection/decision.h"
#include "runtime/selection/selector.h"
#include "solutiondb/contents.h"
#include "solutiondb/fields.h"
#include "tools/cli/flags.h"
#include "tools/cli/json.h"
#include "tools/cli/table.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

constexpr size_t kRunnersUp = 5;

struct RunnerUp {
  Solution solution;
  double time_us;
  bool measured;
};

struct Answer {
  Problem problem;
  Choice choice;
  Outlook dropin;
  std::string why_none;
  Choice without_workspace;  ///< Where the choice needs some.
  std::vector<RunnerUp> runners_up;
};

/// The tuner's other trials, fastest first, or else the selector's other predictions.
std::vector<RunnerUp> runners_up(const Answer& answer, Math math, const std::vector<Measurement>& trials,
                                 const Selector& selector) {
  std::vector<RunnerUp> all;
  const auto add = [&](const Solution& solution, double time_us, bool measured) {
    if (solution.math() > math || solution.name() == answer.choice.solution.name()) return;
    all.push_back({solution, time_us, measured});
  };
  for (const Measurement& trial : trials) {
    if (trial.outcome == Outcome::timed) add(trial.solution, trial.time_us, true);
  }
  std::ranges::stable_sort(all, {}, &RunnerUp::time_us);
  if (all.empty()) {
    for (const Choice& choice : selector.predictions({answer.problem, math}))
      add(choice.solution, choice.time_us, false);
  }
  if (all.size() > kRunnersUp) all.erase(all.begin() + kRunnersUp, all.end());
  return all;
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json to_json(const Solution& solution, double time_us) {
  Json json{{"kernel", solution.main_kernel().info.name}, {"plan", solution.plan}};
  for (const auto& [role, kernel] : solution.kernels)
    json["kernels"][std::string(name_of(role))] = kernel->info.name;
  for (const auto& [key, value] : solution.main_kernel().info.parameters) json["parameters"][key] = value;
  each_field(solution.settings,
             [&](std::string_view name, int value) { json["settings"][std::string(name)] = value; });
  json["math"] = name_of(solution.math());
  json["time_us"] = time_us;
  return json;
}

Json to_json(const Winner& winner) {
  const Evidence& evidence = winner.evidence;
  return {{"problem", problem_to_json(winner.problem)},
          {"time_us", evidence.time_us},
          {"spread", evidence.spread},
          {"samples", evidence.samples},
          {"vendor_us", or_null(evidence.vendor_us)},
          {"error", or_null(evidence.error)},
          {"date", evidence.date},
          {"compiler", evidence.versions.compiler},
          {"driver", evidence.versions.driver},
          {"vendor", evidence.versions.vendor}};
}

/// A borrowed pick was not timed on this problem.
Json pick_to_json(const Choice& choice) {
  const Evidence& evidence = *choice.with_pick;
  const bool timed = choice.smaller_with_pick == nullptr;
  const Pick pick = evidence.pick.value_or(Pick{});
  return {{"library", name_of(pick.algorithm.library)},
          {"build", pick.algorithm.build},
          {"algorithm", pick.algorithm.code},
          {"workspace_bytes", pick.workspace_bytes},
          {"time_us", timed ? Json(pick.time_us) : Json()},
          {"vendor_us", timed ? or_null(evidence.vendor_us) : Json()}};
}

const Winner* evidence_of(const Choice& choice) {
  return choice.winner != nullptr && (choice.winner->measured || choice.is_stale()) ? choice.winner : nullptr;
}

Json to_json(const Answer& answer, const DeviceInfo& device, bool explain) {
  const Choice& choice = answer.choice;
  Json json{{"problem", problem_to_json(answer.problem)},
            {"match", name_of(choice.match)},
            {"kernel", nullptr},
            {"device", device.model},
            {"arch", device.arch},
            {"units", device.units},
            {"pinned", choice.basis == Basis::pin}};
  const Decision &dropin = answer.dropin.decision, &lt = answer.dropin.as_lt_call;
  json["dropin"] = name_of(dropin.fate);
  json["reason"] = choice.match == Match::none ? answer.why_none : dropin.reason;
  if (lt.fate != dropin.fate) {
    json["dropin_lt"] = name_of(lt.fate);
    json["reason_lt"] = lt.reason;
  }
  if (choice.with_pick != nullptr) json["pick"] = pick_to_json(choice);
  if (const Choice& lean = answer.without_workspace; lean.match == Match::exact) {
    json["without_workspace"] = to_json(lean.solution, lean.time_us);
    json["without_workspace"]["speedup"] = or_null(lean.speedup);
  }
  if (choice.match != Match::none) {
    json.update(to_json(choice.solution, choice.time_us));
    json["workspace_bytes"] = choice.workspace_bytes;
    json["speedup"] = or_null(choice.speedup);
    json["vendor_us"] =
        or_null(choice.match == Match::exact ? choice.winner->evidence.vendor_us : std::nullopt);
    if (choice.is_stale()) json["checked"] = choice.winner->checked;
  }
  if (!explain) return json;
  json["evidence"] = evidence_of(choice) == nullptr ? Json() : to_json(*choice.winner);
  json["runners_up"] = Json::array();
  for (const RunnerUp& other : answer.runners_up) {
    json["runners_up"].emplace_back(to_json(other.solution, other.time_us))["measured"] = other.measured;
  }
  return json;
}

/// Such as "forwards, as the vendor is as fast or faster".
std::string fate_of(const Outlook& outlook) {
  const auto text = [](const Decision& decision) {
    return fmt::format("{}, as {}", name_of(decision.fate), decision.reason);
  };
  const bool alike = outlook.as_lt_call.fate == outlook.decision.fate;
  return text(outlook.decision) + (alike ? "" : "; in an Lt call it " + text(outlook.as_lt_call));
}

void print_table(const std::vector<Answer>& answers) {
  std::map<std::string, size_t> fates;  // Each has a note, which is numbered from 1.
  std::string notes;
  Table table({"problem", "match", ">time", ">vs vendor", ">workspace", "drop-in", "solution"});
  for (const Answer& answer : answers) {
    const Choice& choice = answer.choice;
    const auto [note, is_new] = fates.emplace(fate_of(answer.dropin), fates.size() + 1);
    if (is_new) notes += fmt::format("[{}] The drop-in {}.\n", note->second, note->first);
    const std::string fate = fmt::format("{} [{}]", name_of(answer.dropin.decision.fate), note->second);
    std::string match(name_of(choice.match));
    if (choice.basis == Basis::pin) match += " (pinned)";
    if (choice.is_stale()) match += choice.winner->checked ? " (stale)" : " (stale, unchecked)";
    if (choice.match == Match::none) {
      table.add({describe(answer.problem), match, "", "", "", fate,
                 choice.basis == Basis::pin ? "the vendor library" : answer.why_none});
      continue;
    }
    const bool exact = choice.match == Match::exact;
    table.add({describe(answer.problem), match, human_time(choice.time_us, exact),
               choice.speedup ? fmt::format("{}{:.2f}x", exact ? "" : "~", *choice.speedup) : "",
               human_bytes(static_cast<double>(choice.workspace_bytes)), fate, choice.solution.name()});
  }
  table.print();
  fmt::print("{}", notes);
}

const char* origin_of(const Choice& choice) {
  switch (choice.basis) {
    case Basis::pin:
      return "pinned";
    case Basis::winner:
      if (choice.match == Match::exact) return "the winner of tuning";
      if (!choice.is_stale()) return "the cost model's pick, stored but never timed";
      return choice.winner->checked
                 ? "an imported winner whose kernel has changed; checked since, but not timed"
                 : "an imported winner whose kernel has changed; the drop-in serves it after `gemmsmith "
                   "verify`";
    case Basis::like_call:
      return "the winner of this shape with another beta or compute";
    case Basis::neighbours:
      return "the best of other problems' winners, by the cost model";
    case Basis::fallback:
      return "the fallback";
  }
  return "";
}

void print_evidence(const Winner& winner) {
  const Evidence& evidence = winner.evidence;
  fmt::print("  evidence    {}: {} +- {:.1f}% in {}", describe(winner.problem), human_time(evidence.time_us),
             evidence.spread * 100, counted(evidence.samples, "sample"));
  if (evidence.vendor_us) fmt::print(", vendor {}", human_time(*evidence.vendor_us));
  if (evidence.error) fmt::print(", error {:.1e}", *evidence.error);
  std::vector<std::string> stamps{evidence.date, evidence.versions.compiler, evidence.versions.driver,
                                  evidence.versions.vendor};
  std::erase(stamps, "");
  fmt::print("\n  timed       {}\n", printable(join(stamps, ", ")));
}

void print_explanation(const Answer& answer) {
  const Choice& choice = answer.choice;
  fmt::print("\n{}: {}, {}\n", describe(answer.problem), name_of(choice.match),
             choice.match == Match::none ? answer.why_none : origin_of(choice));
  if (choice.match != Match::none) {
    std::vector<std::string> parameters;
    for (const auto& [key, value] : choice.solution.main_kernel().info.parameters) {
      parameters.push_back(fmt::format("{}={}", key, value));
    }
    fmt::print("  solution    {:>9}  {}\n  parameters  {}\n  workspace   {}\n",
               human_time(choice.time_us, choice.match == Match::exact), printable(choice.solution.name()),
               printable(join(parameters, " ")), human_bytes(static_cast<double>(choice.workspace_bytes)));
  }
  if (const Winner* winner = evidence_of(choice)) print_evidence(*winner);
  fmt::print("  drop-in     {}\n", fate_of(answer.dropin));
  if (choice.with_pick != nullptr) {
    const Pick pick = choice.with_pick->pick.value_or(Pick{});
    const bool timed = choice.smaller_with_pick == nullptr;
    fmt::print("  pick        {:>9}  the fastest of {} of the vendor's{}, for {} {}\n",
               timed ? human_time(pick.time_us) : "",
               counted(choice.with_pick->algorithms.value_or(1), "algorithm"),
               timed ? "" : " at the next larger tuned n", name_of(pick.algorithm.library),
               printable(pick.algorithm.build));
  }
  if (const Choice& lean = answer.without_workspace; lean.match == Match::exact) {
    fmt::print("  runner-up   {:>9}  {}, kept as it needs no workspace\n", human_time(lean.time_us),
               printable(lean.solution.name()));
  }
  for (const RunnerUp& other : answer.runners_up) {
    fmt::print("  runner-up   {:>9}  {}\n", human_time(other.time_us, other.measured),
               printable(other.solution.name()));
  }
}

std::vector<DeviceInfo> devices_in(const Store& store, const std::string& arch) {
  std::vector<DeviceInfo> devices;
  std::set<std::string> stored;
  for (const DeviceInfo& device : store.devices()) {
    stored.insert(device.arch);
    if (arch.empty() || device.arch == arch.substr(0, arch.find(':'))) devices.push_back(device);
  }
  if (!devices.empty()) return devices;
  if (stored.empty())
    throw InputError(fmt::format("{}: it has no kernels yet; run `gemmsmith tune`", store.path()));
  throw InputError(
      fmt::format("{}: it has no kernels for {}, only for {}; pass one of those, or run `gemmsmith compile`",
                  store.path(), in_quotes(arch), printable(join({stored.begin(), stored.end()}, ", "))));
}

/// It points into `selector`.
Answer answer_for(const Problem& problem, Math math, const Selector& selector, const Caller& caller) {
  Answer answer{problem, selector.choose({problem, math}), outlook_of(selector, {problem, math}, caller)};
  if (answer.choice.match == Match::none) answer.why_none = selector.why_none(problem, answer.choice);
  if (answer.choice.workspace_bytes > 0) answer.without_workspace = selector.choose({problem, math, 0});
  return answer;
}

}  // namespace

int query_command(const Flags& flags) {
  const Math math = from_name<Math>(flags.math).value_or(Math::ieee);
  const Store store = Store::open_for_reading(flags.database);
  const Workload workload = flags.input.merged();
  const size_t workspace_cap = workspace_cap_variable();
  Json json = Json::array();
  const char* gap = "";
  for (const DeviceInfo& device : devices_in(store, flags.arch)) {
    const Selector selector(catalogs_for(store, device), device);
    const Caller caller{.platform = device.platform, .workspace_cap = workspace_cap};
    std::vector<Answer> answers;
    for (const WorkloadEntry& entry : workload.entries) {
      Answer& answer = answers.emplace_back(answer_for(entry.problem, math, selector, caller));
      if (flags.explain)
        answer.runners_up = runners_up(answer, math, store.measurements(device, entry.problem), selector);
      if (flags.json) json.push_back(to_json(answer, device, flags.explain));
    }
    if (flags.json) continue;
    fmt::print("{}{}; ~ marks an estimate\n", std::exchange(gap, "\n"), printable(label_of(device)));
    if (flags.explain) {
      std::ranges::for_each(answers, print_explanation);
    } else {
      print_table(answers);
    }
  }
  if (flags.json) print_json(json);
  return 0;
}

}  // namespace gemmsmith::cli
