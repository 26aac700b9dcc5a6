// Reading and writing single elements. It repeats on purpose what the families have: a checker that shared
// their conversions or indexing would share their mistakes.
#pragma once

#include "codegen/kernels/common/platform.h"
#include "tuner/measure/kernels/task.h"

using namespace gemmsmith::measure;

struct Number {
  double re, im;
};

struct Place {
  i64 member, row, column;
};

constexpr u32 kHalfBiasGap = (127 - 15) << 23;

DEVICE float from_half(u32 bits) {
  const u32 magnitude = bits & 0x7FFF;
  float value = bit_cast<float>(magnitude < 0x7C00 ? (magnitude << 13) + kHalfBiasGap : 0x7FC00000);
  if (magnitude < 0x400) value = magnitude * 0x1p-24f;
  return bits & 0x8000 ? -value : value;
}

/// Truncates. The value must be within FP16's range.
DEVICE u16 to_half(float value) {
  const float size = value < 0 ? -value : value;
  const u32 magnitude =
      size < 0x1p-14f ? static_cast<u32>(size * 0x1p24f) : (bit_cast<u32>(size) - kHalfBiasGap) >> 13;
  return magnitude | (value < 0 ? 0x8000 : 0);
}

DEVICE double load(const View& view, i64 index) {
  if (view.format == Format::f32) return reinterpret_cast<const float*>(view.data)[index];
  if (view.format == Format::f64) return reinterpret_cast<const double*>(view.data)[index];
  const u32 bits = reinterpret_cast<const u16*>(view.data)[index];
  return view.format == Format::f16 ? from_half(bits) : bit_cast<float>(bits << 16);
}

DEVICE void store_bits(const View& view, i64 index, u64 bits) {
  if (view.format == Format::f32) {
    reinterpret_cast<u32*>(view.data)[index] = bits;
  } else if (view.format == Format::f64) {
    reinterpret_cast<u64*>(view.data)[index] = bits;
  } else {
    reinterpret_cast<u16*>(view.data)[index] = bits;
  }
}

DEVICE u64 bits_of(Format format, double value) {
  if (format == Format::f64) return bit_cast<u64>(value);
  const float single = static_cast<float>(value);
  if (format == Format::f16) return to_half(single);
  return bit_cast<u32>(single) >> (format == Format::bf16 ? 16 : 0);
}

/// Of the element's real part, in real numbers.
DEVICE i64 index_of(const View& view, Place at) {
  const i64 element = at.member * view.member_step + at.row * view.row_step + at.column * view.column_step;
  return view.complex ? 2 * element : element;
}

DEVICE bool is_stored(const View& view, Place at) {
  if (view.stored == View::Stored::whole) return true;
  if (at.row == at.column) return !view.unit_diagonal;
  return (at.row < at.column) == (view.stored == View::Stored::upper);
}

DEVICE Number read(const View& view, Place at) {
  const bool stored = is_stored(view, at);
  if (!stored && view.rest == View::Rest::zero) return {at.row == at.column ? 1.0 : 0.0, 0};
  const i64 index = index_of(view, stored ? at : Place{at.member, at.column, at.row});
  Number value{load(view, index), view.complex ? load(view, index + 1) : 0};
  if (view.rest == View::Rest::conjugate_mirror && at.row == at.column) value.im = 0;
  if (view.rest >= View::Rest::conjugate_mirror && !stored) value.im = -value.im;
  if (view.conjugated) value.im = -value.im;
  return value;
}
