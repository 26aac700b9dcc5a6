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

/// The layout of FP16, or of an FP8 format. It knows no NaN and no infinity.
struct Minifloat {
  int fraction_bits, bias;
  u32 sign;

  DEVICE float least_subnormal() const { return bit_cast<float>((128 - bias - fraction_bits) << 23); }

  DEVICE float decode(u32 bits) const {
    const u32 magnitude = bits & (sign - 1);
    const float value = magnitude >> fraction_bits == 0
                            ? magnitude * least_subnormal()
                            : bit_cast<float>((magnitude << (23 - fraction_bits)) + ((127 - bias) << 23));
    return bits & sign ? -value : value;
  }

  /// Truncates. The value must be within range. It never gives -0, which FNUZ takes for NaN.
  DEVICE u32 encode(float value) const {
    const u32 size = bit_cast<u32>(value) & 0x7FFFFFFF;
    const u32 magnitude = size >> 23 > 127u - bias
                              ? (size - ((127 - bias) << 23)) >> (23 - fraction_bits)
                              : static_cast<u32>(bit_cast<float>(size) / least_subnormal());
    return magnitude | (value < 0 && magnitude != 0 ? sign : 0);
  }
};

DEVICE Minifloat half_layout() { return {10, 15, 0x8000}; }

/// Of FP8, the workbench reads only what it has written, and so never a NaN.
DEVICE Minifloat fp8_layout(Format format) {
  const bool is_e4m3 = format == Format::e4m3 || format == Format::e4m3fnuz;
  return {is_e4m3 ? 3 : 2, (is_e4m3 ? 7 : 15) + (format >= Format::e4m3fnuz), 0x80};
}

/// An infinity becomes NaN too.
DEVICE float from_half(u32 bits) {
  return (bits & 0x7FFF) < 0x7C00 ? half_layout().decode(bits) : bit_cast<float>(0x7FC00000);
}

DEVICE double load(const View& view, i64 index) {
  if (view.format == Format::f32) return reinterpret_cast<const float*>(view.data)[index];
  if (view.format == Format::f64) return reinterpret_cast<const double*>(view.data)[index];
  if (view.format <= Format::bf16) {
    const u32 bits = reinterpret_cast<const u16*>(view.data)[index];
    return view.format == Format::f16 ? from_half(bits) : bit_cast<float>(bits << 16);
  }
  if (view.format == Format::i32) return reinterpret_cast<const int*>(view.data)[index];
  const signed char byte = view.data[index];
  return view.format == Format::i8 ? byte : fp8_layout(view.format).decode(byte);
}

DEVICE void store_bits(const View& view, i64 index, u64 bits) {
  if (view.format == Format::f32 || view.format == Format::i32) {
    reinterpret_cast<u32*>(view.data)[index] = bits;
  } else if (view.format == Format::f64) {
    reinterpret_cast<u64*>(view.data)[index] = bits;
  } else if (view.format <= Format::bf16) {
    reinterpret_cast<u16*>(view.data)[index] = bits;
  } else {
    view.data[index] = bits;
  }
}

DEVICE u64 bits_of(Format format, double value) {
  if (format == Format::f64) return bit_cast<u64>(value);
  const float single = static_cast<float>(value);
  if (format == Format::f16) return half_layout().encode(single);
  if (format <= Format::f32) return bit_cast<u32>(single) >> (format == Format::bf16 ? 16 : 0);
  if (format >= Format::e4m3) return fp8_layout(format).encode(single);
  return static_cast<int>(format == Format::i8 ? most(least(single, 127.0f), -128.0f) : single);
}

/// Of the element's real part, in real numbers.
DEVICE i64 index_of(const View& view, Place at) {
  const i64 element = at.member * view.member_step + at.row * view.row_step + at.column * view.column_step;
  return view.complex ? 2 * element : element;
}

DEVICE float scale_at(const Scales& scales, Place at) {
  return scales.data[at.member * scales.member_step + (at.row >> scales.row_shift) * scales.row_step +
                     (at.column >> scales.column_shift) * scales.column_step];
}

/// An element of a real, general matrix.
DEVICE double read_real(const View& view, Place at) {
  const double value = load(view, index_of(view, at));
  return view.scales.data == nullptr ? value : value * scale_at(view.scales, at);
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
  if (view.scales.data != nullptr) value.re *= scale_at(view.scales, at);
  return value;
}
