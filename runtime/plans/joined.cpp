// A B' + B A' as one product of twice the depth, [A B] [B A]', so that C and D pass through memory only once.
#include "runtime/plans/plans.h"
#include "runtime/plans/prepass.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {
namespace {

/// The two halves of a her2k differ in their alpha.
bool serves(Op op) { return op == Op::syr2k; }

void lay_out_joined(const Problem& problem, const Solution& solution, Layout& layout) {
  const Signature& reader = solution.kernels.at(Role::gemm)->info.signature;
  const KernelInfo& packer = solution.kernels.at(Role::pack)->info;
  const Launch first = whole_product(problem);
  if (distinct_members(first.args.a, first.args) != distinct_members(first.args.b, first.args)) {
    layout.refusal = "the batch shares only one operand";
    return;
  }
  Launch joined = first;
  joined.args.k *= 2;
  Prepass both(joined, packer);
  PrepassArgs copies{both.pack(joined, false, reader.trans_a, layout),
                     both.pack(joined, true, reader.trans_b, layout)};

  for (const Launch& half : {first, exchanged(first)}) {
    Prepass pack(half, packer);
    copies.a.blocks = pack.cover(half.args.a, problem.m);
    copies.b.blocks = pack.cover(half.args.b, problem.n);
    pack.append(copies, layout);
    copies.a.start += problem.k * (reader.trans_a ? 1 : copies.a.ld) * size_of(problem.type);
    copies.b.start += problem.k * (reader.trans_b ? copies.b.ld : 1) * size_of(problem.type);
  }
  if (layout.refusal == nullptr) append_product(joined, solution, layout);
}

}  // namespace

Plan joined_plan() {
  return {kJoinedPlan, serves, {Role::gemm, Role::pack}, lay_out_joined, product_settings};
}

}  // namespace gemmsmith
