#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "base/stopwatch.h"
#include "runtime/library.h"
#include "solutiondb/store.h"
#include "tools/benchmarks/library/benchmarks.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith {
namespace {

constexpr double kMostSeconds = 15;

/// The middle half of every octave: 320 to 447, 640 to 895, 1280 to 1791 and so on.
bool is_withheld(int64_t size) {
  const auto octave = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size)));
  return size * 4 >= octave * 5 && size * 4 < octave * 7;
}

/// Takes them out of every catalog, and returns those that were measured on this device in this mode.
std::vector<Winner> withhold(std::vector<Catalog>& catalogs, const DeviceInfo& device, Math math) {
  std::vector<Winner> withheld;
  for (Catalog& catalog : catalogs) {
    catalog.pins.clear();
    std::erase_if(catalog.winners, [&](const Winner& winner) {
      if (!is_withheld(winner.problem.n) && !is_withheld(winner.problem.k)) return false;
      if (winner.measured && winner.math == math && catalog.device.same_kind(device))
        withheld.push_back(winner);
      return true;
    });
  }
  return withheld;
}

struct WithheldProblem {
  const Winner* winner;
  Solution pick;
  double loss = 0;
};

double loss_of(const WithheldProblem& trial, ModuleCache& modules, Workbench& workbench) {
  const Winner& winner = *trial.winner;
  const Launcher tuned(winner.problem, winner.solution, modules), picked(winner.problem, trial.pick, modules);
  workbench.set_problem(winner.problem,
                        std::max(tuned.layout().workspace_bytes, picked.layout().workspace_bytes));
  const std::vector<Timing> times = workbench.time(
      {[&](const Call& call) { tuned.run(call); }, [&](const Call& call) { picked.run(call); }},
      winner.evidence.time_us, {.samples = 5, .sample_us = 300});
  return times[1].time_us / times[0].time_us - 1;
}

void print_losses(std::vector<WithheldProblem> trials) {
  constexpr size_t kWorst = 8;
  std::vector<double> losses(trials.size());
  std::ranges::transform(trials, losses.begin(), &WithheldProblem::loss);
  const double mean = std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
  fmt::print("loss to the tuned winner: mean {:.2f}%, median {:.2f}%, 95th percentile {:.2f}%\n", 100 * mean,
             100 * quantile(losses, 0.5), 100 * quantile(losses, 0.95));
  std::ranges::sort(trials, std::greater(), &WithheldProblem::loss);
  for (size_t i = 0; i < std::min(kWorst, trials.size()) && trials[i].loss > 0; ++i) {
    fmt::print("{:6.1f}%  {}\n         picked {}\n         tuned  {}\n", 100 * trials[i].loss,
               describe(trials[i].winner->problem), trials[i].pick.name(), trials[i].winner->solution.name());
  }
}

}  // namespace

void measure_holdout(const std::string& database, Math math) {
  const std::shared_ptr<Device> device = open_device("");
  std::vector<Catalog> catalogs = read_catalogs(Store::open_for_reading(database), device->info());
  std::vector<Winner> withheld = withhold(catalogs, device->info(), math);
  if (withheld.empty())
    throw InputError(database + ": no winner measured on this device lies in the withheld ranges");
  // So that those reached within the time limit are a fair sample.
  std::ranges::shuffle(withheld, std::mt19937(1));

  const Selector selector(std::move(catalogs), device->info());
  Compiler compiler(architecture(device->info().arch));
  Workbench workbench(device, compiler);
  ModuleCache modules(device);
  std::vector<WithheldProblem> trials;
  int same = 0;
  const Stopwatch stopwatch;
  for (const Winner& winner : withheld) {
    WithheldProblem& trial =
        trials.emplace_back(WithheldProblem{&winner, selector.choose({winner.problem, math}).solution});
    if (trial.pick.name() == winner.solution.name()) {
      ++same;
    } else {
      trial.loss = loss_of(trial, modules, workbench);
    }
    if (stopwatch.seconds() > kMostSeconds) break;
  }
  fmt::print(
      "{}: withheld {} problems with N or K in [1.25, 1.75) x 2^i; scored {}, of which {} got their winner\n",
      device->info().model, withheld.size(), trials.size(), same);
  print_losses(std::move(trials));
}

}  // namespace gemmsmith
