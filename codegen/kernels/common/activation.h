// The activations, in FP32. docs/precision.md bounds their error.
#pragma once

#include "codegen/kernels/common/numbers.h"

enum class ActivationKind { none, relu, gelu, gelu_tanh, silu, swiglu };
constexpr ActivationKind kActivation = ActivationKind::ACTIVATION;
/// Row r of D then comes from two rows of the product: the gate r, and r + m / 2.
constexpr bool kGated = kActivation == ActivationKind::swiglu;

#if WITH_FUSION
// One instruction each on a GPU, good to two units in the last place.
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
DEVICE float two_to_the(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
DEVICE float reciprocal_of(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#elif TARGET_GFX && !defined(GEMMSMITH_EMULATED) && __clang_major__ >= 17
DEVICE float two_to_the(float x) { return __builtin_amdgcn_exp2f(x); }
DEVICE float reciprocal_of(float x) { return __builtin_amdgcn_rcpf(x); }
#else
DEVICE float two_to_the(float x) { return __builtin_exp2f(x); }
DEVICE float reciprocal_of(float x) { return 1 / x; }
#endif

/// NaN stays NaN.
DEVICE float relu(float x) {
#if TARGET_SM >= 80 && !defined(GEMMSMITH_EMULATED)
  asm("max.NaN.f32 %0, %0, 0f00000000;" : "+f"(x));
  return x;
#else
  return x < 0 ? 0 : x;
#endif
}

/// x Phi(x) = relu(x) - |x| Phi(-|x|), which never cancels. The polynomial is a fit of log2 Phi(-t).
DEVICE float gelu(float x) {
  constexpr float kTerms[] = {
      2.88333613e-05F, -0.000717507792F, 0.00787871052F, -0.0530733913F, -0.45902589F, -1.15112352F, -1};
  const float magnitude = bit_cast<float>(bit_cast<u32>(x) & 0x7FFFFFFF);
  const float t = least(magnitude, 16.0F);  // From there on the tail is below 2^-100.
  float exponent = kTerms[0];
#pragma unroll
  for (u32 i = 1; i < sizeof kTerms / sizeof(float); ++i) exponent = multiply_add(exponent, t, kTerms[i]);
  return multiply_add(-t, two_to_the(exponent), relu(x));
}

/// x times the logistic function of `-exponent * ln 2`.
DEVICE float times_logistic(float x, float exponent) { return x * reciprocal_of(1 + two_to_the(exponent)); }
DEVICE float silu(float x) { return times_logistic(x, -1.44269504F * x); }
/// (1 + tanh u) / 2 is the logistic function of 2u.
DEVICE float gelu_tanh(float x) {
  return times_logistic(x, x * multiply_add(-0.102943239F, x * x, -2.30220820F));
}

template <class T>
DEVICE T activate(T x) {
  if constexpr (kSame<T, float>) {
    if (kActivation == ActivationKind::relu) return relu(x);
    if (kActivation == ActivationKind::gelu) return gelu(x);
    if (kActivation == ActivationKind::gelu_tanh) return gelu_tanh(x);
    if (kActivation == ActivationKind::silu || kGated) return silu(x);
  }
  return x;
}
#else
static_assert(kActivation == ActivationKind::none, "the generator must define WITH_FUSION");
DEVICE auto activate(auto x) { return x; }
#endif
