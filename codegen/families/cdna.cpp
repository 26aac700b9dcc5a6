// GEMM shaped for AMD's CDNA GPUs: codegen/kernels/cdna.hip.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/arithmetic.h"
#include "codegen/families/pieces.h"
#include "codegen/family.h"

namespace gemmsmith {
namespace {

constexpr int kAtom = 16, kVectorBytes = 16, kRowBytes = 128, kSimds = 4, kWave = 64;

struct Config {
  int tile_m = 0, tile_n = 0, tile_k = 0, waves_m = 0, waves_n = 0, pieces = 0, stagger = 0;
};

// Each row is: tile m and n; K groups; a group's waves along m and n. With 256 x 224 tiles, 4096 x 4096 fills
// the 304 units of an MI300X exactly. The last rows are for decode, where K groups keep many bytes in flight.
constexpr auto kTilings = std::to_array<std::array<int, 5>>({
    {256, 256, 1, 2, 4}, {256, 224, 1, 4, 2}, {256, 224, 1, 2, 2}, {256, 192, 1, 4, 2}, {256, 160, 1, 4, 2},
    {256, 128, 1, 4, 2}, {256, 96, 1, 4, 2},  {192, 256, 1, 2, 4}, {128, 256, 1, 2, 4}, {128, 160, 1, 2, 2},
    {128, 128, 1, 2, 2}, {128, 128, 2, 2, 2}, {128, 96, 1, 2, 2},  {128, 96, 2, 2, 2},  {128, 64, 1, 2, 2},
    {128, 64, 2, 2, 2},  {64, 128, 2, 2, 2},  {64, 64, 1, 2, 1},   {64, 64, 4, 2, 1},   {128, 32, 2, 4, 1},
    {128, 16, 2, 2, 1},  {64, 48, 4, 2, 1},   {64, 32, 4, 2, 1},   {64, 16, 4, 2, 1},   {32, 32, 4, 1, 1},
    {32, 16, 8, 1, 1},   {16, 16, 8, 1, 1},
});
// Two pieces need three sets of sums, and one needs two.
constexpr auto kPiecesTilings = std::to_array<std::array<int, 5>>(
    {{128, 128, 1, 2, 4}, {128, 96, 1, 4, 2}, {128, 64, 1, 2, 2}, {64, 64, 1, 2, 2}});
constexpr auto kOnePieceTilings = std::to_array<std::array<int, 5>>(
    {{256, 96, 1, 4, 2}, {128, 128, 1, 2, 4}, {128, 64, 1, 2, 2}, {64, 64, 1, 2, 2}});

/// Whether the MFMAs of `arch` take this type. gfx942's FP8 is FNUZ, and gfx950's is OCP.
bool has_mfmas(const Architecture& arch, Type type) {
  if (arch.matrix_unit != MatrixUnit::mfma || arch.version < 0x90a || is_complex(type)) return false;
  return !is_fp8(type) || arch.version == (is_fnuz(type) ? 0x942 : 0x950);
}

/// Whether there are kernels that read A and B themselves. All sums are FP32 or wider, so `fast` and `f16`
/// have nothing to give up.
bool reads_operands(const Architecture& arch, const Signature& signature) {
  if (!has_mfmas(arch, signature.type) || (signature.triangle && !signature.is_plain())) return false;
  // The loader transposes no bytes.
  if (size_of(signature.type) == 1 && (!signature.trans_a || signature.trans_b)) return false;
  return signature.compute == Compute::standard ||
         (signature.compute == Compute::tf32 && arch.version == 0x942);
}

bool reads_pieces(const Architecture& arch, const Signature& signature) {
  return cdna_reads_pieces(arch, signature.type) && has_pieces(signature);
}

/// Only scales along K are loaded in the main loop.
int loads_of(Scale scale, int lines, int waves) {
  return changes_along_k(scale) ? static_cast<int>(ceil_div(lines, kWave * waves)) : 0;
}

/// What follows from the parameters. Counts are of one wave and one K step.
struct Geometry {
  const Config& config;
  const Architecture& arch;
  const Signature& signature;

  int pieces = config.pieces * (signature.compute == Compute::tf32 ? 1 : 2);  ///< Of each value.
  bool is_xf32 = signature.compute == Compute::tf32 && config.pieces == 0;
  /// The order of its MFMAs: see codegen/kernels/cdna/order.h.
  bool by_atoms = signature.scales_along_k() || (is_fp8(signature.type) && arch.version == 0x950);
  int size = size_of(config.pieces != 0 ? Type::f16 : signature.type);
  int groups = config.pieces != 0 ? 1 : config.tile_k * size / kRowBytes;
  int group_waves = config.waves_m * config.waves_n, waves = groups * group_waves;
  int atoms_m = config.tile_m / config.waves_m / kAtom, atoms_n = config.tile_n / config.waves_n / kAtom;
  int loads =
      static_cast<int>(ceil_div(config.tile_m, 8 * group_waves) + ceil_div(config.tile_n, 8 * group_waves));

