// Products with few rows or few columns: codegen/kernels/stream.hip.
#include <algorithm>

#include "codegen/family.h"

namespace gemmsmith {
namespace {

constexpr int kVectorBytes = 16;

struct Config {
  int tile_m = 0, tile_n = 0, patch_m = 0, patch_n = 0;
  int k_groups = 1, unroll = 1, matrix = 0, general = 0;
};

/// What follows from the parameters. The long operand is A, unless the tile is wider than it is tall.
struct Geometry {
  const Config& config;
  const Architecture& arch;
  const Signature& signature;

  int vector = kVectorBytes / size_of(signature.type);  ///< Elements in one load.
  // How the lanes of a unit divide an operand.
  int atom_lines = !config.matrix ? 1 : arch.matrix_unit == MatrixUnit::mfma ? 16 : 8;
  int atom_shares = config.matrix ? 4 : 1;
  int lanes = atom_lines * atom_shares;  ///< That share a patch.
  int threads = config.tile_m / config.patch_m * (config.tile_n / config.patch_n) * config.k_groups * lanes;
  int tile_k = config.k_groups * config.unroll * atom_shares * vector;

  bool a_is_long = config.tile_m >= config.tile_n;
  int long_tile = std::max(config.tile_m, config.tile_n), thin_tile = std::min(config.tile_m, config.tile_n);
  int long_patch = a_is_long ? config.patch_m : config.patch_n;
  int thin_patch = a_is_long ? config.patch_n : config.patch_m;
  bool long_k_major = a_is_long ? signature.trans_a : !signature.trans_b;

