// The epilogue of every family. A store path decides how values move; what they become is decided here.
#pragma once

#include "codegen/kernels/common/activation.h"
#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/scales.h"
#include "codegen/kernels/common/schedule.h"

/// alpha x scales x sum + (beta x C + bias). The store then applies `activate`, and rounds once.
/// The values are Scalars or, on the CPU, vectors of them.
struct Epilogue {
  static constexpr bool kScalesColumns = ScalesB::kKind == ScaleKind::vector;

  Scalar alpha, beta;

  /// If not, C must not be read.
  DEVICE bool reads_c() const { return !is_zero(beta); }
  /// The addend of a row's outputs when C is not read.
  DEVICE static Scalar bias_of(const KernelArgs& args, MemberRow at) {
    if (args.bias == nullptr) return Scalar{};
    return widen(static_cast<const Out*>(args.bias)[(kGrouped ? at.member * args.m : 0) + at.row]);
  }
  /// The same epilogue, with every scale that holds for this whole row folded into alpha.
  template <class T = Scalar>
  DEVICE Epilogue of_row(const KernelArgs& args, MemberRow at) const {
    if constexpr (kSame<T, float> && (ScalesA::kInEpilogue || ScalesB::kInEpilogue)) {
      if (is_zero(alpha)) return *this;
      const T of_b = kScalesColumns ? 1 : ScalesB(args).of_line(0);
      return {alpha * (T{ScalesA(args, at.member).of_line(at.row)} * of_b), beta};
    } else {
      return *this;
    }
  }
  /// B's scale for this column, which `of_row` could not fold into alpha.
  DEVICE float scale_of_column(const KernelArgs& args, i64 column) const {
    return kScalesColumns && !is_zero(alpha) ? ScalesB(args).of_line(column) : 1;
  }
  /// A sum as `finish` takes it.
  template <class T>
  DEVICE static Scalar scaled(T sum, float of_column) {
    using Wide = Either<kSame<T, i32>, float, T>;
    if constexpr (kScalesColumns) return static_cast<Wide>(sum) * of_column;
    if constexpr (!kScalesColumns) return static_cast<Scalar>(sum);
  }
  DEVICE auto addend(auto c, auto bias) const -> decltype(c) { return multiply_add(beta, c, bias); }
  DEVICE auto finish(auto sum, auto addend) const -> decltype(sum) {
    return multiply_add(alpha, sum, addend);
  }
};

DEVICE Epilogue epilogue_of(const KernelArgs& args) { return {alpha_of(args), beta_of(args)}; }

/// Whether every `kRun`th row of the matrix starts an aligned vector.
template <int kRun, class T = Out>
DEVICE bool holds_runs(const MatrixArg& matrix) {
  const u64 bytes =
      reinterpret_cast<u64>(matrix.data) | (matrix.ld | matrix.stride | matrix.offset) * sizeof(T);
  return !matrix.indirect && bytes % (kRun * sizeof(T)) == 0;
}

#if WITH_TRIANGLE
#include "codegen/kernels/common/triangle_mask.h"
#endif

/// The second output, as a matrix.
DEVICE MatrixArg aux_of(const KernelArgs& args) {
  constexpr int kFactor = kGated ? 2 : 1;
  return {args.aux, args.d.ld * kFactor, args.d.stride * kFactor, 0, args.d.indirect};
}

/// Alpha, beta and the bias on `kRows` consecutive rows of one batch member's product in global memory. More
/// than one need aligned C and D, and must all exist.
template <int kRows>
class PlainRows {
 public:
  using Values = Vector<Scalar, kRows>;

  DEVICE PlainRows(const KernelArgs& args, Epilogue epilogue, MemberRow at)
      : args_(args), epilogue_(epilogue) {
    c_ = in_global_memory(epilogue.reads_c() ? member_of<const Out>(args.c, at.member) + at.row : nullptr);
    d_ = member_of<Out>(args.d, at.member) + at.row;
#pragma unroll
    for (int i = 0; i < kRows; ++i) bias_.at[i] = Epilogue::bias_of(args, {at.member, at.row + i});
#if WITH_TRIANGLE
    const bool keeps_c = (args.k == 0 || is_zero(epilogue.alpha)) && is_zero(epilogue.beta + make_number(-1));
    mask_ = {args.d.structure, at.row, keeps_c && c_ == d_};
#endif
  }

  /// Columns count from this many further on, so that a loop can name them by constants.
  DEVICE void skip(i64 columns) {
    if (epilogue_.reads_c()) c_ += columns * args_.c.ld;
    d_ += columns * args_.d.ld;
#if WITH_TRIANGLE
    mask_.row -= columns;
#endif
  }

  /// The addend of every column when beta is zero.
  DEVICE Values bias() const { return bias_; }

  /// What `store` adds the sums to. Fetch several columns before storing any: C may be D.
  DEVICE Values addend(i64 column) const {
    Vector<Out, kRows> old{};
#if WITH_TRIANGLE
    if (epilogue_.reads_c()) old = mask_.load(c_ + column * args_.c.ld, column);
#else
    if (epilogue_.reads_c()) old = *reinterpret_cast<const Vector<Out, kRows>*>(c_ + column * args_.c.ld);
#endif
    Values result;
#pragma unroll
    for (int i = 0; i < kRows; ++i) result.at[i] = epilogue_.addend(widen(old.at[i]), bias_.at[i]);
    return result;
  }

  DEVICE void store(i64 column, const Vector<Acc, kRows>& sums, const Values& addend) const {
    Vector<Out, kRows> result;
#pragma unroll
    for (int i = 0; i < kRows; ++i) result.at[i] = narrow<Out>(epilogue_.finish(sums.at[i], addend.at[i]));
    write(column, result);
  }

 protected:
  DEVICE void write(i64 column, const Vector<Out, kRows>& result) const {
#if WITH_TRIANGLE
    mask_.store(d_ + column * args_.d.ld, column, result);
#else
    store_global(d_ + column * args_.d.ld, result);
#endif
  }

  const KernelArgs& args_;
  Epilogue epilogue_;

 private:
  Values bias_;
  const Out* c_;
  Out* d_;
#if WITH_TRIANGLE
  TriangleMask<kRows> mask_;
#endif
};

// Plain kernels are spared the rest: it would vanish from their code, but slow their compiles by 5%.
#if WITH_FUSION
#include "codegen/kernels/common/fused_rows.h"
#else
template <int kRows = 1>
using OutputRows = PlainRows<kRows>;
#endif

/// Column 0 of a row's partial sums, which split-K leaves for the reduce kernel; columns are `args.m` apart.
DEVICE Acc* partials_of(const KernelArgs& args, int slice, MemberRow at) {
  return in_global_memory(static_cast<Acc*>(args.partials)) +
         (slice * args.batch + at.member) * args.n * args.m + at.row;
}
