// When the residues plan is offered, and the workspace that it takes.
#include "codegen/architecture.h"
#include "runtime/cost_model.h"
#include "runtime/selection/decision.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"
#include "tuner/plans/plans.h"

namespace gemmsmith {
namespace {

const DeviceInfo& h100() { return architecture("sm_90").typical; }

Problem cube(Type type, int64_t edge, Op op = Op::gemm) {
  return packed({.op = op, .type = type, .out_type = type, .m = edge, .n = edge, .k = edge});
}

bool is_emulated(const Candidate& candidate) { return candidate.solution.math() == Math::emulate; }

TEST_CASE("Residues lead for large FP64 products, and only when they are allowed", "[residues]") {
  for (const Type type : {Type::f64, Type::c64}) {
    for (const Op op : {Op::gemm, Op::symm, Op::syrk})
      CHECK(is_emulated(candidates_for(cube(type, 8192, op), Math::emulate, h100()).ranked.front()));
    CHECK_FALSE(is_emulated(candidates_for(cube(type, 512), Math::emulate, h100()).ranked.front()));
    CHECK(std::ranges::none_of(candidates_for(cube(type, 8192), Math::split, h100()).ranked, is_emulated));
  }
  CHECK(residue_offers(cube(Type::f32, 8192), h100()).empty());
  for (const Op op : {Op::trsm, Op::trmm})
    CHECK(is_emulated(candidates_for(cube(Type::c64, 8192, op), Math::emulate, h100()).ranked.front()));
  CHECK(residue_offers(cube(Type::f64, 8192), architecture("gfx942").typical).empty());
}

TEST_CASE("Residues fit the drop-in's workspace at any size, and less on request", "[residues]") {
  for (const Type type : {Type::f64, Type::c64}) {
    for (const auto& [m, n, k] : {std::array<int64_t, 3>{8192, 8192, 8192},
                                  {3001, 7003, 8190},
                                  {40000, 30000, 20000},
                                  {600, 3'000'000, 600},
                                  {700, 900, 2'000'000}}) {
      for (const Op op : {Op::gemm, Op::syrk}) {
        const Problem problem =
            packed({.op = op, .type = type, .out_type = type, .m = m, .n = op == Op::syrk ? m : n, .k = k});
        INFO(describe(problem));
        const std::vector<Solution> offers = residue_offers(problem, h100());
        REQUIRE_FALSE(offers.empty());
        CHECK(lay_out(problem, offers.front()).workspace_bytes <= kDefaultWorkspaceCap);
      }
    }
    const Problem problem = cube(type, 8192);
    CHECK(best_settings(problem, residue_offers(problem, h100()).at(0), h100(), 600 << 20).has_value());
  }
}

}  // namespace
}  // namespace gemmsmith
