// Candidates that misbehave for real, in worker processes on the CPU.
#include <fmt/core.h>

#include <fstream>

#include "codegen/generator.h"
#include "runtime/plans/plans.h"
#include "solutiondb/store.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tests/support/folders.h"
#include "tuner/tune.h"

namespace gemmsmith::test {
namespace {

/// A plain TN product in one block. MISCHIEF may change `n` and `k`, or never return.
constexpr std::string_view kSource = R"(
#include "codegen/kernels/common/platform.h"
#include "solutiondb/kernel_args.h"
extern "C" int pause(), raise(int), unlink(const char*);
HOST_KERNEL(const gemmsmith::KernelArgs* args, unsigned, char*) {
  long long n = args->n, k = args->k;
  static int calls = 0;
  ++calls;
  MISCHIEF;
  const auto at = [](const gemmsmith::MatrixArg& matrix, long long row, long long column) -> float& {
    return static_cast<float*>(matrix.data)[row + column * matrix.ld];
  };
  for (long long j = 0; j < n; ++j) {
    for (long long i = 0; i < args->m; ++i) {
      double sum = 0;
      for (long long l = 0; l < k; ++l) sum += double{at(args->a, l, i)} * at(args->b, l, j);
      at(args->d, i, j) = args->alpha.real * sum + (args->beta.real == 0 ? 0 : args->beta.real * at(args->c, i, j));
    }
  }
}
)";

Problem product(int64_t m, int64_t n, int64_t k, bool beta_zero = true) {
  return packed({.trans_a = Trans::transpose, .beta_zero = beta_zero, .m = m, .n = n, .k = k});
}

class Rig {
 public:
  /// The earlier a candidate is added, the better its estimate.
  void add(const std::string& name, const std::string& mischief) {
    const KernelInfo info{.name = name, .signature = {.trans_a = true}, .tile_m = 1 << 24, .tile_n = 1 << 24};
    const std::string source =
        assemble_source(fmt::format("#define KERNEL_NAME {}\n#define MISCHIEF {}\n", name, mischief),
                        "test.hip", architecture(device().arch), {{"test.hip", kSource}});
    const auto kernel = std::make_shared<Kernel>(Kernel{.info = info, .source = source});
    candidates_.push_back({{std::string(kDirectPlan), {{Role::gemm, kernel}}},
                           100.0 + static_cast<double>(candidates_.size())});
  }
  void expect_us(double estimate_us) { candidates_.back().estimate_us = estimate_us; }
  void add_honest() { add("honest", "for (volatile int spin = 0; spin < 3000000; spin = spin + 1) {}"); }

  tuner::Report tune(const std::vector<Problem>& problems, bool exhaustive, tuner::Budget budget = {}) {
    tuner::TuningJob job{.database = folder_ / "test.db",
                         .workloads = {{"test"}},
                         .goals = {.exhaustive = exhaustive, .budget = budget}};
    for (const Problem& problem : problems) job.workloads[0].entries.push_back({problem, 1, 1});
    job.candidates = [this](const Problem&, Math, const DeviceInfo&) { return candidates_; };
    return tuner::tune(job, cards_).at(0);
  }

  [[nodiscard]] const DeviceInfo& device() const { return cards_.front()->device(); }
  [[nodiscard]] Store store() const { return Store::open_for_reading(folder_ / "test.db"); }

  /// By kernel.
  [[nodiscard]] std::map<std::string, Measurement> rows(const Problem& problem) const {
    std::map<std::string, Measurement> found;
    for (const Measurement& row : store().measurements(device(), problem))
      found[row.solution.main_kernel().info.name] = row;
    return found;
  }
  /// "" if there is no measured one.
  [[nodiscard]] std::string winner(const Problem& problem) const {
    for (const Winner& winner : store().catalog(device()).winners) {
      if (winner.problem == problem && winner.measured) return winner.solution.main_kernel().info.name;
    }
    return "";
  }

