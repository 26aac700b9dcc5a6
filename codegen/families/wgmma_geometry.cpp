#include <algorithm>

#include "codegen/families/wgmma.h"

namespace gemmsmith::wgmma {
namespace {

constexpr int kMostStages = 16, kBarrierBytes = kMostStages * 32, kPanelColumnBytes = (kSlabRows + 4) * 4;
constexpr int kEnoughStages = 4, kCutColumns = 16;

bool can_swap(const Config& config, const Signature& signature) {
  return signature.scale_a == Scale::block128 && signature.scale_b == Scale::vector128 && !signature.type_b &&
         is_half(signature.out_type) && signature.activation != Activation::swiglu && !signature.aux &&
         config.tile_m >= kScaleChunk && config.tile_n == kScaleChunk;
}

/// Tiles that share a group evenly are over half full. Narrow tiles wait for memory, however full they are.
int most_cuts_of(const Config& config, const Signature& signature) {
  if (!signature.groups || !is_half(signature.out_type) || config.tile_n < 128) return 0;
  if (is_integer(signature.type)) return 0;  // The compiler sees through `moved_sum`.
  return (config.tile_n / 2 - 1) / kCutColumns;
}

/// The guard redoes whole panels, in the registers that the sums leave free.
int widest_panel(const Config& config, const Signature& signature, int slabs) {
  const bool guard_needs_less = can_split(signature.type) && (config.tile_n % 32 != 0 || slabs > 1);
  return guard_needs_less || signature.activation == Activation::swiglu ? 16 : 32;
}

int pieces_of(const Signature& signature) {
  if (!can_split(signature.type) || signature.trans_a) return 0;
  return signature.compute == Compute::tf32 ? 1 : 2;
}

}  // namespace

Geometry::Geometry(const Config& config, const Architecture& arch, const Signature& signature)
    : pieces(pieces_of(signature)),
      promotes(is_fp8(signature.type) && signature.compute != Compute::fast),
      gated(signature.activation == Activation::swiglu),
      a_k_major(pieces != 0 || signature.trans_a),
      b_k_major(pieces != 0 || !signature.trans_b),
      swaps(promotes && can_swap(config, signature)),
      most_cuts(promotes ? 0 : most_cuts_of(config, signature)),
      step_k(kLineBytes / size_of(pieces != 0 ? Type::f16 : signature.type)),
      consumers(config.pingpong || config.tile_m > kSlabRows * (gated ? 2 : 1) ? 2 : 1),
      slabs(config.tile_m / kSlabRows / (config.pingpong ? 1 : consumers)),
      panel_columns(std::min(config.tile_n, widest_panel(config, signature, slabs))) {
  if (is_half(signature.out_type) && !swaps) choose_boxes(config, 64);
  staged_boxes = config.hold ? (boxes_ + 1) / 2 : boxes_;
  const int held_registers = (boxes_ - staged_boxes) * store_columns / 4;
  // Beside the totals, a drained kernel has a chunk's sums for one slab: of two pieces, high and low ones.
  sum_registers = (slabs + (pieces == 2 ? 2 : int{promotes})) * config.tile_n / 2 + held_registers;
  // A chunk's registers are free again by the time of the store.
  producer_registers = sum_registers > 176 && !promotes ? 40 : 56;
  const bool columns_alike = signature.scale_b == Scale::block128 && kScaleChunk % config.tile_n == 0;
  if (promotes && changes_along_k(signature.scale_b) && !columns_alike) scale_registers = config.tile_n / 4;
  if (sum_registers + scale_registers > 200) producer_registers = 40;
  lay_out(config, arch, signature);

  // The largest tiles have no registers to hold results in, but storing them in turns may gain a stage.
  if (stages < kEnoughStages && !config.hold && sum_registers > 128 && (promotes || config.tile_m > 128) &&
      boxes_ > 1) {
    Geometry in_turns = *this;
    in_turns.choose_boxes(config, 32);
    for (in_turns.staged_boxes = in_turns.boxes_; in_turns.staged_boxes > 0; --in_turns.staged_boxes) {
      in_turns.lay_out(config, arch, signature);
      if (in_turns.stages < kEnoughStages) continue;
      *this = in_turns;
      break;
    }
  }
}

/// The widest boxes that divide the tile, and that halve it closely enough if half is held back.
void Geometry::choose_boxes(const Config& config, int widest) {
  const int all_columns = (gated ? 1 : slabs) * config.tile_n;
  if (most_cuts > 0) widest = kCutColumns;
  for (int columns = 8; columns <= widest; columns += 8) {
    const bool halves = all_columns / columns % 2 == 0 || columns <= 16;
    if (config.tile_n % columns == 0 && (!config.hold || halves)) store_columns = columns;
  }
  boxes_ = all_columns / store_columns;
}

void Geometry::lay_out(const Config& config, const Architecture& arch, const Signature& signature) {
  const int panel_bytes = (gated ? 2 : 1) * panel_columns * kPanelColumnBytes;
  const int staged_lines =
      std::max(staged_boxes * store_columns, swaps || mirrors(signature) ? kSlabRows : 0);
  staging_bytes = static_cast<int>(round_up(std::max(staged_lines * kLineBytes, panel_bytes), 1024));
  const int lines = config.tile_m + config.tile_n, stage_bytes = lines * kLineBytes * std::max(pieces, 1);
  const int scales_of_stage = (pieces == 1                  ? lines + 4
                               : signature.scales_along_k() ? lines
                                                            : 0) *
                              size_of(Type::f32);
  const int scales_of_warps = pieces == 2 ? consumers * 4 * 128 * size_of(Type::f32) : 0;
  const int room = arch.shared_per_block - consumers * staging_bytes - kBarrierBytes - scales_of_warps;
  stages = std::min(room / (stage_bytes + scales_of_stage), kMostStages);
  scales_bytes = scales_of_warps + stages * scales_of_stage;
  const int before_barriers = stages * stage_bytes + consumers * staging_bytes;
  shared_bytes = before_barriers + kBarrierBytes + scales_bytes;
  sums_in_cluster =
      !config.pingpong && config.tile_m / kSlabRows * config.tile_n * kPanelColumnBytes <= before_barriers;
}

}  // namespace gemmsmith::wgmma
