#include <algorithm>

#include "base/error.h"
#include "codegen/architecture.h"
#include "runtime/cost_model.h"
#include "runtime/plans/plans.h"
#include "runtime/tensor_views.h"
#include "solutiondb/prepass_args.h"
#include "tests/kernels/support/sample.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

using namespace gemmsmith;
using test::holds;

namespace {

const DeviceInfo& h100() { return architecture("sm_90").typical; }

Problem gemm(Type type, int64_t m, int64_t n, int64_t k, int64_t batch = 1) {
  return packed({.type = type, .out_type = type, .m = m, .n = n, .k = k, .batch = batch});
}

Solution best(const Problem& problem, const Restriction& restriction, Math math = Math::ieee) {
  const Candidates candidates = candidates_for(problem, math, h100(), restriction);
  REQUIRE(!candidates.ranked.empty());
  return candidates.ranked.front().solution;
}

}  // namespace

TEST_CASE("slices cover K, and none is empty") {
  for (const int64_t k : {1, 63, 65, 1000, 33712}) {
    const Problem problem = gemm(Type::f16, 64, 48, k);
    for (const Candidate& candidate : candidates_for(problem, Math::ieee, h100()).ranked) {
      const Layout layout = lay_out(problem, candidate.solution);
      const KernelArgs& args = std::ranges::find(layout.launches, Role::gemm, &Launch::role)->args;
      REQUIRE(args.splits == candidate.solution.settings.splits);
      REQUIRE(args.splits * args.slice_k >= k);
      REQUIRE((args.splits - 1) * args.slice_k < k);
    }
  }
}

TEST_CASE("only operands that TMA cannot address are packed") {
  Problem problem = gemm(Type::f16, 1024, 1024, 1024);
  problem.ldb = 1025;
  CHECK(candidates_for(problem, Math::ieee, h100(), {{"family", {"wgmma"}}, {"plan", {"direct"}}})
            .ranked.empty());
  const Layout layout = lay_out(problem, best(problem, {{"family", {"wgmma"}}, {"splits", {"1"}}}));
  REQUIRE(layout.launches.size() == 2);
  CHECK(layout.launches[0].plan_args.as<PrepassArgs>().a.blocks == 0);
  CHECK(layout.launches[1].b == Source::workspace);
  CHECK(layout.workspace_bytes == 1024 * 1024 * 2);
  CHECK(layout.alignment == std::array{16, 1, 1, 1});
}

TEST_CASE("pieces take the room of their operands, and a shared B is split once") {
  Problem problem = gemm(Type::f32, 49, 256, 128, 32);
  problem.stride_b = 0;
  const Solution solution = best(problem, {{"plan", {"pieces"}}, {"splits", {"1"}}}, Math::split);
  const Layout layout = lay_out(problem, solution);
  const size_t lines = 49 * 32 + 256;
  CHECK(layout.workspace_bytes >= lines * (128 + 1) * 4);
  CHECK(layout.workspace_bytes < lines * (128 + 1) * 4 + 4 * kWorkspaceAlignment);

  KernelArgs args = layout.launches.back().args;
  std::vector<char> memory(layout.workspace_bytes);
  args.workspace = memory.data();
  const auto views = tensor_views(solution.main_kernel().info, {args, layout.launches.back().plan_args});
  CHECK(args.folded == 1);
  CHECK(views[0].extents == std::array<uint64_t, 4>{256, 49 * 32, 1, 1});
  CHECK(views[1].extents == std::array<uint64_t, 4>{256, 256, 1, 1});
}

TEST_CASE("edge tiles get boxes that end with their operands, and C a map only if it may be read") {
  const Problem problem = packed(
      {.type = Type::f16, .out_type = Type::f16, .trans_a = Trans::transpose, .m = 1000, .n = 456, .k = 512});
  const Solution solution = best(problem, {{"family", {"wgmma"}},
                                           {"tile_m", {"64"}},
                                           {"tile_n", {"64"}},
                                           {"cluster_m", {"1"}},
                                           {"cluster_n", {"1"}},
                                           {"plan", {"direct"}}});
  alignas(16) std::array<char, 16> memory{};
  KernelArgs args = lay_out(problem, solution).launches.front().args;
  args.a.data = args.b.data = args.c.data = args.d.data = memory.data();
  KernelInfo kernel = solution.main_kernel().info;
  const auto [a, b, d, c, a_edge, b_edge] = tensor_views(kernel, {args});
  CHECK(a_edge.box.outer == 1000 % 64);
  CHECK(b_edge.box.outer == 456 % 64);
  CHECK(c.base == memory.data());

  args.beta_is_zero = 1;
  kernel.abi = 1;
  const auto views = tensor_views(kernel, {args});
  CHECK(views[0].rank == 3);
  CHECK(std::ranges::count(views, nullptr, &TensorView::base) == 3);
}

