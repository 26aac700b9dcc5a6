// The leaves of a triangular solve: codegen/kernels/solve.hip on GPUs, and cpusolve.hip on the host.
// In their records, tile_n is the strip, max_extent the largest order, and a K step one 16 x 16 block of L.
#include <fmt/core.h>

#include <algorithm>

#include "codegen/family.h"

namespace gemmsmith {
namespace {

constexpr int kPanel = 16;

struct Config {
  int order = 0, strip = 0, waves = 0;
};

/// Side, triangle, transpose and diagonal are run-time arguments.
bool is_solvable(const Signature& signature) {
  return !is_narrow(signature.type) && !signature.trans_a && !signature.trans_b && !signature.triangle;
}

KernelInfo leaf_record(const Config& config) {
  return {.tile_m = kPanel,
          .tile_n = config.strip,
          .tile_k = kPanel,
          .max_extent = config.order,
          .pointer_arrays = true};
}

double scalar_macs_per_cycle(const Architecture& arch, Type type) {
  const bool doubles = real_of(type) == Type::f64;
  return (doubles ? arch.rates.fma_f64 : arch.rates.fma_f32) / (is_complex(type) ? 4 : 1);
}

class Solve final : public FamilyOf<Config> {
 public:
  Solve()
      : FamilyOf({"solve", Role::solve, "codegen/kernels/solve.hip"},
                 {
                     // The largest triangle: a larger one saves launches, and takes more shared memory.
                     {"order", "o", &Config::order, {32, 64, 192, 384, 768}},
                     // Right-hand sides of a block: wide strips reuse the triangle, narrow ones fill the GPU.
                     {"strip", "s", &Config::strip, {8, 16, 24, 32}},
                     {"waves", "w", &Config::waves, {2, 4, 8, 16}},
                 }) {}

  [[nodiscard]] bool serves(const Architecture& arch, const Signature& signature) const override {
    if (!signature.is_plain()) return false;
    return arch.is_gpu() && is_solvable(signature);
  }

  [[nodiscard]] std::string prologue(const Instance& instance) const override {
    return fmt::format("#define MATRIX_UNITS {:d}\n",
                       on_matrix_units(*instance.arch, instance.signature.type));
  }

 private:
  static bool on_matrix_units(const Architecture& arch, Type type) {
    return type == Type::f64 && arch.rates.matrix_f64 > 0;
  }
  static int shared_bytes(const Config& config, Type type) {
    return (config.order * (config.strip + 4) + config.order * (kPanel + 1) / 2) * size_of(type);
  }
  static int registers(const Config& config, Type type) {
    if (size_of(type) == 16) return 248;
    return config.strip * size_of(type) > 192 ? 168 : 128;
  }

  [[nodiscard]] const char* reject(const Config& config, const Architecture& arch,
                                   const Signature& signature) const override {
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

  [[nodiscard]] KernelInfo record(const Config& config, const Architecture& arch,
                                  const Signature& signature) const override {
    const Type type = signature.type;
    KernelInfo info = leaf_record(config);
    info.threads = config.waves * arch.wave;
    info.shared_bytes = shared_bytes(config, type);
    info.dependent_launch = arch.has_clusters();
    info.cost = {
        .macs_per_cycle = on_matrix_units(arch, type) ? 0.8 * arch.rates.matrix_f64
                                                      : 0.4 * scalar_macs_per_cycle(arch, type),
        .step_cycles = 60 + 400.0 / config.waves,
        .tile_cycles = 3000,
        .blocks_per_unit = arch.blocks_per_unit(info.threads, registers(config, type), info.shared_bytes)};
    return info;
  }
};

class CpuSolve final : public FamilyOf<Config> {
 public:
  CpuSolve()
      : FamilyOf({"cpusolve", Role::solve, "codegen/kernels/cpusolve.hip"},
                 {
                     {"order", "o", &Config::order, {64, 192}},
                     {"strip", "s", &Config::strip, {2, 4, 6, 8, 12, 16, 24, 48}},
                 }) {}

  [[nodiscard]] bool serves(const Architecture& arch, const Signature& signature) const override {
    if (!signature.is_plain()) return false;
    return !arch.is_gpu() && is_solvable(signature);
  }

 private:
  [[nodiscard]] const char* reject(const Config& config, const Architecture& arch,
                                   const Signature& signature) const override {
    const int vectors = is_complex(signature.type) ? 2 : 3;
    return config.strip * size_of(signature.type) == vectors * arch.version
               ? nullptr
               : "four rows must fill the registers";
  }

  [[nodiscard]] KernelInfo record(const Config& config, const Architecture& arch,
                                  const Signature& signature) const override {
    KernelInfo info = leaf_record(config);
    info.shared_bytes = config.order * config.strip * size_of(signature.type);
    info.cost = {.macs_per_cycle = 0.6 * scalar_macs_per_cycle(arch, signature.type), .tile_cycles = 100};
    return info;
  }
};

}  // namespace

const Family& solve_family() {
  static const Solve family;
  return family;
}

const Family& cpusolve_family() {
  static const CpuSolve family;
  return family;
}

}  // namespace gemmsmith
