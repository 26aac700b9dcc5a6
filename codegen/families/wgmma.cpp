#include <fmt/core.h>

#include <algorithm>

#include "codegen/families/pieces.h"
#include "codegen/family.h"

namespace gemmsmith {
namespace {

constexpr int kSlabRows = 64, kStepK = 64, kLineBytes = 128, kMostStages = 16;
constexpr int kBarrierBytes = kMostStages * 32, kScaleBytes = 2048, kPanelColumnBytes = (kSlabRows + 4) * 4;

struct Config {
  int tile_m = 128;
  int tile_n = 256;
  int pingpong = 0;
  int cluster_m = 1;
  int cluster_n = 1;
  int hold = 0;
};

/// What follows from the parameters. codegen/kernels/wgmma/shape.h lays shared memory out to match.
struct Shape {
  bool pieces, a_k_major, b_k_major;
  int consumers, slabs;
  int store_columns = 8, staged_boxes = 0, held_registers = 0;
  int panel_columns, staging_bytes;
  int stages, shared_bytes;
  bool sums_in_cluster;

  Shape(const Config& config, const Architecture& arch, const Signature& signature)
      : pieces(can_split(signature.type)),
        a_k_major(pieces || signature.trans_a),
        b_k_major(pieces || !signature.trans_b),
        consumers(config.pingpong || config.tile_m > kSlabRows ? 2 : 1),
        slabs(config.tile_m / kSlabRows / (config.pingpong ? 1 : consumers)) {
    if (is_half(signature.out_type)) plan_staging(config);
    panel_columns = std::min(config.tile_n, pieces && config.tile_n % 32 != 0 ? 16 : 32);
    staging_bytes = static_cast<int>(round_up(
        std::max(staged_boxes * store_columns * kLineBytes, panel_columns * kPanelColumnBytes), 1024));
    const int stage_bytes = (config.tile_m + config.tile_n) * kLineBytes * (pieces ? 2 : 1);
    const int tail_bytes = kBarrierBytes + (pieces ? consumers * kScaleBytes : 0);
    const int other_bytes = consumers * staging_bytes + tail_bytes;
    stages = std::min((arch.shared_per_block - other_bytes) / stage_bytes, kMostStages);
    shared_bytes = stages * stage_bytes + other_bytes;
    const int slab_bytes = config.tile_m / kSlabRows * config.tile_n * kPanelColumnBytes;
    sums_in_cluster = !config.pingpong && slab_bytes <= shared_bytes - tail_bytes;
  }

  /// What a consumer thread keeps from step to step. Pieces need the totals, and a high and a low chunk.
  [[nodiscard]] int sum_registers(const Config& config) const {
    return slabs * config.tile_n / 2 * (pieces ? 3 : 1) + held_registers;
  }

  /// The widest boxes that divide the tile, and that halve it closely enough if half is held back.
  void plan_staging(const Config& config) {
    for (int columns = 8; columns <= 64; columns += 8) {
      const int boxes = slabs * config.tile_n / columns;
      if (config.tile_n % columns == 0 && (!config.hold || boxes % 2 == 0 || columns <= 16))
        store_columns = columns;
    }
    const int boxes = slabs * config.tile_n / store_columns;
    staged_boxes = config.hold ? (boxes + 1) / 2 : boxes;
    held_registers = (boxes - staged_boxes) * store_columns / 4;
  }
};

/// The instruction names every register of its sums, so its text depends on the tile's width.
std::string instruction_macros(int tile_n, Type type) {
  const int sums = tile_n / 2;
  std::string registers, operands;
  for (int i = 0; i < sums; ++i) {
    registers += fmt::format("{}%{}", i == 0 ? "" : ",", i);
    operands += fmt::format("{}\"+f\"(s[{}])", i == 0 ? "" : ",", i);
  }
  return fmt::format(
      "#define WGMMA_SUMS(s) {0}\n"
      "#define WGMMA_TEXT \"{{ .reg .pred add; setp.ne.b32 add, %{6}, 0; "
      "wgmma.mma_async.sync.aligned.m64n{1}k16.f32.{2}.{2} {{{3}}}, %{4}, %{5}, add, 1, 1, %{7}, %{8}; "
      "}}\"\n",
      operands, tile_n, name_of(is_half(type) ? type : Type::f16), registers, sums, sums + 1, sums + 2,
      sums + 3, sums + 4);
}

class Wgmma : public FamilyOf<Config> {
 public:
  Wgmma()
      : FamilyOf({"wgmma", Role::gemm, "codegen/kernels/wgmma.hip"},
                 {
                     {"tile_m", "m", &Config::tile_m, {64, 128, 256}},
                     // Many widths, so that one of them fills the last wave.
                     {"tile_n", "n", &Config::tile_n, {8,   16,  32,  48,  64,  80,  96,  112, 128, 144,
                                                       160, 168, 176, 192, 200, 208, 216, 224, 240, 256}},
                     // Each warpgroup has its own tile, and stores it while the other multiplies.
                     {"pingpong", "p", &Config::pingpong, {0, 1}},
                     {"cluster_m", "cm", &Config::cluster_m, {1, 2}},  // Blocks that share one load of B.
                     {"cluster_n", "cn", &Config::cluster_n, {1, 2}},  // Blocks that share one load of A.
                     // Half of the results wait in registers, which frees shared memory for another stage.
                     {"hold", "h", &Config::hold, {0, 1}},
                 }) {}

