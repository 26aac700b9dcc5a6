// The residues plan on the emulator. GEMMSMITH_TEST_SAMPLE runs all that a GPU would.
#include "base/host.h"
#include "codegen/generator.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/residue_cases.h"
#include "tests/support/catch.h"

namespace gemmsmith::emulator {
namespace {

using namespace test;

const std::string kArch = "sm_90";

TEST_CASE("Residues are as accurate as FP64, and only hard data is redone", "[residues]") {
  const auto cases =
      residue_cases(architecture(kArch).typical, !environment("GEMMSMITH_TEST_SAMPLE").empty());
  REQUIRE_FALSE(cases.empty());
  ModuleCache modules(open_device(kArch));
  for (const ResidueCase& tried : cases)
    CHECK(what_is_wrong(tried, modules.device(), {tried.example.problem, tried.solution, modules}) ==
          kNothing);
}

TEST_CASE("Without their guard, residues fail on wide-ranged data", "[residues]") {
  const auto cases = residue_cases(architecture(kArch).typical, false);
  const auto found = std::ranges::find(cases, "2^24 apart", &ResidueCase::data);
  REQUIRE(found != cases.end());
  ResidueCase tried = *found;
  Kernel kernel = tried.solution.main_kernel();
  kernel.source = generate_source(kernel.info.name, architecture(kArch));
  const std::string test = "if (refused)";
  kernel.source.replace(kernel.source.find(test), test.size(), "if (false)");
  tried.solution.kernels[Role::modular] = std::make_shared<Kernel>(kernel);
  tried.redone = Redone::any;
  ModuleCache modules(open_device(kArch));
  CHECK(what_is_wrong(tried, modules.device(), {tried.example.problem, tried.solution, modules})
            .find("should be") != std::string::npos);
}

}  // namespace
}  // namespace gemmsmith::emulator
