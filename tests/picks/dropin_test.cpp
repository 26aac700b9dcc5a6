// Picks through the drop-in, with the CPU as the GPU.
#include <array>

#include "tests/dropin/on_stand_ins.h"
#include "tests/picks/stand_in_cublaslt.h"

namespace gemmsmith::test {
namespace {

using enum StandInAlgorithm;

/// Each case has a shape of its own, 40 x n x 16.
enum Shape : uint8_t {
  kPickWins = 1,
  kKernelWins,
  kOtherBuild,
  kOtherBuildOrKernel,
  kUnconfirmed,
  kFailing,
  kNoPick
};

std::string log_of(const std::string& application, const std::string& variable = "GEMMSMITH_LOG=1") {
  std::vector<Winner> winners;
  const auto add = [&](Shape n, double ours, const std::optional<Algorithm>& algorithm) {
    for (const bool bias : {false, true}) {
      Winner& winner = winners.emplace_back(cpu_winner(problem_of(40, n, 16, 1, bias), ours));
      if (algorithm)
        winner.evidence.pick = {*algorithm, kStandInWorkspaceBytes, winner.evidence.vendor_us.value() / 2};
    }
  };
  add(kPickWins, 1.5, algorithm_of(with_workspace));
  add(kKernelWins, 3, algorithm_of(with_workspace));
  add(kOtherBuild, 0.5, algorithm_of(with_workspace, "12.8.4"));
  add(kOtherBuildOrKernel, 1.5, algorithm_of(with_workspace, "12.8.4"));
  add(kUnconfirmed, 0.5, algorithm_of(unsupported));
  add(kFailing, 0.5, algorithm_of(fails_to_launch));
  add(kNoPick, 3, std::nullopt);
  const ScratchDatabase database(winners);
  return output_of(application, {database.variable(), "GEMMSMITH_LOG=1", variable});
}

/// Tells who computed a product.
class Application {
 public:
  std::string sgemm(Shape n, StandInHandle handle = {}) {
    Product product(cpu_, 40, n, 16);
    last_ = unsupported;
    const int status = product.sgemm("cublasSgemm_v2", &handle, 0);
    return status == kReachedVendor ? "vendor" : author_of(product, false);
  }

  /// Asks the heuristic for four algorithms, and names one of them, with other descriptors that hold the
  /// same.
  std::string linear(Shape n, StandInAlgorithm named) {
    Product p(cpu_, 40, n, 16);
    const Linear asked(kCublasLtWords, p, kCublasLtWords.compute_32f);
    const Linear layer(kCublasLtWords, p, kCublasLtWords.compute_32f);
    std::array<std::array<uint64_t, 12>, 4> results{};
    int found = 0;
    ROUTINE(HEURISTIC, "cublasLtMatmulAlgoGetHeuristic")
    (this, asked.operation, asked.a, asked.b, asked.c, asked.c, nullptr, 4, results.data(), &found);
    const Buffer workspace = cpu_.allocate(kStandInWorkspaceBytes);
    last_ = unsupported;
    ROUTINE(MATMUL, "cublasLtMatmul")
    (this, layer.operation, &p.alpha, p.a.data(), layer.a, p.b.data(), layer.b, &p.beta, p.c.data(), layer.c,
     p.c.data(), layer.c, &results.at(static_cast<size_t>(named)), workspace.get(), kStandInWorkspaceBytes,
     nullptr);
    return last_ == named ? "vendor" : author_of(p, true);
  }

 private:
  std::string author_of(const Product& product, bool bias) {
    if (product.c.read() != product.expected(bias)) return "wrong";
    return last_ == with_workspace ? "pick" : "kernel";
  }

  StandInAlgorithm& last_ = load_stand_in_cublaslt();
  Device& cpu_ = start_application();
};

TEST_CASE("application: plain calls", "[.]") {
  Application application;
  CHECK(application.sgemm(kPickWins) == "pick");
  CHECK(application.sgemm(kPickWins) == "pick");
  CHECK(application.sgemm(kPickWins, {.pointer_mode = 1}) == "kernel");
  CHECK(application.sgemm(kKernelWins) == "kernel");
  CHECK(application.sgemm(kOtherBuild) == "vendor");
  CHECK(application.sgemm(kOtherBuildOrKernel) == "kernel");
  CHECK(application.sgemm(kUnconfirmed) == "vendor");
  CHECK(application.sgemm(kFailing) == "vendor");
  CHECK(application.sgemm(kFailing) == "vendor");
}

TEST_CASE("a pick serves a plain call, if it is the fastest and its own build confirms it") {
  const std::string log = log_of("plain calls");
  CHECK_THAT(log, holds("served 5 of 9 calls") && holds("picked 2"));
  CHECK_THAT(log, holds("forwarded 1, as its pick was timed on cuBLASLt 12.8.4, and this is 13.1.7"));
  CHECK_THAT(log, holds("forwarded 1, as cuBLASLt does not confirm its pick"));
  CHECK_THAT(log, holds("forwarded 1, as of a failure: cublasLt Matmul failed") &&
                      holds("forwarded 1, as its pick has failed before"));
}

TEST_CASE("application: no workspace", "[.]") { CHECK(Application().sgemm(kPickWins) == "kernel"); }

TEST_CASE("a pick's workspace counts against the cap") {
  log_of("no workspace", "GEMMSMITH_WORKSPACE_MIB=0");
}

TEST_CASE("application: Lt calls", "[.]") {
  Application application;
  CHECK(application.linear(kPickWins, usual) == "pick");
  CHECK(application.linear(kNoPick, usual) == "kernel");
  CHECK(application.linear(kPickWins, wrong) == "vendor");
  CHECK(application.linear(kNoPick, wrong) == "vendor");
  CHECK(application.linear(kKernelWins, wrong) == "kernel");
}

TEST_CASE("an Lt call keeps an algorithm of its own, unless our kernel beat the vendor's best") {
  CHECK_THAT(log_of("Lt calls"),
             holds("served 3 of 5 calls") &&
                 holds("forwarded 1, as it names its own algorithm, and the vendor's best"));
}

}  // namespace
}  // namespace gemmsmith::test
