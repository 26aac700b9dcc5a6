#include "tools/cli/tuning_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "base/text.h"
#include "runtime/vendors/alignment.h"
#include "tools/cli/terminal.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

std::atomic<bool> stop_requested = false;

std::string in_whole_seconds(double seconds) {
  return seconds < 60 ? fmt::format("{} s", std::ceil(seconds)) : human_duration(seconds);
}

void show_phase(const DeviceInfo& device, const tuner::Progress& progress) {
  std::string line =
      fmt::format("{}: {}, {} of {}", device.arch, progress.phase, progress.done, progress.total);
  if (progress.seconds_left) line += fmt::format(", about {} left", in_whole_seconds(*progress.seconds_left));
  show_progress(line);
}

}  // namespace

void survive_first_signal() {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

Restriction restriction_of(const Flags& flags) {
  Restriction restriction;
  for (const std::string& parameter : flags.parameters) {
    const std::vector<std::string_view> sides = split(parameter, '=');
    if (sides.size() != 2 || sides[0].empty() || sides[1].empty()) {
      throw InputError(fmt::format("--param is {}; write a name and its values, such as tile_m=128,256",
                                   in_quotes(parameter)));
    }
    for (const std::string_view value : split(sides[1], ','))
      restriction[std::string(sides[0])].emplace_back(value);
  }
  return restriction;
}

tuner::TuningJob job_of(const Flags& flags, bool for_dropin) {
  tuner::TuningJob job{.database = flags.database,
                       .goals = {.math = from_name<Math>(flags.math).value_or(Math::ieee),
                                 .exhaustive = flags.exhaustive,
                                 .fresh = flags.fresh},
                       .show = show_phase,
                       .stop = &stop_requested};
  if (!flags.max_kernels.empty()) job.goals.max_kernels = positive_number(flags.max_kernels, "--max-kernels");
  job.candidates = [restriction = restriction_of(flags), for_dropin](const Problem& problem, Math math,
                                                                     const DeviceInfo& device) {
    std::vector<Candidate> candidates = candidates_for(problem, math, device, restriction).ranked;
    if (!for_dropin || problem.batch_kind != BatchKind::pointers) return candidates;
    // Some kernels need more of a batch's members than the drop-in can know.
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return blas::why_members_misaligned(problem, lay_out(problem, candidate.solution), device.platform) !=
             nullptr;
    });
    return candidates;
  };
  job.workloads = only_supported(flags.input.workloads());
  return job;
}

void require_database(const Flags& flags) {
  if (flags.database.empty()) throw InputError("--db is required: name the database to create or add to");
}

void prepare_job(const Flags& flags, const tuner::TuningJob& job, const DeviceInfo& device) {
  const auto has_candidates = [&](const WorkloadEntry& entry) {
    return !job.candidates(entry.problem, job.goals.math, device).empty();
  };
  const auto any_has = [&](const Workload& workload) {
    return std::ranges::any_of(workload.entries, has_candidates);
  };
  if (!flags.parameters.empty() && std::ranges::none_of(job.workloads, any_has)) {
    throw InputError(fmt::format(
        "--param {} leaves no candidate for any problem on {}; tune --dry-run without it lists them",
        printable(join(flags.parameters, " --param ")), device.arch));
  }
  survive_first_signal();
}

}  // namespace gemmsmith::cli
