#include "tuner/tune.h"

#include <algorithm>

#include "base/threads.h"
#include "tuner/live_lab.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

std::vector<ShapeReport> rows_of(const Search& search) {
  std::vector<ShapeReport> rows;
  for (const Shape& shape : search.shapes) {
    for (const Math math : shape.modes) {
      ShapeReport row{.problem = shape.problem,
                      .math = math,
                      .calls = shape.total_calls(),
                      .has_candidates = !shape.candidates.empty()};
      if (shape.incumbent[math]) row.winner = search.winner(shape, math, *shape.incumbent[math]);
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

Report carry_out(const TuningJob& job, const DeviceInfo& device, const std::vector<Card*>& cards,
                 const std::function<void(Search&)>& work) {
  LiveLab lab(job, device, cards);
  lab.request_fallbacks();
  Report report{.device = device, .versions = lab.facilities().versions, .cards = lab.facilities().cards};
  if (!cards.empty()) report.vendor_handicap = cards.front()->vendor_handicap();
  std::optional<Search> search;
  try {
    search.emplace(lab, job.goals, job.workloads, lab.open_database());
    report.already_tuned = std::ranges::count_if(search->shapes, &Shape::settled);
    report.fallbacks_stored = lab.store_fallbacks();
    work(*search);
  } catch (const Interrupted&) {
    report.interrupted = true;
  }
  lab.close_database();
  report.failures = lab.failures();
  if (search) {
    report.rows = rows_of(*search);
    report.left_out = search->left_out;
    for (const Shape& shape : search->shapes) {
      if (shape.candidates.empty() || shape.unusable || shape.settled()) continue;
      ++report.unfinished;
      if (shape.too_long) ++report.too_long;
    }
    report.algorithm_failures = search->algorithm_failures;
    report.trials = search->trials;
    report.loss = loss_of_winners(*search);
  }
  return report;
}

}  // namespace

std::vector<Report> tune(const TuningJob& job, const Cards& cards) {
  std::vector<std::vector<Card*>> kinds;
  for (const auto& card : cards) {
    const auto kind = std::ranges::find_if(
        kinds, [&card](const auto& members) { return members.front()->device().same_kind(card->device()); });
    (kind == kinds.end() ? kinds.emplace_back() : *kind).push_back(card.get());
  }
  std::vector<Report> reports(kinds.size());
  in_parallel(static_cast<int>(kinds.size()),
              [&](int i) { reports[i] = carry_out(job, kinds[i].front()->device(), kinds[i], run_search); });
  return reports;
}

Report predict(const TuningJob& job, const DeviceInfo& device) {
  return carry_out(job, device, {}, [](Search& search) { predict_winners(search, true); });
}

}  // namespace gemmsmith::tuner
