// The vector ALU on real numbers. Each result is computed in double and then rounded, so the approximate
// instructions, such as v_rcp and v_exp, come out more exact than the hardware's.
#include <cmath>
#include <numbers>

#include "tests/cdna/instructions/lanewise.h"

namespace gemmsmith::cdna {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// Not through double, which would round twice.
double fma_single(double a, double b, double c) {
  return std::fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
}

double exponent_of(double value) { return value == 0 || !std::isfinite(value) ? 0 : std::logb(value) + 1; }
double scaled(double value, double exponent) { return std::ldexp(value, static_cast<int>(exponent)); }

#define IS(expression) GEMMSMITH_LANE(double, expression)
#define ALL(name) name "_f16 " name "_f32 " name "_f64"
constexpr LanewiseRow<double> kRows[] = {
    {ALL("v_add") " v_pk_add_f16 v_pk_add_f32", IS(a + b)},
    {"v_sub_f16 v_sub_f32", IS(a - b)},
    {"v_subrev_f16 v_subrev_f32", IS(b - a)},
    {ALL("v_mul") " v_pk_mul_f16 v_pk_mul_f32", IS(a* b)},
    {"v_fma_f32 v_fmac_f32 v_fmamk_f32 v_fmaak_f32 v_pk_fma_f32", fma_single},
    {"v_fma_f64 v_fmac_f64 v_fma_f16 v_fma_legacy_f16 v_pk_fma_f16", IS(std::fma(a, b, c))},
    {"v_mad_f32 v_mac_f32 v_madmk_f32 v_madak_f32", IS(static_cast<float>(a* b) + c)},
    {ALL("v_min") " v_pk_min_f16", IS(std::fmin(a, b))},
    {ALL("v_max") " v_pk_max_f16", IS(std::fmax(a, b))},
    {"v_min3_f16 v_min3_f32", IS(std::fmin(std::fmin(a, b), c))},
    {"v_max3_f16 v_max3_f32", IS(std::fmax(std::fmax(a, b), c))},
    {"v_minimum3_f32", IS(std::isnan(a) || std::isunordered(b, c) ? NAN : std::fmin(std::fmin(a, b), c))},
    {"v_maximum3_f32", IS(std::isnan(a) || std::isunordered(b, c) ? NAN : std::fmax(std::fmax(a, b), c))},
    {"v_med3_f16 v_med3_f32",
     IS(std::isnan(a) || std::isunordered(b, c) ? std::fmin(std::fmin(a, b), c)
                                                : std::fmax(std::fmin(a, b), std::fmin(std::fmax(a, b), c)))},
    {ALL("v_trunc"), IS(std::trunc(a))},
    {ALL("v_floor"), IS(std::floor(a))},
    {ALL("v_ceil"), IS(std::ceil(a))},
    {ALL("v_rndne"), IS(std::nearbyint(a))},
    {ALL("v_fract"), IS(a - std::floor(a))},
    {ALL("v_rcp") " v_rcp_iflag_f32", IS(1 / a)},
    {ALL("v_sqrt"), IS(std::sqrt(a))},
    {ALL("v_rsq"), IS(1 / std::sqrt(a))},
    {"v_exp_f16 v_exp_f32", IS(std::exp2(a))},
    {"v_log_f16 v_log_f32", IS(std::log2(a))},
    {"v_sin_f16 v_sin_f32", IS(std::sin(a* kTurn))},
    {"v_cos_f16 v_cos_f32", IS(std::cos(a* kTurn))},
    {"v_ldexp_f16", IS(scaled(a, b)), "f16 f16 i16"},
    {"v_ldexp_f32", IS(scaled(a, b)), "f32 f32 i32"},
    {"v_ldexp_f64", IS(scaled(a, b)), "f64 f64 i32"},
    {ALL("v_frexp_mant"), IS(scaled(a, -exponent_of(a)))},
    {"v_frexp_exp_i32_f32", IS(exponent_of(a)), "i32 f32"},
    {"v_frexp_exp_i32_f64", IS(exponent_of(a)), "i32 f64"},
    // A division is v_div_scale, some steps of Newton's method, v_div_fmas and v_div_fixup. Together they
    // round correctly, so here nothing is scaled, and the last divides.
    {"v_div_fmas_f32 v_div_fmas_f64", IS(std::fma(a, b, c))},
    {ALL("v_div_fixup"), IS(c / b)},
};
#undef ALL

constexpr auto kSame = IS(a);
#undef IS

Action decode_division_scale(Instruction& instruction) {
  const Format format = format_in(instruction.opcode);
  return
      [copy = Lanewise<double>{kSame, {instruction.operands[0], format}, {{instruction.operands[2], format}}},
       scaled = instruction.operands[1]](Wave& wave) {
        copy(wave);
        wave.set_scalar(scaled.first, 2, 0);
      };
}

Action decode_conversion(Instruction& instruction) {
  const std::vector formats{format_in(instruction.opcode, 1), format_in(instruction.opcode)};
  const Destination to = take_destination(instruction, formats[0]);
  return Lanewise<double>{kSame, to, take_sources(instruction, formats)};
}

Action decode_byte_conversion(Instruction& instruction) {
  const Source byte{instruction.operands[1], {}, {8 * (instruction.opcode.back() - '0'), 8}};
  return Lanewise<double>{kSame, {instruction.operands[0], format_named("f32")}, {byte}};
}

/// Two floats to the halves of one register.
Action decode_packing_conversion(Instruction& instruction) {
  const Format half = format_in(instruction.opcode, 1), single = format_in(instruction.opcode);
  return [half, to = Destination{instruction.operands[0]},
          sources = take_sources(instruction, {half, single, single})](Wave& wave) {
    Lanes<double> low, high;
    sources[0].read(wave, low);
    sources[1].read(wave, high);
    Lanes<uint64_t> packed;
    for (int lane = 0; lane < kLanes; ++lane)
      packed[lane] = half.from_real(low[lane]) | half.from_real(high[lane]) << 16;
    to.write_bits(wave, packed);
  };
}

/// op_sel_hi marks the sources that are FP16, and op_sel says in which half.
Action decode_mixed_fma(Instruction& instruction) {
  const unsigned is_half = instruction.take_bits("op_sel_hi");
  const Format half = format_named("f16"), single = format_named("f32");
  std::vector formats{format_in(instruction.opcode)};
  for (int i = 0; i < 3; ++i) formats.push_back((is_half >> i & 1) != 0 ? half : single);
  const Destination to{instruction.operands[0],
                       formats[0],
                       {instruction.opcode == "v_fma_mixhi_f16" ? 16 : 0},
                       true,
                       instruction.take("clamp").has_value()};
  return Lanewise<double>{fma_single, to, take_sources(instruction, formats)};
}

}  // namespace

void add_vector_float(Opcodes& opcodes) {
  add_lanewise(opcodes, kRows);
  opcodes.add("v_div_scale_f32 v_div_scale_f64", decode_division_scale);
  opcodes.add(
      "v_cvt_f32_f16 v_cvt_f32_bf16 v_cvt_f32_f64 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_f64_f32 v_cvt_f64_i32 "
      "v_cvt_f64_u32 v_cvt_f16_f32 v_cvt_f16_i16 v_cvt_f16_u16 v_cvt_i32_f32 v_cvt_i32_f64 v_cvt_u32_f32 "
      "v_cvt_u32_f64 v_cvt_i16_f16 v_cvt_u16_f16",
      decode_conversion);
  opcodes.add("v_cvt_f32_ubyte0 v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3", decode_byte_conversion);
  opcodes.add("v_cvt_pk_f16_f32 v_cvt_pk_bf16_f32", decode_packing_conversion);
  opcodes.add("v_fma_mix_f32 v_fma_mixlo_f16 v_fma_mixhi_f16", decode_mixed_fma);
}

}  // namespace gemmsmith::cdna
