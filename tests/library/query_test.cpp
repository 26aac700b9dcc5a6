// gemmsmith query, on a database for GPUs that are not here. Its kernels' code is no code at all.
#include <nlohmann/json.hpp>

#include "base/processes/process.h"
#include "base/text.h"
#include "tests/library/databases.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {
namespace {

Solution with_mock_code(Solution solution) {
  for (auto& [role, kernel] : solution.kernels) {
    kernel = std::make_shared<Kernel>(
        Kernel{.info = kernel->info, .arch = kernel->arch, .id = "mock", .code = "mock"});
  }
  return solution;
}

class TwoGpus {
 public:
  TwoGpus() {
    const Problem problem = gemm(1024, 96, 4096);
    Store store = Store::open_for_writing(path_);
    for (const char* arch : {"sm_90", "gfx942"}) {
      const DeviceInfo& device = architecture(arch).typical;
      Winner winner = winner_of(problem, device);
      winner.solution = with_mock_code(winner.solution);
      winner.measured = device.platform == Platform::cuda;
      if (!winner.measured) winner.checked = false, winner.evidence.vendor_us.reset();
      const Solution fallback = with_mock_code(fallbacks_for(problem, device).at(0));
      store.put_winner(device, winner);
      store.put_fallback(device, fallback);
      store.put_measurements(device,
                             {{.problem = problem, .solution = fallback, .time_us = 500, .samples = 1}});
      winner.problem = gemm(1024, 2048, 4096);
      winner.measured = winner.checked = false;
      store.put_winner(device, winner);
      store.put_pin(device, {gemm(1024, 8, 4096), std::nullopt});
    }
  }

  /// For a product of 1024 x n x 4096.
  [[nodiscard]] std::string query(const std::string& arguments, bool succeeds = true) const {
    std::vector<std::string> command{GEMMSMITH_PROGRAM, "query", "--db", path_, "-m", "1024", "-k", "4096"};
    for (const std::string_view word : split(arguments, ' ')) command.emplace_back(word);
    Process process(command);
    CHECK(process.wait() == succeeds);
    return process.output();
  }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_ / "gpus.db";
};

TEST_CASE("query foresees the drop-in under the cap that the environment sets") {
  const ScratchFolder folder;
  const DeviceInfo& device = architecture("sm_90").typical;
  Winner winner = splitting_winner_of(gemm(64, 64, 65536), device);
  winner.solution = with_mock_code(winner.solution);
  Store::open_for_writing(folder / "a.db").put_winner(device, winner);
  for (const auto& [cap, fate] : {std::pair{"", "serves"}, {"0", "forwards"}}) {
    Process query({"env", std::string("GEMMSMITH_WORKSPACE_MIB=") + cap, GEMMSMITH_PROGRAM, "query", "--json",
                   "--db", folder / "a.db", "-r", "f32_r", "-m", "64", "-n", "64", "-k", "65536"});
    REQUIRE(query.wait());
    CHECK(nlohmann::json::parse(query.output()).at(0)["dropin"] == fate);
  }
}

TEST_CASE("query answers for every device, with no GPU") {
  const TwoGpus database;
  const auto json = [&](const std::string& arguments) {
    return nlohmann::json::parse(database.query(arguments + " --json"));
  };
  std::map<std::string, std::string> matches;
  for (const auto& answer : json("-r f32_r -n 96")) matches[answer["arch"]] = answer["match"];
  CHECK(matches == std::map<std::string, std::string>{{"gfx942", "predicted"}, {"sm_90", "exact"}});

  const auto exact = json("-r f32_r -n 96 --arch sm_90 --explain").at(0);
  CHECK(exact["problem"]["n"] == 96);
  CHECK(exact["speedup"] == 2.0);
  CHECK(exact["kernel"] == exact["kernels"]["gemm"]);
  CHECK(exact["evidence"]["samples"] == 3);
  CHECK(exact["runners_up"].at(0)["time_us"] == 500.0);

  CHECK(json("-r f32_r -n 100 --arch sm_90").at(0)["match"] == "predicted");
  CHECK(json("-r f64_r -n 96 --arch sm_90").at(0)["match"] == "none");
  CHECK(json("-r f32_r -n 96 --assume activation=relu --arch sm_90").at(0)["match"] == "none");
  CHECK(json("-r f64_r -n 96 --assume activation=relu --arch sm_90").at(0)["reason"] ==
        "gemmsmith has no kernels for a fused relu with f64 output");
  CHECK(json("-r f32_r -n 8 --arch sm_90").at(0)["pinned"] == true);
  CHECK_THAT(database.query("-r f64_r -n 96"), holds("no kernel for this operation and type"));

  const auto imported = json("-r f32_r -n 2048 --arch sm_90").at(0);
  CHECK(imported["match"] == "predicted");
  CHECK(imported["speedup"] == 2.0);
  CHECK(imported["checked"] == false);
  CHECK_THAT(database.query("-r f32_r -n 2048 --arch sm_90 --explain"), holds("gemmsmith verify"));

  CHECK_THAT(database.query("-r f32_r -n 96"), holds("exact") && holds("2.00x") && holds("predicted"));
  CHECK_THAT(database.query("-r f32_r -n 100 --explain"),
             holds("evidence    gemm f32 NN 1024x96x4096") && holds("runner-up"));
  CHECK_THAT(database.query("-r f32_r -n 96 --arch sm_80", false),
             holds("no kernels for \"sm_80\", only for"));
}

}  // namespace
}  // namespace gemmsmith::test
