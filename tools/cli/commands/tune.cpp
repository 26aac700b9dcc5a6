// gemmsmith tune: finds, checks and stores the fastest kernel for each problem.
// gemmsmith compile: stores the cost model's picks instead, for a GPU that need not be there.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "base/host.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "codegen/architecture.h"
#include "problems/logs/export.h"
#include "problems/logs/read_log.h"
#include "runtime/device.h"
#include "runtime/vendors/alignment.h"
#include "solutiondb/store.h"
#include "tools/cli/flags.h"
#include "tools/cli/program/preloaded_run.h"
#include "tools/cli/table.h"
#include "tools/cli/terminal.h"
#include "tools/cli/tuning_summary.h"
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

/// The first Ctrl-C or SIGTERM then only asks jobs to stop.
void survive_first_signal() {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

/// What `--param` allows.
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

/// Reads the input.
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

/// Throws InputError if `--param` leaves no problem any candidate. From here on, the first Ctrl-C or SIGTERM
/// ends the job in good order.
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

void print_candidates(const Problem& problem, const Candidates& candidates) {
  fmt::print("{}: {}\n", describe(problem), counted(std::ssize(candidates.ranked), "candidate"));
  Table ranked({">estimate", "solution"});
  for (const auto& [solution, estimate_us] : candidates.ranked)
    ranked.add({human_time(estimate_us), solution.name()});
  if (!candidates.ranked.empty()) ranked.print();
  Table rejected({">rejected", "because"});
  for (const auto& [reason, count] : candidates.rejected) rejected.add({std::to_string(count), reason});
  if (!candidates.rejected.empty()) rejected.print();
  fmt::print("\n");
}

/// A log may be executable too: a script of bench commands, or any file of a Windows drive.
bool is_log(const std::string& word) try {
  if (!std::filesystem::is_regular_file(word)) return word == "-";
  return access(word.c_str(), X_OK) != 0 || !logs::read_log(word).workload.entries.empty();
} catch (const InputError&) {
  return false;
}

/// A pick holds only for the build that it was timed on, and PyTorch's wheels bring their own.
void prefer_libraries(const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  say(fmt::format("tuning with the program's {}", printable(join(paths, ", "))));
  setenv(kProgramLibrariesVariable, join(paths, "\n").c_str(), 1);
}

void list_candidates(const Flags& flags, const tuner::TuningJob& job) {
  const DeviceInfo device = open_device(tuner::devices_named(flags.device).front())->info();
  for (const Workload& workload : job.workloads) {
    for (const WorkloadEntry& entry : workload.entries) {
      print_candidates(entry.problem,
                       candidates_for(entry.problem, job.goals.math, device, restriction_of(flags)));
    }
  }
}

Flags with_logs(Flags flags, const std::vector<std::string>& logs) {
  flags.input.paths.insert(flags.input.paths.end(), logs.begin(), logs.end());
  return flags;
}

/// Returns whether the budget left shapes for a later run.
bool tune(const Flags& flags, bool of_program) {
  tuner::Fleet fleet(flags.device);
  if (!fleet.leads()) {
    // A launcher passes signals to every rank, and the leader needs the others until it has stopped.
    survive_first_signal();
    fleet.follow();
    return false;
  }
  tuner::TuningJob job = job_of(flags, of_program || flags.dropin);
  if (!flags.budget.empty()) job.goals.budget.seconds = parse_duration(flags.budget, "--budget");
  if (flags.dry_run) {
    list_candidates(flags, job);
    return false;
  }

  require_database(flags);
  const tuner::Cards cards = fleet.open_cards();
  const DeviceInfo& device = cards.front()->device();
  if (of_program && flags.device != "cpu" && device.platform == Platform::cpu)
    throw InputError(
        "the program's calls were for a GPU, but there is none here; tune where the program ran");
  prepare_job(flags, job, device);
  const std::vector<tuner::Report> reports = tuner::tune(job, cards);
  print_reports(job, reports);
  return std::ranges::any_of(reports,
                             [](const auto& report) { return report.unfinished + report.left_out != 0; });
}

/// Before the program runs, which may take hours.
void check_flags(const Flags& flags) {
  if (own_rank()) {
    throw InputError(
        "every rank would run the program; put the launcher after --, as in gemmsmith tune --db app.db -- "
        "mpirun ./app");
  }
  if (!flags.budget.empty()) parse_duration(flags.budget, "--budget");
  if (!flags.max_kernels.empty()) positive_number(flags.max_kernels, "--max-kernels");
  validate(restriction_of(flags));
  flags.input.check_before_recording();
  // In a worker, which leaves the device free and this process without threads. The others always exist.
  if (!flags.device.empty() && flags.device != "all") tuner::Fleet(flags.device).open_cards();
  if (flags.dry_run) return;
  require_database(flags);
  const std::filesystem::path database = std::filesystem::absolute(flags.database);
  const bool exists = std::filesystem::exists(database);
  // SQLite keeps its journal beside the file.
  const std::filesystem::path folder = std::filesystem::weakly_canonical(database).parent_path();
  if (access(folder.c_str(), W_OK) != 0 || (exists && access(database.c_str(), W_OK) != 0)) {
    throw InputError(fmt::format("{}: cannot write there; give --db a writable file in a writable folder",
                                 flags.database));
  }
  if (exists) Store::open_for_writing(flags.database);
}

/// A program that fails or is interrupted, as a server must be, is still tuned for the calls that it made.
int record_and_tune(const Flags& flags) {
  check_flags(flags);
  const std::filesystem::path database = flags.database.empty() ? "gemmsmith" : flags.database;
  PreloadedRun run(database);
  Workload workload;
  const Ending ending = run.record(flags.program, workload);
  if (workload.entries.empty()) {
    say("there is nothing to tune");
    return ending.status != 0 ? ending.status : 1;
  }
  say(fmt::format("recorded {}", counted(std::ssize(workload.entries), "problem")));
  // A workload is named after its log. Even a kill leaves the folder.
  TemporaryFolder folder(database.has_parent_path() ? database.parent_path() : ".",
                         database.filename().string() + ".recorded");
  const std::string log = fmt::format("{}/{}.log", folder.path(), workload_name_of(flags.program));
  if (!publish_file(log, logs::export_workload(workload, logs::ExportFormat::rocblas_bench))) {
    run.keep_logs();
    throw Error(fmt::format("cannot write {}", log));
  }
  const auto keep = [&] {
    folder.keep();
    say(fmt::format("the recording is kept in {}; give that to tune --dropin in place of the program", log));
  };
  if (ending.told_to_stop) {
    say("stopped before tuning");
    keep();
    return ending.status != 0 ? ending.status : 1;
  }
  prefer_libraries(run.vendor_libraries());
  try {
    if (tune(with_logs(flags, {log}), /*of_program=*/true)) keep();
  } catch (...) {
    keep();
    throw;
  }
  return ending.status;
}

}  // namespace

int tune_command(const Flags& flags) {
  if (!std::ranges::all_of(flags.program, is_log)) return record_and_tune(flags);
  if (!flags.program.empty())
    say("what follows -- is read as a log; to run it as a script, put its interpreter first");
  tune(with_logs(flags, flags.program), /*of_program=*/false);  // Here `--` only ends the flags.
  return 0;
}

int compile_command(const Flags& flags) {
  require_database(flags);
  const DeviceInfo& device = architecture(flags.arch).typical;
  const tuner::TuningJob job = job_of(flags, /*for_dropin=*/false);
  prepare_job(flags, job, device);
  print_reports(job, {tuner::predict(job, device)});
  return 0;
}

}  // namespace gemmsmith::cli
