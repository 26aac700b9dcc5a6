// GEMM on the matrix units of AMD and NVIDIA. Each wave sums a WAVE_M by WAVE_N patch, and K_GROUPS groups of
// waves share out each K step. This file only multiplies; tiled/block.h tells how a tile is loaded and
// stored.
#include "codegen/kernels/mma/fragments.h"
#include "codegen/kernels/tiled/block.h"

/// A wave's sums; see tiled/block.h. `Instruction` is always TheAtom: as a template parameter, it need have
/// the members of split FP32 only if it splits. `kCoarse` picks its cheaper form, which long sums can afford.
template <class Instruction, bool kCoarse>
class MmaProduct {
  using FragmentA = Fragment<OperandA, TILE_M, WAVE_M>;
  using FragmentB = Fragment<OperandB, TILE_N, WAVE_N>;
  static constexpr int kStack = TheAtom::kStackA;
  static constexpr int kAtomsM = FragmentA::kSlots / kStack, kAtomsN = FragmentB::kSlots;
  static constexpr int kGroupDepth = TILE_K / K_GROUPS;
  static constexpr u32 kWavesM = TILE_M / WAVE_M, kWavesN = TILE_N / WAVE_N;

  using Sums = Vector<Real, kStack * TheAtom::kSums>;

 public:
  using LayoutA = FragmentA::Layout;
  using LayoutB = FragmentB::Layout;
  using Run = Vector<Acc, FragmentA::kWidth>;
  static constexpr int kChunks = kGroupDepth / kChunkDepth;
  static constexpr bool kGuarded = TheAtom::kSplits || RELAXED;
  static constexpr bool kSwapsFloats = false;

  struct Fragments {
    FragmentA a;
    FragmentB b;
  };

  DEVICE explicit MmaProduct(const KernelArgs& args)
      : conjugate_a_(OperandA::is_conjugated(args)), conjugate_b_(OperandB::is_conjugated(args)) {}

  DEVICE int group() const { return K_GROUPS == 1 ? 0 : wave() / (kWavesM * kWavesN); }

  DEVICE int origin_a() const { return FragmentA::origin(lane(), first_row(), group() * kGroupDepth); }
  DEVICE int origin_b() const { return FragmentB::origin(lane(), first_column(), group() * kGroupDepth); }

  DEVICE Fragments read(const In* a, const In* b, int chunk) const {
    Fragments fragments;
    fragments.a.read(a, chunk);
    fragments.b.read(b, chunk);
    return fragments;
  }

  /// The matrix unit truncates its sums. So split FP32 sums each step from zero, and drains that into totals
  /// that round to nearest.
  DEVICE void multiply(const Fragments& fragments, int chunk) {
    if constexpr (Instruction::kSplits) {
      if (chunk == 0) for_each_sum([&](int part, int i, int j, int e) { step_sums_[part][i][j].at[e] = 0; });
      multiply_into<In>(step_sums_, fragments);
      if (chunk == kChunks - 1) drain();
    } else {
      multiply_into<In>(sums_, fragments);
    }
  }

#if TARGET_SM
  /// Whether any sum of the block is not finite. It is also a barrier.
  DEVICE bool block_needs_redo() const {
    Real probes[4] = {};
    for_each_sum([&](int part, int i, int j, int e) {
      probes[e] = multiply_add(sums_[part][i][j].at[e], Real{0}, probes[e]);
    });
    return any_in_block(probes[0] + probes[1] + probes[2] + probes[3] != 0);
  }
#endif

  /// Calls `visit(row, column, sums)` for each run of sums down a column.
  DEVICE void for_each_run(auto visit) const {
    constexpr int kWidth = FragmentA::kWidth;
#pragma unroll
    for (int j = 0; j < kAtomsN; ++j) {
#pragma unroll
      for (int e = 0; e < TheAtom::kSums; ++e) {
#pragma unroll
        for (int slot = 0; slot < FragmentA::kSlots; slot += kWidth) {
          Run run;
#pragma unroll
          for (int i = 0; i < kWidth; ++i) run.at[i] = sum(slot + i, j, e);
          visit(first_row() + FragmentA::line_at(slot, TheAtom::sum_row(lane(), e)),
                first_column() + FragmentB::line_at(j, TheAtom::sum_column(lane(), e)), run);
        }
      }
    }
  }

