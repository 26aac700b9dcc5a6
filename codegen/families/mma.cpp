// GEMM on the matrix units of AMD and NVIDIA: codegen/kernels/mma.hip.

#include <algorithm>
#include <array>

#include "codegen/families/tiled.h"

namespace gemmsmith {
namespace {

struct Config : Tiling {
  int vector_a = 0, vector_b = 0, xcds = 1, stagger = 0;
};

// Each row is: tile m, n and k; a wave's m and n; K groups; stages.
constexpr auto kSplitF32Tilings = std::to_array<Tiling>({
    {128, 64, 32, 64, 32, 1, 3},
    {64, 128, 32, 32, 64, 1, 3},
    {64, 96, 32, 32, 48, 1, 3},
    {64, 80, 32, 32, 40, 1, 3},
    {64, 64, 32, 32, 32, 1, 3},
    {128, 32, 32, 32, 32, 1, 3},
    {64, 48, 32, 32, 48, 2, 4},
    {64, 32, 32, 32, 32, 2, 4},
    {32, 32, 64, 32, 32, 4, 3},
    {32, 32, 64, 32, 32, 4, 6},
    {32, 32, 32, 32, 16, 2, 4},
});
// TF32 multiplies so quickly that all but the largest products wait for memory. Short steps and few stages
// let more blocks share a unit, so that one's stores overlap another's loads.
constexpr auto kTf32Tilings = std::to_array<Tiling>({
    {128, 128, 16, 64, 64, 1, 4},
    {128, 64, 32, 64, 32, 1, 3},
    {128, 64, 16, 64, 32, 1, 4},
    {64, 128, 16, 32, 64, 1, 4},
    {64, 64, 32, 32, 32, 1, 3},
    {64, 64, 32, 32, 32, 1, 2},
    {64, 32, 32, 32, 32, 2, 4},
    {32, 32, 64, 32, 32, 4, 4},
    {32, 32, 32, 32, 16, 2, 4},
});
constexpr auto kSplitC32Tilings =
    std::to_array<Tiling>({{64, 64, 32, 32, 16, 1, 3}, {32, 32, 32, 32, 16, 2, 3}});
constexpr auto kF32Tilings = std::to_array<Tiling>({
    {256, 128, 16, 64, 64},
    {128, 128, 16, 64, 64},
    {128, 96, 16, 64, 48},
    {128, 64, 16, 64, 32},
    {64, 128, 16, 32, 64},
    {64, 64, 32, 32, 32},
    {64, 32, 32, 32, 32, 2},
    {32, 32, 64, 32, 32, 4},
});
constexpr auto kHalfTilings = std::to_array<Tiling>({
    {256, 128, 32, 64, 64, 1, 3},
    {128, 128, 32, 64, 64, 1, 3},
    {128, 128, 32, 64, 32, 1, 3},
    {128, 64, 32, 64, 32, 1, 3},
    {64, 128, 32, 32, 64, 1, 3},
    {64, 64, 64, 32, 32, 1, 3},
    {64, 32, 64, 32, 32, 2, 3},
});
constexpr auto kEightByteTilings = std::to_array<Tiling>({
    {128, 128, 16, 64, 32, 1, 3},
    {128, 128, 8, 64, 32, 1, 4},
    {128, 64, 16, 64, 32, 1, 3},
    {64, 128, 16, 32, 64, 1, 3},
    {64, 128, 16, 32, 64, 1, 4},
    {128, 96, 16, 32, 48, 1, 4},
    {64, 64, 16, 32, 32, 1, 3},
    {64, 32, 16, 32, 32, 2, 4},
    {64, 32, 32, 32, 16, 2, 3},
    {64, 32, 32, 32, 16, 2, 4},
    {32, 32, 32, 32, 16, 2, 3},
    {32, 32, 32, 32, 16, 1, 2},
});
constexpr auto kSixteenByteTilings = std::to_array<Tiling>({
    {128, 64, 8, 32, 32, 1, 4},
    {64, 64, 8, 32, 32, 1, 3},
    {64, 64, 8, 32, 16, 1, 3},
    {64, 32, 8, 32, 16, 1, 4},
    {32, 48, 8, 32, 24, 1, 4},
    {32, 48, 16, 32, 24, 2, 3},
    {32, 32, 16, 32, 16, 2, 3},
});

/// NVIDIA has no instruction for FP32 itself.
bool uses_tf32(const Architecture& arch, Type type) {
  return arch.platform == Platform::cuda && can_split(type);
}

bool splits(const Architecture& arch, const Signature& signature) {
  return uses_tf32(arch, signature.type) && signature.compute == Compute::standard;
}

/// Whether it has an activation, a second output or groups.
bool is_fused(Signature signature) {
  signature.compute = Compute::standard;
  return !signature.is_plain();
}

std::span<const Tiling> tilings_for(const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  if (signature.compute == Compute::tf32) return kTf32Tilings;
  if (splits(arch, signature) && type == Type::f32) return kSplitF32Tilings;
  if (splits(arch, signature)) return kSplitC32Tilings;
  if (is_half(type)) return kHalfTilings;
  if (size_of(type) == 4) return kF32Tilings;
  if (size_of(type) == 8) return kEightByteTilings;
  if (size_of(type) == 16) return kSixteenByteTilings;
  return {};
}

/// A large, a middling and a small one, as each fused signature is compiled anew.
std::vector<Tiling> few_of(std::span<const Tiling> tilings) {
  std::vector<Tiling> few;
  for (const std::pair<int, int>& tile : {std::pair{128, 128}, {128, 64}, {64, 32}}) {
    const auto found = std::ranges::find(tilings, tile, [](const Tiling& t) {
      return std::pair{t.tile_m, t.tile_n};
    });
    if (found != tilings.end()) few.push_back(*found);
  }
  return few;
}

/// Real multiply-adds a cycle; 0 without an instruction for the type.
double peak_rate(const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  // Hopper keeps its full rate for wgmma.
  const double f16_rate = arch.rates.matrix_f16 * (arch.is_hopper() ? 0.65 : 1);
  if (is_half(type)) return f16_rate;
  if (uses_tf32(arch, type)) return f16_rate / (splits(arch, signature) ? 4 : 2);
  return can_split(type) ? arch.rates.matrix_f32 : arch.rates.matrix_f64;
}

/// How the architecture's atom reads an operand.
struct Reading {
  int run;     ///< K values that a lane reads at once.
  int shares;  ///< Lanes that share a line's K values.
  int lines;   ///< Lines across a wave.
};

/// Hopper's FP64 instruction with twice the K is faster where the registers for its operands cost no
/// occupancy.
bool uses_deep_f64(const Config& config, const Architecture& arch, Type type) {
  return arch.is_hopper() && type == Type::c64 && config.tile_n == 32;
}

Reading reading_of(const Config& config, const Architecture& arch, Type type) {
  const int size = size_of(type);
  if (arch.matrix_unit == MatrixUnit::mma_sync)
    return {is_half(type) ? 4 : uses_tf32(arch, type) || uses_deep_f64(config, arch, type) ? 2 : 1, 4, 8};
  if (arch.matrix_unit == MatrixUnit::mfma) return {16 / size, 4, 16};
  return arch.version >= 0x1200 ? Reading{8, 2, 16} : Reading{16, 1, 16};
}

int stage_bytes(const Config& config, int lines, bool along_k, const Architecture& arch, Type type) {
  const int run = reading_of(config, arch, type).run;
  const bool nvidia = arch.platform == Platform::cuda;
  const int after_line = nvidia && run * size_of(type) >= 16 ? 64 : 32;
  const int after_run = nvidia ? 32 : 64;
  return lines * config.tile_k * size_of(type) +
         (along_k ? lines * after_line : config.tile_k / run * after_run);
}

int registers_of(const Config& config, const Architecture& arch, const Signature& signature, int threads) {
  constexpr int kOthers = 40;
  const Type type = signature.type;
  const Reading reading = reading_of(config, arch, type);
  const int sums = config.patch_m * config.patch_n / arch.wave * size_of(accumulator_of(type)) / 4;
  const int fragments = (config.patch_m + config.patch_n) / reading.lines * reading.run * size_of(type) / 4;
  const int loaded = (config.tile_m + config.tile_n) * config.tile_k / threads;
  const bool held = !has_async_copies(arch) || (is_half(type) && config.vector_a == 0);
  const int loading = !held ? 0 : config.vector_a != 0 ? loaded * size_of(type) / 4 : loaded * 2;
  return (splits(arch, signature) ? 2 * sums + 3 * fragments : sums + 2 * fragments) + loading + kOthers;
}

/// Each instruction that feeds the multiplies holds them up a little. Fitted on an H100.
double macs_per_cycle(const Config& config, const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  constexpr double kReadCyclesPerByte = 1.0 / 512, kSplitCyclesPerByte = 1.0 / 60,
                   kCyclesPerElementCopy = 1.0 / 14, kLoopCyclesPerWave = 9;
  const double multiplies = (is_complex(type) ? 4.0 : 1.0) / peak_rate(arch, signature);
  const double bytes_read = (1.0 / config.patch_m + 1.0 / config.patch_n) * size_of(type);
  const double element_copies =
      (1.0 - config.vector_a) / config.tile_n + (1.0 - config.vector_b) / config.tile_m;
  const int wave_step = config.patch_m * config.patch_n * config.tile_k / config.k_groups;
  // On CDNA, this loop issues three or four other instructions for each 16-bit MFMA, and stalls at every
  // step.
  const double share = arch.matrix_unit != MatrixUnit::mfma ? 1 : is_narrow(type) ? 0.7 : 0.85;
  return share /
         (multiplies + bytes_read * (splits(arch, signature) ? kSplitCyclesPerByte : kReadCyclesPerByte) +
          element_copies * kCyclesPerElementCopy + kLoopCyclesPerWave / wave_step);
}

TiledKernel kernel_of(const Config& config, const Architecture& arch, const Signature& signature) {
  const int threads = config.patches() * arch.wave;
  return {.tiling = config,
          .vector_a = config.vector_a != 0,
          .vector_b = config.vector_b != 0,
          .threads = threads,
          .registers = registers_of(config, arch, signature, threads),
          .stage_bytes = stage_bytes(config, config.tile_m, signature.trans_a, arch, signature.type) +
                         stage_bytes(config, config.tile_n, !signature.trans_b, arch, signature.type),
          .macs_per_cycle = macs_per_cycle(config, arch, signature)};
}

const char* why_useless_vectors(const Config& config, const Signature& signature) {
  if (size_of(signature.type) == 16 && config.vector_a + config.vector_b > 0)
    return "elements are vectors already";
  // Convolutions have aligned weights in B, and any number of pixels along A's columns.
  const bool convolves =
      signature.is_plain() && signature.type == Type::f32 && !signature.trans_a && config.vector_b != 0;
  return config.vector_a == config.vector_b || convolves ? nullptr : "one operand alone is seldom aligned";
}

const char* why_useless_order(const Config& config, const Architecture& arch, const Signature& signature) {
  if (signature.groups)
    return config.xcds == 1 && config.stagger == 0 ? nullptr : "the last dies would get all the idle blocks";
  const bool has_dies = arch.platform == Platform::hip && (arch.version == 0x942 || arch.version == 0x950);
  if (config.xcds > 1 && !has_dies) return "the GPU has one die";
  const bool large = config.tile_m * config.tile_n >= 128 * 128 && signature.is_plain();
  if (config.xcds == 1 && has_dies && (!large || config.stagger > 0))
    return "only large tiles, unstaggered, try the order in which blocks are dealt";
  if (config.stagger > 0 && (arch.matrix_unit != MatrixUnit::mfma || config.vector_a == 0 || !large)) {
    return "only large aligned tiles on CDNA crowd memory channels";
  }
  return nullptr;
}

bool serves(const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  if (!signature.is_plain() && (signature.triangle || (!is_half(type) && type != Type::f32))) return false;
  const bool rounds_to_tf32 = signature.compute == Compute::tf32 && uses_tf32(arch, type);
  if (signature.compute != Compute::standard && !rounds_to_tf32) return false;
  return arch.matrix_unit != MatrixUnit::none && peak_rate(arch, signature) > 0;
}

Tilings tilings(const Architecture& arch, const Signature& signature) {
  const std::span<const Tiling> all = tilings_for(arch, signature);
  return is_fused(signature) ? values_of(few_of(all), arch) : values_of(all, arch);
}

std::string prologue(const Config& config, const Architecture& arch, const Signature& signature) {
  return uses_deep_f64(config, arch, signature.type) ? "#define DEEP_F64 1\n" : "";
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  if (const char* why = why_useless_order(config, arch, signature)) return why;
  if (const char* why = why_useless_vectors(config, signature)) return why;
  const Reading reading = reading_of(config, arch, type);
  if (config.patch_n % reading.lines != 0) return "a wave's patch is not whole matrix instructions";
  if (config.tile_k % (config.k_groups * reading.run * reading.shares) != 0) {
    return "a K group's share of the step is less than one read";
  }
  return why_unfit(kernel_of(config, arch, signature), arch, signature);
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info = describe_tiled(kernel_of(config, arch, signature), arch, signature);
  if (splits(arch, signature)) info.math = Math::split;
  return info;
}

}  // namespace

Family mma_family() {
  const ParameterTable<Config> parameters = {
      {"tile_m", "m", &Config::tile_m, {32, 64, 128, 256}},
      {"tile_n", "n", &Config::tile_n, {32, 48, 64, 80, 96, 128}},
      {"tile_k", "k", &Config::tile_k, {8, 16, 32, 64}},
      // A wave's sums: more of them need fewer shared loads for each multiply.
      {"wave_m", "wm", &Config::patch_m, {32, 64}},
      {"wave_n", "wn", &Config::patch_n, {16, 24, 32, 40, 48, 64}},
      // Groups of waves that share out each K step, so that a small tile fills a unit.
      {"k_groups", "g", &Config::k_groups, {1, 2, 4}},
      {"stages", "s", &Config::stages, {2, 3, 4, 6}},
      // Whether an operand is read in 16-byte vectors, and so must be aligned.
      {"vector_a", "a", &Config::vector_a, {0, 1}},
      {"vector_b", "b", &Config::vector_b, {0, 1}},
      // Above 1, blocks are renumbered so that each die, however many there are, gets neighbouring tiles.
      {"xcds", "x", &Config::xcds, {1, 8}},
      // Neighbouring tiles start up to so many K steps apart.
      {"stagger", "u", &Config::stagger, {0, 16}},
  };
  return Family(
      "mma", Role::gemm, parameters,
      {.serves = serves, .tilings = tilings, .reject = reject, .record = record, .prologue = prologue});
}

}  // namespace gemmsmith
