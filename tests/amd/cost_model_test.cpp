// What the cost model and the device's figures say of AMD GPUs.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "base/text.h"
#include "codegen/architecture.h"
#include "runtime/devices/gpu_device.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tests/support/folders.h"
#include "tuner/candidates.h"

namespace gemmsmith::test {
namespace {

Candidate pick_for(int64_t m, int64_t n, int64_t k, int64_t batch = 1) {
  const Problem linear = packed({.type = Type::bf16,
                                 .out_type = Type::bf16,
                                 .trans_a = Trans::transpose,
                                 .m = m,
                                 .n = n,
                                 .k = k,
                                 .batch = batch});
  return candidates_for(linear, Math::ieee, architecture("gfx942").typical).ranked.at(0);
}

TEST_CASE("no 16-bit product is predicted to pass 750 TFLOP/s on an MI300X") {
  const auto teraflops = [](int64_t m, int64_t n, int64_t k) {
    return 2e-6 * m * n * k / pick_for(m, n, k).estimate_us;
  };
  // The last has whole waves of the largest tile, and next to no time outside its main loop.
  const double highest =
      std::max({teraflops(4096, 4096, 4096), teraflops(8192, 8192, 8192), teraflops(4096, 4864, 1 << 20)});
  fmt::print("The highest predicted speed is {:.0f} TFLOP/s\n", highest);
  CHECK(highest <= 750);
  CHECK(highest > 600);
}

TEST_CASE("FP8 is predicted at nearly twice the 16-bit speed on an MI300X, and XF32 at nearly half") {
  const auto speedup = [](Problem problem) {
    problem.trans_a = Trans::transpose;
    problem.m = problem.n = problem.k = 8192;
    return pick_for(8192, 8192, 8192).estimate_us /
           candidates_for(packed(problem), Math::ieee, architecture("gfx942").typical, {{"plan", {"direct"}}})
               .ranked.at(0)
               .estimate_us;
  };
  Problem fp8{.type = Type::f8e4m3fnuz, .out_type = Type::bf16};
  const double plain = speedup(fp8), tf32 = speedup({.compute = Compute::tf32});
  fp8.scale_a = Scale::block128;
  fp8.scale_b = Scale::vector128;
  const double with_blocks = speedup(fp8);
  fmt::print("Over BF16: FP8 {:.2f}, with block scales {:.2f}, XF32 {:.2f}\n", plain, with_blocks, tf32);
  CHECK((plain > 1.7 && plain <= 2));
  CHECK((with_blocks > 1 && with_blocks < plain));
  CHECK((tf32 > 0.4 && tf32 <= 0.5));
}

TEST_CASE("predictions for an MI300X are near the times published for AMD's libraries") {
  std::ifstream csv(shared_folder() / "mi300x-published.csv");
  if (!csv) return report_skip("the published MI300X times are absent");
  std::vector<double> ratios;
  std::string line;
  for (std::getline(csv, line); std::getline(csv, line);) {
    const auto cells = split(line, ',');  // op, type, trans_a, trans_b, m, n, k, batch, source, us
    const auto size = [&](int cell) { return to_integer(cells.at(cell)).value(); };
    ratios.push_back(to_real(cells.at(9)).value() / pick_for(size(4), size(5), size(6), size(7)).estimate_us);
  }
  REQUIRE(ratios.size() == 77);
  std::ranges::sort(ratios);
  const double median = ratios[ratios.size() / 2];
  fmt::print("Predicted over published speed: median {:.2f}, from {:.2f} to {:.2f}\n", median, ratios.front(),
             ratios.back());
  CHECK(median >= 0.8);
  CHECK(median <= 1.2);
}

TEST_CASE("a square product fills the units of an MI300X, and gives each die a squarish patch") {
  const Solution pick = pick_for(4096, 4096, 4096).solution;
  CHECK(pick.main_kernel().info.tile_m == 256);
  CHECK(pick.main_kernel().info.tile_n == 224);
  CHECK(pick.settings.group == 6);  // Of a die's 38 tiles.
}

TEST_CASE("dies are counted from the units") {
  const auto dies = [](const char* arch, int units) {
    return DeviceInfo{.arch = arch, .units = units}.dies();
  };
  CHECK(dies("gfx942", 304) == 8);
  CHECK(dies("gfx942", 228) == 6);  // MI300A
  CHECK(dies("gfx942", 38) == 1);   // A CPX partition.
  CHECK(dies("gfx942", 80) == 4);
  CHECK(dies("gfx950", 256) == 8);
  CHECK(dies("gfx90a", 104) == 1);
}

TEST_CASE("RDNA's pairs of units and its Infinity Cache are counted, and its old winners are still its own") {
  const DeviceInfo& sheet = architecture("gfx1100").typical;
  DeviceInfo reported = sheet;
  reported.units = 48;
  reported.cache_bytes = 6 << 20;
  const ScopedVariable paired("GPU_ENABLE_WGP_MODE", "1");
  CHECK(corrected_hip_figures(reported).units == sheet.units);
  CHECK(corrected_hip_figures(reported).cache_bytes == sheet.cache_bytes);
  CHECK(reported.same_kind(sheet));
  CHECK(corrected_hip_figures(architecture("gfx942").typical).units == 304);
  const ScopedVariable single("GPU_ENABLE_WGP_MODE", "0");
  CHECK(corrected_hip_figures(sheet).units == sheet.units);
}

}  // namespace
}  // namespace gemmsmith::test