 private:
  using Patch = Sums[kAtomsM][kAtomsN];

  static DEVICE u32 lane() { return static_cast<u32>(thread_index()) % WAVE_SIZE; }
  static DEVICE u32 wave() { return static_cast<u32>(thread_index()) / WAVE_SIZE; }
  static DEVICE int first_row() { return wave() % kWavesM * WAVE_M; }
  static DEVICE int first_column() { return wave() / kWavesM % kWavesN * WAVE_N; }

  static DEVICE void for_each_sum(auto visit) {
#pragma unroll
    for (int atom = 0; atom < kParts * kAtomsM * kAtomsN; ++atom) {
#pragma unroll
      for (int e = 0; e < kStack * TheAtom::kSums; ++e) {
        visit(atom / (kAtomsM * kAtomsN), atom / kAtomsN % kAtomsM, atom % kAtomsN, e);
      }
    }
  }

  static DEVICE void add_product(Patch& sums, const Fragments& fragments, auto part_a, auto part_b) {
#pragma unroll
    for (int k = 0; k < TheAtom::kRun; k += TheAtom::kValues) {
#pragma unroll
      for (int i = 0; i < kAtomsM; ++i) {
        Values a[kStack];
#pragma unroll
        for (int s = 0; s < kStack; ++s) a[s] = fragments.a.values(i * kStack + s, k, part_a);
#pragma unroll
        for (int j = 0; j < kAtomsN; ++j) {
          const Values b = fragments.b.values(j, k, part_b);
          if constexpr (kCoarse) {
            Instruction::multiply_coarsely(sums[i][j], a, b);
          } else {
            Instruction::multiply(sums[i][j], a, b);
          }
        }
      }
    }
  }

  template <class T>
  DEVICE void multiply_into(Patch (&sums)[kParts], const Fragments& fragments) const {
    if constexpr (kComplex) {
      // conj(a) b is conj(a conj(b)), so only B's signs change here, and `sum` does the rest.
      const bool flipped = conjugate_a_ != conjugate_b_;
      const auto real = [](T x) { return x.re; };
      const auto imaginary = [](T x) { return x.im; };
      add_product(sums[0], fragments, real, real);
      add_product(sums[kParts - 1], fragments, imaginary, real);
      add_product(sums[0], fragments, imaginary, [&](T x) { return conjugate_if(!flipped, x).im; });
      add_product(sums[kParts - 1], fragments, real, [&](T x) { return conjugate_if(flipped, x).im; });
    } else {
      const auto whole = [](T x) { return x; };
      add_product(sums[0], fragments, whole, whole);
    }
  }

  DEVICE void drain() {
    for_each_sum([&](int part, int i, int j, int e) {
      Real& total = sums_[part][i][j].at[e];
      total = multiply_add(step_sums_[part][i][j].at[e], Instruction::kUnlift, total);
    });
  }

  DEVICE Acc sum(int slot, int j, int e) const {
    const int i = slot / kStack, at = slot % kStack * TheAtom::kSums + e;
    return conjugate_if(conjugate_a_, make_number(sums_[0][i][j].at[at], sums_[kParts - 1][i][j].at[at]));
  }

  bool conjugate_a_, conjugate_b_;
  Patch sums_[kParts] = {};
  Patch step_sums_[kParts];
};

template <class Instruction>
DEVICE void compute(const KernelArgs& args, u32 block) {
  // Tiles with many K groups wait for memory, not for multiplies.
  if constexpr (Instruction::kSplits && K_GROUPS < 4) {
    if (Instruction::may_be_coarse(args)) {
      return compute_tile<MmaProduct<Instruction, true>>(args, block, STAGGER);
    }
  }
  compute_tile<MmaProduct<Instruction, false>>(args, block, STAGGER);
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  compute<TheAtom>(args, XCDS == 1 ? block_number(args) : block_number_by_die(args));
}
