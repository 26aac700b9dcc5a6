#include "tuner/search/race.h"

#include <algorithm>
#include <cmath>

#include "tuner/search/cover.h"

namespace gemmsmith::tuner {
namespace {

/// The length of a sample. Short calls go many to a sample, and each costs about as much again to capture.
constexpr double kQuickSampleUs = 80, kSampleUs = 120;
/// Capturing an entrant's graph, and emptying the cache before a sample.
constexpr double kSetUpUs = 300, kFlushUs = 40;
/// Long calls are steady, and dear.
constexpr double kLongCallUs = 1000, kVeryLongCallUs = 10000;

Effort first_look(const Shape& shape) { return {shape.typical_us() > kLongCallUs ? 1 : 2, kQuickSampleUs}; }

Effort close_look(const Shape& shape, bool hurried) {
  if (shape.typical_us() > kVeryLongCallUs) return {hurried ? 1 : 2, kSampleUs};
  return {shape.importance > 2 && shape.typical_us() < kLongCallUs ? 5 : 3, kSampleUs};
}

/// One batch, and its merging into what is known of the shape.
class Heat {
 public:
  Heat(const Lane& lane, Shape& shape) : lane_(lane), campaign_(lane.campaign), shape_(shape) {}

  void enter(int choice, bool check) {
    if (!shape_.failed.contains(shape_.choices[choice].recipe)) checks_[choice] |= check;
  }

  /// The leader of each mode ties this batch's times to the earlier ones.
  void enter_leaders() {
    for (const Math math : shape_.modes) {
      const std::vector<int> standings = shape_.standings(math, campaign_.recipes);
      if (!standings.empty()) enter(standings.front(), false);
    }
  }

  void run(const Effort& effort, bool vendor) {
    if (checks_.empty()) return;
    Batch batch{.problem = shape_.problem, .effort = effort, .vendor = vendor};
    const auto entered = [this](int choice) { return checks_.contains(choice); };
    for (const Forecast& forecast : campaign_.forecaster.expect(shape_, entered)) {
      const bool check = checks_[forecast.choice] || !campaign_.recipe(shape_, forecast.choice).proven;
      batch.entrants.push_back({campaign_.solution(shape_, forecast.choice), std::exp(forecast.mean), check});
    }
    BatchResult result = lane_.run(batch);
    vendor_us_ = result.vendor_us;
    for (size_t i = 0; const auto& [choice, check] : checks_) trials_[choice] = std::move(result.trials[i++]);
    if (result.failure) return give_up(*result.failure);

    Findings findings;
    const size_t known = shape_.results.size();
    const double scale = scale_to_shape();
    for (const auto& [choice, trial] : trials_) findings.measurements.push_back(merge(choice, trial, scale));
    campaign_.lab.record(std::move(findings));
    campaign_.forecaster.count_results(shape_.results.size() - known);
  }

  [[nodiscard]] std::optional<Served> evidence_for(int choice) const {
    const auto trial = trials_.find(choice);
    if (shape_.impossible || trial == trials_.end() || trial->second.failure) return {};
    const Timing& timing = trial->second.timing;
    return Served{.choice = choice,
                  .evidence = {.time_us = timing.time_us,
                               .spread = timing.spread,
                               .samples = timing.samples,
                               .vendor_us = vendor_us_,
                               .error = shape_.results.at(choice).error,
                               .date = current_date(),
                               .versions = campaign_.lab.facilities().versions},
                  .measured = true,
                  .fresh = true};
  }

 private:
  void give_up(const Failure& failure) {
    shape_.impossible = true;
    campaign_.lab.record({.measurements = {failure_row(campaign_.lab, shape_.problem,
                                                       trials_.begin()->second.solution, failure)}});
  }

  /// What this batch's times must be multiplied by to agree with the earlier ones.
  [[nodiscard]] double scale_to_shape() const {
    double log_sum = 0, samples = 0;
    for (const auto& [choice, trial] : trials_) {
      const auto earlier = shape_.results.find(choice);
      if (trial.failure || earlier == shape_.results.end()) continue;
      const Timing& timing = earlier->second.timing;
      log_sum += timing.samples * std::log(timing.time_us / trial.timing.time_us);
      samples += timing.samples;
    }
    return samples > 0 ? std::exp(log_sum / samples) : 1;
  }

