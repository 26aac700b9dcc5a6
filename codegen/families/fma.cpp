// GEMM on the ordinary multiply-add units: codegen/kernels/fma.hip.

#include <array>

#include "codegen/families/tiled.h"

namespace gemmsmith {
namespace {

struct Config : Tiling {
  int vector_a = 0, vector_b = 0, general = 0;
};

// Each row is: tile m, n and k; a thread's m and n; K groups; stages.
constexpr auto kF32Tilings = std::to_array<Tiling>({
    {256, 128, 16, 16, 8, 1, 3}, {128, 256, 8, 8, 16, 1, 4}, {128, 256, 8, 8, 16, 1, 3},
    {128, 128, 8, 8, 16, 1, 3},  {64, 256, 8, 8, 16, 1, 4},  {64, 256, 8, 8, 16, 1, 3},
    {256, 64, 8, 8, 16, 1, 3},   {128, 64, 8, 8, 16, 1, 3},  {128, 96, 8, 8, 12, 1, 3},
    {128, 96, 16, 8, 12, 1, 3},  {128, 64, 16, 8, 8, 1, 3},  {64, 128, 16, 8, 8, 1, 3},
    {64, 128, 8, 8, 8, 1, 3},    {64, 64, 8, 8, 8, 1, 3},    {64, 96, 8, 8, 12, 1, 3},
    {64, 96, 16, 8, 12, 2, 4},   {64, 80, 16, 8, 10, 2, 4},  {64, 64, 16, 8, 8, 2, 4},
    {64, 64, 32, 8, 8, 4, 3},    {64, 64, 16, 4, 8, 1, 4},   {128, 32, 16, 8, 8, 2, 4},
    {128, 32, 16, 4, 8, 1, 3},   {64, 48, 32, 8, 12, 4, 3},  {64, 48, 16, 4, 12, 2, 4},
    {64, 32, 16, 4, 8, 2, 4},    {64, 32, 32, 8, 8, 4, 4},   {64, 32, 32, 4, 8, 4, 4},
    {32, 48, 32, 4, 12, 4, 4},   {32, 32, 16, 4, 4, 2, 4},   {32, 32, 32, 4, 8, 4, 4},
    {32, 32, 32, 4, 8, 4, 6},    {32, 16, 64, 4, 4, 8, 3},
});
constexpr auto kEightByteTilings = std::to_array<Tiling>({
    {128, 128, 8, 8, 8, 1, 3},
    {128, 64, 8, 8, 8, 1, 4},
    {64, 64, 8, 8, 8, 1, 3},
    {128, 64, 8, 8, 4, 1, 4},
    {64, 64, 8, 4, 8, 1, 4},
    {64, 64, 16, 4, 8, 1, 3},
    {64, 64, 16, 4, 8, 2, 3},
    {64, 80, 16, 4, 10, 2, 4},
    {64, 32, 16, 4, 8, 2, 4},
    {32, 32, 32, 4, 4, 4, 3},
});
constexpr auto kSixteenByteTilings =
    std::to_array<Tiling>({{64, 64, 8, 4, 4, 1, 3}, {32, 32, 16, 4, 4, 2, 3}});
constexpr auto kHalfTilings = std::to_array<Tiling>({{128, 128, 16, 8, 8, 1, 2}, {64, 64, 16, 4, 8, 1, 2}});

constexpr Tiling kGeneralTiling{64, 64, 8, 4, 4, 1, 2};

// With an activation or groups there are few, as each such signature is compiled anew. So there are for
// the types that Hopper's matrix unit multiplies faster at every size.
constexpr auto kFewF32Tilings = std::to_array<Tiling>({{128, 64, 16, 8, 8, 1, 3}, {32, 32, 32, 4, 8, 4, 4}});
constexpr auto kFewHalfTilings = std::to_array<Tiling>({{64, 64, 16, 4, 8, 1, 2}});
constexpr auto kFewEightByteTilings = std::to_array<Tiling>({{64, 64, 16, 4, 8, 1, 3}});

/// Only the general kernel reads 8-bit types.
std::span<const Tiling> tilings_for(const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  if (!signature.is_plain() || (arch.is_hopper() && !can_split(type))) {
    if (is_half(type)) return kFewHalfTilings;
    if (size_of(type) == 4) return kFewF32Tilings;
    if (size_of(type) == 8) return kFewEightByteTilings;
  }
  if (is_half(type)) return kHalfTilings;
  if (size_of(type) == 4) return kF32Tilings;
  if (size_of(type) == 8) return kEightByteTilings;
  if (size_of(type) == 16) return kSixteenByteTilings;
  return {};
}

const char* why_useless_vectors(const Config& config, const Architecture& arch, const Signature& signature) {
  const bool a = config.vector_a != 0, b = config.vector_b != 0;
  if (!a && !b) return nullptr;
  if (size_of(signature.type) == 16) return "elements are vectors already";
  if (!has_async_copies(arch) || is_half(signature.type)) {
    return a && b ? nullptr : "one operand alone gains little from vectors";
  }
  // An asynchronous copy can transpose an element, but a vector along K has to pass through registers.
  const bool along_k = (a && signature.trans_a) || (b && !signature.trans_b);
  if (along_k)
    return a && b && config.patch_m * config.patch_n >= 128
               ? nullptr
               : "vectors along K pay only with the largest patches";
  return !b && signature.trans_b ? "where A is aligned, B mostly is too" : nullptr;
}

/// The share of issue slots that are multiply-adds, and what register bank conflicts and barriers leave of
/// it. Fitted on an H100.
double efficiency(const Config& config, const Signature& signature, int threads) {
  constexpr double kStalls = 0.9, kLoopInstructions = 20, kPerVectorByte = 1.0 / 4, kPerElement = 8.5;
  const int size = size_of(signature.type);
  const double multiplies = config.patch_m * config.patch_n * (is_complex(signature.type) ? 4.0 : 1.0);
  const double reads = (config.patch_m + config.patch_n) * (is_half(signature.type) ? 1.5 : size / 10.0);
  const auto copies = [&](int lines, bool vectors) {
    const double per_element = config.general != 0 ? 30 : vectors ? size * kPerVectorByte : kPerElement;
    return per_element * lines * config.tile_k / threads;
  };
  const double per_step = kLoopInstructions +
                          copies(config.tile_m, config.vector_a != 0 && !signature.trans_a) +
                          copies(config.tile_n, config.vector_b != 0 && signature.trans_b);
  return kStalls * multiplies / (multiplies + reads + per_step * config.k_groups / config.tile_k);
}

TiledKernel kernel_of(const Config& config, const Architecture& arch, const Signature& signature) {
  constexpr int kRowPadBytes = 16, kOtherRegisters = 32;
  const Type accumulator = accumulator_of(signature.type);
  const int threads = config.patches();
  const int values = config.patch_m * config.patch_n + 2 * (config.patch_m + config.patch_n);
  const Type staged = size_of(signature.type) == 1 ? accumulator : signature.type;
  const int loaded_bytes = (config.tile_m + config.tile_n) * config.tile_k * size_of(staged);
  const int pointers = config.vector_a != 0 && config.vector_b != 0 ? 0 : 16;
  const int loading =
      has_async_copies(arch) && config.general == 0 ? pointers : 32 + loaded_bytes / threads / 4;
  return {.tiling = config,
          .vector_a = config.vector_a != 0,
          .vector_b = config.vector_b != 0,
          .threads = threads,
          .registers = values * size_of(accumulator) / 4 + kOtherRegisters + loading,
          .stage_bytes = loaded_bytes + 2 * config.tile_k * kRowPadBytes,
          .macs_per_cycle = fma_rate(arch, accumulator) * efficiency(config, signature, threads)};
}

bool serves(const Architecture& arch, const Signature& signature) {
  return arch.is_gpu() && signature.compute == Compute::standard;
}

Tilings tilings(const Architecture& arch, const Signature& signature) {
  auto values = values_of(tilings_for(arch, signature), arch);
  values.merge(values_of({&kGeneralTiling, 1}, arch));
  return values;
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  if (config.general != 0) {
    const bool plain = config == kGeneralTiling && config.vector_a + config.vector_b == 0;
    return plain ? nullptr : "one general kernel is enough";
  }
  // Without asynchronous copies, it is also a tiling of the 16-byte types.
  if (config == kGeneralTiling && (has_async_copies(arch) || size_of(signature.type) < 16))
    return "only the general kernel has this tiling";
  if (const char* why = why_useless_vectors(config, arch, signature)) return why;
  return why_unfit(kernel_of(config, arch, signature), arch, signature);
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info = describe_tiled(kernel_of(config, arch, signature), arch, signature);
  if (config.general != 0) {
    info.max_extent = info.max_ld = INT64_MAX;
    info.mirrors = true;
    info.folds = false;
  }
  return info;
}

}  // namespace

Family fma_family() {
  const ParameterTable<Config> parameters = {
      {"tile_m", "m", &Config::tile_m, {32, 64, 128, 256}},
      {"tile_n", "n", &Config::tile_n, {16, 32, 48, 64, 80, 96, 128, 256}},
      {"tile_k", "k", &Config::tile_k, {8, 16, 32, 64}},
      // A thread's sums: more of them need fewer shared loads for each multiply.
      {"thread_m", "tm", &Config::patch_m, {4, 8, 16}},
      {"thread_n", "tn", &Config::patch_n, {4, 8, 10, 12, 16}},
      // Groups of threads that share out each K step, so that a small tile fills a unit.
      {"k_groups", "g", &Config::k_groups, {1, 2, 4, 8}},
      {"stages", "s", &Config::stages, {2, 3, 4, 6}},
      // Whether an operand is read in 16-byte vectors, and so must be aligned.
      {"vector_a", "a", &Config::vector_a, {0, 1}},
      {"vector_b", "b", &Config::vector_b, {0, 1}},
      // The slow loader that takes 64-bit extents, symmetric operands and 8-bit types.
      {"general", "x", &Config::general, {0, 1}},
  };
  return Family("fma", Role::gemm, parameters,
                {.serves = serves, .tilings = tilings, .reject = reject, .record = record});
}

}  // namespace gemmsmith
