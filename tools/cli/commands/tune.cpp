// gemmsmith tune: finds, checks and stores the fastest kernel for each problem.

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/device.h"
#include "tools/cli/command.h"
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

class Tune final : public Command {
 public:
  explicit Tune(CLI::App& app)
      : Command(app, "Find, check and store the fastest kernel for each problem",
                "gemmsmith tune app.log --db app.db --budget 5m") {
    shared_.add_to(app);

    app.add_option("--device", device_, "cpu, cuda:N, hip:N or all; by default the first GPU, else the CPU");
    app.add_option("--budget", budget_, "Wall time, such as 90s or 5m; shapes not reached get predictions");
    app.add_flag("--exhaustive", exhaustive_, "Check and time every candidate");
    app.add_flag("--fresh", fresh_, "Search again, trusting none of the database's timings");
    app.add_flag("--dry-run", dry_run_, "List the candidates, and why others were rejected");
  }

  int run() override {
    tuner::Fleet fleet(device_);
    fleet.leads() ? lead(fleet) : follow(fleet);
    return 0;
  }

 private:
  void lead(tuner::Fleet& fleet) const {
    tuner::TuningJob job = shared_.job();
    job.goals.exhaustive = exhaustive_;
    job.goals.fresh = fresh_;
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
  bool exhaustive_ = false, fresh_ = false, dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> tune_command(CLI::App& app) { return std::make_unique<Tune>(app); }

}  // namespace gemmsmith::cli
