// The cdna family: its edges, its reach, and what its main loops are made of.
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

#include "base/arithmetic.h"
#include "base/text.h"
#include "codegen/generator.h"
#include "codegen/signature_names.h"
#include "tests/cdna/amd_compiler.h"
#include "tests/cdna/loader.h"
#include "tests/cdna/problems.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/reference.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::cdna {
namespace {

using emulator::kNothing;
using emulator::what_is_wrong;
using test::Random;

/// One kernel of each tiling, drawn from all types and layouts; all kernels if GEMMSMITH_TEST_SAMPLE is set.
std::vector<KernelPtr> sample_for(const std::string& arch, Random& random) {
  std::map<std::string, std::vector<KernelPtr>> by_tiling;
  for (const Type type : {Type::bf16, Type::f32, Type::f64}) {
    for (int layout = 0; layout < 4; ++layout) {
      for (const KernelPtr& kernel :
           kernel_space(architecture(arch), Role::gemm, {type, type, layout >= 2, layout % 2 == 1}).kernels) {
        const KernelInfo& info = kernel->info;
        if (test::family_of(*kernel) != "cdna" || info.reads_pieces) continue;
        const std::string tiling = fmt::format("{} {} {}", info.tile_m, info.tile_n, info.threads);
        by_tiling[std::getenv("GEMMSMITH_TEST_SAMPLE") != nullptr ? info.name : tiling].push_back(kernel);
      }
    }
  }
  std::vector<KernelPtr> sample;
  sample.reserve(by_tiling.size());
  for (const auto& [tiling, kernels] : by_tiling) sample.push_back(kernels[random() % kernels.size()]);
  return sample;
}

TEST_CASE("every tiling is right at each kind of edge, and none spills") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  Random random(1);
  const std::vector<KernelPtr> sample = sample_for("gfx942", random);
  CHECK(sample.size() > 20);
  compiler->compile_ahead(sample);
  for (const KernelPtr& kernel : sample) {
    const KernelInfo& info = kernel->info;
    INFO(info.name);
    const KernelPtr compiled = compiler->compiled(kernel);
    CHECK(compiled->resources.spill_bytes == 0);
    const int m = info.tile_m, n = info.tile_n, k = info.tile_k;
    // Whole steps in a second, staggered tile; a ragged step that ends inside a vector; lines that end inside
    // a dword.
    for (const Problem& problem :
         {problem_for(info.signature, m + 8, n, 3 * k), problem_for(info.signature, m - 2, n - 6, 2 * k - 13),
          problem_for(info.signature, 5, 3, k)}) {
      CHECK(what_is_wrong({problem, direct(compiled)}, "gfx942", random, loader()) == kNothing);
    }
  }
}

TEST_CASE("offsets may pass 4 GiB, along the lines of one operand and along K of the other") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  const KernelPtr kernel =
      compiler->compiled(kernel_named("cdna_f32_nn_m64_n64_k32_wm2_wn1", architecture("gfx942")));
  const Problem small = problem_for(kernel->info.signature, 8, 600, 600);
  Problem wide = small;
  wide.lda = wide.ldb = kernel->info.max_ld / 8 * 8;
  REQUIRE(wide.lda * 590 * sizeof(float) > size_t{1} << 32);

  // The columns of A and B share one mapping, of which little is ever touched.
  const size_t bytes = wide.lda * 600 * sizeof(float);
  void* const mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(mapped != MAP_FAILED);
  const std::shared_ptr<void> mapping(mapped, [bytes](void* first) { munmap(first, bytes); });
  madvise(mapped, bytes, MADV_NOHUGEPAGE);
  float *const a = static_cast<float*>(mapped), *const b = a + small.lda;
  Random random(1);
  const test::Example example = test::random_example(small, random);
  for (int64_t column = 0; column < 600; ++column) {
    std::memcpy(a + column * wide.lda, &example.a.bytes[column * small.lda * sizeof(float)],
                small.m * sizeof(float));
    std::memcpy(b + column * wide.ldb, &example.b.bytes[column * small.ldb * sizeof(float)],
                small.k * sizeof(float));
  }

  ModuleCache modules(emulator::open_device("gfx942", loader({.read_only = {mapped, bytes}})));
  const test::Staging staging(modules.device(), example, 0);
  Call call = staging.call();
  call.a = a;
  call.b = b;
  Launcher(canonical(wide), direct(kernel), modules).run(call);
  CHECK(test::compare(example, staging.result()).wrong == kNothing);
}

TEST_CASE("a backward solve aims before its first step, and keeps its buffers valid") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  Problem problem = packed({.op = Op::trsm, .uplo = Uplo::upper, .m = 300, .n = 8});
  problem.lda = 1024;
  problem.ldb = problem.ldc = problem.ldd = 304;
  problem = canonical(problem);
  const auto ranked = candidates_for(problem, Math::ieee, architecture("gfx942").typical).ranked;
  const auto updates = std::ranges::find_if(ranked, [](const Candidate& candidate) {
    return candidate.solution.has(Role::gemm) && candidate.solution.settings.leaf % 4 == 0;
  });
  REQUIRE(updates != ranked.end());
  Solution solution = updates->solution;
  solution.kernels[Role::gemm] =
      kernel_named("cdna_f32_nn_m64_n16_k128_wm2_wn1_p0_u0", architecture("gfx942"));
  for (auto& [role, kernel] : solution.kernels) kernel = compiler->compiled(kernel);

  Random random(1);
  test::Example example = test::random_example(problem, random);
  ModuleCache modules(emulator::open_device("gfx942", loader()));
  for (const double alpha : {1, 0}) {  // With 0, the operands have no address.
    example.alpha = alpha;
    CHECK(test::compare(example, test::run(modules.device(), example, Launcher(problem, solution, modules)))
              .wrong == kNothing);
  }
}

