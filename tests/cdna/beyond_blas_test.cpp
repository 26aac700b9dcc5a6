// The machine code for 8-bit types, scales, TF32, activations and groups, against Eigen.
#include <fmt/core.h>

#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>

#include "codegen/generator.h"
#include "codegen/signature_names.h"
#include "tests/cdna/amd_compiler.h"
#include "tests/cdna/loader.h"
#include "tests/cdna/problems.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/special_data.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::cdna {
namespace {

using emulator::kNothing;
using emulator::what_is_wrong;
using test::Example;
using test::Random;

struct Named {
  const char *arch, *name;
};

constexpr Named kExperts{"gfx942", "cdna_bf16_nt_swiglu_aux_groups_m128_n128_k64_wm2_wn2"};
constexpr Named kScaledExperts{
    "gfx942",
    "cdna_f8e4m3fnuzbf16_tn_bf8e5m2fnuz_ablock128_bvector128_swiglu_groups_m64_n32_k512_wm2_wn1_p0_u16"};
constexpr Named kXf32{"gfx942", "cdna_f32_tn_tf32_m64_n64_k32_wm2_wn1"};

/// Between them, every MFMA, both orders of a step, each kind of scale, and each way to load swiglu's rows.
constexpr Named kKernels[] = {
    kExperts,
    kScaledExperts,
    kXf32,
    {"gfx942", "cdna_f16_nn_swiglu_m128_n16_k128_wm2_wn1"},
    {"gfx942", "cdna_f8e5m2fnuzf16_tn_bf8e4m3fnuz_atensor_bvector_gelu_aux_m16_n16_k1024_wm1_wn1"},
    {"gfx942", "cdna_f8e5m2fnuzf32_tn_avector128_bblock128_m32_n16_k1024_wm1_wn1"},
    {"gfx942", "cdna_i8bf16_tn_avector_bvector_swiglu_m64_n16_k512_wm2_wn1"},
    {"gfx950", "cdna_f8e4m3bf16_tn_bf8e5m2_avector_btensor_silu_m64_n48_k512_wm2_wn1"},
    {"gfx950", "cdna_f8e5m2f32_tn_bf8e4m3_ablock128_bvector128_groups_m128_n96_k128_wm2_wn2"},
    {"gfx950", "cdna_i8i32_tn_groups_m32_n16_k1024_wm1_wn1"},
    {"gfx90a", "cdna_i8i32_tn_m64_n64_k128_wm2_wn1"},
};

KernelPtr kernel_of(const Named& named) { return kernel_named(named.name, architecture(named.arch)); }

/// With GEMMSMITH_TEST_SAMPLE, every tiling of its signature.
std::vector<KernelPtr> sample_like(const KernelPtr& kernel) {
  if (std::getenv("GEMMSMITH_TEST_SAMPLE") == nullptr) return {kernel};
  std::vector<KernelPtr> all =
      kernel_space(architecture(kernel->arch), Role::gemm, kernel->info.signature).kernels;
  std::erase_if(all, [&](const KernelPtr& other) {
    return test::family_of(*other) != "cdna" || other->info.reads_pieces ||
           other->info.name.ends_with("_u16");
  });
  return all;
}

TEST_CASE("cdna's kernels for 8-bit types, TF32, activations and groups are right at each kind of edge") {
  Random random(1);
  for (const Named& named : kKernels) {
    const auto compiler = AmdCompiler::open(named.arch);
    if (!compiler) continue;
    for (const KernelPtr& kernel : sample_like(kernel_of(named))) {
      const KernelInfo& info = kernel->info;
      INFO(named.arch << " " << info.name);
      const KernelPtr compiled = compiler->compiled(kernel);
      CHECK(compiled->resources.spill_bytes == 0);
      const int m = info.tile_m, n = info.tile_n, k = info.tile_k;
      // Whole steps; a ragged one; and rows whose second half starts inside a dword, and inside a block of
      // scales.
      for (const auto& [rows, columns, depth] :
           {std::array{m + 8, n + 3, 3 * k}, {m - 2, n - 5, 2 * k - 13}, {250, 3, k}}) {
        const Problem problem = problem_for(info.signature, rows, columns, depth, 3);
        Example example = test::random_example(problem, random);
        if (info.signature.groups) example.group_ends = {1, 1, columns - 1};
        CHECK(what_is_wrong({problem, direct(compiled)}, named.arch, example, {}, loader()) == kNothing);
      }
      const test::Trial small{problem_for(info.signature, 6, 5, 7), direct(compiled)};
      const test::Trial any = resized(small, 40, architecture(named.arch).typical, random);
      CHECK(what_is_wrong(any, named.arch, random, loader()) == kNothing);
    }
  }
}

TEST_CASE("no totals of groups make cdna touch memory outside its operands") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  Random random(1);
  for (const Named& named : {kExperts, kScaledExperts}) {
    const KernelPtr kernel = compiler->compiled(kernel_of(named));
    const Problem problem = problem_for(kernel->info.signature, 10, 70, 20, 4);
    Example example = test::random_example(problem, random);
    for (const std::vector<int32_t>& ends : std::vector<std::vector<int32_t>>{{0, 0, 0, 0},
                                                                              {-5, INT_MIN, 3, 2},
                                                                              {69, 4, 71, 70},
                                                                              {1, 2, 3, INT_MAX},
                                                                              {INT_MAX, INT_MIN, 9, -1}}) {
      INFO(named.name << ", from " << ends[0]);
      example.group_ends = ends;
      CHECK(what_is_wrong({problem, direct(kernel)}, named.arch, example, {}, loader()) == kNothing);
    }
  }
}

