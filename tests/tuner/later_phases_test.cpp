// The phases after the winners are found: the vendor's algorithms, and runners-up.
#include <cmath>

#include "codegen/architecture.h"
#include "runtime/layout.h"
#include "runtime/plans/plans.h"
#include "tests/support/catch.h"
#include "tests/tuner/replay/replay_lab.h"

namespace gemmsmith::test {
namespace {

constexpr double kOursUs = 1000;

/// Shapes that take the same time on one kernel, in two families that are far apart.
Recording uniform_recording(int shapes) {
  const KernelInfo info{
      .name = "made", .tile_m = 64, .tile_n = 64, .tile_k = 16, .cost = {.macs_per_cycle = 128}};
  const Solution solution{std::string(kDirectPlan),
                          {{Role::gemm, std::make_shared<Kernel>(Kernel{info, "sm_90", "made"})}}};
  Recording recording{architecture("sm_90").typical};
  for (int i = 0; i < shapes; ++i) {
    const Problem problem = packed({.m = 2048 + i, .n = 2048, .k = i % 2 == 0 ? 64 : 8192});
    recording.shapes[problem] = {1 + i / 2 % 5, {{solution, kOursUs}}};
  }
  return recording;
}

bool picks_gain_on(const Problem& problem) { return problem.k == 64; }

void add_vendor(ReplayLab& lab) {
  lab.setting.vendor_has_algorithms = true;
  lab.vendor_us = [](const Problem&) { return kOursUs; };
  lab.pick_us = [](const Problem& problem) { return picks_gain_on(problem) ? 0.8 * kOursUs : kOursUs; };
}

TEST_CASE("on a short list every shape gets all of the vendor's algorithms, once") {
  const Recording recording = uniform_recording(100);
  ReplayLab lab(recording);
  add_vendor(lab);
  lab.tune();
  REQUIRE(lab.spent.queries.size() == 100);
  for (const auto& [problem, query] : lab.spent.queries) {
    CHECK(query.all);
    const Evidence& evidence = lab.winners.at({problem, Math::ieee}).evidence;
    CHECK(evidence.algorithms == 16);
    CHECK(evidence.pick.value().algorithm.code == describe(problem));
    CHECK(std::abs(evidence.pick.value().time_us / evidence.vendor_us.value() -
                   lab.pick_us(problem) / kOursUs) < 1e-9);
    CHECK(std::abs(evidence.time_us / evidence.vendor_us.value() - 1) <
          0.03);  // The pick's time is never ours.
    CHECK_FALSE(evidence.search.empty());
  }
  lab.tune();
  CHECK(lab.spent.batches == 0);

  lab.setting.versions.compiler = "a newer one";
  lab.tune();
  CHECK(lab.spent.queries.empty());
  for (const auto& [key, winner] : lab.winners)
    CHECK((winner.evidence.pick && winner.evidence.versions == lab.setting.versions));

  lab.setting.versions.vendor = "a newer one";
  lab.tune();
  CHECK(lab.spent.queries.size() == 100);
}

TEST_CASE("on a long list they go to heavy shapes whose neighbours gained, for under a tenth of the time") {
  const Recording recording = uniform_recording(3000);
  ReplayLab lab(recording);
  add_vendor(lab);
  lab.setting.vendor_has_algorithms = false;
  lab.tune();
  // Its shapes have a single candidate, whereas real ones have at least five timed.
  const double search_us = 5 * lab.spent.timing_us;

  lab.setting.vendor_has_algorithms = true;
  lab.tune();
  CHECK(lab.spent.timing_us < 0.1 * search_us);
  const auto& queries = lab.spent.queries;
  REQUIRE(queries.size() > 20);
  size_t gaining = 0, with_suggestions = 0;
  for (const auto& [problem, query] : queries) {
    CHECK(recording.shapes.at(problem).calls == 5);
    gaining += picks_gain_on(problem) ? 1 : 0;
    with_suggestions += query.suggested.empty() ? 0 : 1;
  }
  CHECK(gaining >= queries.size() * 3 / 4);
  CHECK(with_suggestions >= queries.size() - 2);

  lab.tune();
  CHECK(lab.spent.queries.size() <= 1);
}

TEST_CASE("on AMD a long list's heaviest try all its thousands, and the others still get their share") {
  Recording recording = uniform_recording(600);
  recording.device = architecture("gfx942").typical;
  ReplayLab lab(recording);
  add_vendor(lab);
  lab.algorithms = 3000;
  lab.tune();
  size_t thorough = 0, suggested = 0;
  for (const auto& [problem, query] : lab.spent.queries) {
    thorough += query.all ? 1 : 0;
    suggested += query.suggested.empty() ? 0 : 1;
  }
  CHECK((thorough >= 150 && thorough <= 152));
  CHECK(suggested > 20);
}

TEST_CASE("a trial of algorithms that is cut short is done again, and replaces no pick") {
  const Recording recording = uniform_recording(1);
  const Problem& problem = recording.shapes.begin()->first;
  ReplayLab lab(recording);
  add_vendor(lab);
  const auto pick_after = [&](bool cut_short, const tuner::Goals& goals) {
    lab.cuts_algorithms_short = cut_short;
    lab.tune(goals);
    CHECK(lab.spent.queries.size() == 1);
    return lab.winners.at({problem, Math::ieee}).evidence.pick.value().algorithm.code;
  };
  CHECK(pick_after(true, {}) == "the first");
  CHECK(pick_after(false, {}) == describe(problem));
  CHECK(pick_after(true, {.exhaustive = true}) == describe(problem));
}

TEST_CASE("an exhaustive search tries the vendor's algorithms everywhere") {
  const Recording recording = uniform_recording(200);
  ReplayLab lab(recording);
  add_vendor(lab);
  lab.tune({.exhaustive = true});
  CHECK(lab.spent.queries.size() == 200);
}

TEST_CASE("a winner that needs workspace gets a checked runner-up that needs none") {
  Recording recording{architecture("sm_80").typical};
  const Problem thin = packed({.m = 64, .n = 64, .k = 1 << 16}),
                wide = packed({.m = 4096, .n = 4096, .k = 64});
  for (const Problem& problem : {thin, wide}) {
    for (const Candidate& candidate :
         candidates_for(problem, Math::ieee, recording.device, {{"tile_m", {"64"}}}).ranked) {
      recording.shapes[problem].timings.push_back({candidate.solution, candidate.estimate_us});
    }
  }
  const auto workspace_of = [](const Winner& winner) {
    return lay_out(winner.problem, winner.solution).workspace_bytes;
  };
  ReplayLab lab(recording);
  lab.vendor_us = [](const Problem&) { return kOursUs; };
  lab.tune();
  REQUIRE(workspace_of(lab.winners.at({thin, Math::ieee})) > 0);
  for (const auto& [key, winner] : lab.winners)
    CHECK(lab.runners_up.contains(key) == (workspace_of(winner) > 0));
  const Winner first = lab.runners_up.at({thin, Math::ieee});
  CHECK(workspace_of(first) == 0);
  CHECK((first.measured && first.evidence.error && first.evidence.vendor_us));
  CHECK(first.evidence.time_us > lab.winners.at({thin, Math::ieee}).evidence.time_us);

  ReplayLab faulty(recording);
  faulty.mischief = [&](int, const Problem&, const Solution& solution) {
    return solution.name() == first.solution.name() ? std::optional(tuner::Failure{Outcome::wrong})
                                                    : std::nullopt;
  };
  faulty.tune();
  CHECK(faulty.runners_up.at({thin, Math::ieee}).solution.name() != first.solution.name());
}

}  // namespace
}  // namespace gemmsmith::test
