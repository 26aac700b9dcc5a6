// gemmsmith tune: finds, checks and stores the fastest kernel for each problem.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/shared_library.h"
#include "base/text.h"
#include "problems/logs/export.h"
#include "problems/logs/read_log.h"
#include "runtime/device.h"
#include "runtime/vendors/alignment.h"
#include "solutiondb/store.h"
#include "tools/cli/command.h"
#include "tools/cli/program/preloaded_run.h"
#include "tools/cli/table.h"
#include "tools/cli/tuning.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

void print_candidates(const Problem& problem, const Candidates& candidates) {
  fmt::print("{}: {}\n", describe(problem), counted(std::ssize(candidates.ranked), "candidate"));
  Table ranked({">estimate", "solution"});
  for (const auto& [solution, estimate_us] : candidates.ranked)
    ranked.add({human_duration(estimate_us * 1e-6), solution.name()});
  if (!candidates.ranked.empty()) ranked.print();
  Table rejected({">rejected", "because"});
  for (const auto& [reason, count] : candidates.rejected) rejected.add({std::to_string(count), reason});
  if (!candidates.rejected.empty()) rejected.print();
  fmt::print("\n");
}

/// Leaves out, for batches of pointers, the kernels that need more of their members than the drop-in can
/// know.
void restrict_to_dropin(tuner::TuningJob& job) {
  job.candidates = [all = job.candidates](const Problem& problem, Math math, const DeviceInfo& device) {
    std::vector<Candidate> candidates = all(problem, math, device);
    if (problem.batch_kind != BatchKind::pointers) return candidates;
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return blas::why_members_misaligned(problem, lay_out(problem, candidate.solution), device.platform) !=
             nullptr;
    });
    return candidates;
  };
}

/// A log may be executable too: a script of bench commands, or any file of a Windows drive.
bool is_log(const std::string& word) try {
  if (!std::filesystem::is_regular_file(word)) return word == "-";
  return access(word.c_str(), X_OK) != 0 || !logs::read_log(word).workload.entries.empty();
} catch (const InputError&) {
  return false;
}

/// In TMPDIR if that place is read-only.
std::string new_folder_beside(const std::string& database) {
  std::string path = (database.empty() ? "gemmsmith" : database) + ".recorded-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  path = std::filesystem::temp_directory_path() / "gemmsmith.recorded-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  throw Error(fmt::format("cannot make {}; set TMPDIR to a writable folder", path));
}

/// A pick holds only for the build that it was timed on, and PyTorch's wheels bring their own.
void prefer_libraries(const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  say(fmt::format("tuning with the program's {}", printable(join(paths, ", "))));
  setenv(kProgramLibrariesVariable, join(paths, "\n").c_str(), 1);
}

class Tune final : public Command, public TakesProgram {
 public:
  explicit Tune(CLI::App& app)
      : Command(
            app,
            "Find, check and store the fastest kernel for each problem of a log, or of the program after --",
            "gemmsmith tune --db app.db -- python train.py\n  gemmsmith tune app.log --db app.db --budget "
            "5m") {
    shared_.add_to(app);

    app.add_option("--device", device_, "cpu, cuda:N, hip:N or all; by default the first GPU, else the CPU");
    app.add_option("--budget", budget_, "Wall time, such as 90s or 5m; shapes not reached get predictions");
    app.add_flag("--exhaustive", exhaustive_, "Check and time every candidate");
    app.add_flag("--fresh", fresh_, "Search again, trusting none of the database's timings");
    app.add_flag("--dropin", for_dropin_,
                 "For batches of pointers, try only what the drop-in can serve; a program implies it");
    app.add_flag("--dry-run", dry_run_, "List the candidates, and why others were rejected");
  }

  int run() override {
    if (!program.empty() && !std::ranges::all_of(program, is_log)) return record_and_tune();
    for (const std::string& log : program) shared_.add_log(log);  // Here `--` only ends the flags.
    tune();
    return 0;
  }

