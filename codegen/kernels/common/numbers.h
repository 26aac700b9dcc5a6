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
template <class R>
struct Complex {
  R re, im;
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

template <class T>
struct Traits {
  using Acc = float;
  using Real = float;
};
template <>
struct Traits<double> {
  using Acc = double;
  using Real = double;
};
template <>
struct Traits<i8> {
  using Acc = i32;
  using Real = i32;
};
template <>
struct Traits<i32> : Traits<i8> {};
template <class R>
struct Traits<Complex<R>> {
  using Acc = Complex<R>;
  using Real = R;
};

using In = TYPE;
using InB = TYPE_B;  ///< Of the same size, so B may move as In until it is multiplied.
using Out = OUT_TYPE;
using Acc = Traits<In>::Acc;      ///< The accumulator: the type of sums.
using Scalar = Traits<Out>::Acc;  ///< Of alpha, beta and the epilogue. It is Acc, unless i8 gives floats.
using Real = Traits<In>::Real;
constexpr bool kComplex = !kSame<Acc, Real>;
constexpr int kParts = kComplex ? 2 : 1;
/// Elements in a GPU's widest access.
constexpr int kWidest = 16 / sizeof(In);

/// To the type's accumulator.
template <class T>
DEVICE T widen(T value) {
  return value;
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

/// From the type's accumulator, rounding to nearest.
template <class T>
DEVICE T narrow(typename Traits<T>::Acc value) {
  return value;
}

#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
DEVICE float widen(f16 value) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}
template <>
DEVICE f16 narrow<f16>(float value) {
  f16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
  return half;
}
#else
DEVICE float widen(f16 value) { return bit_cast<_Float16>(value); }
template <>
DEVICE f16 narrow<f16>(float value) {
  return bit_cast<f16>(static_cast<_Float16>(value));
}
#endif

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

/// a * b + c
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
DEVICE float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return fma(a, b, c); }
#elif TARGET_CPU  // Fused where the instruction exists; the builtin would call a slow library elsewhere.
DEVICE float multiply_add(float a, float b, float c) { return a * b + c; }
DEVICE double multiply_add(double a, double b, double c) { return a * b + c; }
using Lanes = Real __attribute__((vector_size(TARGET_CPU)));
constexpr int kLanes = TARGET_CPU / sizeof(Real);
DEVICE Lanes multiply_add(Real a, Lanes b, Lanes c) { return a * b + c; }
#else
DEVICE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif
/// Wraps round.
DEVICE i32 multiply_add(i32 a, i32 b, i32 c) { return static_cast<u32>(a) * b + c; }
template <class R>
DEVICE Complex<R> multiply_add(Complex<R> a, Complex<R> b, Complex<R> c) {
  return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
          multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
}
template <class R>
DEVICE Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
DEVICE Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return multiply_add(a, b, Complex<R>{});
}

template <class T>
DEVICE bool is_zero(T value) {
  return value == 0;
}
template <class R>
DEVICE bool is_zero(Complex<R> value) {
  return value.re == 0 && value.im == 0;
}

template <class T>
DEVICE T conjugate_if(bool, T value) {
  return value;
}
template <class R>
DEVICE Complex<R> conjugate_if(bool wanted, Complex<R> value) {
  return {value.re, wanted ? -value.im : value.im};
}

template <class T>
DEVICE T real_part(T value) {
  return value;
}
template <class R>
DEVICE Complex<R> real_part(Complex<R> value) {
  return {value.re, 0};
}

/// A real number drops `im`.
template <class T = Acc>
DEVICE T make_number(typename Traits<T>::Real re, typename Traits<T>::Real im = 0) {
  if constexpr (kComplex) {
    return T{re, im};
  } else {
    return re;
  }
}