  Measurement merge(int choice, const Trial& trial, double scale) {
    const int recipe = shape_.choices[choice].recipe;
    campaign_.recipes.learn(recipe, shape_.problem, trial);
    campaign_.trials += shape_.results.contains(choice) ? 0 : 1;
    if (trial.failure) {
      shape_.failed.insert(recipe);
      shape_.results.erase(choice);
      return failure_row(campaign_.lab, shape_.problem, trial.solution, *trial.failure);
    }
    Result& result = shape_.results[choice];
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
            .versions = campaign_.lab.facilities().versions};
  }

  const Lane& lane_;
  Campaign& campaign_;
  Shape& shape_;
  std::map<int, bool> checks_;  ///< The entrants, and whether each must be checked.
  std::map<int, Trial> trials_;
  std::optional<double> vendor_us_;
};

/// The choice to time beside a nominee, where a closer look might change what is served.
std::optional<int> rival_of(const Campaign& campaign, const Shape& shape, Math math, int nominee) {
  if (campaign.hurried()) return {};
  for (const int rival : shape.standings(math, campaign.recipes)) {
    if (rival == nominee) continue;
    if (!shape.results.contains(nominee)) return rival;
    const bool far_ahead = shape.time_us(rival) * (1 + kShapeTolerance / 2) < shape.time_us(nominee);
    const bool matters = shape.importance >= 1 && !shape.beats(nominee, rival);
    return far_ahead || matters ? std::optional(rival) : std::nullopt;
  }
  return {};
}

}  // namespace

double cost_of_entrant(const Shape& shape) {
  return kSetUpUs + first_look(shape).samples * (kFlushUs + std::max(kQuickSampleUs, shape.typical_us()));
}

void race(const Lane& lane, Shape& shape, const std::set<int>& choices) {
  if (choices.empty() || shape.impossible) return;
  const bool exhaustive = lane.campaign.goals.exhaustive;
  Heat heat(lane, shape);
  for (const int choice : choices) heat.enter(choice, exhaustive);
  heat.enter_leaders();
  heat.run(exhaustive ? Effort{2, kSampleUs} : first_look(shape), false);
}

ByMath<std::optional<Served>> confirm(const Lane& lane, Shape& shape,
                                      const ByMath<std::optional<int>>& nominees) {
  Heat heat(lane, shape);
  for (const Math math : shape.modes) {
    if (!nominees[math]) continue;
    const int nominee = *nominees[math];
    heat.enter(nominee, !shape.results.contains(nominee) || !shape.results.at(nominee).error);
    if (const auto rival = rival_of(lane.campaign, shape, math, nominee)) heat.enter(*rival, false);
  }
  heat.run(close_look(shape, lane.campaign.hurried()), true);

  ByMath<std::optional<Served>> confirmed;
  for (const Math math : shape.modes) {
    if (nominees[math]) confirmed[math] = heat.evidence_for(*nominees[math]);
  }
  return confirmed;
}

void serve(Campaign& campaign, Shape& shape, const ByMath<std::optional<Served>>& confirmed) {
  Findings findings;
  for (const Math math : shape.modes) {
    if (!confirmed[math]) continue;
    const auto& [choice, evidence, measured, fresh] = *(shape.served[math] = confirmed[math]);
    Winner winner{shape.problem, math, campaign.solution(shape, choice), true, evidence};
    findings.winners.push_back(winner);
    campaign.serving.insert(campaign.recipe(shape, choice).kernel);

    const std::vector<int> standings = shape.standings(math, campaign.recipes);
    if (!standings.empty() && shape.beats(standings.front(), choice)) {
      winner.solution = campaign.solution(shape, standings.front());
      winner.evidence.time_us *= shape.time_us(standings.front()) / shape.time_us(choice);
      winner.evidence.error = shape.results.at(standings.front()).error;
    }
    findings.bests.push_back(std::move(winner));
  }
  campaign.lab.record(std::move(findings));
}

}  // namespace gemmsmith::tuner
