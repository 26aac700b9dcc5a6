#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int rows = 1;
};

bool serves(const Architecture& arch, const Signature& signature) {
  return arch.is_gpu() && signature.compute == Compute::standard && !signature.groups && !signature.trans_a &&
         !signature.trans_b;
}

const char* reject(const Config& config, const Architecture&, const Signature& signature) {
  if (config.rows > 1 && signature.activation == Activation::swiglu)
    return "row m / 2 need not start a vector";
  return config.rows * size_of(accumulator_of(signature.type)) > 16 ? "wider than one load" : nullptr;
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info;
  info.threads = 256;
  info.tile_m = info.threads * config.rows;
  info.align_d = config.rows == 1 ? 1 : config.rows * size_of(signature.out_type);
  info.dependent_launch = arch.has_clusters();
  info.pointer_arrays = true;
  // The widest sums and a triangle's mask do not fit the 64 registers that four blocks leave.
  const int blocks = signature.triangle && signature.type == Type::c64 ? 3 : 4;
  info.cost = {.macs_per_cycle = 16, .step_cycles = 60, .tile_cycles = 1000, .blocks_per_unit = blocks};
  return info;
}

}  // namespace

Family reduce_family() {
  const ParameterTable<Config> parameters = {
      {"rows", "r", &Config::rows, {1, 4}},  // Consecutive outputs of one thread.
  };
  return Family("reduce", Role::reduce, parameters, {.serves = serves, .reject = reject, .record = record});
}

}  // namespace gemmsmith