  [[nodiscard]] bool serves(const Architecture& arch, const Signature& signature) const override {
    if (!signature.is_plain()) return false;
    const bool pieces = can_split(signature.type) && !signature.trans_a && !signature.trans_b;
    return arch.is_hopper() && (is_half(signature.type) || pieces);
  }

  [[nodiscard]] std::string prologue(const Instance& instance) const override {
    const Config config = config_of(instance);
    const Shape shape(config, *instance.arch, instance.signature);
    std::string macros;
    for (const auto& [macro, value] : {std::pair{"CONSUMERS", shape.consumers},
                                       {"PRODUCER_REGISTERS", shape.sum_registers(config) > 176 ? 40 : 56},
                                       {"STAGES", shape.stages},
                                       {"STORE_COLUMNS", shape.store_columns},
                                       {"STAGED_BOXES", shape.staged_boxes},
                                       {"PANEL_COLUMNS", shape.panel_columns},
                                       {"STAGING_BYTES", shape.staging_bytes},
                                       {"SUMS_IN_CLUSTER", shape.sums_in_cluster},
                                       {"CHUNK", shape.pieces ? kPiecesChunk : 0}}) {
      macros += fmt::format("#define {} {}\n", macro, value);
    }
    return macros + instruction_macros(config.tile_n, instance.signature.type);
  }

 private:
  [[nodiscard]] const char* reject(const Config& config, const Architecture& arch,
                                   const Signature& signature) const override {
    const Shape shape(config, arch, signature);
    const int area = config.tile_m * config.tile_n;
    if (shape.slabs * config.tile_n / 2 > 168 || shape.sum_registers(config) > 192) {
      return "the sums do not fit the registers";
    }
    if (shape.stages < 3) return "fewer than three stages fit";
    if (!shape.b_k_major && config.tile_n % kStepK != 0 && kStepK % config.tile_n != 0) {
      return "a transposed B comes in 8, 16 or 32 columns, or a multiple of 64";
    }
    if (config.tile_n % (8 * config.cluster_m) != 0) return "B does not divide among the cluster";
    if (shape.pieces && (shape.slabs > 1 || config.tile_n < 32))
      return "pieces need one slab of 32 columns or more";
    if (config.hold) {
      Config whole = config;
      whole.hold = 0;
      const int stages = Shape(whole, arch, signature).stages;
      if (stages == shape.stages || stages > 4) return "holding results gains no stage that matters";
    }
    if (config.pingpong && (shape.pieces || area < 128 * 96))
      return "ping-pong pays only on large 16-bit tiles";
    if (config.tile_m == 256 && (config.pingpong || config.tile_n < 128 || config.tile_n % 16 != 0))
      return "tall tiles pay only when shared and wide";
    if (config.tile_m == 64 && config.tile_n > 128) return "short tiles pay only when narrow";
    const int cluster = config.cluster_m * config.cluster_n;
    if (cluster > 1 && area < 64 * 64) return "small tiles gain nothing from a cluster";
    if (cluster > 2) return "clusters of four leave multiprocessors idle";
    if (config.cluster_n > 1 && config.tile_n % 64 != 0) return "sharing A pays only on round tiles";
    return nullptr;
  }

  [[nodiscard]] KernelInfo record(const Config& config, const Architecture& arch,
                                  const Signature& signature) const override {
    const Shape shape(config, arch, signature);
    const int parts = parts_of(signature.type);
    KernelInfo info;
    info.tile_m = config.tile_m;
    info.tile_n = config.tile_n / parts;
    info.tile_k = shape.pieces ? kPiecesChunk / parts : kStepK;
    info.threads = (shape.consumers + 1) * 128;
    info.shared_bytes = shape.shared_bytes;
    info.cluster_m = config.cluster_m;
    info.cluster_n = config.cluster_n;
    info.box_a = {kStepK, (shape.a_k_major ? config.tile_m : kStepK) / config.cluster_n, kLineBytes};
    const int inner_b = shape.b_k_major ? kStepK : std::min(config.tile_n, kStepK);
    info.box_b = {inner_b, (shape.b_k_major ? config.tile_n : kStepK) / config.cluster_m, 2 * inner_b};
    if (is_half(signature.out_type)) info.box_d = {kSlabRows, shape.store_columns, kLineBytes};
    info.max_extent = 1 << 28;  // TMA's coordinates have 32 bits.
    info.max_ld = int64_t{1} << 38;
    info.max_cluster_splits = shape.sums_in_cluster ? 8 : 1;
    info.writes_partials = !config.pingpong;
    info.persistent = info.dependent_launch = info.pointer_arrays = true;
    if (shape.pieces) {
      info.math = Math::split;
      info.reads_pieces = info.folds = true;
    } else {
      info.align_a = info.align_b = 16;
    }

    // Narrow instructions wait on their reads of A from shared memory.
    const double utilisation = 0.86 * config.tile_n / std::max(config.tile_n + 4.0, 32 + config.tile_n / 2.0);
    const double products = shape.pieces ? 3.3 * parts * parts : 1;
    const double stores = config.tile_m * config.tile_n / (is_half(signature.out_type) ? 40.0 : 10.0);
    info.cost = {.macs_per_cycle = arch.rates.matrix_f16 * utilisation / products,
                 .step_cycles = 1300.0 / shape.stages * (shape.pieces ? 2 : 1),
                 .tile_cycles = 300 + stores * (config.pingpong ? 0.3 : 1)};
    return info;
  }
};

}  // namespace

const Family& wgmma_family() {
  static const Wgmma family;
  return family;
}

}  // namespace gemmsmith
