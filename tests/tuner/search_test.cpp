// The search's rules, on invented timings that the cost model gets badly wrong.
#include <algorithm>
#include <array>
#include <cmath>
#include <latch>
#include <mutex>
#include <utility>

#include "codegen/architecture.h"
#include "runtime/cost_model.h"
#include "runtime/plans/plans.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"
#include "tests/tuner/replay/replay_lab.h"

namespace gemmsmith::test {
namespace {

using tuner::Failure;

KernelPtr invented_kernel(int tile_m, int tile_n, int stages) {
  const std::string name =
      "made_m" + std::to_string(tile_m) + "_n" + std::to_string(tile_n) + "_s" + std::to_string(stages);
  const KernelInfo info{.name = name,
                        .parameters = {{"tile_m", tile_m}, {"tile_n", tile_n}, {"stages", stages}},
                        .tile_m = tile_m,
                        .tile_n = tile_n,
                        .tile_k = 16,
                        .cost = {.macs_per_cycle = 128, .tile_cycles = 2000}};
  return std::make_shared<Kernel>(Kernel{info, "sm_90", name});
}

/// 48 shapes and 80 kernels. The model knows nothing of stages, which matter by 30% and differently by K.
const Recording& invented() {
  static const Recording recording = [] {
    Recording made{architecture("sm_90").typical};
    std::vector<KernelPtr> kernels(80);
    for (int i = 0; i < 80; ++i) kernels[i] = invented_kernel(32 << i % 4, 32 + 32 * (i / 4 % 5), 1 + i / 20);
    for (int i = 0; i < 48; ++i) {
      const Problem problem = packed({.m = 256 << i % 3, .n = 100 + 137 * i, .k = i % 2 == 0 ? 128 : 2048});
      Recording::Shape& shape = made.shapes[problem] = {1 + i % 7};
      for (const KernelPtr& kernel : kernels) {
        const Solution solution{std::string(kDirectPlan), {{Role::gemm, kernel}}};
        const int stages = kernel->info.parameters.back().second, ideal = problem.k > 128 ? 4 : 2;
        const double quirk = 1 + 0.04 * std::sin(static_cast<double>(shape.timings.size()));
        const double estimate = estimate_us(lay_out(problem, solution), solution, made.device);
        shape.timings.push_back({solution, estimate * (1 + 0.1 * std::abs(stages - ideal)) * quirk});
      }
    }
    return made;
  }();
  return recording;
}

size_t count_measured(const ReplayLab& lab) {
  return std::ranges::count_if(lab.winners, [](const auto& entry) { return entry.second.measured; });
}

/// The kernel that wins most often when nothing goes wrong.
const std::string& champion() {
  static const std::string name = [] {
    ReplayLab lab(invented());
    lab.tune();
    std::map<std::string, int> wins;
    for (const auto& [key, winner] : lab.winners) ++wins[winner.solution.main_kernel().info.name];
    return std::ranges::max_element(wins, {}, [](const auto& entry) { return entry.second; })->first;
  }();
  return name;
}

TEST_CASE("the kernel set gives way where a shape is already behind the vendor") {
  const auto tuned = [](double vendor_over_best) {
    auto lab = std::make_unique<ReplayLab>(invented());
    lab->vendor_us = [=](const Problem& problem) {
      return vendor_over_best * invented().shapes.at(problem).best_us(Math::ieee);
    };
    lab->tune();
    return lab;
  };
  const auto ahead = tuned(2), behind = tuned(0.95);
  CHECK(behind->kernels_served().size() > ahead->kernels_served().size());
  CHECK(behind->loss_of_winners(Math::ieee).shape < ahead->loss_of_winners(Math::ieee).shape);
}

/// The first 24 invented shapes with this activation, of which one takes nearly all the time.
Recording lopsided(Activation activation) {
  Recording made{invented().device};
  std::map<KernelPtr, KernelPtr> fused;
  for (auto [original, shape] : invented().shapes) {
    for (Recording::Timed& timed : shape.timings) {
      KernelPtr& kernel = timed.solution.kernels.at(Role::gemm);
      Kernel copy = *kernel;
      copy.info.signature.activation = activation;
      kernel = fused.try_emplace(kernel, std::make_shared<Kernel>(std::move(copy))).first->second;
    }
    Problem problem = original;
    problem.activation = activation;
    shape.calls = made.shapes.empty() ? 1'000'000 : 1;
    if (made.shapes.size() < 24) made.shapes[problem] = shape;
  }
  return made;
}

TEST_CASE("the light shapes of a rare signature are not slowed for the sake of a small kernel set") {
  const auto mean_loss = [](const Recording& recording) {
    ReplayLab lab(recording);
    lab.tune();
    double loss = 0;
    for (const auto& [key, winner] : lab.winners) {
      const Recording::Shape& shape = recording.shapes.at(winner.problem);
      loss += shape.time_us(winner.solution) / shape.time_us(lab.bests.at(key).solution) - 1;
    }
    return loss / static_cast<double>(recording.shapes.size());
  };
  const double loss = mean_loss(lopsided(Activation::relu));
  CHECK(loss < tuner::kWorkloadTolerance);
  CHECK(loss < mean_loss(lopsided(Activation::none)));
}

TEST_CASE("the search learns what the cost model lacks, and checks every winner") {
  ReplayLab lab(invented());
  lab.tune();
  CHECK(lab.loss_of_bests(Math::ieee).workload < 0.01);
  CHECK(lab.spent.candidates < 20 * invented().shapes.size());
  CHECK(lab.kernels_served().size() < 24);
  for (const auto& [key, winner] : lab.winners) {
    CHECK(winner.evidence.error.has_value());
    CHECK(lab.measurements.at({winner.problem, winner.solution.name()}).checked);
  }
}

TEST_CASE("more kernels are tried on a shape where the vendor is well ahead") {
  const Problem& behind = invented().shapes.begin()->first;
  const auto tried_there = [&](double vendor_us) {
    ReplayLab lab(invented());
    lab.vendor_us = [&](const Problem& problem) { return problem == behind ? vendor_us : 1e9; };
    lab.tune();
    return std::ranges::count_if(lab.measurements,
                                 [&](const auto& row) { return row.first.first == behind; });
  };
  CHECK(tried_there(1e-3) >= tried_there(1e9) + 4);
}

TEST_CASE("tuning again does only what is new") {
  Workload first = invented().workload();
  const Problem added = first.entries.back().problem;
  first.entries.pop_back();
  ReplayLab lab(invented());
  lab.tune({}, {first});
  lab.tune({}, {first});
  CHECK(lab.spent.batches == 0);
  CHECK(lab.spent.compiled.empty());

  SECTION("an added shape") {
    lab.tune();
    CHECK(lab.winners.at({added, Math::ieee}).measured);
    CHECK(lab.spent.cards.size() < 10);
  }
  SECTION("one stale winner") {
    Winner& winner = lab.winners.begin()->second;
    winner.evidence.versions.compiler = "an older one";
    lab.tune({}, {first});
    CHECK(winner.evidence.versions == lab.setting.versions);
    CHECK(lab.spent.cards.contains(winner.problem));
    CHECK(lab.spent.cards.size() < 10);
  }
  SECTION("a new driver") {
    lab.setting.versions.driver = "a newer one";
    lab.tune({}, {first});
    for (const auto& [key, winner] : lab.winners) CHECK(winner.evidence.versions.driver == "a newer one");
  }
}

TEST_CASE("a winner is replaced only by one that beats it beyond noise") {
  const auto& [problem, shape] = *invented().shapes.begin();
  const Solution &holder = shape.timings[0].solution, &challenger = shape.timings[1].solution;
  const auto [ratio, replaced] = GENERATE(table<double, bool>({{0.999, false}, {0.9, true}}));
  Recording recording{invented().device, {{problem, {1, {{holder, 100}}}}}};
  ReplayLab lab(recording);
  lab.tune();
  recording.shapes[problem].timings.push_back({challenger, 100 * ratio});
  lab.tune({.exhaustive = true});
  CHECK(lab.measurements.size() == 2);
  CHECK(lab.winners.begin()->second.solution.name() == (replaced ? challenger : holder).name());
}

TEST_CASE("a cap on kernels holds, and lifting it brings the speed back") {
  ReplayLab lab(invented());
  lab.tune({.max_kernels = 2});
  CHECK(lab.kernels_served().size() <= 2);
  CHECK(count_measured(lab) == invented().shapes.size());
  CHECK(lab.loss_of_winners(Math::ieee).workload > 0.03);
  lab.tune();
  CHECK(lab.loss_of_winners(Math::ieee).workload < 0.025);
}

TEST_CASE("a kernel that keeps failing is dropped after two shapes") {
  const Outcome outcome = GENERATE(Outcome::wrong, Outcome::faulted, Outcome::timed_out);
  ReplayLab lab(invented());
  int trials = 0;
  lab.mischief = [&](int, const Problem&, const Solution& solution) -> std::optional<Failure> {
    if (solution.main_kernel().info.name != champion()) return {};
    ++trials;
    return Failure{outcome};
  };
  lab.tune({.exhaustive = GENERATE(false, true)});
  CHECK(trials == 2);
  CHECK(!lab.kernels_served().contains(champion()));
  CHECK(count_measured(lab) == invented().shapes.size());
}

TEST_CASE("a kernel that is wrong on one shape serves no other") {
  ReplayLab lab(invented());
  const Problem& cursed = invented().shapes.rbegin()->first;
  lab.mischief = [&](int, const Problem& problem, const Solution& solution) -> std::optional<Failure> {
    if (problem != cursed || solution.main_kernel().info.name != champion()) return {};
    return Failure{Outcome::wrong};
  };
  lab.tune({.exhaustive = true});
  CHECK(!lab.kernels_served().contains(champion()));
}

TEST_CASE("cards share the shapes, each shape keeps to one, and a lost card's work moves") {
  ReplayLab lab(invented());
  lab.setting.cards = 3;
  const int lost_from = GENERATE(3, 1, 0);
  lab.mischief = [&](int card, const Problem&, const Solution&) -> std::optional<Failure> {
    if (card >= lost_from) throw tuner::CardLost("gone");
    return {};
  };
  // No card starts until each has taken a shape, however the threads are scheduled.
  std::latch all_have_work(3);
  std::array<std::once_flag, 3> started;
  lab.before_batch = [&](int card) {
    std::call_once(started.at(card), [&] { all_have_work.arrive_and_wait(); });
  };
  if (lost_from == 0) {
    CHECK_THROWS_AS(lab.tune(), tuner::CardLost);
    return;
  }
  lab.tune();
  CHECK(count_measured(lab) == invented().shapes.size());
  std::set<int> used;
  for (const auto& [problem, cards] : lab.spent.cards) {
    CHECK(cards.size() == 1);
    used.insert(*cards.begin());
  }
  CHECK(std::ssize(used) == lost_from);
}

TEST_CASE("shapes that the budget does not reach get predictions, and a later run measures them") {
  ReplayLab lab(invented());
  lab.mischief = [&](int, const Problem&, const Solution&) -> std::optional<Failure> {
    if (lab.winners.size() == 5) throw tuner::OutOfTime();
    return {};
  };
  lab.tune();
  CHECK(count_measured(lab) == 5);
  CHECK(lab.winners.size() == invented().shapes.size());
  lab.mischief = nullptr;
  lab.tune();
  CHECK(count_measured(lab) == invented().shapes.size());
}

TEST_CASE("a search whose survey the budget cut short is done again, once") {
  ReplayLab lab(invented());
  SECTION("too few kernels could be compiled") {
    // With so long a budget nothing depends on the real clock, but the survey can afford only a few compiles.
    lab.setting.compile_seconds = 1e5;
    lab.compile_time = std::chrono::seconds(100'000);
    lab.tune({.budget = {1e6}});
  }
  SECTION("the compiler was too slow") {
    bool late = true;
    lab.before_batch = [&late](int) {
      if (std::exchange(late, false)) throw tuner::OutOfTime();
    };
    lab.tune();
    lab.before_batch = nullptr;
  }
  CHECK(count_measured(lab) == invented().shapes.size());
  for (const auto& [key, winner] : lab.winners) CHECK(winner.evidence.search.empty());
  lab.tune();
  CHECK(lab.spent.cards.size() == invented().shapes.size());
  CHECK(lab.loss_of_bests(Math::ieee).workload < 0.01);
  lab.tune();
  CHECK(lab.spent.batches == 0);
}

TEST_CASE("a survey whose compiles are quicker than guessed goes on, and finishes") {
  ReplayLab lab(invented());
  lab.setting.compile_seconds = 1e5;
  lab.tune({.budget = {1e6}});
  CHECK(count_measured(lab) == invented().shapes.size());
  CHECK(lab.loss_of_bests(Math::ieee).workload < 0.01);
  lab.tune();
  CHECK(lab.spent.batches == 0);
}

TEST_CASE("a fresh search trusts no earlier timing or crash, but remembers a wrong answer") {
  const auto& [problem, shape] = *invented().shapes.begin();
  const Solution &slow = shape.timings[0].solution, &fast = shape.timings[1].solution;
  const auto [outcome, fresh, forgiven] =
      GENERATE(table<Outcome, bool, bool>({{Outcome::faulted, true, true},
                                           {Outcome::faulted, false, false},
                                           {Outcome::timed_out, false, true},
                                           {Outcome::wrong, true, false}}));
  const Recording recording{invented().device, {{problem, {1, {{slow, 100}, {fast, 50}}}}}};
  ReplayLab lab(recording);
  lab.mischief = [&fast, outcome = outcome](int, const Problem&,
                                            const Solution& solution) -> std::optional<Failure> {
    if (solution.name() != fast.name()) return {};
    return Failure{outcome};
  };
  lab.tune({.exhaustive = true});
  REQUIRE(lab.winners.begin()->second.solution.name() == slow.name());
  lab.mischief = nullptr;
  lab.measurements.at({problem, slow.name()}).time_us = fresh ? 1 : 100;
  lab.tune({.exhaustive = !fresh, .fresh = fresh});
  CHECK(lab.winners.begin()->second.solution.name() == (forgiven ? fast : slow).name());
  CHECK(lab.measurements.at({problem, slow.name()}).time_us > 80);
  CHECK((lab.measurements.at({problem, fast.name()}).outcome == Outcome::timed) == forgiven);
}

TEST_CASE("a budget bounds the work on any number of shapes, and goes to those not yet measured") {
  const Solution& solution = invented().shapes.begin()->second.timings[0].solution;
  Recording recording{invented().device};
  for (int n = 1; n <= 43000; ++n)
    recording.shapes[packed({.m = 64, .n = n, .k = 64})] = {1, {{solution, 10}}};
  const Problem heaviest = recording.shapes.rbegin()->first,
                next = std::next(recording.shapes.rbegin())->first;
  ReplayLab lab(recording);
  const Winner measured{heaviest, Math::ieee, solution, true, {.time_us = 10}};
  const tuner::Search search(lab, {.budget = {10}}, {recording.workload()}, {.winners = {measured}});
  CHECK(lab.spent.ranked <= 5000);
  CHECK(search.shapes.size() + search.left_out == 43000);
  CHECK(std::ranges::count(search.shapes, next, &tuner::Shape::problem) == 1);
  CHECK(std::ranges::count(search.shapes, heaviest, &tuner::Shape::problem) == 0);
}

TEST_CASE("a winner's spread covers the vendor's noise too") {
  const auto& [problem, shape] = *invented().shapes.begin();
  const Recording recording{invented().device, {{problem, {1, {shape.timings[0]}}}}};
  ReplayLab lab(recording);
  lab.vendor_us = [](const Problem&) { return 1e6; };
  lab.vendor_spread = 0.5;
  lab.tune();
  CHECK(lab.winners.begin()->second.evidence.spread > 0.5);
  CHECK(lab.winners.begin()->second.evidence.spread < 0.51);
}

TEST_CASE("the cover is the fewest kernels within both tolerances") {
  // Kernel 0 is second everywhere; each shape has a best of its own.
  const auto demands = [](double heavy_us, double light_us) {
    return std::vector<tuner::CoverItem>{{{{1, 0, 100}, {0, 1, heavy_us}}, {{0, 1000}}},
                                         {{{2, 0, 100}, {0, 1, light_us}}, {{0, 1}}},
                                         {{{3, 0, 100}, {0, 1, 101}}, {{0, 1}}},
                                         {{{0, 0, 100}}, {{0, 1}}}};
  };
  const std::set<int> start = GENERATE(std::set<int>{}, std::set<int>{0, 1, 2, 3});
  CHECK(tuner::cover(demands(100.5, 105), start, 0).kernels == std::set{0});
  CHECK(tuner::cover(demands(102, 105), start, 0).kernels == std::set{0, 1});
  CHECK(tuner::cover(demands(100.5, 112), start, 0).kernels == std::set{0, 2});
  CHECK(tuner::cover(demands(102, 112), start, 1).kernels == std::set{0});
}

TEST_CASE("a recording survives its file") {
  const ScratchFolder folder;
  write_recording(invented(), folder / "made.gz");
  const Recording read = read_recording(folder / "made.gz");
  REQUIRE(read.shapes.size() == invented().shapes.size());
  for (const auto& [problem, shape] : invented().shapes) {
    CHECK(read.shapes.at(problem).calls == shape.calls);
    CHECK(read.shapes.at(problem).timings.back().solution.name() == shape.timings.back().solution.name());
    CHECK(std::abs(read.shapes.at(problem).best_us(Math::ieee) / shape.best_us(Math::ieee) - 1) < 1e-3);
  }
}

}  // namespace
}  // namespace gemmsmith::test
