// From sums to D: alpha, beta, bias and one rounding, or else partial sums for the reduce kernel.
#pragma once

#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"

/// One instruction, which NVIDIA's compiler would sometimes break up.
template <class T, int N>
DEVICE void store_global(T* to, const Vector<T, N>& values) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  if constexpr (sizeof(values) == 16) {
    const auto words = bit_cast<Vector<u32, 4>>(values);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(to), "r"(words.at[0]), "r"(words.at[1]), "r"(words.at[2]), "r"(words.at[3])
                 : "memory");
    return;
  }
#endif
  *reinterpret_cast<Vector<T, N>*>(to) = values;
}

/// `kRows` consecutive rows of one batch member. More than one need aligned C and D, and must all exist.
template <int kRows = 1>
class OutputRows {
 public:
  DEVICE OutputRows(const KernelArgs& args, Compute alpha, Compute beta, MemberRow at)
      : args_(args), alpha_(alpha), beta_(beta) {
    c_ = in_global_memory(is_zero(beta) ? nullptr : member_of<const Out>(args.c, at.member) + at.row);
    d_ = member_of<Out>(args.d, at.member) + at.row;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      bias_.at[i] = args.bias == nullptr ? Compute{} : widen(static_cast<const Out*>(args.bias)[at.row + i]);
    }
  }

  /// Columns count from this many further on, so that a loop can name them by constants.
  DEVICE void skip(i64 columns) {
    if (!is_zero(beta_)) c_ += columns * args_.c.ld;
    d_ += columns * args_.d.ld;
  }

  /// The addend of every column when beta is zero.
  DEVICE Vector<Compute, kRows> bias() const { return bias_; }

  /// What `store` adds the sums to. Fetch several columns before storing any: C may be D.
  DEVICE Vector<Compute, kRows> addend(i64 column) const {
    Vector<Out, kRows> old{};
    if (!is_zero(beta_)) old = *reinterpret_cast<const Vector<Out, kRows>*>(c_ + column * args_.c.ld);
    Vector<Compute, kRows> result;
#pragma unroll
    for (int i = 0; i < kRows; ++i) result.at[i] = multiply_add(beta_, widen(old.at[i]), bias_.at[i]);
    return result;
  }

  DEVICE void store(i64 column, const Vector<Compute, kRows>& sums,
                    const Vector<Compute, kRows>& addend) const {
    Vector<Out, kRows> result;
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      result.at[i] = narrow<Out>(multiply_add(alpha_, sums.at[i], addend.at[i]));
    store_global(d_ + column * args_.d.ld, result);
  }

 private:
  const KernelArgs& args_;
  Compute alpha_, beta_;
  Vector<Compute, kRows> bias_;
  const Out* c_;
  Out* d_;
};

/// Column 0 of a row's partial sums; columns are `args.m` apart.
DEVICE Compute* partials_of(const KernelArgs& args, int split, MemberRow at) {
  return in_global_memory(static_cast<Compute*>(args.partials)) +
         (split * args.batch + at.member) * args.n * args.m + at.row;
}
