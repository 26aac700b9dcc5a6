// The parameters and Rules of the wgmma family, on which the modular family builds.
#pragma once

#include "codegen/family.h"

namespace gemmsmith::wgmma {

constexpr int kSlabRows = 64, kLineBytes = 128;

struct Config {
  int tile_m = 128;
  int tile_n = 256;
  int pingpong = 0;
  int cluster_m = 1;
  int cluster_n = 1;
  int hold = 0;
};

/// Whether the kernel can store a Gram matrix's tiles on both sides of the diagonal.
inline bool mirrors(const Signature& signature) { return signature.triangle && is_half(signature.out_type); }

/// What follows from the parameters. codegen/kernels/wgmma/shape.h lays shared memory out to match.
struct Geometry {
  Geometry(const Config& config, const Architecture& arch, const Signature& signature);

  int pieces;     ///< Of FP16, for each FP32 value; 0 if the kernel reads the operands themselves.
  bool promotes;  ///< Drains FP8 sums into FP32 after each step.
  bool gated, a_k_major, b_k_major;
  bool swaps;     ///< See kernels/wgmma/swapped.h.
  int most_cuts;  ///< See kernels/wgmma/multiply_narrowed.h.
  int step_k;
  int consumers, slabs;
  int store_columns = 8, staged_boxes = 0;
  int panel_columns, staging_bytes, scales_bytes = 0;
  int stages, shared_bytes;
  int sum_registers;        ///< What a consumer thread keeps from step to step.
  int scale_registers = 0;  ///< Beside those: the scales of its columns.
  int producer_registers;
  bool sums_in_cluster;

 private:
  void choose_boxes(const Config& config, int widest);
  void lay_out(const Config& config, const Architecture& arch, const Signature& signature);

  int boxes_ = 0;  ///< Of one warpgroup.
};

ParameterTable<Config> parameters();
const char* reject(const Config& config, const Architecture& arch, const Signature& signature);
KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature);
std::string prologue(const Config& config, const Architecture& arch, const Signature& signature);

}  // namespace gemmsmith::wgmma
