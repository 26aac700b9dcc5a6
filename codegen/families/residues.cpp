// The families of the residues plan.
#include <fmt/core.h>

#include <algorithm>

#include "codegen/families/moduli.h"
#include "codegen/family.h"
#include "solutiondb/residue_args.h"

namespace gemmsmith {

const Family& wgmma_family();

namespace {

bool has_residues(const Architecture& arch, const Signature& signature) {
  return arch.is_hopper() && can_emulate(signature.type) && signature.is_plain() && !signature.trans_a &&
         !signature.trans_b;
}

/// A wgmma kernel for INT8, with other stores. Its signature is the problem's.
class Modular : public Family {
 public:
  Modular() : Family({"modular", Role::modular, "codegen/kernels/modular.hip"}) {
    parameters_ = {
        {"tile_n", "n", {128, 160, 256}, 256}, {"pingpong", "p", {0, 1}, 0}, {"cluster_m", "cm", {1, 2}, 1}};
  }

  [[nodiscard]] bool serves(const Architecture& arch, const Signature& signature) const override {
    return has_residues(arch, signature);
  }

  [[nodiscard]] const char* why_illegal(const Instance& instance) const override {
    return wgmma_family().why_illegal(on_bytes(instance));
  }

  [[nodiscard]] KernelInfo describe(const Instance& instance) const override {
    KernelInfo info = wgmma_family().describe(on_bytes(instance));
    info.math = Math::emulate;
    info.align_a = info.align_b = info.max_cluster_splits = 1;
    info.writes_partials = info.pointer_arrays = false;
    return info;
  }

  [[nodiscard]] std::string prologue(const Instance& instance) const override {
    const Instance bytes = on_bytes(instance);
    std::string macros;
    const auto redefine = [&macros](std::string macro, const auto& value) {
      std::ranges::transform(macro, macro.begin(), [](unsigned char c) { return std::toupper(c); });
      macros += fmt::format("#undef {0}\n#define {0} {1}\n", macro, value);
    };
    redefine("type", "i8");
    redefine("type_b", "i8");
    redefine("out_type", "i32");
    redefine("trans_a", 1);
    for (size_t i = 0; i < bytes.values.size(); ++i)
      redefine(wgmma_family().parameters()[i].key, bytes.values[i]);
    return macros + wgmma_family().prologue(bytes) + moduli_macros(instance.signature.type);
  }

 private:
  /// The parameters that this family lacks have their presets.
  [[nodiscard]] Instance on_bytes(const Instance& instance) const {
    Instance bytes{instance.arch, {Type::i8, Type::i32, true, false, instance.signature.triangle}, {}};
    for (const Parameter& parameter : wgmma_family().parameters()) {
      const auto own = std::ranges::find(parameters_, parameter.key, &Parameter::key);
      bytes.values.push_back(own == parameters_.end() ? parameter.preset
                                                      : instance.values[own - parameters_.begin()]);
    }
    return bytes;
  }
};

/// One of the passes around the products. They are bound by memory, and have nothing to tune.
class Pass : public Family {
 public:
  Pass(Role role, KernelInfo (*shape)(const Signature&))
      : Family({std::string(name_of(role)), role, fmt::format("codegen/kernels/{}.hip", name_of(role))}),
        shape_(shape) {}

  [[nodiscard]] bool serves(const Architecture& arch, const Signature& signature) const override {
    return has_residues(arch, signature);
  }
  [[nodiscard]] const char* why_illegal(const Instance&) const override { return nullptr; }

  [[nodiscard]] KernelInfo describe(const Instance& instance) const override {
    KernelInfo info = shape_(instance.signature);
    info.math = Math::emulate;
    info.dependent_launch = info.mirrors = true;
    return info;
  }

  [[nodiscard]] std::string prologue(const Instance& instance) const override {
    return fmt::format("#define LINES {}\n", shape_(instance.signature).tile_m) +
           moduli_macros(instance.signature.type);
  }

 private:
  KernelInfo (*shape_)(const Signature&);
};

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

const Family& modular_family() {
  static const Modular family;
  return family;
}

const Family& norms_family() {
  static const Pass family(Role::norms, norms_shape);
  return family;
}

const Family& residues_family() {
  static const Pass family(Role::residues, residues_shape);
  return family;
}

const Family& rebuild_family() {
  static const Pass family(Role::rebuild, rebuild_shape);
  return family;
}

}  // namespace gemmsmith
