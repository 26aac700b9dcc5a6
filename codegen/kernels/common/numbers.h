// The element types, and the little arithmetic that kernels need. The generator defines TYPE, TYPE_B and
// OUT_TYPE.
#pragma once

#include "codegen/kernels/common/platform.h"

struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
/// Where an FP8 type keeps what is not a number: at the top exponent with Inf, in its last value alone, or in
/// the place of -0, which also raises the exponent's bias by one.
enum class Specials { ieee, finite, fnuz };
template <int kFractionBits, Specials>
struct Float8 {
  unsigned char bits;
};
using f8e4m3 = Float8<3, Specials::finite>;
using f8e5m2 = Float8<2, Specials::ieee>;
using f8e4m3fnuz = Float8<3, Specials::fnuz>;
using f8e5m2fnuz = Float8<2, Specials::fnuz>;
using i8 = signed char;
using i32 = int;
using f32 = float;
using f64 = double;

/// a * b + c
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
DEVICE float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return fma(a, b, c); }
#elif TARGET_CPU  // Fused where the instruction exists; the builtin would call a slow library elsewhere.
DEVICE float multiply_add(float a, float b, float c) { return a * b + c; }
DEVICE double multiply_add(double a, double b, double c) { return a * b + c; }
#else
DEVICE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif
/// Wraps round.
DEVICE i32 multiply_add(i32 a, i32 b, i32 c) { return static_cast<u32>(a) * b + c; }

DEVICE bool is_zero(auto value) { return value == 0; }
DEVICE auto conjugate_if(bool, auto value) { return value; }
DEVICE auto real_part(auto value) { return value; }

template <class R>
struct Complex {
  R re, im;

  friend DEVICE Complex multiply_add(Complex a, Complex b, Complex c) {
    return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
            multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
  }
  friend DEVICE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend DEVICE Complex operator*(Complex a, Complex b) { return multiply_add(a, b, Complex{}); }
  friend DEVICE Complex operator-(Complex z) { return {-z.re, -z.im}; }
  friend DEVICE bool is_zero(Complex z) { return z.re == 0 && z.im == 0; }
  friend DEVICE Complex conjugate_if(bool wanted, Complex z) { return {z.re, wanted ? -z.im : z.im}; }
  friend DEVICE Complex real_part(Complex z) { return {z.re, 0}; }
};
using c32 = Complex<float>;
using c64 = Complex<double>;

template <class A, class B>
constexpr bool kSame = false;
template <class A>
constexpr bool kSame<A, A> = true;

template <class T>
constexpr bool kIsHalf = kSame<T, f16> || kSame<T, bf16>;

template <bool kFirst, class First, class Second>
struct Conditional {
  using Type = First;
};
template <class First, class Second>
struct Conditional<false, First, Second> {
  using Type = Second;
};
template <bool kFirst, class First, class Second>
using Either = typename Conditional<kFirst, First, Second>::Type;

/// To the type's accumulator: the type of its sums.
DEVICE auto widen(auto value) { return value; }
DEVICE float widen(f16 value) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  return bit_cast<_Float16>(value);
#endif
}
DEVICE float widen(bf16 value) { return bit_cast<float>(u32{value.bits} << 16); }
DEVICE i32 widen(i8 value) { return value; }
template <int kFractionBits, Specials kSpecials>
DEVICE float widen(Float8<kFractionBits, kSpecials> value) {
  constexpr int kOne = 1 << kFractionBits, kBias = 64 / kOne - (kSpecials == Specials::fnuz ? 0 : 1);
  const int magnitude = value.bits & 0x7F, exponent = most(magnitude / kOne, 1);
  const u32 sign = u32{value.bits} >> 7 << 31;
  if (kSpecials == Specials::ieee && magnitude >= 0x7C)
    return bit_cast<float>(sign | 0x70000000 | magnitude << 21);
  if (kSpecials == Specials::fnuz ? value.bits == 0x80 : magnitude == 0x7F)
    return bit_cast<float>(0x7FC00000);
  const float last_place = bit_cast<float>(sign | (127 + exponent - kBias - kFractionBits) << 23);
  return static_cast<float>(magnitude - (exponent - 1) * kOne) * last_place;
}

template <class T>
using AccOf = decltype(widen(T{}));
template <class T>
using RealOf = Either<kSame<T, c32>, f32, Either<kSame<T, c64>, f64, T>>;

using In = TYPE;
using InB = TYPE_B;  ///< Of the same size, so B may move as In until it is multiplied.
using Out = OUT_TYPE;
using Acc = AccOf<In>;
using Scalar = AccOf<Out>;  ///< Of alpha, beta and the epilogue. It is Acc, unless i8 gives floats.
using Real = RealOf<Acc>;
constexpr bool kComplex = !kSame<Acc, Real>;
constexpr int kParts = kComplex ? 2 : 1;
/// Elements in a GPU's widest access.
constexpr int kWidest = 16 / sizeof(In);

/// From the type's accumulator, rounding to nearest.
template <class T>
DEVICE T narrow(AccOf<T> value) {
  return value;
}

template <>
DEVICE f16 narrow<f16>(float value) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  f16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
  return half;
#else
  return bit_cast<f16>(static_cast<_Float16>(value));
#endif
}

template <>
DEVICE bf16 narrow<bf16>(float value) {
#if TARGET_SM >= 80 && !defined(GEMMSMITH_EMULATED)
  bf16 rounded;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(value));
  return rounded;
#else
  if (value != value) return {0x7FC0};
  const u32 bits = bit_cast<u32>(value);
  return {static_cast<u16>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)};
#endif
}

/// N outputs, from `value_at(i)`.
template <int N>
DEVICE Vector<Out, N> narrowed(auto value_at) {
  return vector_of<N>([&](int i) { return narrow<Out>(value_at(i)); });
}

/// A real number drops `im`.
template <class T = Acc>
DEVICE T make_number(RealOf<T> re, RealOf<T> im = 0) {
  if constexpr (kComplex) {
    return T{re, im};
  } else {
    return re;
  }
}

#if TARGET_CPU
using Lanes = Real __attribute__((vector_size(TARGET_CPU)));
constexpr int kLanes = TARGET_CPU / sizeof(Real);
DEVICE Lanes multiply_add(Real a, Lanes b, Lanes c) { return a * b + c; }
#endif