TEST_CASE("scales along K follow their slices of K, and are not read when alpha is zero") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  const KernelPtr kernel = kernel_of(kKernels[5]);
  const Problem problem = problem_for(kernel->info.signature, 12, 140, 1024 + 130);
  Solution solution = direct(kernel);
  solution.kernels[Role::reduce] =
      kernel_space(architecture("gfx942"), Role::reduce, signature_of(problem)).kernels.at(0);
  solution.settings.splits = 2;
  const test::Trial trial{problem, compiler->compiled(solution)};
  Random random(1);
  Example example = test::random_example(problem, random);
  CHECK(what_is_wrong(trial, "gfx942", example, {}, loader()) == kNothing);
  example.alpha = 0;
  example.poison_unread();
  CHECK(what_is_wrong(trial, "gfx942", example, {}, loader()) == kNothing);
}

TEST_CASE("the general kernels are right as machine code for FP8, INT8 and groups") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  struct Case {
    const char* signature;
    Restriction filter;
    int64_t k;
  };
  // OCP's FP8 has no MFMA here. The packed plan transposes for cdna.
  const Case cases[] = {{"f8e4m3bf16_nt_bf8e5m2_ablock128_bvector128_swiglu_aux_groups",
                         {{"family", {"fma"}}, {"plan", {"direct"}}},
                         150},
                        {"i8f16_nn_avector_bvector_gelu",
                         {{"family", {"cdna"}}, {"plan", {"packed"}}, {"splits", {"2"}}},
                         2000}};
  Random random(1);
  for (const auto& [signature, filter, k] : cases) {
    INFO(signature);
    std::string_view words = signature;
    const Problem problem = problem_for(take_signature(words).value(), 22, 13, k, 2);
    const Solution solution = compiler->compiled(
        candidates_for(problem, Math::ieee, architecture("gfx942").typical, filter).ranked.at(0).solution);
    Example example = test::random_example(problem, random);
    if (problem.groups != 0) example.group_ends = {5, 12};
    CHECK(what_is_wrong({problem, solution}, "gfx942", example, {}, loader()) == kNothing);
  }
}

TEST_CASE("one piece is right at the edges of its tiles, with an activation and no spill") {
  const bool thorough = std::getenv("GEMMSMITH_TEST_SAMPLE") != nullptr;
  const Problem problem = packed({.compute = Compute::tf32,
                                  .trans_b = Trans::transpose,
                                  .activation = Activation::gelu,
                                  .m = 261,
                                  .n = 99,
                                  .k = 170});
  Random random(1);
  for (const std::string arch : {"gfx950", "gfx942"}) {
    const auto compiler = AmdCompiler::open(arch);
    if (!compiler) continue;
    std::map<int, Solution, std::greater<>> by_size;
    for (const Candidate& candidate : candidates_for(problem, Math::ieee, architecture(arch).typical,
                                                     {{"pieces", {"1"}}, {"splits", {"1"}}})
                                          .ranked) {
      const KernelInfo& info = candidate.solution.main_kernel().info;
      by_size.emplace(info.tile_m * info.tile_n, candidate.solution);
    }
    CHECK(by_size.size() == 4);
    for (const auto& [size, solution] : by_size) {
      INFO(arch << " " << solution.name());
      const Solution compiled = compiler->compiled(solution);
      CHECK(compiled.main_kernel().resources.spill_bytes == 0);
      CHECK(what_is_wrong({problem, compiled}, arch, test::random_example(problem, random), {}, loader()) ==
            kNothing);
      if (!thorough) return;
    }
  }
}

