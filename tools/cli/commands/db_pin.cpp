#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "runtime/cost_model.h"
#include "solutiondb/contents.h"
#include "tools/cli/command.h"
#include "tools/cli/input.h"
#include "tuner/candidates.h"

namespace gemmsmith::cli {
namespace {

/// Turns a kernel's name into runnable solutions for the problems of one device.
class Pinner {
 public:
  Pinner(const Store& store, Catalog catalog, std::string name)
      : store_(&store), catalog_(std::move(catalog)), name_(std::move(name)) {}

  /// In order of trust: the problem's winner, its fastest trial, another shape's solution, the model's pick.
  Solution solution_for(const Problem& problem) {
    const std::vector<Measurement> trials = trials_on(problem);
    for (const Winner& winner : catalog_.winners) {
      if (winner.problem == problem && is_named(winner.solution)) return winner.solution;
    }
    if (!trials.empty()) return compiled(trials.front().solution);
    if (std::optional<Solution> served = best_served(problem)) return *served;
    for (const Candidate& candidate : candidates_for(problem, Math::split, catalog_.device).ranked) {
      if (is_named(candidate.solution)) return compiled(candidate.solution);
    }
    throw InputError(fmt::format(
        "{} has no kernel {} that can serve {}; `gemmsmith tune --dry-run` lists those that can, and "
        "--arch leaves other devices out",
        printable(label_of(catalog_.device)), in_quotes(name_), describe(problem)));
  }

 private:
  [[nodiscard]] bool is_named(const Solution& solution) const {
    return solution.main_kernel().info.name == name_ || solution.name() == name_;
  }

  /// The kernel's timed trials, fastest first. Throws if it is known to break on this problem.
  [[nodiscard]] std::vector<Measurement> trials_on(const Problem& problem) const {
    std::vector<Measurement> timed;
    for (const Measurement& trial : store_->measurements(catalog_.device, problem)) {
      if (!is_named(trial.solution)) continue;
      if (trial.outcome == Outcome::wrong || trial.outcome == Outcome::faulted ||
          trial.outcome == Outcome::timed_out) {
        throw InputError(fmt::format("{} was tried on {}, with the outcome \"{}\"; pin another kernel", name_,
                                     describe(problem), name_of(trial.outcome)));
      }
      if (trial.outcome == Outcome::timed) timed.push_back(trial);
    }
    return timed;
  }

  [[nodiscard]] std::optional<Solution> best_served(const Problem& problem) const {
    std::vector<const Solution*> served;
    served.reserve(catalog_.winners.size() + catalog_.fallbacks.size());
    for (const Winner& winner : catalog_.winners) served.push_back(&winner.solution);
    for (const Solution& fallback : catalog_.fallbacks) served.push_back(&fallback);
    for (const Solution* solution : served) {
      if (!is_named(*solution)) continue;
      if (solution->name() == name_ && solution->settings != Settings{} &&
          lay_out(problem, *solution).refusal == nullptr)
        return *solution;
      if (const auto best = best_settings(problem, *solution, catalog_.device, SIZE_MAX))
        return Solution{solution->plan, solution->kernels, best->settings};
    }
    return std::nullopt;
  }

  Solution compiled(Solution solution) {
    const Architecture& arch = architecture(catalog_.device.arch);
    for (auto& [role, kernel] : solution.kernels) {
      const KernelPtr stored = store_->with_code(*kernel);
      const bool has_code = stored && !stored->code.empty();
      if (!has_code && !compiler_) compiler_ = std::make_unique<Compiler>(arch);
      kernel = has_code ? stored : compiler_->compile(kernel_named(kernel->info.name, arch));
    }
    return solution;
  }

  const Store* store_;
  Catalog catalog_;
  std::string name_;
  std::unique_ptr<Compiler> compiler_;
};

class DbPin : public Command {
 public:
  explicit DbPin(CLI::App& app)
      : Command(app, "Override the kernel for some shapes; pins survive tune and merge",
                "gemmsmith db pin app.db -f gemm -r f32_r -m 64 -n 64 -k 4096 --kernel vendor") {
    app.add_option("FILE", path_, "The database")->required();
    app.add_option("--kernel", kernel_,
                   "A kernel's name, or vendor to leave the shapes to the vendor library");
    app.add_flag("--remove", remove_, "Remove the shapes' pins instead");
    app.add_option("--arch", arch_, "Only on the devices of this architecture");
    input_.add_to(app);
  }

  int run() override {
    if (kernel_.empty() != remove_)
      throw InputError("give one of --kernel NAME, --kernel vendor and --remove");
    const Workload workload = input_.merged();
    const std::vector<Catalog> catalogs = chosen_catalogs();
    Store store = Store::open_for_writing(path_);
    if (remove_) {
      remove_pins(store, catalogs, workload);
    } else {
      add_pins(store, catalogs, workload);
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<Catalog> chosen_catalogs() const {
    std::vector<Catalog> catalogs = Store::open_for_reading(path_).catalogs();
    std::erase_if(catalogs,
                  [this](const Catalog& catalog) { return !arch_.empty() && catalog.device.arch != arch_; });
    if (catalogs.empty()) {
      throw InputError(fmt::format("{}: it has no device{}; `gemmsmith db info` shows what it holds", path_,
                                   arch_.empty() ? "" : " of architecture " + in_quotes(arch_)));
    }
    return catalogs;
  }

  static void remove_pins(Store& store, const std::vector<Catalog>& catalogs, const Workload& workload) {
    int64_t removed = 0;
    store.transaction([&] {
      for (const Catalog& catalog : catalogs) {
        for (const WorkloadEntry& entry : workload.entries)
          removed += store.remove_pin(catalog.device, entry.problem) ? 1 : 0;
      }
    });
    fmt::print("removed {}\n", counted(removed, "pin"));
  }

  /// All or none.
  void add_pins(Store& store, const std::vector<Catalog>& catalogs, const Workload& workload) const {
    std::vector<std::pair<DeviceInfo, Pin>> pins;
    for (const Catalog& catalog : catalogs) {
      Pinner pinner(store, catalog, kernel_);
      for (const WorkloadEntry& entry : workload.entries) {
        Pin pin{.problem = entry.problem, .date = current_date()};
        if (kernel_ != "vendor") pin.solution = pinner.solution_for(entry.problem);
        pins.emplace_back(catalog.device, std::move(pin));
      }
    }
    store.transaction([&] {
      for (const auto& [device, pin] : pins) store.put_pin(device, pin);
    });
    for (const auto& [device, pin] : pins) {
      fmt::print("{} on {}: {}\n", describe(pin.problem), printable(device.model),
                 pin.solution ? printable(pin.solution->name()) : "vendor");
    }
    if (kernel_ != "vendor")
      fmt::print(stderr, "pinning runs nothing; `gemmsmith verify` checks these shapes on the device\n");
  }

  Input input_;
  std::string path_, kernel_, arch_;
  bool remove_ = false;
};

}  // namespace

std::unique_ptr<Command> db_pin_command(CLI::App& app) { return std::make_unique<DbPin>(app); }

}  // namespace gemmsmith::cli