 private:
  ScopedVariable one_thread_{"GEMMSMITH_THREADS", "1"};
  ScratchFolder folder_;
  tuner::Fleet fleet_{"cpu"};
  tuner::Cards cards_ = fleet_.open_cards();
  std::vector<Candidate> candidates_;
};

TEST_CASE("the fastest candidates lose if they skip a column or a step of K") {
  Rig rig;
  rig.add("skips_column", "--n");
  rig.add("skips_step", "k -= k > 30000 ? 16 : 0");
  rig.add_honest();
  const Problem long_k = product(5, 3, 33712);
  for (const Problem& problem : {product(192, 97, 784, false), product(192, 97, 784)}) {
    rig.tune({problem}, true);
    CHECK(rig.rows(problem).at("skips_column").outcome == Outcome::wrong);
    CHECK(rig.winner(problem) != "skips_column");
  }
  rig.tune({long_k}, false);
  CHECK(rig.rows(long_k).at("skips_step").outcome == Outcome::wrong);
  CHECK(!rig.rows(long_k).at("skips_step").detail.empty());
  CHECK(rig.winner(long_k) == "honest");
}

TEST_CASE("a hang, a crash and a failed compile each cost one row, which names the right candidate") {
  Rig rig;
  rig.add("hangs", "while (n == 22) pause()");
  rig.add("crashes", "if (n == 23) __builtin_trap()");
  rig.add("crashes_when_timed", "if (calls > 2) __builtin_trap()");
  rig.add("no_compile", "this is no statement");
  rig.add_honest();
  const std::vector<Problem> problems{product(40, 21, 30), product(40, 22, 30), product(40, 23, 30)};
  const tuner::Report report = rig.tune(problems, true);

  std::multiset<std::pair<std::string, Outcome>> failures;
  for (const Problem& problem : problems) {
    CHECK(!rig.winner(problem).empty());
    CHECK(rig.rows(problem).at("honest").checked);
    for (const auto& [name, row] : rig.rows(problem)) {
      if (row.outcome != Outcome::timed) failures.emplace(name, row.outcome);
    }
  }
  CHECK(rig.rows(problems[1]).at("hangs").outcome == Outcome::timed_out);
  CHECK(failures == decltype(failures){{"hangs", Outcome::timed_out},
                                       {"crashes", Outcome::faulted},
                                       {"crashes_when_timed", Outcome::faulted},
                                       {"crashes_when_timed", Outcome::faulted},
                                       {"no_compile", Outcome::compile_failed}});
  CHECK(report.failures.size() == 4);
  CHECK(rig.store().catalog(rig.device()).fallbacks.size() == 4);
}

TEST_CASE("a worker that is killed from outside, or stalls once, costs no kernel its place") {
  const ScratchFolder folder;
  const auto once = [&folder](const char* name, const char* condition, const char* action) {
    std::ofstream(folder / name) << "still to come";
    return fmt::format("if ({} && unlink(\"{}\") == 0) {}", condition, folder / name, action);
  };
  Rig rig;
  rig.add("killed_in_check", once("check", "true", "raise(9)"));
  rig.add("killed_when_timed", once("time", "calls > 2", "raise(9)"));
  rig.add("stalls", once("stall", "true", "pause()"));
  rig.add("always_killed", "raise(9)");
  const Problem problem = product(40, 21, 30);
  rig.tune({problem}, true);
  for (const char* name : {"check", "time", "stall"}) CHECK(!std::filesystem::exists(folder / name));
  for (const char* name : {"killed_in_check", "killed_when_timed", "stalls"}) {
    CHECK(rig.rows(problem).at(name).outcome == Outcome::timed);
  }
  CHECK(rig.rows(problem).at("always_killed").outcome == Outcome::out_of_memory);
}

TEST_CASE("a shape too large for memory costs one row") {
  Rig rig;
  rig.add("plain", "");
  rig.add_honest();
  const Problem huge = product(1 << 22, 1 << 22, 8), small = product(40, 21, 30);
  rig.tune({huge, small}, false);
  REQUIRE(rig.rows(huge).size() == 1);
  CHECK(rig.rows(huge).begin()->second.outcome == Outcome::out_of_memory);
  CHECK(rig.winner(huge).empty());
  CHECK_THAT(rig.rows(huge).begin()->second.detail, holds("MiB are free"));
  CHECK(!rig.winner(small).empty());
}

TEST_CASE("a shape that would outlast the whole budget is reported as such") {
  Rig rig;
  rig.add("plain", "");
  const Problem problem = product(40, 21, 30);
  rig.expect_us(1e9);
  const tuner::Report passed_over = rig.tune({problem}, false, {3600});
  CHECK(passed_over.unfinished == 1);
  CHECK(passed_over.too_long == 1);
  rig.expect_us(100);
  CHECK(rig.tune({problem}, false, {3600}).too_long == 0);
  CHECK(rig.winner(problem) == "plain");
}

TEST_CASE("a problem that allows TF32 is tuned as itself") {
  Rig rig;
  rig.add("plain", "");
  Problem relaxed = product(40, 21, 30);
  relaxed.compute = Compute::tf32;
  rig.tune({relaxed}, false);
  CHECK(rig.winner(relaxed) == "plain");
  CHECK(rig.winner(product(40, 21, 30)).empty());
}

TEST_CASE("stale evidence and changed kernels are timed again, and pins stay") {
  Rig rig;
  rig.add("plain", "");
  const std::vector<Problem> problems{product(256, 96, 64), product(40, 21, 30)};
  rig.tune(problems, false);
  CHECK(rig.tune(problems, false).already_tuned == 2);
  {
    Store store = Store::open_for_writing(rig.store().path());
    Winner stale = store.catalog(rig.device()).winners.front();
    stale.evidence.versions.compiler = "an older one";
    store.put_winner(rig.device(), stale);
    store.put_pin(rig.device(), {stale.problem});
  }
  CHECK(rig.tune(problems, false).already_tuned == 1);
  CHECK(rig.tune(problems, false).already_tuned == 2);
  rig.add_honest();
  CHECK(rig.tune(problems, false).already_tuned == 0);
  CHECK(rig.store().catalog(rig.device()).pins.size() == 1);
}

}  // namespace
}  // namespace gemmsmith::test
