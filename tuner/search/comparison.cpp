#include "tuner/search/comparison.h"

#include <algorithm>
#include <cmath>

#include "tuner/search/cover.h"

namespace gemmsmith::tuner {
namespace {

/// The length of a sample. Short calls go many to a sample, and each costs about as much again to capture.
constexpr double kQuickSampleUs = 80, kSampleUs = 120;
/// Capturing an entry's graph, and emptying the cache before a sample.
constexpr double kSetUpUs = 300, kFlushUs = 40;
/// Long calls vary little and cost much, so they get fewer samples.
constexpr double kLongCallUs = 1000, kVeryLongCallUs = 10000;

Effort screening_effort(const Shape& shape) {
  return {shape.typical_us() > kLongCallUs ? 1 : 2, kQuickSampleUs};
}

Effort confirming_effort(const Shape& shape, bool hurried) {
  const double call_us = shape.typical_us();
  int samples = shape.importance > 2 && call_us < kLongCallUs ? 5 : 3;
  if (call_us > kVeryLongCallUs) samples = hurried ? 1 : 2;
  return {.samples = samples, .sample_us = kSampleUs, .retake_if_noisy = !hurried};
}

/// One batch, and its merging into what is known of the shape.
class Comparison {
 public:
  Comparison(const SearchThread& thread, Shape& shape)
      : thread_(thread), search_(thread.search), shape_(shape) {}

  void add(int candidate, bool check) {
    if (!shape_.failed.contains(shape_.candidates[candidate].recipe)) checks_[candidate] |= check;
  }

  /// The fastest candidate so far, of each mode, ties this batch's times to the earlier ones.
  void add_fastest() {
    for (const Math math : shape_.modes) {
      const std::vector<int> ranking = shape_.ranking(math, search_.recipes);
      if (!ranking.empty()) add(ranking.front(), false);
    }
  }

  /// With `vendor`, the vendor's default is timed too, and any `pick`.
  void run(const Effort& effort, bool vendor, const std::optional<Pick>& pick = {}) {
    if (checks_.empty()) return;
    Batch batch{.problem = shape_.problem, .effort = effort, .vendor = vendor};
    if (pick) batch.pick = pick->algorithm;
    const auto added = [this](int candidate) { return checks_.contains(candidate); };
    for (const Forecast& forecast : search_.forecaster.expect(shape_, added)) {
      const bool check = checks_[forecast.candidate] || shape_.to_retry.erase(forecast.candidate) != 0 ||
                         !search_.recipe(shape_, forecast.candidate).passed_check;
      batch.entries.push_back({search_.solution(shape_, forecast.candidate), std::exp(forecast.mean), check});
    }
    BatchResult result = thread_.run(batch);
    vendor_ = result.vendor;
    for (size_t i = 0; const auto& [candidate, check] : checks_)
      trials_[candidate] = std::move(result.trials[i++]);
    if (result.failure) return give_up(*result.failure);

    Findings findings;
    const size_t known = shape_.results.size();
    const double scale = scale_to_shape();
    for (const auto& [candidate, trial] : trials_)
      findings.measurements.push_back(merge(candidate, trial, scale));
    search_.lab.record(std::move(findings));
    search_.forecaster.note_results(shape_, shape_.results.size() - known);
  }

  [[nodiscard]] std::optional<Incumbent> evidence_for(int candidate) const {
    const auto trial = trials_.find(candidate);
    if (shape_.unusable || trial == trials_.end() || trial->second.failure) return {};
    const Timing& timing = trial->second.timing;
    const double vendor_spread = vendor_.usual.value_or(Timing{}).spread;
    std::optional<Pick> pick;
    if (shape_.pick && vendor_.pick) {
      pick = {shape_.pick->algorithm, shape_.pick->workspace_bytes, vendor_.pick->time_us,
              std::hypot(vendor_.pick->spread, vendor_spread)};
    }
    return Incumbent{.candidate = candidate,
                     .evidence = {.time_us = timing.time_us,
                                  .spread = std::hypot(timing.spread, vendor_spread),
                                  .samples = timing.samples,
                                  .vendor_us = time_of(vendor_.usual),
                                  .error = shape_.results.at(candidate).error,
                                  .date = current_date(),
                                  .versions = search_.lab.facilities().versions,
                                  .lt_us = time_of(vendor_.lt),
                                  .algorithms = shape_.algorithms,
                                  .pick = pick},
                     .measured = true,
                     .up_to_date = true};
  }

 private:
  void give_up(const Failure& failure) {
    shape_.unusable = true;
    search_.lab.record({.measurements = {failure_row(search_.lab, shape_.problem,
                                                     trials_.begin()->second.solution, failure)}});
  }

  /// What this batch's times must be multiplied by to agree with the earlier ones.
  [[nodiscard]] double scale_to_shape() const {
    double log_sum = 0, samples = 0;
    for (const auto& [candidate, trial] : trials_) {
      const auto earlier = shape_.results.find(candidate);
      if (trial.failure || earlier == shape_.results.end()) continue;
      const Timing& timing = earlier->second.timing;
      log_sum += timing.samples * std::log(timing.time_us / trial.timing.time_us);
      samples += timing.samples;
    }
    return samples > 0 ? std::exp(log_sum / samples) : 1;
  }

