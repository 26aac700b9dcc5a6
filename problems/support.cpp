#include "problems/support.h"

#include <fmt/core.h>

#include <algorithm>

namespace gemmsmith {

/// The running totals have 32 bits, and kernels round them up to whole tiles.
constexpr int64_t kMostGroupedColumns = 1 << 30;

std::optional<std::string> why_unsupported(const Problem& p) {
  const auto lacks = [](std::string_view what) {
    return fmt::format("gemmsmith has no kernels for {}", what);
  };
  if (size_of(p.out_type) == 1) return lacks(fmt::format("{} output", name_of(p.out_type)));
  if (p.type_b && is_fnuz(*p.type_b) != is_fnuz(p.type)) return lacks("an FNUZ type beside another FP8 type");
  if (p.scale_a != Scale::none || p.scale_b != Scale::none) {
    if (size_of(p.type) != 1) return lacks(fmt::format("scaled {} operands", name_of(p.type)));
    if (is_integer(p.out_type)) return lacks("scales with integer output");
    if (is_integer(p.type) && (changes_along_k(p.scale_a) || changes_along_k(p.scale_b)))
      return lacks("i8 with scales for each 128 of K");
    if (p.groups != 0 && p.scale_b == Scale::block128) return lacks("groups with block128 scales of B");
  }
  if (scalar_type_of(p.type, p.out_type) != Type::f32) {
    if (p.activation != Activation::none)
      return lacks(fmt::format("a fused {} with {} output", name_of(p.activation), name_of(p.out_type)));
    if (p.aux) return lacks(fmt::format("a second output of {}", name_of(p.out_type)));
  }
  if (p.groups != 0 && std::max(p.n, p.groups) > kMostGroupedColumns)
    return lacks("more than 2^30 groups, or columns in groups");
  if (p.gram && (size_of(p.type) == 1 || p.activation != Activation::none || p.aux || p.groups != 0))
    return lacks("gram with 8-bit types, an activation or groups");
  return std::nullopt;
}

}  // namespace gemmsmith