  int scale_loads = loads_of(signature.scale_a, config.tile_m, group_waves) +
                    loads_of(signature.scale_b, config.tile_n, group_waves);
  /// In their scales along K, within a wave's patch.
  bool rows_differ = changes_along_k(signature.scale_a) &&
                     (signature.scale_a != Scale::block128 || signature.activation == Activation::swiglu ||
                      kScaleChunk % (atoms_m * kAtom) != 0);
  int scale_reads = scale_loads == 0 ? 0 : atoms_n + (rows_differ ? atoms_m : 1);
  int shared_bytes = waves * (loads * 8 * kRowBytes + scale_loads * kWave * size_of(Type::f32));

  int sum_registers = atoms_m * atoms_n * size_of(accumulator_of(signature.type)) * (pieces + 1);
  int fragment_registers = by_atoms ? 8 * (atoms_m / 2 + 2 + atoms_n) : 4 * (atoms_m + 2 * atoms_n);
  int scale_registers =
      scale_loads == 0 ? 0 : 14 + 2 * scale_loads + atoms_n + (rows_differ ? 4 * atoms_m : 1);
  /// Sums, fragments, the held step with its offsets, chunks with their scales, and a few more.
  int registers = sum_registers + fragment_registers + 5 * loads + scale_registers + 12;
};

double peak_rate(const Architecture& arch, Type type, const Geometry& geometry) {
  if (geometry.is_xf32) return arch.rates.matrix_f16 / 2;
  if (geometry.size == 1 && arch.version != 0x90a) return arch.rates.matrix_f16 * 2;
  return is_narrow(type)     ? arch.rates.matrix_f16
         : type == Type::f64 ? arch.rates.matrix_f64
                             : arch.rates.matrix_f32;
}

/// Whether each load of a wave finds only gates, or only what they multiply.
bool keeps_gates_apart(int tile_m, const Signature& signature, const Geometry& geometry) {
  const int gates = tile_m / 2;
  return std::has_single_bit(static_cast<unsigned>(gates)) &&
         gates >= (signature.trans_a ? 8 * geometry.group_waves : kRowBytes / geometry.size);
}

/// Whether the loader's rounds cover exactly so many lines of an operand that it must transpose.
bool transposes(int lines, const Geometry& geometry) {
  return lines % (kRowBytes / geometry.size) == 0 &&
         lines % ((geometry.size == 2 ? 32 : 8) * geometry.group_waves) == 0;
}

/// From instruction counts and AMD's figures. None of it was fitted to our kernels, which no AMD GPU has run.
KernelCost cost_of(const Config& config, const Geometry& geometry, const Architecture& arch,
                   const Signature& signature) {
  const Type type = signature.type;
  constexpr double kLdsReadBytesPerCycle = 128, kLdsWriteBytesPerCycle = 64, kBarrierCycles = 200,
                   kMemoryLatency = 1200;
  constexpr double kIssueCycles = 2, kStartAndEnd = 3800, kSumBytesPerCycle = 8.3;
  const double outputs = static_cast<double>(config.tile_m) * config.tile_n;
  // A chunk of pieces is several turns of the main loop, and then a drain, which the MFMAs wait for.
  constexpr double kDrainedPerCycle = 13;
  const int turns =
      config.tile_k * geometry.size * std::max(geometry.pieces, 1) / (geometry.groups * kRowBytes);
  const double maths = config.pieces != 0
                           ? outputs * ((2 * geometry.pieces - 1) * config.tile_k / arch.rates.matrix_f16 +
                                        1 / kDrainedPerCycle)
                           : outputs * config.tile_k / peak_rate(arch, type, geometry);
  const double lds = turns * (geometry.waves * (geometry.atoms_m + geometry.atoms_n) * kAtom * kRowBytes /
                                  kLdsReadBytesPerCycle +
                              geometry.shared_bytes / kLdsWriteBytesPerCycle);
  const int blocks = std::min(
      arch.blocks_per_unit(geometry.waves * arch.wave, geometry.registers, geometry.shared_bytes), 4);
  // When a wave is alone on its SIMD, nothing fills its stalls.
  const double stalls = turns * kBarrierCycles * kSimds / (geometry.waves * blocks);
  // Reads; a write, a wait and a load for each vector, and four permutes to transpose 16 bits; the loop's
  // own.
  const int transposed = (signature.trans_a ? 0 : config.tile_m) + (signature.trans_b ? config.tile_n : 0);
  // Two instructions round each value to TF32, and one or two scale each sum.
  const int rounding = geometry.is_xf32 ? 8 * geometry.loads : 0;
  const int scaling = geometry.scale_loads == 0 ? 0
                                                : geometry.sum_registers * (geometry.rows_differ ? 2 : 1) +
                                                      2 * geometry.scale_reads + 12 * geometry.scale_loads;
  const int others = 2 * (geometry.atoms_m + geometry.atoms_n) + 3 * geometry.loads +
                     (is_narrow(type) ? transposed / 2 / geometry.group_waves : 0) + rounding + scaling + 25;
  const double issue = kIssueCycles * turns * others * geometry.waves / kSimds;
  // Some compilers fill a loop that uses the accumulation registers with moves, so only a timing should
  // choose it.
  const double moves = geometry.registers > 256 ? 0.1 * maths : 0;
  const double busy = std::max(maths, lds) + 0.05 * std::min(maths, lds) + issue + stalls + moves;
  return {.macs_per_cycle = outputs * config.tile_k / busy,
          .step_cycles = std::max(busy * std::max(kSimds / geometry.waves, 1), turns * kMemoryLatency),
          .tile_cycles = kStartAndEnd + outputs * size_of(accumulator_of(type)) * (geometry.groups + 3) / 4 /
                                            kSumBytesPerCycle,
          .blocks_per_unit = blocks};
}

bool serves(const Architecture& arch, const Signature& signature) {
  return reads_operands(arch, signature) || reads_pieces(arch, signature);
}

Tilings tilings(const Architecture& arch, const Signature& signature) {
  Tilings values;
  if (reads_operands(arch, signature)) {
    for (const auto& [m, n, groups, waves_m, waves_n] : kTilings)
      values.insert({m, n, groups * kRowBytes / size_of(signature.type), waves_m, waves_n, 0});
  }
  if (reads_pieces(arch, signature)) {
    for (const auto& [m, n, groups, waves_m, waves_n] :
         signature.compute == Compute::tf32 ? kOnePieceTilings : kPiecesTilings)
      values.insert({m, n, kPiecesChunk, waves_m, waves_n, 1});
  }
  return values;
}

std::string prologue(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, arch, signature};
  return fmt::format(
      "#define K_GROUPS {}\n#define WAVES_PER_SIMD {}\n#define VECTOR_A 1\n#define VECTOR_B 1\n",
      geometry.groups, geometry.registers > 256 ? 1 : 2);
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, arch, signature};
  if (config.pieces != 0)
    return config.stagger == 0 ? nullptr : "pieces are summed in the order of their scales";
  if ((!signature.trans_a && !transposes(config.tile_m, geometry)) ||
      (signature.trans_b && !transposes(config.tile_n, geometry)))
    return "the waves cannot share out the transposing";
  if (signature.activation == Activation::swiglu && !keeps_gates_apart(config.tile_m, signature, geometry))
    return "a load would take both halves of A";
  if (geometry.shared_bytes > arch.shared_per_block) return "the scales do not fit in LDS";
  // Beyond 256 registers, sums lie in the accumulation registers, which compilers allocate well only at
  // times.
  if (geometry.registers > (geometry.size <= 2 && !geometry.by_atoms && geometry.waves == kSimds ? 512 : 256))
    return "the sums and fragments do not fit in registers";
  if (geometry.atoms_m == 1 && (geometry.by_atoms || (geometry.size <= 2 && arch.version == 0x950)))
    return "a step has too few MFMAs";
  if (config.stagger > 0 && config.tile_m * config.tile_n < 128 * 128 && config.tile_n > 32)
    return "only large tiles and those for decode try staggering";
  return nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, arch, signature};
  KernelInfo info{
      .tile_m = config.tile_m,
      .tile_n = config.tile_n,
      .tile_k = config.tile_k,
      .threads = geometry.waves * arch.wave,
      .shared_bytes = geometry.shared_bytes,
      .align_a = kVectorBytes,
      .align_b = kVectorBytes,
      .max_extent = signature.scales_along_k() ? INT32_MAX / 32 : INT32_MAX,
      // Offsets within one step of a tile have 31 bits, as have those between the scales of two steps.
      .max_ld = INT32_MAX / (std::max({256, config.tile_k}) * geometry.size),
      .writes_partials = true,
      .pointer_arrays = true,
      .cost = cost_of(config, geometry, arch, signature)};
  if (config.pieces != 0) {
    if (geometry.pieces == 2) info.math = Math::split;
    info.reads_pieces = info.mirrors = true;
    info.align_a = info.align_b = 1;
    // The kernel's offsets are into the pieces, whose lines are as long as K.
    info.max_extent = info.max_ld / 2;
    info.max_ld = INT32_MAX;
  }
  return info;
}

}  // namespace

Family cdna_family() {
  const ParameterTable<Config> parameters = {
      {"tile_m", "m", &Config::tile_m, {16, 32, 64, 128, 192, 256}},
      {"tile_n", "n", &Config::tile_n, {16, 32, 48, 64, 96, 128, 160, 192, 224, 256}},
      // Each 128 bytes of it go to another group of waves.
      {"tile_k", "k", &Config::tile_k, {16, 32, 64, 128, 256, 512, 1024}},
      {"waves_m", "wm", &Config::waves_m, {1, 2, 4}},
      {"waves_n", "wn", &Config::waves_n, {1, 2, 4}},
      // FP32 as FP16 pieces, which a pre-pass makes.
      {"pieces", "p", &Config::pieces, {0, 1}},
      // Neighbouring tiles start up to so many K steps apart.
      {"stagger", "u", &Config::stagger, {0, 16}},
  };
  return Family(
      "cdna", Role::gemm, parameters,
      {.serves = serves, .tilings = tilings, .reject = reject, .record = record, .prologue = prologue});
}

}  // namespace gemmsmith
