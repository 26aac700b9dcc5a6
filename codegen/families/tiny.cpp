// Batches of tiny products: codegen/kernels/tiny.hip.
#include <fmt/core.h>

#include <algorithm>

#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int tile_m = 0, tile_n = 0, tile_k = 0;
  int patch_m = 0, patch_n = 0;
  int block = 128;
};

// Each row is: tile m, n and k; a thread's m and n.
const Tilings kSizeClasses = {
    {4, 4, 4, 4, 2},    {6, 6, 6, 2, 6},     {8, 8, 8, 4, 2},      {8, 8, 8, 4, 4},      {12, 12, 12, 4, 4},
    {16, 16, 16, 4, 2}, {16, 16, 16, 4, 4},  {24, 24, 24, 4, 4},   {24, 24, 24, 4, 6},   {32, 32, 32, 4, 4},
    {48, 48, 48, 4, 6}, {6, 16, 16, 2, 4},   {8, 16, 16, 4, 4},    {16, 8, 16, 4, 4},    {8, 64, 8, 4, 4},
    {64, 8, 8, 4, 4},   {128, 16, 16, 4, 4}, {128, 16, 16, 2, 16}, {256, 16, 16, 4, 16}, {16, 128, 16, 4, 4},
};

/// One of codegen/kernels/tiny/sheet.h.
struct Sheet {
  int pitch, bytes;
};

/// Padded so that the rows which a wave copies at once fall on different banks.
Sheet sheet_of(int members, Type type, bool depth_major, int lines, int depth) {
  const int size = size_of(depth_major ? accumulator_of(type) : type), line_bytes = lines * size;
  const int64_t padding = depth_major || line_bytes >= 128 ? 16 : round_up(line_bytes, 16);
  const auto row_bytes = static_cast<int>(round_up(members * line_bytes, 128) + padding);
  return {row_bytes / size, row_bytes * depth};
}

/// What follows from the parameters.
struct Geometry {
  const Config& config;
  const Signature& signature;

  int members = config.block / (config.tile_m / config.patch_m * (config.tile_n / config.patch_n));
  Sheet a = sheet_of(members, signature.type, signature.trans_a, config.tile_m, config.tile_k);
  Sheet b = sheet_of(members, signature.type, !signature.trans_b, config.tile_n, config.tile_k);
  Sheet d = sheet_of(members, signature.out_type, false, config.tile_m, config.tile_n);
  int shared_bytes = a.bytes + b.bytes + d.bytes;
  int values = config.patch_m * config.patch_n + 2 * (config.patch_m + config.patch_n);
  int registers = values * size_of(accumulator_of(signature.type)) / 4 + 40;
};

bool serves(const Architecture& arch, const Signature& signature) {
  return arch.is_gpu() && signature.is_plain() && !signature.triangle;
}

Tilings tilings(const Architecture&, const Signature&) { return kSizeClasses; }

std::string prologue(const Config& config, const Architecture&, const Signature& signature) {
  const Geometry geometry{config, signature};
  return fmt::format("#define MEMBERS {}\n#define PITCH_A {}\n#define PITCH_B {}\n#define PITCH_D {}\n",
                     geometry.members, geometry.a.pitch, geometry.b.pitch, geometry.d.pitch);
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, signature};
  if (geometry.members == 0) return "too few threads for a tile";
  if (geometry.members > 1 && std::max(config.tile_m, config.tile_n) > 64)
    return "long tiles are for single products";
  if (geometry.shared_bytes > std::min(arch.shared_per_block, arch.shared_per_unit / 2))
    return "two blocks must fit a unit";
  if (geometry.registers > 200) return "the sums do not fit in registers";
  return nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, signature};
  const Type type = signature.type;
  // Cycles of one multiply-add: its own, reading its factors, and its share of the copies.
  const double reads = (1.0 / config.patch_m + 1.0 / config.patch_n) * size_of(type) / 256;
  const double copies = (1.0 / config.tile_m + 1.0 / config.tile_n + 1.0 / config.tile_k) / 24;
  const int blocks = arch.blocks_per_unit(config.block, geometry.registers, geometry.shared_bytes);
  return {.tile_m = config.tile_m,
          .tile_n = config.tile_n,
          .tile_k = config.tile_k,
          .tile_members = geometry.members,
          .threads = config.block,
          .shared_bytes = geometry.shared_bytes,
          .max_extent = INT32_MAX,
          .dependent_launch = arch.has_clusters(),
          .pointer_arrays = true,
          .niche = {config.tile_m > 64 ? 0 : 2 * config.tile_m, config.tile_n > 64 ? 0 : 2 * config.tile_n,
                    4 * config.tile_k},
          .cost = {.macs_per_cycle = 1 / (1 / fma_rate(arch, type) + reads + copies) / geometry.members,
                   .step_cycles = 1500,
                   .tile_cycles = 1000,
                   .blocks_per_unit = blocks}};
}

}  // namespace

Family tiny_family() {
  const ParameterTable<Config> parameters = {
      {"tile_m", "m", &Config::tile_m, {4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256}},
      {"tile_n", "n", &Config::tile_n, {4, 6, 8, 12, 16, 24, 32, 48, 64, 128}},
      {"tile_k", "k", &Config::tile_k, {4, 6, 8, 12, 16, 24, 32, 48}},
      {"patch_m", "pm", &Config::patch_m, {2, 4}},
      {"patch_n", "pn", &Config::patch_n, {2, 4, 6, 8, 16}},
      // Threads of a block, which takes as many members as they have patches for.
      {"block", "b", &Config::block, {64, 128, 256}},
  };
  return Family(
      "tiny", Role::gemm, parameters,
      {.serves = serves, .tilings = tilings, .reject = reject, .record = record, .prologue = prologue});
}

}  // namespace gemmsmith
