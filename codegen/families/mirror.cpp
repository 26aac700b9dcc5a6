#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int edge = 64;
};

class Mirror : public FamilyOf<Config> {
 public:
  Mirror()
      : FamilyOf({"mirror", Role::mirror, "codegen/kernels/mirror.hip"},
                 {
                     {"edge", "e", &Config::edge, {32, 64}},  // Of the square that a block copies.
                 }) {}

  [[nodiscard]] bool serves(const Architecture&, const Signature& signature) const override {
    return signature.triangle && signature.is_plain() && !signature.trans_a && !signature.trans_b;
  }

 private:
  [[nodiscard]] const char* reject(const Config& config, const Architecture&,
                                   const Signature& signature) const override {
    return (config.edge == 64) == (size_of(signature.out_type) <= 4) ? nullptr
                                                                     : "the edge suits another type";
  }

  [[nodiscard]] KernelInfo record(const Config& config, const Architecture& arch,
                                  const Signature& signature) const override {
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
};

}  // namespace

const Family& mirror_family() {
  static const Mirror family;
  return family;
}

}  // namespace gemmsmith
