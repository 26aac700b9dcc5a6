#include "codegen/families/wgmma.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/families/pieces.h"

namespace gemmsmith {
namespace wgmma {
namespace {

/// What PTX calls the type that the matrix unit reads.
std::string_view ptx_name(Type type, const Geometry& geometry) {
  if (geometry.pieces != 0) return "f16";
  if (type == Type::f32) return "tf32";
  if (type == Type::i8) return "s8";
  return name_of(type).substr(is_fp8(type) ? 2 : 0);
}

std::string_view main_loop_of(const Geometry& geometry) {
  if (geometry.pieces != 0) return geometry.pieces == 1 ? "ONE_PIECE" : "TWO_PIECES";
  return geometry.promotes ? "PROMOTION" : "ONE_SUM";
}

/// The instruction names every register of its sums, so its text depends on its width.
std::string instruction_macros(std::string_view suffix, int width, const Geometry& geometry,
                               const Signature& signature) {
  const int sums = width / 2;
  const bool integers = is_integer(signature.type);
  std::string registers, operands;
  for (int i = 0; i < sums; ++i) {
    registers += fmt::format("{}%{}", i == 0 ? "" : ",", i);
    operands += fmt::format("{}WGMMA_SUM(s[{}])", i == 0 ? "" : ",", i);
  }
  // Only floats can be negated, and only those of 16 bits can be MN-major.
  std::string options = integers ? "" : ", 1, 1";
  if (geometry.step_k == kLineBytes / 2) options += fmt::format(", %{}, %{}", sums + 3, sums + 4);
  const std::string instruction = fmt::format(
      "wgmma.mma_async.sync.aligned.m64n{}k{}.{}.{}.{}", width, geometry.step_k / 4, integers ? "s32" : "f32",
      ptx_name(signature.type, geometry), ptx_name(signature.type_b.value_or(signature.type), geometry));
  return fmt::format(
      "#define WGMMA_SUMS{}(s) {}\n"
      "#define WGMMA_TEXT{} \"{{ .reg .pred add; setp.ne.b32 add, %{}, 0; {} {{{}}}, %{}, %{}, add{}; }}\"\n",
      suffix, operands, suffix, sums + 2, instruction, registers, sums, sums + 1, options);
}

std::string narrowing_macros(int tile_n, const Geometry& geometry, const Signature& signature) {
  if (geometry.most_cuts == 0) return "";
  std::string macros = "#define WITH_NARROWING 1\n", each;
  for (int cuts = 1; cuts <= geometry.most_cuts; ++cuts) {
    macros += instruction_macros(fmt::format("_{}", cuts), tile_n - cuts * geometry.store_columns, geometry,
                                 signature);
    each += fmt::format(" X({})", cuts);
  }
  return fmt::format("{}#define EACH_CUT(X){}\n", macros, each);
}

/// Whether the matrix unit can multiply such operands, or their pieces.
bool multiplies(const Signature& signature) {
  const bool k_major = signature.trans_a && !signature.trans_b;
  if (is_half(signature.type)) return signature.compute == Compute::standard;
  if (signature.type == Type::i8) return k_major;
  if (signature.type == Type::f8e4m3 || signature.type == Type::f8e5m2)
    return k_major && (signature.compute == Compute::standard || !signature.scales_along_k());
  if (signature.type == Type::f32 && signature.compute == Compute::tf32 && k_major)
    return !signature.triangle;
  return has_pieces(signature);
}

bool serves(const Architecture& arch, const Signature& signature) {
  // A group may start at any column, but a box only at a multiple of 16 bytes.
  return arch.is_hopper() && multiplies(signature) && !(signature.groups && signature.trans_b);
}

}  // namespace

std::string prologue(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry(config, arch, signature);
  std::string macros;
  for (const auto& [macro, value] : {std::pair{"CONSUMERS", geometry.consumers},
                                     {"PRODUCER_REGISTERS", geometry.producer_registers},
                                     {"STAGES", geometry.stages},
                                     {"STORE_COLUMNS", geometry.store_columns},
                                     {"STAGED_BOXES", geometry.staged_boxes},
                                     {"PANEL_COLUMNS", geometry.panel_columns},
                                     {"STAGING_BYTES", geometry.staging_bytes},
                                     {"SUMS_IN_CLUSTER", geometry.sums_in_cluster},
                                     {"SCALES_BYTES", geometry.scales_bytes},
                                     {"MOST_CUTS", geometry.most_cuts},
                                     {"CHUNK", geometry.pieces != 0 ? pieces_chunk(arch, signature) : 0}}) {
    macros += fmt::format("#define {} {}\n", macro, value);
  }
  macros += fmt::format("#define WITH_{} 1\n", main_loop_of(geometry));
  if (geometry.swaps) macros += "#define WITH_SWAP 1\n";
  macros += fmt::format("#define WGMMA_SUM(sum) \"+{}\"(sum)\n", is_integer(signature.type) ? 'r' : 'f');
  return macros + instruction_macros("", config.tile_n, geometry, signature) +
         narrowing_macros(config.tile_n, geometry, signature);
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry(config, arch, signature);
  const int area = config.tile_m * config.tile_n;
  if (geometry.slabs * config.tile_n / 2 > (can_split(signature.type) ? 128 : 168) ||
      geometry.sum_registers > 192 || geometry.sum_registers + geometry.scale_registers > 224) {
    return "the sums do not fit the registers";
  }
  if (geometry.stages < 3) return "fewer than three stages fit";
  if (!geometry.b_k_major && config.tile_n % geometry.step_k != 0 && geometry.step_k % config.tile_n != 0) {
    return "a transposed B comes in 8, 16 or 32 columns, or a multiple of 64";
  }
  if (config.tile_n % (8 * config.cluster_m) != 0) return "B does not divide among the cluster";
  if (geometry.pieces == 2 && geometry.slabs > 1) return "two pieces need one slab for each warpgroup";
  if (geometry.pieces != 0 && config.tile_n < 32) return "pieces need 32 columns or more";
  if (geometry.pieces == 2 && area < 64 * 64) return "mma splits small tiles faster";
  if (geometry.gated && geometry.slabs != 2) return "swiglu needs two slabs for each warpgroup";
  if ((!signature.is_plain() || config.pingpong) && config.tile_n > 8 && config.tile_n % 16 != 0)
    return "the finest widths pay only for plain 16-bit products in shared tiles";
  if (signature.groups && config.cluster_n > 1) return "groups are too narrow to share A";
  if (config.hold) {
    Config whole = config;
    whole.hold = 0;
    const int stages = Geometry(whole, arch, signature).stages;
    if (stages == geometry.stages || stages > 4) return "holding results gains no stage that matters";
  }
  if (config.pingpong && (geometry.pieces == 2 || geometry.promotes || area < 128 * 96))
    return "ping-pong pays only on large tiles that are never drained";
  if (config.tile_m == 256 &&
      (config.pingpong || config.tile_n < (geometry.promotes || geometry.gated ? 64 : 128) ||
       config.tile_n % 16 != 0 || signature.triangle))
    return "tall tiles pay only when shared and wide";
  if (config.tile_m == 64 && config.tile_n > 128) return "short tiles pay only when narrow";
  const int cluster = config.cluster_m * config.cluster_n;
  const bool small =
      area < 64 * 64 || (config.tile_n < 64 && signature.is_plain() && is_half(signature.type));
  if (cluster > 1 && small) return "small tiles gain nothing from a cluster";
  if (cluster > 2) return "clusters of four leave multiprocessors idle";
  if (config.cluster_n > 1 && config.tile_n % 64 != 0) return "sharing A pays only on round tiles";
  return nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry(config, arch, signature);
  const int parts = parts_of(signature.type);
  KernelInfo info;
  info.tile_m = config.tile_m;
  info.tile_n = config.tile_n / parts;
  info.tile_k = geometry.pieces != 0 ? pieces_chunk(arch, signature) / parts : geometry.step_k;
  info.threads = (geometry.consumers + 1) * 128;
  info.shared_bytes = geometry.shared_bytes;
  info.cluster_m = config.cluster_m;
  info.cluster_n = config.cluster_n;
  const int rows_of_box = geometry.a_k_major && !geometry.gated ? config.tile_m : kSlabRows;
  info.box_a = {geometry.step_k, rows_of_box / config.cluster_n, kLineBytes};
  const int inner_b = geometry.b_k_major ? geometry.step_k : std::min(config.tile_n, geometry.step_k);
  info.box_b = {inner_b, (geometry.b_k_major ? config.tile_n : geometry.step_k) / config.cluster_m,
                kLineBytes * inner_b / geometry.step_k};
  if (is_half(signature.out_type)) info.box_d = {kSlabRows, geometry.store_columns, kLineBytes};
  info.max_extent = 1 << 28;  // TMA's coordinates have 32 bits.
  info.max_ld = int64_t{1} << 38;
  info.max_cluster_splits = geometry.sums_in_cluster ? 8 : 1;
  info.writes_partials = !config.pingpong && !geometry.gated && !signature.groups;
  info.stores_mirror_image = mirrors(signature);
  info.persistent = info.dependent_launch = info.pointer_arrays = true;
  if (geometry.pieces != 0) {
    info.math = geometry.pieces == 2 ? Math::split : Math::ieee;
    info.reads_pieces = true;
    info.folds = geometry.pieces == 2;
  } else {
    info.align_a = info.align_b = 16;
  }

  // Narrow instructions wait on their reads of A from shared memory.
  const double utilisation = 0.86 * config.tile_n / std::max(config.tile_n + 4.0, 32 + config.tile_n / 2.0);
  // In FP16 products, with the time that drains leave the unit idle.
  const double drains = geometry.scale_registers == 0 || geometry.swaps ? 1.1 : 1.5;
  const double products = geometry.pieces != 0
                              ? (geometry.pieces == 2 ? 3.3 : 1.05) * parts * parts
                              : size_of(signature.type) / 2.0 * (geometry.promotes ? drains : 1);
  const double stores = config.tile_m * config.tile_n / (is_half(signature.out_type) ? 40.0 : 10.0);
  info.cost = {.macs_per_cycle = arch.rates.matrix_f16 * utilisation / products,
               .step_cycles = 1300.0 / geometry.stages *
                              (geometry.pieces != 0 ? info.tile_k * parts / geometry.step_k : 1),
               .tile_cycles = 300 + stores * (config.pingpong ? 0.3 : 1)};
  return info;
}

ParameterTable<Config> parameters() {
  return {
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
  };
}

}  // namespace wgmma

Family wgmma_family() {
  using namespace wgmma;
  return Family("wgmma", Role::gemm, parameters(),
                {.serves = serves, .reject = reject, .record = record, .prologue = prologue});
}

}  // namespace gemmsmith