/// XF32 on gfx942, and one piece on gfx950.
std::vector<Solution> tf32_solutions() {
  std::vector<Solution> solutions;
  if (const auto compiler = AmdCompiler::open(kXf32.arch))
    solutions.push_back(direct(compiler->compiled(kernel_of(kXf32))));
  if (const auto compiler = AmdCompiler::open("gfx950")) {
    const Problem problem = problem_for(kernel_of(kXf32)->info.signature, 8, 4, 200);
    const Restriction filter{{"pieces", {"1"}}, {"splits", {"1"}}};
    solutions.push_back(compiler->compiled(
        candidates_for(problem, Math::ieee, architecture("gfx950").typical, filter).ranked.at(0).solution));
  }
  return solutions;
}

test::Matrices result_of(const Example& example, const Solution& solution) {
  ModuleCache modules(emulator::open_device(solution.main_kernel().arch, loader()));
  return test::run(modules.device(), example, Launcher(example.problem, solution, modules));
}

TEST_CASE("TF32 keeps its error bound on hard data") {
  for (const Solution& solution : tf32_solutions()) {
    CHECK(solution.compute() == Compute::tf32);
    Random random(1);
    for (const int64_t k : {8, 202}) {
      for (const test::Tf32Data data : kAll<test::Tf32Data>) {
        if (data == test::Tf32Data::specials && k == 8) continue;
        INFO(solution.name() << ", K = " << k << ", " << name_of(data));
        const Example example =
            test::tf32_example(problem_for(kernel_of(kXf32)->info.signature, 24, 20, k), data, random);
        CHECK(compare(example, result_of(example, solution)).wrong == kNothing);
      }
    }
  }
}

TEST_CASE("XF32's inputs are rounded to nearest, and keep Inf, every NaN and the largest values") {
  const auto compiler = AmdCompiler::open(kXf32.arch);
  if (!compiler) return;
  const Solution solution = direct(compiler->compiled(kernel_of(kXf32)));
  // The last 2 of K take another way into the stage. A's row i is column i as stored.
  constexpr int kDepth = 38;
  Example example(problem_for(kernel_of(kXf32)->info.signature, 8, 4, kDepth));
  for (const int k : {1, kDepth - 1}) {
    example.a.fill(0.0);
    example.b.fill(1.0);
    example.a.set(k, 0, 0, 1 + 0x1.2p-11);
    example.a.set(k, 1, 0, -1 - 0x1.Ep-12);
    example.a.set(k, 2, 0, FLT_MAX);
    example.a.set(k, 3, 0, INFINITY);
    example.a.set(k, 7, 0, 0x1.8p-137);
    // NaNs that rounding as integers would make zero, and that dropping bits would make Inf.
    for (const auto& [row, bits] : {std::pair{4, 0x7FFFFFFFU}, {5, 0xFFFFFFFFU}, {6, 0x7F800001U}})
      std::memcpy(&example.a.bytes[(row * example.problem.lda + k) * sizeof bits], &bits, sizeof bits);
    example.b.set(k, 1, 0, 0x1p-140);
    example.b.set(k, 2, 0, 2 - 0x1p-12);
    const test::Matrices d = result_of(example, solution);
    CHECK(d.at(0, 0).real() == 1 + 0x1p-10);
    CHECK(d.at(1, 0).real() == -1);
    CHECK(d.at(1, 2).real() == -2);
    CHECK(std::abs(d.at(2, 0).real() / FLT_MAX - 1) <= 0x1p-11);
    CHECK(d.at(3, 0).real() == INFINITY);
    CHECK(d.at(3, 1).real() == INFINITY);
    for (const int row : {4, 5, 6}) CHECK(std::isnan(d.at(row, 0).real()));
    CHECK(d.at(7, 0).real() == 0x1p-136);
  }
}

}  // namespace
}  // namespace gemmsmith::cdna