  int sum_bytes = size_of(accumulator_of(signature.type));
  int shared_bytes = config.k_groups * (config.tile_m * config.tile_n | 1) * sum_bytes;
  /// Vectors that a thread has in flight.
  int loads = (config.patch_m + config.patch_n) / atom_lines * config.unroll;
  int other_registers = config.matrix                               ? 32 + 16 * (config.k_groups == 1)
                        : is_half(signature.type) || config.general ? 80
                                                                    : 32;
  int registers = config.patch_m * config.patch_n / lanes * sum_bytes / 4 + 4 * loads +
                  2 * loads / config.unroll + other_registers;
};

bool has_atom(const Architecture& arch, Type type) {
  if (arch.matrix_unit != MatrixUnit::mma_sync && arch.matrix_unit != MatrixUnit::mfma) return false;
  return is_half(type) || (type == Type::f64 && arch.rates.matrix_f64 > 0);
}

const char* why_no_matrix_kernel(const Config& config, const Geometry& geometry, const Architecture& arch,
                                 const Signature& signature) {
  if (!has_atom(arch, signature.type)) return "the matrix unit lacks this type";
  if (!signature.trans_a || signature.trans_b) return "the matrix unit needs both operands K-major";
  if (config.patch_m % 16 != 0 || config.patch_n % geometry.atom_lines != 0)
    return "a patch is not whole atoms";
  if (geometry.thin_tile > 16) return "each block would read too much of the thin operand";
  if (arch.is_hopper() && is_half(signature.type) && geometry.long_tile > 64)
    return "wgmma streams long tiles better";
  if (geometry.long_tile != geometry.long_patch && config.k_groups != 1)
    return "waves share either K or the lines";
  return config.unroll == (config.k_groups == 1 ? 2 : 4) ? nullptr : "the unrolling does not suit the waves";
}

const char* why_no_fma_kernel(const Config& config, const Geometry& geometry, const Architecture& arch,
                              const Signature& signature) {
  if (geometry.thin_patch != geometry.thin_tile || geometry.thin_tile > 4)
    return "a thread takes up to four thin lines, and all";
  if (is_half(signature.type) && has_atom(arch, signature.type) && signature.trans_a && !signature.trans_b) {
    return "the matrix unit does this better";
  }
  if (geometry.threads != 256) return "256 threads suffice";
  if (config.unroll != std::min(8 / geometry.long_patch, 4))
    return "a thread keeps up to eight vectors of the long operand in flight";
  if (geometry.long_k_major)
    return geometry.long_patch == 4 && config.k_groups >= 16 ? nullptr : "K-major lines come in fours";
  const int run_bytes = geometry.long_tile * size_of(signature.type);
  return geometry.long_patch == geometry.vector && run_bytes >= 64 && run_bytes <= 512
             ? nullptr
             : "MN-major lines come in vectors";
}

bool serves(const Architecture& arch, const Signature& signature) {
  return arch.is_gpu() && size_of(signature.type) > 1 && signature.compute == Compute::standard &&
         !signature.triangle && !signature.groups && signature.activation != Activation::swiglu;
}

/// One side is thin, and a patch spans it.
Tilings tilings(const Architecture&, const Signature&) {
  Tilings values;
  for (const int tile : {4, 8, 16, 32, 64, 128}) {
    for (int patch = 1; patch <= std::min(tile, 32); patch *= 2) {
      for (const int thin : {1, 4, 8, 16}) {
        if (thin <= tile) values.insert({{tile, thin, patch, thin}, {thin, tile, thin, patch}});
      }
    }
  }
  return values;
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, arch, signature};
  if (geometry.threads < 128 || geometry.threads > 512) return "too few or too many threads";
  if (config.general && (config.matrix || is_half(signature.type) || !signature.is_plain()))
    return "reading elements pays only for plain products of wide types";
  if (const char* why =
          (config.matrix ? why_no_matrix_kernel : why_no_fma_kernel)(config, geometry, arch, signature))
    return why;
  if (geometry.registers > 224 || arch.blocks_per_unit(geometry.threads, geometry.registers, 0) == 0)
    return "the loads do not fit in registers";
  return geometry.shared_bytes > arch.shared_per_block ? "the sums do not fit in shared memory" : nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  const Geometry geometry{config, arch, signature};
  const Type type = signature.type;
  const auto alignment = [&](bool k_major, int patch) {
    return !config.general && (k_major || patch % geometry.vector == 0) ? kVectorBytes : 1;
  };
  const double matrix_rate = is_half(type) ? arch.rates.matrix_f16 : arch.rates.matrix_f64;
  const double peak = config.matrix ? matrix_rate : fma_rate(arch, type);
  const int thin = 2 * geometry.thin_tile, shared = geometry.shared_bytes;
  return {.tile_m = config.tile_m,
          .tile_n = config.tile_n,
          .tile_k = geometry.tile_k,
          .threads = geometry.threads,
          .shared_bytes = shared,
          .align_a = alignment(signature.trans_a, config.patch_m),
          .align_b = alignment(!signature.trans_b, config.patch_n),
          .max_extent = INT32_MAX / 2,
          .writes_partials = true,
          .dependent_launch = arch.has_clusters(),
          .pointer_arrays = true,
          .mirrors = config.general && !signature.trans_a && !signature.trans_b,
          .niche = geometry.a_is_long ? Niche{.n = thin} : Niche{.m = thin},
          .cost = {.macs_per_cycle = peak / (config.general ? 4 : 2),
                   .step_cycles = config.general ? 1600.0 : 1400.0,  // A trip to memory.
                   .tile_cycles = 600,
                   .blocks_per_unit = arch.blocks_per_unit(geometry.threads, geometry.registers, shared)}};
}

}  // namespace

Family stream_family() {
  const ParameterTable<Config> parameters = {
      {"tile_m", "m", &Config::tile_m, {1, 4, 8, 16, 32, 64, 128}},
      {"tile_n", "n", &Config::tile_n, {1, 4, 8, 16, 32, 64, 128}},
      // The sums of one thread or, on the matrix unit, of one wave.
      {"patch_m", "pm", &Config::patch_m, {1, 2, 4, 8, 16, 32}},
      {"patch_n", "pn", &Config::patch_n, {1, 2, 4, 8, 16, 32}},
      {"k_groups", "g", &Config::k_groups, {1, 4, 8, 16, 32, 64, 128, 256}},
      {"unroll", "u", &Config::unroll, {1, 2, 4}},  // Loads of each line in flight.
      {"matrix", "x", &Config::matrix, {0, 1}},
      // Reads elements, and so takes misaligned and symmetric operands.
      {"general", "e", &Config::general, {0, 1}},
  };
  return Family("stream", Role::gemm, parameters,
                {.serves = serves, .tilings = tilings, .reject = reject, .record = record});
}

}  // namespace gemmsmith
