// The search and the selector, scored on exhaustive runs recorded on an H100.
#include <fmt/core.h>

#include <algorithm>

#include "runtime/selection/selector.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"
#include "tests/tuner/replay/replay_lab.h"

namespace gemmsmith::test {
namespace {

struct Case {
  std::string file;
  Math math;
};

const std::vector<Case> kCases{
    {"h100-transformer.gz", Math::ieee}, {"h100-f32.gz", Math::ieee}, {"h100-f32.gz", Math::split}};

Recording recording_of(const Case& test) {
  return read_recording(source_folder() / "tests/tuner/recordings" / test.file);
}

TEST_CASE("the search comes within 1% of exhaustive, timing at most 30 candidates for each winner",
          "[replay]") {
  const Case test = GENERATE(from_range(kCases));
  const Recording recording = recording_of(test);
  ReplayLab lab(recording, GENERATE(1, 2, 3));
  lab.tune({.math = test.math});

  const double candidates =
      static_cast<double>(lab.spent.candidates) / static_cast<double>(recording.shapes.size());
  const double found = lab.loss_of_bests(test.math).workload,
               served = lab.loss_of_winners(test.math).workload;
  fmt::print("search, {} {}: {:.1f} candidates a shape, {:.2f}% from exhaustive, {:.2f}% with {} kernels\n",
             test.file, name_of(test.math), candidates, 100 * found, 100 * served,
             lab.kernels_served().size());
  CHECK(candidates <= (test.math == Math::split ? 2 : 1) * 30);  // With split, both modes are searched.
  CHECK(found <= 0.01);
  CHECK(served <= 0.01 + tuner::kWorkloadTolerance);
}

/// Tunes on all but one run of neighbouring shapes at a time, since a shape's twin would give the answer
/// away. Returns what the selector's picks lose on the shapes left out, least first.
std::vector<double> losses_on_unseen(const Recording& recording, Math math) {
  const std::ptrdiff_t held_out = ceil_div(std::ssize(recording.shapes), 16);
  std::vector<double> losses;
  const Workload all = recording.workload();
  for (std::ptrdiff_t first = 0; first < std::ssize(all.entries); first += held_out) {
    const std::ptrdiff_t last = std::min(first + held_out, std::ssize(all.entries));
    Workload seen = all;
    seen.entries.erase(seen.entries.begin() + first, seen.entries.begin() + last);
    ReplayLab lab(recording);
    lab.tune({.math = math}, {seen});
    Catalog catalog{recording.device};
    for (const auto& [key, winner] : lab.winners) catalog.winners.push_back(winner);
    const Selector selector({catalog}, recording.device);

    for (std::ptrdiff_t i = first; i < last; ++i) {
      const Problem& problem = all.entries[i].problem;
      const Recording::Shape& shape = recording.shapes.at(problem);
      const auto recorded = [&shape](const Solution& solution) { return shape.time_us(solution) > 0; };
      const Choice choice = selector.choose({problem, math}, recorded);
      // With no winner that accepts the shape, a real database would turn to its fallback.
      if (choice.match != Match::none)
        losses.push_back(shape.time_us(choice.solution) / shape.best_us(math) - 1);
    }
  }
  std::ranges::sort(losses);
  return losses;
}

// The FP32 shapes are too few and too unlike each other to predict one from the rest.
TEST_CASE("the selector does well on ranges of shapes that were not tuned", "[replay]") {
  const Case& test = kCases.front();
  const Recording recording = recording_of(test);
  const std::vector<double> losses = losses_on_unseen(recording, test.math);
  REQUIRE(losses.size() >= recording.shapes.size() * 9 / 10);

  double mean = 0;
  for (const double loss : losses) mean += loss / static_cast<double>(losses.size());
  const double tail = losses[losses.size() * 95 / 100];
  fmt::print("selector, {} {}: {} shapes lose {:.1f}% on average, {:.1f}% at the 95th percentile\n",
             test.file, name_of(test.math), losses.size(), 100 * mean, 100 * tail);
  CHECK(mean < 0.10);
  CHECK(tail < 0.40);
}

}  // namespace
}  // namespace gemmsmith::test