TEST_CASE("a pointer array's map reaches every address, and its members must be aligned") {
  Problem problem = gemm(Type::bf16, 256, 256, 64, 5);
  problem.batch_kind = BatchKind::pointers;
  problem = canonical(problem);
  const Solution solution = best(problem, {{"family", {"wgmma"}}, {"plan", {"direct"}}});
  const Layout layout = lay_out(problem, solution);
  CHECK(layout.alignment == std::array{16, 16, 16, 16});

  alignas(16) std::array<void*, 6> pointers{};
  KernelArgs args = layout.launches.front().args;
  args.a.data = static_cast<void*>(&pointers[1]);
  const TensorView a = tensor_views(solution.main_kernel().info, {args})[0];
  CHECK(a.base == static_cast<void*>(pointers.data()));
  CHECK(a.extents[2] * a.stride_bytes[1] == a.stride_bytes[2]);
  CHECK((a.extents[3] - 1) * a.stride_bytes[2] + (a.stride_bytes[2] - 1) == UINT64_MAX);
}

TEST_CASE("a stride that no tensor map holds is left to other kernels") {
  Problem problem = gemm(Type::f16, 256, 256, 256, 2);
  problem.stride_c = int64_t{1} << 39;
  CHECK(candidates_for(problem, Math::ieee, h100(), {{"family", {"wgmma"}}}).ranked.empty());
  CHECK(!candidates_for(problem, Math::ieee, h100()).ranked.empty());
}

TEST_CASE("the schedule's reciprocals divide exactly, or are left out") {
  const Solution solution =
      best(gemm(Type::f16, 64, 64, 64),
           {{"family", {"wgmma"}}, {"tile_n", {"8"}}, {"tile_m", {"64"}}, {"splits", {"1"}}});
  const auto args_of = [&](int64_t m, int64_t n, int64_t batch) {
    return lay_out(gemm(Type::f16, m, n, 64, batch), solution).launches.front().args;
  };
  const KernelArgs args = args_of(64 * 211, 8 * 71, 9);
  REQUIRE(args.reciprocals.member != 0);
  unsigned wrong = 0;
  for (uint64_t item = 0; item < args.blocks; ++item)
    wrong += (item * args.reciprocals.member >> 31U) != item / (211 * 71);
  CHECK(wrong == 0);
  CHECK(args_of(64 * 211, 8 * 71, 10).reciprocals.splits == 0);
}

