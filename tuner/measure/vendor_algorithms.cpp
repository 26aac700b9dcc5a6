#include "tuner/measure/vendor_algorithms.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.h"
#include "runtime/vendors/dialects.h"

namespace gemmsmith {
namespace {

/// AMD's libraries have thousands for a type. Past its first few, cuBLASLt's heuristic lists mere variations.
constexpr int kMostOnAmd = 4096, kMostOnNvidia = 16;
constexpr size_t kBatchSize = 16, kFinalists = 8;

/// Sets each contender's time, and sorts them by it. One that its library refuses at launch is dropped,
/// as are those that `seconds` leave untimed. Returns whether there were any of the latter.
bool rank(auto& contenders, Workbench& workbench, double expected_us, const Effort& effort,
          double seconds = HUGE_VAL) {
  const Stopwatch clock;
  std::vector<bool> refused(contenders.size());
  for (size_t first = 0; first < contenders.size(); first += kBatchSize) {
    std::vector<Runner> runners;
    for (size_t i = first; i < std::min(first + kBatchSize, contenders.size()); ++i) {
      runners.emplace_back([&, i](const Call& call) {
        try {
          if (!refused[i]) contenders[i].runner(call);
        } catch (const Error&) {
          refused[i] = true;
        }
      });
    }
    for (size_t i = first; const Timing& timing : workbench.time(runners, expected_us, effort)) {
      contenders[i].pick.time_us = refused[i] ? HUGE_VAL : timing.time_us;
      ++i;
    }
    if (clock.seconds() > seconds) contenders.resize(std::min(first + kBatchSize, contenders.size()));
  }
  const bool is_cut_short = contenders.size() < refused.size();
  std::erase_if(contenders, [](const auto& contender) { return std::isinf(contender.pick.time_us); });
  std::ranges::stable_sort(contenders, {}, [](const auto& contender) { return contender.pick.time_us; });
  return is_cut_short;
}

}  // namespace

std::vector<std::optional<Timing>> time_those_given(Workbench& workbench, const std::vector<Runner>& runners,
                                                    double expected_us, const Effort& effort) {
  std::vector<Runner> given = runners;
  std::erase(given, nullptr);
  const std::vector<Timing> timings = workbench.time(given, expected_us, effort);
  std::vector<std::optional<Timing>> placed(runners.size());
  for (size_t i = 0, next = 0; i < runners.size(); ++i) {
    if (runners[i]) placed[i] = timings[next++];
  }
  return placed;
}

struct VendorAlgorithms::Contender {
  Pick pick;
  Runner runner;
};

VendorAlgorithms::VendorAlgorithms(std::shared_ptr<Device> device, Library lt, Library unranked,
                                   Buffer workspace, size_t workspace_bytes)
    : device_(std::move(device)),
      workspace_(std::move(workspace)),
      workspace_bytes_(workspace_bytes),
      lt_(std::move(lt)),
      unranked_(std::move(unranked)) {}

Runner VendorAlgorithms::with_workspace(const blas::AlgorithmLibrary& library,
                                        const blas::ConfirmedAlgorithm& algorithm) const {
  return [this, handle = library.handle(), run = algorithm.run](Call call) {
    device_->make_current();
    call.workspace = workspace_.get();
    run(handle, call);
  };
}

std::optional<VendorAlgorithms::Contender> VendorAlgorithms::contender_of(const Problem& problem,
                                                                          const Algorithm& algorithm) {
  device_->make_current();
  for (blas::AlgorithmLibrary* library : {lt_.get(), unranked_.get()}) {
    const auto confirmed = library == nullptr ? std::nullopt : library->confirm(problem, algorithm);
    if (!confirmed || confirmed->workspace_bytes > workspace_bytes_) continue;
    return Contender{{algorithm, confirmed->workspace_bytes}, with_workspace(*library, *confirmed)};
  }
  return std::nullopt;
}

Runner VendorAlgorithms::runner_of(const Problem& problem, const Algorithm& algorithm) {
  const std::optional<Contender> contender = contender_of(problem, algorithm);
  return contender ? contender->runner : Runner();
}

std::vector<Runner> VendorAlgorithms::likeliest(const Problem& problem, int most) {
  std::vector<Runner> runners;
  if (!lt_) return runners;
  device_->make_current();
  for (const blas::ConfirmedAlgorithm& algorithm : lt_->likeliest(problem, most, workspace_bytes_))
    runners.push_back(with_workspace(*lt_, algorithm));
  return runners;
}

Runner VendorAlgorithms::lt_default(const Problem& problem) {
  const std::vector<Runner> runners = likeliest(problem, 1);
  return runners.empty() ? Runner() : runners[0];
}

Runner VendorAlgorithms::lt_if_preferred(const Problem& problem) {
  const bool is_better = is_integer(problem.type) && device_->info().platform == Platform::cuda;
  return !blas::is_classic(problem) || is_better ? lt_default(problem) : Runner();
}

std::vector<Algorithm> VendorAlgorithms::algorithms_for(const Problem& problem, const AlgorithmQuery& query) {
  device_->make_current();
  const int all = device_->info().platform == Platform::cuda ? kMostOnNvidia : kMostOnAmd;
  std::vector<Algorithm> algorithms;
  const auto add = [&algorithms](const std::vector<Algorithm>& more) {
    for (const Algorithm& algorithm : more) {
      if (std::ranges::count(algorithms, algorithm) == 0) algorithms.push_back(algorithm);
    }
  };
  if (lt_) add(lt_->offers(problem, query.all ? all : kLikeliestAlgorithms, workspace_bytes_));
  if (unranked_ && query.all) add(unranked_->offers(problem, all, workspace_bytes_));
  add(query.suggested);
  return algorithms;
}

/// Empty if it is right.
std::string VendorAlgorithms::why_wrong(const Problem& problem, const Contender& contender,
                                        Workbench& workbench, const Runner& baseline) {
  const Verdict verdict = workbench.check(
      [&](const Call& call) {
        device_->fill(workspace_.get(), 0xFF, contender.pick.workspace_bytes, call.stream);
        contender.runner(call);
      },
      {.coarse_activation = true});
  // Where the caller allows less than the type's own accuracy, or the vendor's rounding is its own affair,
  // the measure on random data is what the call gets by default.
  const bool relaxed =
      problem.compute != Compute::standard || is_fp8(problem.type) || problem.activation != Activation::none;
  const bool as_allowed = !verdict.passed && relaxed && verdict.detail.starts_with("on random data") &&
                          baseline && verdict.error <= 2 * workbench.check_sample(baseline).error;
  return verdict.passed || as_allowed ? "" : verdict.detail;
}

AlgorithmResult VendorAlgorithms::find_fastest(const Problem& problem, const AlgorithmQuery& query,
                                               Workbench& workbench, const Runner& baseline) {
  std::vector<Contender> contenders;
  for (const Algorithm& algorithm : algorithms_for(problem, query)) {
    if (auto contender = contender_of(problem, algorithm)) contenders.push_back(std::move(*contender));
  }
  AlgorithmResult result{.timed = static_cast<int>(contenders.size())};
  if (contenders.size() > kBatchSize) {
    result.is_cut_short =
        rank(contenders, workbench, query.expected_us, {.samples = 1, .sample_us = query.effort.sample_us},
             query.seconds.value_or(HUGE_VAL));
    contenders.resize(std::min(contenders.size(), kFinalists));
  }
  rank(contenders, workbench, query.expected_us, query.effort);
  for (const Contender& contender : contenders) {
    const std::string why = why_wrong(problem, contender, workbench, baseline);
    if (why.empty()) {
      result.fastest = contender.pick;
      break;
    }
    const Algorithm& algorithm = contender.pick.algorithm;
    result.failures.push_back(fmt::format("{} {}, algorithm {}: {}", name_of(algorithm.library),
                                          algorithm.build, algorithm.code, why));
  }
  return result;
}

}  // namespace gemmsmith
