#include "runtime/plans/panels.h"

#include <algorithm>

#include "solutiondb/residue_args.h"

namespace gemmsmith {
namespace {

/// Longer sums would outgrow the modular kernel's remainder, and leave room only for thin panels.
constexpr int64_t kLongestEdge = 8192;
constexpr int64_t kWidestTile = 256;

/// The size of the fewest parts, all alike but for the last, that are at most `largest`.
int64_t even_part(int64_t extent, int64_t largest, int64_t granule) {
  return std::min(round_up(ceil_div(extent, ceil_div(extent, largest)), granule), extent);
}

}  // namespace

int planes_of(Type type) { return is_complex(type) ? kComplexPlanes : kRealPlanes; }

std::optional<Panels> choose_panels(const KernelArgs& product, Type type, int64_t bytes, int64_t edge) {
  const int64_t granule = edge % kWidestTile == 0 ? kWidestTile : kResidueStep;
  const int64_t longest = edge == 0 ? kLongestEdge : std::min(edge, kLongestEdge);
  const int64_t depth = even_part(product.k, std::min(4 * longest, kLongestEdge), kResidueStep);
  const int64_t line_bytes = (planes_of(type) + 1) * round_up(depth, kResidueStep);
  // If a panel is redone, a mirrored operand's copy replaces its planes, so they must not be needed again.
  const bool b_is_inner =
      product.a.structure == kGeneral && (product.b.structure != kGeneral || product.n >= product.m);
  const int64_t outer_lines = b_is_inner ? product.m : product.n,
                inner_lines = b_is_inner ? product.n : product.m;
  // A triangle of D needs square panels.
  const bool square = product.d.structure != kGeneral;

  for (int64_t largest = longest; largest > 0; largest -= granule) {
    const int64_t outer = even_part(outer_lines, largest, granule);
    const int64_t sums_of_line = planes_of(type) * round_up(outer, kCellRows);
    const int64_t room = (bytes - outer * line_bytes) / (line_bytes + sums_of_line) / granule * granule;
    // Thin panels would have the products wait on memory.
    if (room < (square ? outer : std::min(inner_lines, ceil_div(outer, 2)))) continue;
    const int64_t inner = square ? outer : even_part(inner_lines, std::min(room, longest), granule);
    const int64_t rows = b_is_inner ? outer : inner, columns = b_is_inner ? inner : outer;
    return Panels{b_is_inner,
                  rows,
                  columns,
                  depth,
                  rows * line_bytes,
                  columns * line_bytes,
                  sums_of_line * round_up(inner, kCellRows)};
  }
  return std::nullopt;
}

}  // namespace gemmsmith