TEST_CASE("special kernels are the model's pick in their niches, and are offered nowhere else") {
  const auto family = [](const Problem& problem) { return test::family_of(best(problem, {}).main_kernel()); };
  CHECK(family(gemm(Type::f64, 5, 5, 5, 100'000)) == "tiny");
  CHECK(family(gemm(Type::f32, 8192, 1, 4096)) == "stream");
  CHECK(candidates_for(gemm(Type::f32, 512, 512, 512), Math::ieee, h100(), {{"family", {"tiny", "stream"}}})
            .ranked.empty());
}

TEST_CASE("a kernel that reads pieces runs under no other plan") {
  const Problem problem = gemm(Type::f32, 512, 512, 512);
  Solution solution = best(problem, {{"plan", {"pieces"}}, {"splits", {"1"}}}, Math::split);
  solution.plan = kDirectPlan;
  CHECK_THAT(lay_out(problem, solution).refusal, holds("split"));

  const Problem triangle = packed({.op = Op::trsm, .m = 4096, .n = 512});
  Solution solve = best(triangle, {});
  solve.kernels[Role::gemm] = solution.kernels.at(Role::gemm);
  CHECK_THAT(lay_out(triangle, solve).refusal, holds("split"));
}

TEST_CASE("a persistent kernel's slices add up in clusters only within one launch") {
  Solution solution = best(gemm(Type::f16, 64, 64, 4096), {{"family", {"wgmma"}}, {"splits", {"2"}}});
  solution.kernels.erase(Role::reduce);
  CHECK(lay_out(gemm(Type::f16, 64, 64, 4096, 100), solution).refusal == nullptr);
  CHECK_THAT(lay_out(gemm(Type::f16, 64, 64, 4096, 2'000'000), solution).refusal, holds("too many tiles"));
}

TEST_CASE("ieee candidates never use pieces") {
  for (const Candidate& candidate :
       candidates_for(gemm(Type::f32, 512, 512, 512), Math::ieee, h100()).ranked) {
    REQUIRE(candidate.solution.math() == Math::ieee);
  }
}

TEST_CASE("a plan from a later release is refused, not run") {
  const Problem problem = gemm(Type::f32, 64, 64, 64);
  Solution solution = best(problem, {});
  solution.plan = "direct.2";
  CHECK_THAT(lay_out(problem, solution).refusal, holds("unknown"));
  CHECK(!best_settings(problem, solution, h100(), SIZE_MAX));
}

TEST_CASE("fallbacks accept any problem with no workspace") {
  for (const char* arch : {"sm_80", "sm_90", "gfx90a", "gfx1100", "x86-64-v3"}) {
    const DeviceInfo& device = architecture(arch).typical;
    for (const Type type : {Type::f16, Type::f32, Type::c64}) {
      for (const int64_t k : {0, 7}) {
        Problem problem{.type = type,
                        .out_type = type,
                        .trans_b = Trans::conjugate,
                        .bias = true,
                        .m = 5,
                        .n = 3,
                        .k = k,
                        .batch = 2};
        problem.batch_kind = BatchKind::pointers;
        problem = packed(problem);
        problem.ldc = problem.ldd = (int64_t{1} << 33) + 1;
        CHECK(std::ranges::any_of(fallbacks_for(problem, device), [&](const Solution& solution) {
          const Layout layout = lay_out(problem, solution);
          return layout.refusal == nullptr && layout.workspace_bytes == 0 &&
                 std::ranges::max(layout.alignment) <= size_of(type);
        }));
      }
    }
  }
}

TEST_CASE("every architecture has candidates and a fallback for every operation and type") {
  std::vector<std::string> names = {"sm_70", "sm_75", "sm_120", "gfx906", "gfx1032"};
  for (const Architecture& arch : known_architectures()) names.push_back(arch.name);
  for (const std::string& name : names) {
    const DeviceInfo& device = architecture(name).typical;
    for (Problem problem : test::operations_and_types()) {
      problem.m = problem.k = 512, problem.n = 64;
      problem = packed(problem);
      INFO(name << " " << describe(problem));
      CHECK(!candidates_for(problem, Math::ieee, device).ranked.empty());
      CHECK(std::ranges::any_of(fallbacks_for(problem, device), [&](const Solution& solution) {
        return lay_out(problem, solution).refusal == nullptr;
      }));
    }
  }
}

TEST_CASE("a solve does not overlap the caller's kernel, which may be writing its triangle") {
  for (const int64_t order : {128, 4096}) {
    const Problem problem = packed({.op = Op::trsm, .m = order, .n = 256});
    CHECK(!lay_out(problem, best(problem, {})).launches.front().may_overlap);
  }
}

TEST_CASE("a triangle beyond any memory is refused before its launches are listed") {
  const Problem problem = packed({.op = Op::trsm, .m = 100'000'000, .n = 1});
  const Layout layout = lay_out(problem, fallbacks_for(problem, h100()).front());
  CHECK_THAT(layout.refusal, holds("order is above the limit"));
  CHECK(layout.launches.empty());
}

TEST_CASE("a problem with no kernels is never run as a simpler one") {
  Problem problem = gemm(Type::bf16, 64, 64, 64);
  const Solution solution = best(problem, {});
  problem.activation = Activation::gelu;
  CHECK_THAT(lay_out(problem, solution).refusal, holds("another operation, type or epilogue"));
  problem.activation = Activation::none;
  problem.scale_a = Scale::tensor;
  CHECK_THAT(lay_out(problem, solution).refusal, holds("no kernel"));
  CHECK_THROWS_WITH(candidates_for(problem, Math::ieee, h100()), holds("scaled bf16"));
}

TEST_CASE("the model sees a second wave begin") {
  const Restriction fixed = {
      {"family", {"wgmma"}}, {"tile_m", {"128"}}, {"tile_n", {"256"}}, {"splits", {"1"}}};
  const auto estimate = [&](int64_t n) {
    return candidates_for(gemm(Type::f16, 1024, n, 4096), Math::ieee, h100(), fixed)
        .ranked.front()
        .estimate_us;
  };
  CHECK(estimate(4104) > 1.7 * estimate(4096));
}

TEST_CASE("the model sees clusters outnumber the room for them") {
  const auto estimate = [](int64_t n) {
    const Problem problem = gemm(Type::f16, 128, n, 7168);
    Solution solution = best(problem, {{"family", {"wgmma"}},
                                       {"tile_m", {"128"}},
                                       {"tile_n", {"128"}},
                                       {"pingpong", {"0"}},
                                       {"cluster_m", {"1"}},
                                       {"cluster_n", {"1"}},
                                       {"splits", {"1"}}});
    solution.settings.splits = 7;
    return estimate_us(lay_out(problem, solution), solution, h100());
  };
  CHECK(estimate(16 * 128) > 1.3 * estimate(15 * 128));
}

TEST_CASE("a solve that needs products can be held to its leaf's parameters") {
  const Problem problem = packed({.op = Op::trsm, .m = 2000, .n = 400});
  for (const std::string strip : {"8", "16", "32"}) {
    const Solution solution = best(problem, {{"order", {"192"}}, {"strip", {strip}}, {"tile_m", {"64"}}});
    CHECK_THAT(solution.kernels.at(Role::solve)->info.name, holds("_o192_s" + strip + "_"));
    CHECK(solution.kernels.at(Role::gemm)->info.tile_m == 64);
  }
}

TEST_CASE("an unknown parameter is refused with the known ones") {
  CHECK_THROWS_WITH(candidates_for(gemm(Type::f32, 8, 8, 8), Math::ieee, h100(), {{"tilem", {"8"}}}),
                    holds("tile_m"));
}
