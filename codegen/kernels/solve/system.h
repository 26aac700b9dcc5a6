// Every triangular solve seen as L X = alpha B, with L lower triangular. A right side is transposed, and an
// upper triangle is read backwards.
#pragma once

#include "codegen/kernels/common/operands.h"

template <class T>
struct Strided {
  T* first;
  i64 row_step, column_step;

  DEVICE T& operator()(i64 row, i64 column) const { return first[row * row_step + column * column_step]; }
};

/// The diagonal block, and the strip of up to STRIP right-hand sides that one block solves for.
struct System {
  Strided<const In> l;  ///< Not yet conjugated. Its address means nothing if alpha is zero.
  Strided<In> x;        ///< B, until X replaces it.
  int order, columns;
  Acc alpha;
  bool conjugated, unit;
};

DEVICE System system_of(const KernelArgs& args, u32 block) {
  const u32 member = block / args.tiles_n;
  const i64 first_column = i64{block % args.tiles_n} * STRIP;
  const int order = args.k;
  const Acc alpha = alpha_of(args);

  const bool right = args.d.transposed != 0, flipped = (args.a.transposed != 0) != right;
  Strided<const In> l{is_zero(alpha) ? nullptr : member_of<const In>(args.a, member), flipped ? args.a.ld : 1,
                      flipped ? 1 : args.a.ld};
  Strided<In> x{member_of<In>(args.d, member), right ? args.d.ld : 1, right ? 1 : args.d.ld};
  x.first += first_column * x.column_step;
  if (((args.a.structure & kLower) != 0) == flipped) {
    l = {l.first + (order - 1) * (l.row_step + l.column_step), -l.row_step, -l.column_step};
    x = {x.first + (order - 1) * x.row_step, -x.row_step, x.column_step};
  }
  const int columns = least<i64>(STRIP, (right ? args.m : args.n) - first_column);
  return {l, x, order, columns, alpha, args.a.conjugated != 0, (args.a.structure & kUnitDiagonal) != 0};
}

DEVICE auto reciprocal(auto value) { return 1 / value; }
/// By Smith's method, since the squared modulus may overflow.
template <class R>
DEVICE Complex<R> reciprocal(Complex<R> value) {
  const bool mostly_real = most(value.re, -value.re) >= most(value.im, -value.im);
  const R large = mostly_real ? value.re : value.im, small = mostly_real ? value.im : value.re;
  const R ratio = small / large;
  const R scale = 1 / multiply_add(small, ratio, large);
  return mostly_real ? Complex<R>{scale, -ratio * scale} : Complex<R>{ratio * scale, -scale};
}
