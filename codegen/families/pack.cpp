// The kernels that copy a matrix square by square: an operand, or a triangle of D to the other side.
#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int edge = 64;  ///< Of the square that a block copies.
};

ParameterTable<Config> parameters() { return {{"edge", "e", &Config::edge, {32, 64}}}; }

bool serves(const Architecture& arch, const Signature& signature) {
  return arch.is_gpu() && signature.compute == Compute::standard && !signature.trans_a && !signature.trans_b;
}

const char* reject(const Config& config, const Architecture&, const Signature& signature) {
  return (config.edge == 64) == (size_of(signature.type) <= 4) ? nullptr : "the edge suits another type";
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info;
  info.threads = 256;
  info.tile_m = info.tile_n = info.tile_k = config.edge;
  info.shared_bytes = config.edge * (config.edge + 1) * size_of(signature.type);
  info.dependent_launch = arch.has_clusters();
  info.pointer_arrays = info.mirrors = true;
  info.cost = {.tile_cycles = 1800, .blocks_per_unit = 4};
  return info;
}

bool mirror_serves(const Architecture&, const Signature& signature) {
  return signature.triangle && signature.is_plain() && !signature.trans_a && !signature.trans_b;
}

KernelInfo mirror_record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info{.tile_m = config.edge,
                  .tile_n = config.edge,
                  .pointer_arrays = true,
                  .cost = {.tile_cycles = 2.0 * config.edge * config.edge}};
  if (!arch.is_gpu()) return info;
  info.threads = 256;
  info.shared_bytes = config.edge * (config.edge + 2) * size_of(signature.out_type);
  info.dependent_launch = arch.has_clusters();
  info.cost = {.tile_cycles = 1800, .blocks_per_unit = 4};
  return info;
}

}  // namespace

Family pack_family() {
  return Family("pack", Role::pack, parameters(), {.serves = serves, .reject = reject, .record = record});
}

Family mirror_family() {
  return Family("mirror", Role::mirror, parameters(),
                {.serves = mirror_serves, .reject = reject, .record = mirror_record});
}

}  // namespace gemmsmith
