#include "tools/cli/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <mutex>
#include <tuple>

#include "base/text.h"
#include "tools/cli/terminal.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

std::atomic<bool> stop_requested = false;

std::string in_whole_seconds(double seconds) {
  return seconds < 60 ? fmt::format("{} s", std::ceil(seconds)) : human_duration(seconds);
}

void show_phase(const DeviceInfo& device, const tuner::Progress& progress) {
  static const double kPeriodSeconds = is_terminal(STDERR_FILENO) ? 0.1 : 5;
  static std::mutex mutex;
  static Stopwatch since_shown;
  const std::scoped_lock lock(mutex);
  if (since_shown.seconds() < kPeriodSeconds) return;
  since_shown = {};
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

TuningFlags::TuningFlags(Command& command)
    : database(command.option("--db", "The database, which is created or added to")),
      math_(command.choice("--math", "With split, FP32 is tuned in both modes; with emulate, FP64 is too",
                           kSpellings<Math>, "ieee")),
      max_kernels_(command.option("--max-kernels", "Let the winners use at most this many kernels")),
      parameters_(
          command.repeatable("--param", "Try only these values, such as tile_m=128,256 or family=fma")),
      input_(command) {}

Restriction TuningFlags::restriction() const {
  Restriction restriction;
  for (const std::string& parameter : parameters_) {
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

void TuningFlags::check_before_recording() const {
  if (!max_kernels_.empty()) positive_number(max_kernels_, "--max-kernels");
  std::ignore = restriction();
  input_.check_before_recording();
}

tuner::TuningJob TuningFlags::job() const {
  tuner::TuningJob job{.database = database,
                       .goals = {.math = *from_name<Math>(math_)},
                       .show = show_phase,
                       .stop = &stop_requested};
  if (!max_kernels_.empty()) job.goals.max_kernels = positive_number(max_kernels_, "--max-kernels");
  job.candidates = [restriction = restriction()](const Problem& problem, Math math,
                                                 const DeviceInfo& device) {
    return candidates_for(problem, math, device, restriction).ranked;
  };
  job.workloads = only_supported(input_.workloads());
  return job;
}

void TuningFlags::require_database() const {
  if (database.empty()) throw InputError("--db is required: name the database to create or add to");
}

void TuningFlags::prepare(const tuner::TuningJob& job, const DeviceInfo& device) const {
  const auto has_candidates = [&](const WorkloadEntry& entry) {
    return !job.candidates(entry.problem, job.goals.math, device).empty();
  };
  const auto any_has = [&](const Workload& workload) {
    return std::ranges::any_of(workload.entries, has_candidates);
  };
  if (!parameters_.empty() && std::ranges::none_of(job.workloads, any_has)) {
    throw InputError(fmt::format(
        "--param {} leaves no candidate for any problem on {}; tune --dry-run without it lists them",
        printable(join(parameters_, " --param ")), device.arch));
  }
  survive_first_signal();
}

}  // namespace gemmsmith::cli
