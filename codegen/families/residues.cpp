// The families of the residues plan.
#include <fmt/core.h>

#include "codegen/families/moduli.h"
#include "codegen/families/wgmma.h"
#include "solutiondb/residue_args.h"

namespace gemmsmith {
namespace {

using wgmma::Config;

bool has_residues(const Architecture& arch, const Signature& signature) {
  return arch.is_hopper() && can_emulate(signature.type) && signature.is_plain() && !signature.trans_a &&
         !signature.trans_b;
}

/// A modular kernel is a wgmma kernel for INT8, with other stores. Its own signature is the problem's.
Signature on_bytes(const Signature& signature) {
  return {Type::i8, Type::i32, true, false, signature.triangle};
}

const char* modular_reject(const Config& config, const Architecture& arch, const Signature& signature) {
  return wgmma::reject(config, arch, on_bytes(signature));
}

KernelInfo modular_record(const Config& config, const Architecture& arch, const Signature& signature) {
  KernelInfo info = wgmma::record(config, arch, on_bytes(signature));
  info.math = Math::emulate;
  info.align_a = info.align_b = info.max_cluster_splits = 1;
  info.writes_partials = info.pointer_arrays = false;
  return info;
}

std::string modular_prologue(const Config& config, const Architecture& arch, const Signature& signature) {
  std::string macros;
  const auto redefine = [&macros](const char* key, const auto& value) {
    macros += fmt::format("#undef {0}\n#define {0} {1}\n", macro_of(key), value);
  };
  redefine("type", "i8");
  redefine("type_b", "i8");
  redefine("out_type", "i32");
  redefine("trans_a", 1);
  for (const auto& row : wgmma::parameters()) redefine(row.key, config.*row.field);
  return macros + wgmma::prologue(config, arch, on_bytes(signature)) + moduli_macros(signature.type);
}

/// One of the passes around the products. They are bound by memory, and have nothing to tune.
template <KernelInfo (*shape)(const Signature&)>
Family pass_family(Role role) {
  const auto record = [](const Config&, const Architecture&, const Signature& signature) {
    KernelInfo info = shape(signature);
    info.math = Math::emulate;
    info.dependent_launch = info.mirrors = true;
    return info;
  };
  const auto prologue = [](const Config&, const Architecture&, const Signature& signature) {
    return fmt::format("#define LINES {}\n", shape(signature).tile_m) + moduli_macros(signature.type);
  };
  return Family(std::string(name_of(role)), role, ParameterTable<Config>{},
                {.serves = has_residues, .record = record, .prologue = prologue});
}

KernelInfo norms_shape(const Signature&) {
  return {.tile_m = 8,
          .tile_k = 512,
          .threads = 512,
          .shared_bytes = 512 * size_of(Type::c64),
          .cost = {.macs_per_cycle = 16, .step_cycles = 1000, .tile_cycles = 1500, .blocks_per_unit = 2}};
}

KernelInfo residues_shape(const Signature& signature) {
  const int lines = 32 / parts_of(signature.type), step = 128;
  return {.tile_m = lines,
          .tile_k = step,
          .threads = 256,
          .shared_bytes = lines * (step + 1) * size_of(signature.type),
          .cost = {.macs_per_cycle = 1.0 / parts_of(signature.type),
                   .step_cycles = 6000,
                   .tile_cycles = 500,
                   .blocks_per_unit = 3}};
}

KernelInfo rebuild_shape(const Signature& signature) {
  return {
      .tile_m = kCellRows,
      .tile_n = kCellColumns,
      .threads = kCellRows * kCellColumns / 4,
      .shared_bytes = (is_complex(signature.type) ? kComplexPlanes : kRealPlanes) * kCellRows * kCellColumns,
      .cost = {.tile_cycles = 3000, .blocks_per_unit = is_complex(signature.type) ? 3 : 4}};
}

}  // namespace

Family modular_family() {
  // wgmma's other parameters have their presets.
  const ParameterTable<Config> parameters = {
      {"tile_n", "n", &Config::tile_n, {128, 160, 256}},
      {"pingpong", "p", &Config::pingpong, {0, 1}},
      {"cluster_m", "cm", &Config::cluster_m, {1, 2}},
  };
  return Family("modular", Role::modular, parameters,
                {.serves = has_residues,
                 .reject = modular_reject,
                 .record = modular_record,
                 .prologue = modular_prologue});
}

Family norms_family() { return pass_family<norms_shape>(Role::norms); }
Family residues_family() { return pass_family<residues_shape>(Role::residues); }
Family rebuild_family() { return pass_family<rebuild_shape>(Role::rebuild); }

}  // namespace gemmsmith
