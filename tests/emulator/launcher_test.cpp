// What the launcher asks of a GPU.
#include "runtime/launcher.h"

#include "codegen/architecture.h"
#include "tests/emulator/device.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::emulator {
namespace {

/// Runs nothing, and notes for each launch whether a GPU would start it early.
struct Listener final : Module {
  explicit Listener(std::vector<bool>& overlaps) : overlaps(overlaps) {}
  [[nodiscard]] int resident_blocks(int cluster) const override { return 16 * cluster; }
  void launch(const Grid& grid, const Arguments&, Stream) const override {
    overlaps.push_back(grid.overlap_previous && grid.overlap_pays);
  }

  std::vector<bool>& overlaps;
};

std::vector<bool> overlaps_of(int64_t size, const std::string& plan) {
  std::vector<bool> overlaps;
  ModuleCache modules(
      open_device("sm_90", [&](const Kernel&, const auto&) { return std::make_shared<Listener>(overlaps); }));
  Problem problem = packed({.type = Type::f16, .out_type = Type::f16, .m = size, .n = size, .k = size});
  if (plan == "packed") ++problem.ldb;
  const Candidates candidates = candidates_for(problem, Math::ieee, modules.device().info(),
                                               {{"family", {"wgmma"}}, {"splits", {"1"}}, {"plan", {plan}}});
  Launcher(problem, candidates.ranked.at(0).solution, modules).run({});
  return overlaps;
}

TEST_CASE("only a short call overlaps the caller's kernel, though any call's own launches overlap") {
  CHECK(overlaps_of(256, "direct") == std::vector{true});
  CHECK(overlaps_of(4096, "direct") == std::vector{false});
  CHECK(overlaps_of(4096, "packed") == std::vector{false, true});
}

}  // namespace
}  // namespace gemmsmith::emulator
