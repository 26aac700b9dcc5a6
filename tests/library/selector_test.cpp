// Selection for a GPU that is not here: no kernel is compiled.
#include "runtime/selection/selector.h"

#include <cmath>

#include "problems/logs/range.h"
#include "runtime/cost_model.h"
#include "tests/library/databases.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

const DeviceInfo& hopper() { return architecture("sm_90").typical; }

Catalog catalog_of(std::vector<Winner> winners) {
  const Problem first = winners.at(0).problem;
  return {hopper(), std::move(winners), {}, fallbacks_for(first, hopper())};
}

Catalog catalog_for(const Problem& problem) { return catalog_of({winner_of(problem, hopper())}); }

double model_us(const Problem& problem, const Solution& solution) {
  const Layout layout = lay_out(problem, solution);
  REQUIRE(layout.refusal == nullptr);
  return estimate_us(layout, solution, hopper());
}

TEST_CASE("a tuned problem gets its winner") {
  const Problem problem = gemm(1024, 96, 4096, Type::f16);
  const Catalog catalog = catalog_for(problem);
  const Selector selector({catalog}, hopper());
  const Choice choice = selector.choose({problem});
  CHECK(choice.match == Match::exact);
  CHECK(choice.solution.name() == catalog.winners[0].solution.name());
  CHECK(choice.speedup == 2.0);
}

TEST_CASE("evidence vouches only for the kind of call that was timed") {
  const Problem timed = gemm(1024, 96, 4096, Type::f16);
  std::vector<Problem> others(5, timed);
  others[0].beta_zero = false;
  others[1].compute = Compute::f16;
  others[2].bias = true;
  others[3].batch_kind = BatchKind::pointers;
  others[4].trans_b = Trans::transpose;
  for (size_t i = 0; i < others.size(); ++i) {
    CAPTURE(i);
    const Problem other = packed(others[i]);
    Catalog catalog = catalog_for(timed);
    const Choice alone = Selector({catalog}, hopper()).choose({other});
    CHECK(alone.match == Match::predicted);
    CHECK_FALSE(alone.speedup);
    if (i >= 2) continue;
    CHECK(alone.solution.name() == catalog.winners[0].solution.name());

    Winner nearby = catalog.winners[0];
    nearby.problem = other;
    nearby.problem.n = 88;
    nearby.evidence.vendor_us = nearby.evidence.time_us / 2;
    catalog.winners.push_back(nearby);
    const Selector selector({catalog}, hopper());
    CHECK(selector.choose({other}).speedup == 0.5);
    CHECK(selector.choose({gemm(1024, 90, 4096, Type::f16)}).speedup == 2.0);
  }
}

TEST_CASE("the winner of a call that allows less accuracy is not the winner of one that does not") {
  Problem relaxed = gemm(1024, 96, 4096);
  relaxed.compute = Compute::tf32;
  Winner winner = winner_of(gemm(1024, 96, 4096), hopper());
  winner.problem = relaxed;
  const Selector selector({catalog_of({winner})}, hopper());
  CHECK(selector.choose({relaxed}).match == Match::exact);
  CHECK(selector.choose({gemm(1024, 96, 4096)}).basis == Basis::neighbours);
  CHECK_FALSE(selector.choose({gemm(1024, 96, 4096)}).speedup);
}

TEST_CASE(
    "a call that allows TF32 prefers such kernels to its shape's FP32 winner, and no other call gets them") {
  const auto allowing_tf32 = [](Problem problem) { return problem.compute = Compute::tf32, problem; };
  const Problem plain = gemm(4096, 4096, 4096);
  const Winner nearby = winner_of(allowing_tf32(gemm(4096, 3072, 4096)), hopper(), 3);
  REQUIRE(nearby.solution.compute() == Compute::tf32);
  const Selector selector({catalog_of({winner_of(plain, hopper()), nearby})}, hopper());
  const Choice choice = selector.choose({allowing_tf32(plain)});
  CHECK(choice.solution.compute() == Compute::tf32);
  CHECK(choice.speedup.value_or(0) > 2.5);
  for (const Choice& other : selector.predictions({gemm(4096, 3072, 4096)})) {
    CHECK(other.solution.compute() == Compute::standard);
    CHECK(other.speedup.value_or(0) < 2.5);
  }
}

TEST_CASE("an imported winner keeps its stale speed-up, and vouches for others only once it is checked") {
  const Problem problem = gemm(1024, 96, 4096, Type::f16);
  Catalog catalog = catalog_for(problem);
  catalog.winners[0].measured = false;
  const bool checked = catalog.winners[0].checked = GENERATE(false, true);
  const Selector selector({catalog}, hopper());
  const Choice choice = selector.choose({problem});
  CHECK(choice.match == Match::predicted);
  CHECK(choice.is_stale());
  CHECK(choice.speedup == 2.0);
  CHECK(selector.choose({gemm(1024, 88, 4096, Type::f16)}).speedup.has_value() == checked);
}

