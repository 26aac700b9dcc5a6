// What `split` promises, held against the machine code under the model of CDNA's rounding.
#include <fmt/core.h>

#include <cfloat>
#include <cmath>
#include <map>
#include <new>

#include "codegen/generator.h"
#include "tests/cdna/amd_compiler.h"
#include "tests/cdna/loader.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/hard_data.h"
#include "tests/kernels/support/reference.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::cdna {
namespace {

using emulator::kNothing;
using test::Data;
using test::Example;
using test::product_of;

std::vector<Candidate> split_candidates(const Problem& problem, const std::string& arch) {
  return candidates_for(problem, Math::split, architecture(arch).typical,
                        {{"pieces", {"1"}}, {"splits", {"1"}}})
      .ranked;
}

/// The smallest tile, which is the quickest to interpret.
Solution small_split(const std::string& arch) {
  return split_candidates(product_of(Type::f32, 1, Data::normal).problem, arch).at(0).solution;
}

struct Outcome {
  test::Matrices d;
  unsigned long long redone;
};

Outcome run(const Example& example, const Solution& solution) {
  ModuleCache modules(emulator::open_device(solution.main_kernel().arch, loader()));
  const Launcher launcher(example.problem, solution, modules);
  const test::Staging staging(modules.device(), example, launcher.layout().workspace_bytes);
  const Buffer counter = modules.device().allocate(sizeof(Outcome::redone));
  Call call = staging.call();
  call.redone = new (counter.get()) unsigned long long{0};
  launcher.run(call);
  return {staging.result(), *call.redone};
}

TEST_CASE("split keeps its error bounds on CDNA, and redoes nothing on ordinary data") {
  for (const std::string arch : {"gfx942", "gfx950"}) {
    const auto compiler = AmdCompiler::open(arch);
    if (!compiler) continue;
    const Solution solution = compiler->compiled(small_split(arch));
    // The bound is tightest for short sums.
    for (const int64_t k : {1, 7, 8, 9, 64, 130, 1024}) {
      for (const Data data : kAll<Data>) {
        INFO(arch << ", K = " << k << ", " << name_of(data));
        const Example example = product_of(Type::f32, k, data);
        const auto [d, redone] = run(example, solution);
        const test::Comparison comparison = compare(example, d);
        CHECK(comparison.wrong == kNothing);
        if (data == Data::tiny_times_huge) CHECK(redone == 24 * 20);
        if (data != Data::normal && data != Data::positive) continue;
        CHECK(comparison.error <= test::kSplitError);
        CHECK(redone == 0);
      }
    }
  }
}

TEST_CASE("split keeps its norm-wise error over a long K, and misses it without its low pieces") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  Solution solution = small_split("gfx942");
  const auto error_on = [&](int64_t k, Data data) {
    const Example example = product_of(Type::f32, k, data);
    return compare(example, run(example, compiler->compiled(solution)).d).error;
  };
  const double error = error_on(43808, Data::positive);  // Where a biased rounding shows most.
  fmt::print("gfx942 split K=43808 positive error under the model: {:.1e}\n", error);
  CHECK(error <= test::kSplitError);

  Kernel flawed = solution.main_kernel();
  flawed.source = generate_source(flawed.info.name, architecture("gfx942"));
  const std::string weight = "kLowPieceWeight = 0x1p-11F";
  flawed.source.replace(flawed.source.find(weight), weight.size(), "kLowPieceWeight = 0");
  solution.kernels[Role::gemm] = std::make_shared<Kernel>(flawed);
  CHECK(error_on(1024, Data::normal) > 10 * test::kSplitError);
}

TEST_CASE("split on CDNA keeps Inf, NaN, the largest values, and what a wide spread would lose") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  Example example = product_of(Type::f32, 200, Data::normal);
  example.a.set(3, 1, 0, INFINITY);
  example.b.set(3, 0, 0, -1.0);
  example.a.set(199, 5, 0, NAN);
  example.a.set(130, 9, 0, FLT_MAX);
  example.b.set(130, 0, 0, 0.5);
  // Row 12 has one huge value, which column 0 ignores: all that matters lies below its pieces.
  example.a.set(7, 12, 0, 0x1p60);
  example.b.set(7, 0, 0, 0.0);
  const test::Matrices d = run(example, compiler->compiled(small_split("gfx942"))).d;

  CHECK(d.at(1, 0).real() == -INFINITY);
  CHECK(std::isnan(d.at(5, 0).real()));
  CHECK(d.at(9, 0).real() == FLT_MAX / 2);
  double exact = 0;
  for (int k = 0; k < 200; ++k) exact += (example.a.at(k, 12) * example.b.at(k, 0)).real();
  CHECK(std::abs(d.at(12, 0).real() - exact) < 1e-4);
}

TEST_CASE("every tiling of pieces is right at its edges, with no spill") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  test::Random random(1);
  const Problem problem = packed({.trans_b = Trans::transpose, .m = 133, .n = 131, .k = 170});
  std::map<std::string, Solution> by_kernel;
  for (const Candidate& candidate : split_candidates(problem, "gfx942"))
    by_kernel[candidate.solution.main_kernel().info.name] = candidate.solution;
  CHECK(by_kernel.size() == 4);
  for (const auto& [name, solution] : by_kernel) {
    const Solution compiled = compiler->compiled(solution);
    CHECK(compiled.main_kernel().resources.spill_bytes == 0);
    CHECK(emulator::what_is_wrong({problem, compiled}, "gfx942", random, loader()) == kNothing);
  }
}

}  // namespace
}  // namespace gemmsmith::cdna
