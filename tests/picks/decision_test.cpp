// What the drop-in decides, how the database keeps what it decides by, and what the commands say of it.
#include "runtime/selection/decision.h"

#include <nlohmann/json.hpp>

#include "codegen/architecture.h"
#include "runtime/device.h"
#include "runtime/selection/selector.h"
#include "solutiondb/contents.h"
#include "solutiondb/text/text_form.h"
#include "tests/library/databases.h"
#include "tests/picks/stand_in_cublaslt.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"
#include "tests/support/program.h"
#include "tuner/upkeep/recompile.h"

namespace gemmsmith::test {
namespace {

const Problem kProblem = gemm(96, 96, 2048);
constexpr Caller kCublas{Platform::cuda}, kCublasLt{Platform::cuda, true},
    kTunedLt{Platform::cuda, true, true};
constexpr Caller kRocblas{Platform::hip}, kHipblasLt{Platform::hip, true};

/// The vendor's default took 100 us.
Winner timed(Winner winner, double ours_us, std::optional<double> pick_us = {},
             std::optional<double> lt_us = {}) {
  winner.evidence = {.time_us = ours_us, .samples = 3, .vendor_us = 100, .lt_us = lt_us};
  if (pick_us) {
    winner.evidence.algorithms = 8;
    winner.evidence.pick = {algorithm_of(StandInAlgorithm::usual), 1 << 20, *pick_us, 0.015};
  }
  return winner;
}

const DeviceInfo& cpu() {
  static const DeviceInfo info = open_device("cpu")->info();
  return info;
}

const Winner& lean() {
  static const Winner winner = winner_of(kProblem, cpu(), 2, {{"splits", {"1"}}});
  return winner;
}

std::string fate_of(const Catalog& catalog, const Caller& caller, const Problem& problem = kProblem) {
  const Decision decision = outlook_of(Selector({catalog}, cpu()), {problem}, caller).decision;
  return std::string(name_of(decision.fate)) + ": " + decision.reason;
}

std::string fate_of(const Winner& winner, const Caller& caller, const Problem& problem = kProblem) {
  return fate_of(Catalog{cpu(), {winner}}, caller, problem);
}

TEST_CASE("an INT8 call to cuBLASLt with no workspace gets a kernel or a pick that only equals the default") {
  const Problem integers = packed({.type = Type::i8, .out_type = Type::i32, .m = 96, .n = 96, .k = 2048});
  const Winner winner = timed(winner_of(integers, cpu()), 105, 100);
  const Caller bare{.lt = true, .lacks_workspace = true};
  CHECK_THAT(fate_of(winner, bare, integers), holds("picks"));
  CHECK_THAT(fate_of(winner, kCublasLt, integers), holds("forwards"));
  CHECK_THAT(fate_of(timed(winner, 90, 100), bare, integers), holds("serves"));
  const Winner unpicked = timed(winner, 103);
  CHECK_THAT(fate_of(unpicked, bare, integers), holds("serves"));
  CHECK_THAT(fate_of(unpicked, kCublasLt, integers), holds("forwards"));
  CHECK_THAT(fate_of(timed(winner, 120), bare, integers), holds("forwards"));
  CHECK_THAT(fate_of(timed(lean(), 105, 100), bare), holds("forwards"));
}

TEST_CASE("a problem that no vendor's call can state is not promised to the drop-in") {
  Problem fused = kProblem;
  fused.activation = Activation::silu;
  const Winner winner = timed(winner_of(fused, cpu()), 50);
  CHECK_THAT(fate_of(winner, kCublasLt, fused), holds("forwards") && holds("use the C API"));
  CHECK_THAT(fate_of(winner, kHipblasLt, fused), holds("serves"));
}

TEST_CASE("the fastest of our kernel, the pick and the default runs") {
  for (const Caller& caller : {kCublas, kCublasLt, kRocblas}) {
    CHECK_THAT(fate_of(timed(lean(), 70, 80), caller), holds("serves"));
    CHECK_THAT(fate_of(timed(lean(), 80, 70), caller), holds("picks"));
    CHECK_THAT(fate_of(timed(lean(), 120, 90), caller), holds("picks"));
    CHECK_THAT(fate_of(timed(lean(), 120, 110), caller), holds("forwards: the vendor is as fast or faster"));
    CHECK_THAT(fate_of(timed(lean(), 120, 98.8), caller), holds("forwards"));  // Within the pick's spread.
  }
  CHECK_THAT(fate_of(timed(lean(), 80, 70), {.workspace_cap = 1000}), holds("serves"));
  CHECK_THAT(fate_of(timed(lean(), 120, 70), kCublas, gemm(96, 97, 2048)), holds("forwards"));
  CHECK_THAT(fate_of(Catalog{cpu(), {timed(lean(), 80, 70)}, {{kProblem, std::nullopt}}}, kCublas),
             holds("forwards: it is pinned"));
  CHECK_THAT(fate_of(Catalog{cpu(), {timed(lean(), 80, 70)}, {{kProblem, lean().solution}}}, kCublas),
             holds("serves: it is pinned"));
}

TEST_CASE("an untuned n borrows the larger neighbour's pick, if picks gain on both sides and nearby") {
  const auto tuned = [](int64_t n, double pick_us) {
    Winner winner = timed(lean(), 120, pick_us);
    winner.problem = gemm(96, n, 2048);
    winner.evidence.pick->workspace_bytes = n;
    return winner;
  };
  const Catalog catalog{cpu(), {tuned(8, 80), tuned(16, 70), tuned(32, 110), tuned(64, 70), tuned(4096, 70)}};
  const Selector selector({catalog}, cpu());
  const Decision between = outlook_of(selector, {gemm(96, 11, 2048)}, kCublas).decision;
  REQUIRE(between.fate == Fate::picks);
  CHECK(between.pick->workspace_bytes == 16);
  for (const int64_t n : {7, 20, 40, 100, 5000}) {
    CAPTURE(n);
    CHECK_THAT(fate_of(catalog, kCublas, gemm(96, n, 2048)), holds("forwards"));
  }
  CHECK_THAT(fate_of(catalog, kTunedLt, gemm(96, 11, 2048)), holds("forwards"));
}

TEST_CASE("a call is replaced only by what beats the library that it was made to") {
  for (const Problem& problem : {kProblem, gemm(96, 97, 2048)}) {
    CHECK_THAT(fate_of(timed(lean(), 70, {}, 60), kRocblas, problem), holds("serves"));
    CHECK_THAT(fate_of(timed(lean(), 70, {}, 60), kHipblasLt, problem), holds("forwards"));
    CHECK_THAT(fate_of(timed(lean(), 120, {}, 150), kRocblas, problem), holds("forwards"));
    CHECK_THAT(fate_of(timed(lean(), 120, {}, 150), kHipblasLt, problem), holds("serves"));
    CHECK_THAT(fate_of(timed(lean(), 70), kHipblasLt, problem),
               holds("forwards: it was timed against rocBLAS"));
  }
  CHECK_THAT(fate_of(timed(lean(), 70, 60, 60), kRocblas), holds("picks"));
  CHECK_THAT(fate_of(timed(lean(), 70, 60, 60), kHipblasLt), holds("forwards"));
}

TEST_CASE("a call's own algorithm gives way only to a kernel that beat the vendor's best") {
  CHECK_THAT(fate_of(timed(lean(), 70, 80), kTunedLt), holds("serves"));
  CHECK_THAT(fate_of(timed(lean(), 80, 70), kTunedLt),
             holds("forwards: it names its own algorithm, and the vendor's best"));
  CHECK_THAT(fate_of(timed(lean(), 50), kTunedLt),
             holds("forwards: it names its own algorithm, and the vendor's algorithms were not"));
}

Catalog with_runner_up(double runner_up_us) {
  return {.device = cpu(),
          .winners = {timed(splitting_winner_of(kProblem, cpu()), 50, 90, 101)},
          .runners_up = {timed(lean(), runner_up_us)}};
}

void check_runner_up(const Catalog& catalog) {
  const Selector selector({catalog}, cpu());
  const Choice first = selector.choose({kProblem});
  REQUIRE(first.workspace_bytes > 0);
  CHECK(first.speedup == 2);
  CHECK(selector.choose({kProblem, Math::ieee, first.workspace_bytes}).speedup == 2);
  const Choice second = selector.choose({kProblem, Math::split, first.workspace_bytes - 1});
  CHECK(second.match == Match::exact);
  CHECK(second.workspace_bytes == 0);
  CHECK(second.speedup == 1.25);
  REQUIRE(second.with_pick != nullptr);
  CHECK(second.with_pick->pick == with_runner_up(80).winners[0].evidence.pick);
  CHECK(second.with_pick->lt_us == 101);
  CHECK(second.with_pick->algorithms == 8);
}

TEST_CASE("over the workspace limit, the runner-up is served with its own speed-up") {
  check_runner_up(with_runner_up(80));
  CHECK_THAT(fate_of(with_runner_up(80), {.workspace_cap = 0}), holds("serves"));
  CHECK_THAT(fate_of(with_runner_up(120), {.workspace_cap = 0}),
             holds("forwards: there is no room for its workspace"));
}

TEST_CASE("an imported runner-up whose kernel has changed is served once it is checked") {
  Catalog catalog = with_runner_up(80);
  catalog.winners[0].measured = catalog.runners_up[0].measured = catalog.runners_up[0].checked = false;
  CHECK_THAT(fate_of(catalog, {.workspace_cap = 0}), holds("forwards: its kernel has changed"));
  catalog.winners[0].checked = catalog.runners_up[0].checked = true;
  CHECK_THAT(fate_of(catalog, {.workspace_cap = 0}), holds("serves"));
}

TEST_CASE("picks and runners-up survive shipping, merging, export and import") {
  const ScratchFolder folder;
  write_database(folder / "tuned.db", with_runner_up(80));
  Contents merged{.devices = {{Catalog{cpu()}}}};
  merge_into(merged, contents_of(folder / "tuned.db", Extent::selection));
  Store shipped = Store::in_memory();
  put_contents(shipped, merged);
  check_runner_up(shipped.catalog(cpu()));

  const std::string text = text::export_text(contents_of(shipped, Extent::everything));
  Contents imported = text::parse_text(text, "export");
  Catalog& catalog = imported.devices.at(0).catalog;
  catalog = recompile(catalog, [](size_t, size_t) {}).catalog;
  check_runner_up(catalog);
  CHECK(text::export_text(imported) == text);
}

TEST_CASE("query and the report say what the drop-in does, and why") {
  const DeviceInfo gpu = architecture("gfx90a").typical;
  Catalog catalog{gpu};
  for (const auto& [m, ours_us, pick_us] :
       {std::tuple{128, 70.0, 80.0}, {256, 80.0, 70.0}, {512, 120.0, 110.0}}) {
    Winner& winner =
        catalog.winners.emplace_back(timed(winner_of(gemm(m, 128, 128), gpu), ours_us, pick_us, 70));
    for (auto& [role, kernel] : winner.solution.kernels)
      kernel = std::make_shared<Kernel>(
          Kernel{.info = kernel->info, .arch = gpu.arch, .id = "1", .code = "never loaded"});
  }
  const ScratchFolder folder;
  write_database(folder / "amd.db", catalog);
  const auto query = [&](const std::string& m, const std::string& form) {
    return run_in(folder / "",
                  "gemmsmith query --db amd.db -f gemm -r f32_r -n 128 -k 128 --beta 0 -m " + m + " " + form)
        .out;
  };
  const auto answer = [&](const std::string& m) { return nlohmann::json::parse(query(m, "--json")).at(0); };
  CHECK(answer("128")["dropin"] == "serves");
  CHECK(answer("128")["dropin_lt"] == "forwards");
  CHECK(answer("256")["dropin"] == "picks");
  CHECK(answer("256")["time_us"] == 80);
  CHECK(answer("256")["pick"]["time_us"] == 70);
  CHECK(answer("256")["pick"]["build"] == kStandInBuild);
  CHECK(answer("512")["dropin"] == "forwards");
  CHECK(answer("512")["reason"] == "the vendor is as fast or faster");
  CHECK_THAT(query("256", "--explain"),
             holds("drop-in     picks, as another of the vendor's algorithms is the fastest"));
  CHECK_THAT(query("512", ""),
             holds("forwards [1]") && holds("[1] The drop-in forwards, as the vendor is as fast or faster."));

  CHECK_THAT(run_in(folder / "", "gemmsmith report --db amd.db -o -").out,
             holds(R"("dropin":"picks")") && holds("the vendor is as fast or faster"));
}

}  // namespace
}  // namespace gemmsmith::test