  Measurement merge(int candidate, const Trial& trial, double scale) {
    const int recipe = shape_.candidates[candidate].recipe;
    search_.recipes.learn(recipe, shape_.problem, trial);
    search_.trials += shape_.results.contains(candidate) ? 0 : 1;
    if (trial.failure) {
      shape_.failed.insert(recipe);
      shape_.results.erase(candidate);
      return failure_row(search_.lab, shape_.problem, trial.solution, *trial.failure);
    }
    CandidateTiming& result = shape_.results[candidate];
    Timing& timing = result.timing;
    const double share = trial.timing.samples / static_cast<double>(timing.samples + trial.timing.samples);
    timing.time_us += share * (scale * trial.timing.time_us - timing.time_us);
    timing.spread = std::hypot((1 - share) * timing.spread, share * trial.timing.spread);
    timing.samples += trial.timing.samples;
    if (trial.error) result = {timing, true, trial.error};

    return {.problem = shape_.problem,
            .solution = trial.solution,
            .time_us = timing.time_us,
            .samples = timing.samples,
            .checked = result.checked,
            .versions = search_.lab.facilities().versions};
  }

  const SearchThread& thread_;
  Search& search_;
  Shape& shape_;
  std::map<int, bool> checks_;  ///< The entries, and whether each must be checked.
  std::map<int, Trial> trials_;
  VendorTimings vendor_;
};

/// The candidate to time beside a finalist, where timing both again might change the winner.
std::optional<int> rival_of(const Search& search, const Shape& shape, Math math, int finalist) {
  if (search.hurried()) return {};
  for (const int rival : shape.ranking(math, search.recipes)) {
    if (rival == finalist) continue;
    if (!shape.results.contains(finalist)) return rival;
    const bool far_ahead = shape.time_us(rival) * (1 + kShapeTolerance / 2) < shape.time_us(finalist);
    const bool matters = shape.importance >= 1 && !shape.beats(finalist, rival);
    return far_ahead || matters ? std::optional(rival) : std::nullopt;
  }
  return {};
}

}  // namespace

double screening_cost_us(const Shape& shape) {
  return kSetUpUs +
         screening_effort(shape).samples * (kFlushUs + std::max(kQuickSampleUs, shape.typical_us()));
}

void screen(const SearchThread& thread, Shape& shape, const std::set<int>& candidates) {
  if (candidates.empty() || shape.unusable) return;
  const bool exhaustive = thread.search.goals.exhaustive;
  Comparison comparison(thread, shape);
  for (const int candidate : candidates) comparison.add(candidate, exhaustive);
  comparison.add_fastest();
  comparison.run(exhaustive ? Effort{2, kSampleUs} : screening_effort(shape), false);
}

Confirmed confirm(const SearchThread& thread, Shape& shape, const Finalists& finalists) {
  Comparison comparison(thread, shape);
  for (const Math math : shape.modes) {
    if (!finalists[math]) continue;
    const int finalist = *finalists[math];
    comparison.add(finalist, !shape.results.contains(finalist) || !shape.results.at(finalist).error);
    if (const auto rival = rival_of(thread.search, shape, math, finalist)) comparison.add(*rival, false);
  }
  comparison.run(confirming_effort(shape, thread.search.hurried()), true, shape.pick);

  Confirmed confirmed;
  for (const Math math : shape.modes) {
    if (finalists[math]) confirmed[math] = comparison.evidence_for(*finalists[math]);
  }
  return confirmed;
}

std::optional<Incumbent> confirm_alone(const SearchThread& thread, Shape& shape, int candidate) {
  Comparison comparison(thread, shape);
  comparison.add(candidate, true);
  // Its first timing needs an earlier one beside it, to be on the shape's scale.
  if (!shape.results.contains(candidate)) comparison.add_fastest();
  comparison.run(confirming_effort(shape, thread.search.hurried()), true);
  return comparison.evidence_for(candidate);
}

void replace_winners(const SearchThread& thread, Shape& shape, const Finalists& finalists) {
  Confirmed confirmed = confirm(thread, shape, finalists);
  for (const Math math : shape.modes) {
    if (confirmed[math]) confirmed[math]->evidence.search = shape.incumbent[math]->evidence.search;
  }
  store_winners(thread.search, shape, confirmed);
}

void store_winners(Search& search, Shape& shape, const Confirmed& confirmed) {
  Findings findings;
  for (const Math math : shape.modes) {
    if (!confirmed[math]) continue;
    shape.incumbent[math] = confirmed[math];
    const int candidate = confirmed[math]->candidate;
    Winner winner = search.winner(shape, math, *confirmed[math]);
    findings.winners.push_back(winner);
    search.kernels_that_won.insert(search.recipe(shape, candidate).kernel);

    const std::vector<int> ranking = shape.ranking(math, search.recipes);
    if (!ranking.empty() && shape.beats(ranking.front(), candidate)) {
      winner.solution = search.solution(shape, ranking.front());
      winner.evidence.time_us *= shape.time_us(ranking.front()) / shape.time_us(candidate);
      winner.evidence.error = shape.results.at(ranking.front()).error;
    }
    findings.bests.push_back(std::move(winner));
  }
  search.lab.record(std::move(findings));
}

}  // namespace gemmsmith::tuner
