#include "runtime/arguments.h"

#include "solutiondb/prepass_args.h"

namespace gemmsmith {

ParameterList::ParameterList(const KernelInfo& kernel, const Arguments& arguments, const TensorMaps* maps)
    : addresses_{&arguments.common, maps, &arguments.plan} {
  if (maps == nullptr) addresses_[1] = &arguments.plan;
  if (kernel.abi != 1) return;

  const KernelArgs& args = arguments.common;
  const auto [a, b] = arguments.plan.as<PrepassArgs>();
  const auto place = [&](const CopyArg& copy, int64_t byte) {
    return copy.blocks == 0 ? nullptr : args.workspace + byte;
  };
  abi1_ = {
      .right_side = args.d.transposed,
      .packed_a = {.data = place(a, a.start), .ld = a.ld, .stride = a.stride, .transposed = a.transposed},
      .packed_b = {.data = place(b, b.start), .ld = b.ld, .stride = b.stride, .transposed = b.transposed},
      .scales_a = place(a, a.scales),
      .scales_b = place(b, b.scales),
      .redone = args.redone,
      .k_order = args.k_order};
  std::memcpy(abi1_.as_today.data(), &args, abi1_.as_today.size());
  addresses_[0] = &abi1_;
}

}  // namespace gemmsmith