struct LoopCounts {
  int mfmas = 0, others = 0;
  int64_t conflict_cycles = 0;
  std::string wasteful;  ///< The lines that move registers, spill, or wait for every load.
};

/// The main loop is whatever runs once for each wave and step.
LoopCounts counts_of(const KernelPtr& kernel) {
  constexpr int kSteps = 3;
  const KernelInfo& info = kernel->info;
  std::vector<Line> lines;
  std::array<Profile, 2> profiles;
  for (const int more : {0, 1}) {
    Random random(1);
    const Problem problem = problem_for(info.signature, 16, 16, (kSteps + more) * info.tile_k);
    ModuleCache modules(emulator::open_device(
        kernel->arch, loader({[&](Listing& listing) { lines = listing.lines; }, &profiles[more]})));
    test::Example example = test::random_example(problem, random);
    std::ranges::fill(example.group_ends, problem.n);
    CHECK(test::compare(example,
                        test::run(modules.device(), example, Launcher(problem, direct(kernel), modules)))
              .wrong == kNothing);
  }
  LoopCounts counts;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (profiles[1][i].executions == profiles[0][i].executions) continue;
    const std::string& text = lines[i].text;
    ++(text.starts_with("v_mfma") ? counts.mfmas : counts.others);
    counts.conflict_cycles += profiles[1][i].conflict_cycles;
    for (const char* waste : {"vmcnt(0)", "v_mov", "v_pk_mov", "v_accvgpr", "v_readlane", "v_readfirstlane",
                              "v_writelane", "scratch_"}) {
      if (contains(text, waste)) counts.wasteful += text + "\n";
    }
  }
  return counts;
}

void check_main_loop(const KernelPtr& kernel, double most_others_per_mfma) {
  const LoopCounts counts = counts_of(kernel);
  const double others_per_mfma = static_cast<double>(counts.others) / counts.mfmas;
  fmt::print("{:.2f} other instructions for each MFMA: {} by {}\n", others_per_mfma, kernel->info.name,
             kernel->compiler);
  INFO(kernel->info.name << " by " << kernel->compiler);
  CHECK(others_per_mfma <= most_others_per_mfma);
  CHECK(counts.wasteful == kNothing);
  CHECK(counts.conflict_cycles == 0);
}

TEST_CASE("the main loops of an MI300X's picks for large products are mostly MFMAs") {
  struct Limit {
    Signature signature;
    double others_per_mfma;
  };
  const Limit limits[] = {
      {{Type::bf16, Type::bf16, true, false}, 0.8}, {{Type::bf16, Type::bf16, false, false}, 1},
      {{Type::bf16, Type::bf16, false, true}, 1},   {{Type::f32, Type::f32, true, false}, 1},
      {{Type::f32, Type::f32, false, false}, 1},    {{Type::f32, Type::f32, false, true}, 1},
      {{Type::f64, Type::f64, true, false}, 1},     {{Type::f64, Type::f64, false, false}, 1},
      {{Type::f64, Type::f64, false, true}, 1}};
  std::vector<KernelPtr> picks;
  for (const Limit& limit : limits) {
    const Problem large = problem_for(limit.signature, 8192, 8192, 8192);
    picks.push_back(candidates_for(large, Math::ieee, architecture("gfx942").typical)
                        .ranked.at(0)
                        .solution.kernels.at(Role::gemm));
  }
  for (const AmdCompiler::Kind kind : {AmdCompiler::kHiprtc, AmdCompiler::kClang}) {
    const auto compiler = AmdCompiler::open("gfx942", kind);
    if (!compiler) continue;
    compiler->compile_ahead(picks);
    for (size_t i = 0; i < picks.size(); ++i)
      check_main_loop(compiler->compiled(picks[i]), limits[i].others_per_mfma);
  }
}

TEST_CASE("the main loops for large products of 8-bit types, TF32 and experts are as clean") {
  struct Limit {
    const char *arch, *signature;
    double others_per_mfma;
  };
  // gfx950's FP8 MFMA does the work of four of gfx942's, and takes twice as long.
  const Limit limits[] = {{"gfx942", "f8e4m3fnuzbf16_tn_avector_bvector", 0.8},
                          {"gfx942", "f8e4m3fnuzbf16_tn_ablock128_bvector128", 2.5},
                          {"gfx942", "i8i32_tn", 0.8},
                          {"gfx942", "f32_nn_tf32", 1.5},
                          {"gfx942", "bf16_nn_swiglu_groups", 1},
                          {"gfx950", "f8e4m3bf16_tn_avector_bvector", 3}};
  for (const Limit& limit : limits) {
    const auto compiler = AmdCompiler::open(limit.arch);
    if (!compiler) continue;
    std::string_view words = limit.signature;
    const Problem large = problem_for(take_signature(words).value(), 8192, 8192, 8192);
    const KernelPtr kernel = compiler->compiled(
        candidates_for(large, Math::ieee, architecture(limit.arch).typical, {{"plan", {"direct"}}})
            .ranked.at(0)
            .solution.kernels.at(Role::gemm));
    CHECK(kernel->info.name.starts_with(fmt::format("cdna_{}_m", limit.signature)));
    check_main_loop(kernel, limit.others_per_mfma);
  }
}

}  // namespace
}  // namespace gemmsmith::cdna
