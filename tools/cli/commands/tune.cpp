// gemmsmith tune: finds, checks and stores the fastest kernel for each problem.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/host.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "problems/logs/export.h"
#include "problems/logs/read_log.h"
#include "runtime/device.h"
#include "solutiondb/store.h"
#include "tools/cli/flags.h"
#include "tools/cli/program/preloaded_run.h"
#include "tools/cli/table.h"
#include "tools/cli/tuning_job.h"
#include "tools/cli/tuning_summary.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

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

}  // namespace gemmsmith::cli
