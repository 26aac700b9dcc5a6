#include <fmt/core.h>

#include "codegen/families/pieces.h"
#include "codegen/family.h"

namespace gemmsmith {
namespace {

struct Config {
  int lines = 32;
};

bool serves(const Architecture& arch, const Signature& signature) {
  return has_pieces(signature) && (arch.is_hopper() || cdna_reads_pieces(arch, signature.type));
}

std::string prologue(const Config&, const Architecture& arch, const Signature& signature) {
  return fmt::format("#define CHUNK {}\n", pieces_chunk(arch, signature));
}

KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature) {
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

}  // namespace

Family split_family() {
  const ParameterTable<Config> parameters = {
      {"lines", "l", &Config::lines, {32, 64}},  // Rows of A or columns of B that a block takes.
  };
  return Family("split", Role::split, parameters, {.serves = serves, .record = record, .prologue = prologue});
}

}  // namespace gemmsmith