 private:
  void tune() const {
    tuner::Fleet fleet(device_);
    fleet.leads() ? lead(fleet) : follow(fleet);
  }

  /// A program that fails or is interrupted, as a server must be, is still tuned for the calls that it made.
  int record_and_tune() {
    check_flags();
    PreloadedRun run(shared_.database().empty() ? "." : shared_.database());
    Workload workload;
    const Ending ending = run.record(program, workload);
    if (workload.entries.empty()) {
      say("there is nothing to tune");
      return ending.status != 0 ? ending.status : 1;
    }
    say(fmt::format("recorded {}", counted(std::ssize(workload.entries), "problem")));
    // A workload is named after its log. The folder goes only on success, so even a kill leaves it.
    const std::string folder = new_folder_beside(shared_.database());
    const std::string log = fmt::format("{}/{}.log", folder, workload_name_of(program));
    if (!publish_file(log, logs::export_workload(workload, logs::ExportFormat::rocblas_bench)))
      throw Error(fmt::format("cannot write {}", log));
    const std::string kept =
        fmt::format("the recording is kept in {}; give that to tune --dropin in place of the program", log);
    if (ending.told_to_stop) {
      say("stopped before tuning; " + kept);
      return ending.status != 0 ? ending.status : 1;
    }
    prefer_libraries(run.vendor_libraries());
    shared_.add_log(log);
    for_dropin_ = true;
    try {
      tune();
    } catch (...) {
      say(kept);
      throw;
    }
    std::filesystem::remove_all(folder);
    return ending.status;
  }

  /// Before the program runs, which may take hours.
  void check_flags() const {
    if (own_rank()) {
      throw InputError(
          "every rank would run the program; put the launcher after --, as in gemmsmith tune --db app.db -- "
          "mpirun ./app");
    }
    if (!budget_.empty()) parse_duration(budget_, "--budget");
    shared_.check_before_recording();
    // In a worker, which leaves the device free and this process without threads. The others always exist.
    if (!device_.empty() && device_ != "all") tuner::Fleet(device_).open_cards();
    if (dry_run_) return;
    shared_.require_database();
    const std::filesystem::path database = std::filesystem::absolute(shared_.database());
    if (std::filesystem::exists(database)) {
      Store::open_for_writing(shared_.database());
    } else if (access(database.parent_path().c_str(), W_OK) != 0) {
      throw InputError(
          fmt::format("{}: cannot write there; give --db a file in a writable folder", shared_.database()));
    }
  }

  void lead(tuner::Fleet& fleet) const {
    tuner::TuningJob job = shared_.job();
    job.goals.exhaustive = exhaustive_;
    job.goals.fresh = fresh_;
    if (for_dropin_) restrict_to_dropin(job);
    if (!budget_.empty()) job.goals.budget.seconds = parse_duration(budget_, "--budget");
    if (dry_run_) return list_candidates(job);

    shared_.require_database();
    const tuner::Cards cards = fleet.open_cards();
    shared_.prepare(job, cards.front()->device());
    print_reports(job, tuner::tune(job, cards));
  }

  /// A launcher passes signals to every rank, and the leader needs the others until it has stopped.
  static void follow(tuner::Fleet& fleet) {
    survive_first_signal();
    fleet.follow();
  }

  void list_candidates(const tuner::TuningJob& job) const {
    const DeviceInfo device = open_device(tuner::devices_named(device_).front())->info();
    for (const Workload& workload : job.workloads) {
      for (const WorkloadEntry& entry : workload.entries) {
        print_candidates(entry.problem,
                         candidates_for(entry.problem, job.goals.math, device, shared_.restriction()));
      }
    }
  }

  TuningFlags shared_;
  std::string device_, budget_;
  bool exhaustive_ = false, fresh_ = false, for_dropin_ = false, dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> tune_command(CLI::App& app) { return std::make_unique<Tune>(app); }

}  // namespace gemmsmith::cli
