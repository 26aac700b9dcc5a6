// The leaves of a triangular solve: codegen/kernels/solve.hip on GPUs, and cpusolve.hip on the host.
// In their records, tile_n is the strip, max_extent the largest order, and a K step one 16 x 16 block of L.
#include <fmt/core.h>

#include "codegen/family.h"

namespace gemmsmith {
namespace {

constexpr int kPanel = 16;

struct Config {
  int order = 0, strip = 0, waves = 4;
};

/// Side, triangle, transpose and diagonal are run-time arguments.
bool is_solvable(const Signature& signature) {
  return signature.is_plain() && !is_narrow(signature.type) && !signature.trans_a && !signature.trans_b &&
         !signature.triangle;
}

KernelInfo leaf_record(const Config& config) {
  return {.tile_m = kPanel,
          .tile_n = config.strip,
          .tile_k = kPanel,
          .max_extent = config.order,
          .pointer_arrays = true};
}

bool serves(const Architecture& arch, const Signature& signature) {
  return arch.is_gpu() && is_solvable(signature);
}

bool on_matrix_units(const Architecture& arch, Type type) {
  return type == Type::f64 && arch.rates.matrix_f64 > 0;
}

int shared_bytes(const Config& config, Type type) {
  return (config.order * (config.strip + 4) + config.order * (kPanel + 1) / 2) * size_of(type);
}

int registers(const Config& config, Type type) {
  if (size_of(type) == 16) return 248;
  return config.strip * size_of(type) > 192 ? 168 : 128;
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  if (shared_bytes(config, type) > arch.shared_per_block) return "too much shared memory";
  if (config.waves * arch.wave > 512 ||
      arch.blocks_per_unit(config.waves * arch.wave, registers(config, type), 0) == 0) {
    return "too many threads";
  }
  if (config.waves * kPanel > config.order) return "more waves than panels";
  if (config.waves * kPanel * (config.waves > 2 ? 3 : 1) < config.order)
    return "too few waves to hide the loads";
  if (on_matrix_units(arch, type) && arch.matrix_unit == MatrixUnit::mfma && config.strip % 16 != 0) {
    return "the strip is not whole matrix instructions";
  }
  return nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  const Type type = signature.type;
  KernelInfo info = leaf_record(config);
  info.threads = config.waves * arch.wave;
  info.shared_bytes = shared_bytes(config, type);
  info.dependent_launch = arch.has_clusters();
  info.cost = {
      .macs_per_cycle =
          on_matrix_units(arch, type) ? 0.8 * arch.rates.matrix_f64 : 0.4 * fma_rate(arch, type),
      .step_cycles = 60 + 400.0 / config.waves,
      .tile_cycles = 3000,
      .blocks_per_unit = arch.blocks_per_unit(info.threads, registers(config, type), info.shared_bytes)};
  return info;
}

std::string prologue(const Config&, const Architecture& arch, const Signature& signature) {
  return fmt::format("#define MATRIX_UNITS {:d}\n", on_matrix_units(arch, signature.type));
}

bool host_serves(const Architecture& arch, const Signature& signature) {
  return !arch.is_gpu() && is_solvable(signature);
}

const char* host_reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const int vectors = is_complex(signature.type) ? 2 : 3;
  return config.strip * size_of(signature.type) == vectors * arch.version
             ? nullptr
             : "four rows must fill the registers";
}

KernelInfo host_record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info = leaf_record(config);
  info.shared_bytes = config.order * config.strip * size_of(signature.type);
  info.cost = {.macs_per_cycle = 0.6 * fma_rate(arch, signature.type), .tile_cycles = 100};
  return info;
}

}  // namespace

Family solve_family() {
  const ParameterTable<Config> parameters = {
      // The largest triangle: a larger one saves launches, and takes more shared memory.
      {"order", "o", &Config::order, {32, 64, 192, 384, 768}},
      // Right-hand sides of a block: wide strips reuse the triangle, narrow ones fill the GPU.
      {"strip", "s", &Config::strip, {8, 16, 24, 32}},
      {"waves", "w", &Config::waves, {2, 4, 8, 16}},
  };
  return Family("solve", Role::solve, parameters,
                {.serves = serves, .reject = reject, .record = record, .prologue = prologue});
}

Family cpusolve_family() {
  const ParameterTable<Config> parameters = {
      {"order", "o", &Config::order, {64, 192}},
      {"strip", "s", &Config::strip, {2, 4, 6, 8, 12, 16, 24, 48}},
  };
  return Family("cpusolve", Role::solve, parameters,
                {.serves = host_serves, .reject = host_reject, .record = host_record});
}

}  // namespace gemmsmith