TEST_CASE("an NVIDIA card keeps its winners with a little less memory, but lends them to no other model") {
  const Problem problem = gemm(1024, 96, 4096, Type::f16);
  const auto match_on = [&](const DeviceInfo& card) {
    return Selector({catalog_for(problem)}, card).choose({problem}).match;
  };
  DeviceInfo smaller = hopper(), renamed = hopper();
  smaller.memory_bytes = 85'017'493'504;  // What an H100 of 80 GiB reports.
  CHECK(match_on(smaller) == Match::exact);
  smaller.units = 114;
  CHECK(match_on(smaller) == Match::predicted);
  renamed.model = "NVIDIA H800";
  CHECK(match_on(renamed) == Match::predicted);
}

TEST_CASE("a winner is not applied at a size where it is poor") {
  const Catalog catalog = catalog_for(gemm(1024, 8, 1024));
  const Problem wide = gemm(1024, 4104, 1024);
  const Selector selector({catalog}, hopper());
  const Choice choice = selector.choose({wide});
  CHECK(choice.match == Match::predicted);
  CHECK_FALSE(choice.speedup);
  CHECK(model_us(wide, choice.solution) <= selector.choose_for_any_pointers(wide).time_us);
  CHECK(model_us(wide, choice.solution) < model_us(wide, catalog.winners[0].solution));
}

TEST_CASE("the split of K is chosen afresh for an unseen problem") {
  const Catalog catalog = catalog_of({splitting_winner_of(gemm(64, 64, 32768), hopper())});
  const Selector selector({catalog}, hopper());
  CHECK(selector.choose({gemm(64, 64, 30000)}).solution.settings.splits > 1);
  CHECK(selector.choose({gemm(8192, 8192, 512)}).solution.settings.splits == 1);
}

TEST_CASE("measurements nearby overrule the model") {
  const Problem tuned = gemm(2048, 2048, 2048, Type::f16), far = gemm(64, 64, 64, Type::f16);
  const Winner favourite = winner_of(tuned, hopper());
  Winner surprise = winner_of(tuned, hopper(), 2, {{"tile_m", {"64"}}});
  REQUIRE(surprise.evidence.time_us > favourite.evidence.time_us * 1.1);
  Winner elsewhere = favourite;
  elsewhere.problem = far;
  const Selector selector({catalog_of({surprise, elsewhere})}, hopper());
  CHECK(selector.choose({gemm(2048, 2040, 2048, Type::f16)}).solution.kernels == surprise.solution.kernels);
}

TEST_CASE("every valid problem of a tuned type has a legal solution, with any workspace limit") {
  const Selector selector({catalog_of({splitting_winner_of(gemm(64, 64, 32768, Type::f16), hopper())})},
                          hopper());
  Problem odd = gemm(63, 65, 32767, Type::f16, Trans::transpose), arrays = gemm(64, 64, 32768, Type::f16);
  arrays.batch_kind = BatchKind::pointers;
  for (const Problem& problem : {gemm(64, 64, 32768, Type::f16), odd, arrays, gemm(17, 9, 0, Type::f16),
                                 gemm(0, 0, 0, Type::f16), gemm(1, 1, int64_t{1} << 33, Type::f16)}) {
    CAPTURE(describe(problem));
    const Choice choice = selector.choose({problem, Math::ieee, 0});
    REQUIRE(choice.match == Match::predicted);
    CHECK(choice.workspace_bytes == 0);
    CHECK(lay_out(problem, choice.solution).refusal == nullptr);
    CHECK(takes_any_pointers(problem, lay_out(problem, selector.choose_for_any_pointers(problem).solution)));
  }
  CHECK(selector.choose({gemm(64, 64, 64, Type::f64)}).match == Match::none);
}

TEST_CASE("split math is served only to those who ask for it") {
  const Problem both = gemm(4096, 4096, 4096), ieee_only = gemm(32, 32, 32);
  const Selector selector(
      {catalog_of({winner_of(both, hopper()), winner_of(both, hopper(), 2, {}, Math::split),
                   winner_of(ieee_only, hopper())})},
      hopper());
  for (const Problem& problem : {both, gemm(4096, 4000, 4096)}) {
    CHECK(selector.choose({problem, Math::split}).solution.math() == Math::split);
    CHECK(selector.choose({problem, Math::ieee}).solution.math() == Math::ieee);
  }
  CHECK(selector.choose({ieee_only, Math::split}).match == Match::exact);
}

TEST_CASE("emulate serves residues only to those who ask for it, and FP32 as split does") {
  const Problem wide = gemm(8192, 8192, 8192, Type::f64), single = gemm(4096, 4096, 4096);
  const Selector selector(
      {catalog_of({winner_of(wide, hopper()), winner_of(wide, hopper(), 2, {}, Math::emulate),
                   winner_of(single, hopper(), 2, {}, Math::split)})},
      hopper());
  for (const Problem& problem : {wide, gemm(8192, 9000, 8192, Type::f64)}) {
    CHECK(selector.choose({problem, Math::emulate}).solution.math() == Math::emulate);
    CHECK(selector.choose({problem, Math::split}).solution.math() == Math::ieee);
    CHECK(selector.choose({problem, Math::emulate, 0}).solution.math() == Math::ieee);
  }
  CHECK(selector.choose({gemm(100, 100, 100, Type::f64), Math::emulate}).solution.math() == Math::ieee);
  CHECK(selector.choose({single, Math::emulate}).match == Match::exact);
}

