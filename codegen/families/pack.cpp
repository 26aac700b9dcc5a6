#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int edge = 64;
};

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

}  // namespace

Family pack_family() {
  const ParameterTable<Config> parameters = {
      {"edge", "e", &Config::edge, {32, 64}},  // Of the square that a block copies.
  };
  return Family("pack", Role::pack, parameters, {.serves = serves, .reject = reject, .record = record});
}

}  // namespace gemmsmith
