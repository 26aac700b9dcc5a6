#include "problems/support.h"

#include <fmt/core.h>

namespace gemmsmith {

std::optional<std::string> why_unsupported(const Problem& p) {
  const auto lacks = [](std::string_view what) {
    return fmt::format("gemmsmith has no kernels for {}", what);
  };
  if (!has_kernels(p.type)) return lacks(fmt::format("{} inputs", name_of(p.type)));
  if (p.type_b) return lacks("A and B of different types");
  if (p.scale_a != Scale::none || p.scale_b != Scale::none) return lacks("scaled operands");
  if (p.activation != Activation::none) return lacks(fmt::format("a fused {}", name_of(p.activation)));
  if (p.aux) return lacks("a second output");
  if (p.gram) return lacks("Gram matrices");
  if (p.groups != 0) return lacks("grouped products");
  return std::nullopt;
}

}  // namespace gemmsmith
