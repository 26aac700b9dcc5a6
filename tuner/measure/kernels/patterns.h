// The test data: each value is a function of a seed and its place.
#pragma once

#include "tuner/measure/kernels/elements.h"

#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
#define MATH(name) name
#else
#define MATH(name) __builtin_##name
#endif

DEVICE u32 scramble(u32 x) {
  x = (x ^ x >> 16) * 0x9E3779B1u + 0x7F4A7C15u;
  x = (x ^ x >> 15) * 0x85EBCA77u;
  return x ^ x >> 14;
}

DEVICE u32 noise_at(u32 seed, Place at) {
  return scramble(scramble(scramble(scramble(seed) + at.member) + at.row) + at.column);
}

DEVICE double uniform(u32 noise) { return static_cast<int>(noise) * 0x1p-31 + scramble(noise) * 0x1p-63; }

DEVICE double gaussian(u32 noise) {
  const float radius = MATH(sqrtf)(-2 * MATH(logf)(((noise >> 9) + 0.5f) * 0x1p-23f));
  const double direction = MATH(cosf)(static_cast<float>(3.14159265 * uniform(scramble(noise))));
  return radius * direction;
}

DEVICE int sign(u32 noise) { return 1 - 2 * static_cast<int>(noise & 1); }

/// Never zero, so that every product counts.
DEVICE double small_integer(u32 noise) {
  return sign(noise) * static_cast<int>(1 + ((noise >> 16) * Task::kLargestInteger >> 16));
}

DEVICE double cancelling_integer(const Cancelling& rule, u32 seed, Place at) {
  if (rule.period == 1) return small_integer(noise_at(seed, at));
  const i64 k = rule.k_is_row ? at.row : at.column;
  const i64 line = rule.k_is_row ? at.column : at.row;
  // Each line keeps its own few terms, spread over all of K.
  const bool kept = rule.second_factor && ((k + scramble(line)) & (rule.period - 1)) == 0;
  if (rule.distance == 0 && rule.second_factor && !kept) return 0;
  const bool echo = !kept && k >= rule.distance && k < 2 * rule.distance;
  const double value = small_integer(noise_at(seed, {at.member, line, echo ? k - rule.distance : k}));
  return echo && rule.second_factor ? -value : value;
}

/// Unknowns fall into three levels, and depend only on lower ones, so solutions do not grow exponentially.
DEVICE double integer_triangle(u32 noise, Place at, bool imaginary) {
  if (at.row == at.column) return imaginary ? 0 : sign(noise);
  return scramble(at.row) % 3 > scramble(at.column) % 3 ? sign(noise) : 0;
}

DEVICE double near_identity(double departure, i64 order, u32 noise, Place at, bool imaginary) {
  if (at.row == at.column) return !imaginary + departure * uniform(noise);
  return departure * uniform(noise) / MATH(sqrtf)(static_cast<float>(order));
}

/// Softmax rows are left for the caller to normalise.
DEVICE double value_at(const Fill& fill, const View& view, Place at, bool imaginary) {
  const u32 seed = 2 * fill.seed + imaginary;
  if (fill.pattern == Pattern::integers) {
    const double integer = cancelling_integer(fill.cancelling, seed, at);
    return view.scales.data == nullptr ? integer : static_cast<float>(integer) / scale_at(view.scales, at);
  }
  const u32 noise = noise_at(seed, at);
  switch (fill.pattern) {
    case Pattern::gaussian:
      return gaussian(noise);
    case Pattern::relu:
      return most(gaussian(noise), 0.0);
    case Pattern::softmax:
      return imaginary ? 0 : MATH(expf)(static_cast<float>(4 * gaussian(noise)));
    case Pattern::near_identity:
      return near_identity(fill.departure, view.rows, noise, at, imaginary);
    case Pattern::integer_triangle:
      return integer_triangle(noise, at, imaginary);
    case Pattern::powers_of_two:
      return sign(noise) * static_cast<int>(1 << (noise >> 30)) * 0x1p-4;
    case Pattern::ones:
      return 1;
    default:
      return uniform(noise);
  }
}
