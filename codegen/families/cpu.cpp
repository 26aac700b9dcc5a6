// The host's GEMM, and the kernel that finishes its split K.

#include "codegen/family.h"

namespace gemmsmith {
namespace {

constexpr int kPatchColumns = 6;

struct Config {
  int tile_m = 0, tile_n = 0, tile_k = 0, patch_vectors = 0;
};

int vector_registers(const Architecture& arch) {
  return arch.version == 64 || arch.name == "aarch64" ? 32 : 16;
}

bool serves(const Architecture& arch, const Signature& signature) {
  return !arch.is_gpu() && signature.compute == Compute::standard;
}

const char* reject(const Config& config, const Architecture& arch, const Signature& signature) {
  const int bytes = size_of(accumulator_of(signature.type));
  const int vectors = config.patch_vectors * parts_of(signature.type);
  if (vectors * kPatchColumns * 4 != vector_registers(arch) * 3) {
    return "the sums must take three quarters of the registers";
  }
  constexpr int kPackedBytes = 192 << 10;  // Well within a second-level cache.
  const int packed_a = config.tile_m * config.tile_k * bytes;
  if (packed_a > kPackedBytes) return "packed A would not stay in the cache";
  if (config.tile_k < 256 && packed_a * 2 <= kPackedBytes) return "a longer K step fits";
  if ((signature.type != Type::f32 || !signature.is_plain()) &&
      (config.tile_m > 128 || config.tile_n != 192)) {
    return "only plain f32 has this tile";
  }
  if (signature.activation == Activation::swiglu && config.tile_m < 128) return "swiglu needs two patches";
  return nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  const int bytes = size_of(accumulator_of(signature.type));
  const int parts = parts_of(signature.type);
  const double lanes = static_cast<double>(arch.version) * parts / bytes;
  const double multiplies_per_cycle = 2 * lanes * 0.95;
  const int elements = (config.tile_m + config.tile_n) * config.tile_k + config.tile_m * config.tile_n;
  const bool packs_vectors = parts == 1 && size_of(signature.type) == bytes;
  return {.tile_m = config.tile_m,
          .tile_n = config.tile_n,
          .tile_k = config.tile_k,
          .shared_bytes = elements * bytes,
          .writes_partials = signature.is_plain() && signature.out_type == accumulator_of(signature.type),
          .pointer_arrays = true,
          .mirrors = true,
          .cost = {.macs_per_cycle = multiplies_per_cycle / (parts * parts) * (1 - 8.0 / config.tile_k),
                   .tile_cycles = 300,
                   .pack_cycles = packs_vectors ? bytes / 8.0 : 3}};
}

struct ReduceConfig {
  int outputs = 0;
};

bool reduce_serves(const Architecture& arch, const Signature& signature) {
  return !arch.is_gpu() && signature.is_plain() && !signature.trans_a && !signature.trans_b;
}

KernelInfo reduce_record(const ReduceConfig& config, const Architecture&, const Signature&) {
  return {.tile_m = config.outputs,
          .pointer_arrays = true,
          .cost = {.macs_per_cycle = 2, .tile_cycles = 6.0 * config.outputs}};
}

}  // namespace

Family cpu_family() {
  const ParameterTable<Config> parameters = {
      // The most outputs of a block: larger tiles pack less, smaller ones feed more threads.
      {"tile_m", "m", &Config::tile_m, {64, 128, 192, 384}},
      {"tile_n", "n", &Config::tile_n, {48, 192, 768}},
      {"tile_k", "k", &Config::tile_k, {128, 256}},
      // The sums in registers: this many vectors along m, by six columns.
      {"patch_vectors", "v", &Config::patch_vectors, {1, 2, 4}},
  };
  return Family("cpu", Role::gemm, parameters, {.serves = serves, .reject = reject, .record = record});
}

Family cpureduce_family() {
  const ParameterTable<ReduceConfig> parameters = {
      {"outputs", "o", &ReduceConfig::outputs, {1024}},  // Of one block.
  };
  Family family("cpureduce", Role::reduce, parameters, {.serves = reduce_serves, .record = reduce_record});
  family.source_file = "codegen/kernels/cpu/reduce.hip";
  return family;
}

}  // namespace gemmsmith
