#include "tuner/tune.h"

#include <algorithm>

#include "base/threads.h"
#include "tuner/live_lab.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

std::vector<Standing> standings_of(const Campaign& campaign) {
  std::vector<Standing> standings;
  for (const Shape& shape : campaign.shapes) {
    for (const Math math : shape.modes) {
      Standing standing{.problem = shape.problem, .math = math, .has_candidates = !shape.choices.empty()};
      for (const auto& [workload, calls] : shape.calls) standing.calls += calls;
      if (const auto& served = shape.served[math]) {
        standing.winner = {shape.problem, math, campaign.solution(shape, served->choice), served->measured,
                           served->evidence};
      }
      standings.push_back(std::move(standing));
    }
  }
  return standings;
}

Report carry_out(const Job& job, const DeviceInfo& device, const std::vector<Card*>& cards,
                 const std::function<void(Campaign&)>& work) {
  LiveLab lab(job, device, cards);
  lab.order_fallbacks();
  Report report{.device = device, .versions = lab.facilities().versions, .cards = lab.facilities().cards};
  std::optional<Campaign> campaign;
  try {
    campaign.emplace(lab, job.goals, job.workloads, lab.open_database());
    report.already_tuned = std::ranges::count_if(campaign->shapes, &Shape::settled);
    report.fallbacks_stored = lab.store_fallbacks();
    work(*campaign);
  } catch (const Interrupted&) {
    report.interrupted = true;
  }
  lab.flush();
  report.mishaps = lab.mishaps();
  if (campaign) {
    report.standings = standings_of(*campaign);
    report.trials = campaign->trials;
    report.loss = loss_of_winners(*campaign);
  }
  return report;
}

}  // namespace

std::vector<Report> tune(const Job& job, const Cards& cards) {
  std::vector<std::vector<Card*>> kinds;
  for (const auto& card : cards) {
    const auto kind = std::ranges::find_if(
        kinds, [&card](const auto& members) { return members.front()->device().same_kind(card->device()); });
    (kind == kinds.end() ? kinds.emplace_back() : *kind).push_back(card.get());
  }
  std::vector<Report> reports(kinds.size());
  in_parallel(static_cast<int>(kinds.size()),
              [&](int i) { reports[i] = carry_out(job, kinds[i].front()->device(), kinds[i], search); });
  return reports;
}

Report predict(const Job& job, const DeviceInfo& device) {
  return carry_out(job, device, {}, [](Campaign& campaign) { predict_winners(campaign, true); });
}

}  // namespace gemmsmith::tuner