TEST_CASE("another GPU of the architecture gets predictions, with no claim of speed") {
  const Problem problem = gemm(1024, 1024, 1024, Type::f16);
  const Catalog catalog = catalog_for(problem);
  DeviceInfo other = hopper();
  other.memory_bytes = int64_t{GENERATE(94, 141)} << 30;  // An H100 NVL, and an H200.
  const Selector selector({catalog}, other);
  const Choice choice = selector.choose({problem});
  CHECK(choice.match == Match::predicted);
  CHECK(choice.solution.kernels == catalog.winners[0].solution.kernels);
  CHECK_FALSE(choice.speedup);
}

TEST_CASE("a prediction claims the least speed-up of its neighbours, if their kernels can run it") {
  const Selector selector(
      {catalog_of({winner_of(gemm(1024, 1024, 1024, Type::f16), hopper(), 1.5, {{"plan", {"direct"}}}),
                   winner_of(gemm(1024, 1536, 1024, Type::f16), hopper(), 0.5, {{"plan", {"direct"}}})})},
      hopper());
  CHECK(selector.choose({gemm(1024, 1200, 1024, Type::f16)}).speedup == 0.5);
  CHECK_FALSE(selector.choose({gemm(1023, 1200, 1024, Type::f16)}).speedup);
}

TEST_CASE("every token count of a tuned range gains where the counts on both sides of it do") {
  const auto layer = [](int64_t outputs, int64_t tokens) {
    return gemm(outputs, tokens, 4096, Type::bf16, Trans::transpose);
  };
  std::vector<Winner> winners;
  for (const int64_t tokens : logs::expand_tokens({"1..200"})) {
    winners.push_back(winner_of(layer(4096, tokens), hopper(), tokens == 48 ? 0.9 : 1.2));
    winners.push_back(
        winner_of(layer(4608, tokens), hopper(), 0.8));  // Nearer than the next count, and losing.
  }
  const Selector selector({catalog_of(winners)}, hopper());
  for (int64_t tokens = 1; tokens <= 200; ++tokens) {
    CAPTURE(tokens);
    const double expected = tokens > 32 && tokens < 64 ? 0.9 : 1.2;
    CHECK(std::abs(selector.choose({layer(4096, tokens)}).speedup.value_or(0) - expected) < 1e-9);
  }
}

TEST_CASE("pins come first") {
  const Problem pinned = gemm(1024, 1024, 1024, Type::f16), left = gemm(512, 512, 512, Type::f16);
  Catalog catalog = catalog_of({winner_of(pinned, hopper()), winner_of(left, hopper())});
  catalog.pins = {{pinned, catalog.fallbacks[0]}, {left, std::nullopt}};
  const Selector selector({catalog}, hopper());
  CHECK(selector.choose({pinned}).solution.name() == catalog.fallbacks[0].name());
  CHECK(selector.choose({pinned}).match == Match::predicted);  // It was never timed.
  CHECK(selector.choose({left}).match == Match::none);
  CHECK(selector.choose({left}).basis == Basis::pin);
}

TEST_CASE("an untuned Gram matrix takes what is stored for the plain product, and else the better evidence") {
  const auto square = [](int64_t order, bool gram) {
    Problem problem = gemm(order, order, 4096, Type::f16, Trans::transpose);
    problem.gram = gram;
    return problem;
  };
  Catalog catalog = catalog_of(
      {winner_of(square(4096, true), hopper(), 1.6), winner_of(square(4000, false), hopper(), 0.5)});
  catalog.pins = {{square(4048, false), std::nullopt}};
  const Selector selector({catalog}, hopper());
  // The library loads what the filter is shown, so that must be the answer alone.
  const auto choose = [&](int64_t order) {
    std::vector<std::string> shown;
    Choice choice = selector.choose({square(order, true)}, [&](const Solution& solution) {
      shown.push_back(solution.name());
      return true;
    });
    CHECK(shown == std::vector(choice.match == Match::none ? 0 : 1, choice.solution.name()));
    return choice;
  };
  CHECK(choose(4096).solution.has(Role::mirror));
  CHECK(choose(4000).speedup == 0.5);
  CHECK(choose(4048).basis == Basis::pin);
  CHECK(choose(4160).solution.has(Role::mirror));
}

TEST_CASE("a plan from a later version costs only its own row") {
  const Problem later = gemm(256, 96, 64), known = gemm(512, 96, 64);
  Catalog catalog = catalog_of({winner_of(later, hopper()), winner_of(known, hopper())});
  catalog.winners[0].solution.plan = "streamed.7";
  const Selector selector({catalog}, hopper());
  CHECK(selector.choose({later}).match == Match::predicted);
  CHECK(selector.choose({known}).match == Match::exact);
}

}  // namespace
}  // namespace gemmsmith::test
