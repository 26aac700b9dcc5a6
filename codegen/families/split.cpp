#include <fmt/core.h>

#include "codegen/families/pieces.h"
#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int lines = 32;
};

class Split : public FamilyOf<Config> {
 public:
  Split()
      : FamilyOf(
            {"split", Role::split, "codegen/kernels/split.hip"},
            {
                {"lines", "l", &Config::lines, {32, 64}},  // Rows of A or columns of B that a block takes.
            }) {}

  [[nodiscard]] bool serves(const Architecture& arch, const Signature& signature) const override {
    return has_pieces(signature) && (arch.is_hopper() || cdna_reads_pieces(arch, signature.type));
  }

  [[nodiscard]] std::string prologue(const Instance& instance) const override {
    return fmt::format("#define CHUNK {}\n", pieces_chunk(*instance.arch, instance.signature));
  }

 private:
  [[nodiscard]] KernelInfo record(const Config& config, const Architecture& arch,
                                  const Signature& signature) const override {
    KernelInfo info;
    info.math = signature.compute == Compute::tf32 ? Math::ieee : Math::split;
    info.threads = 256;
    info.tile_m = info.tile_n = config.lines;
    info.tile_k = pieces_chunk(arch, signature) / parts_of(signature.type);
    info.shared_bytes = config.lines * (info.tile_k + 1) * size_of(signature.type);
    info.dependent_launch = arch.has_clusters();
    info.pointer_arrays = info.mirrors = true;
    info.cost = {.tile_cycles = 3000,
                 .blocks_per_unit = info.shared_bytes > 64 << 10 && !is_complex(signature.type) ? 2 : 4};
    return info;
  }
};

}  // namespace

const Family& split_family() {
  static const Split family;
  return family;
}

}  // namespace gemmsmith
