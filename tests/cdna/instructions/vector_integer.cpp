// The vector ALU on integers and bits.
#include <algorithm>

#include "tests/cdna/instructions/bits.h"
#include "tests/cdna/instructions/lanewise.h"

namespace gemmsmith::cdna {
namespace {

/// Each byte of `selectors` picks one of the eight bytes of high:low, a sign bit, or a constant.
Wide permuted(Wide high, Wide low, Wide selectors) {
  const Wide bytes = high << 32 | low;
  Wide result = 0;
  for (int i = 0; i < 4; ++i) {
    const Wide pick = selectors >> 8 * i & 0xFF;
    const Wide byte = pick < 8     ? bytes >> 8 * pick
                      : pick < 12  ? -(bytes >> (16 * (pick - 8) + 15) & 1)
                      : pick == 12 ? 0
                                   : -1;
    result |= (byte & 0xFF) << 8 * i;
  }
  return result;
}

#define IS(expression) GEMMSMITH_LANE(Wide, expression)
constexpr LanewiseRow<Wide> kRows[] = {
    {"v_mov_b32 v_mov_b64 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", IS(a)},
    {"v_add_u32 v_add_i32 v_add_u16 v_add_i16 v_pk_add_u16 v_pk_add_i16 v_add3_u32", IS(a + b + c)},
    {"v_sub_u32 v_sub_i32 v_sub_u16 v_sub_i16 v_pk_sub_u16 v_pk_sub_i16", IS(a - b)},
    {"v_subrev_u32 v_subrev_u16", IS(b - a)},
    {"v_mul_lo_u32 v_mul_lo_u16 v_pk_mul_lo_u16 v_mad_u16 v_mad_i16 v_mad_legacy_u16 v_mad_legacy_i16 "
     "v_pk_mad_u16 v_pk_mad_i16",
     IS(a* b + c)},
    {"v_mul_u32_u24 v_mad_u32_u24", IS(a* b + c), "u32 u24 u24 u32"},
    {"v_mul_i32_i24 v_mad_i32_i24", IS(a* b + c), "i32 i24 i24 i32"},
    {"v_mad_u32_u16", IS(a* b + c), "u32 u16 u16 u32"},
    {"v_mad_i32_i16", IS(a* b + c), "i32 i16 i16 i32"},
    {"v_mul_hi_u32 v_mul_hi_i32", IS(a* b >> 32)},
    {"v_mul_hi_u32_u24", IS(a* b >> 32), "u32 u24"},
    {"v_mul_hi_i32_i24", IS(a* b >> 32), "i32 i24"},
    {"v_min_u32 v_min_i32 v_min_u16 v_min_i16 v_pk_min_u16 v_pk_min_i16", IS(std::min(a, b))},
    {"v_max_u32 v_max_i32 v_max_u16 v_max_i16 v_pk_max_u16 v_pk_max_i16", IS(std::max(a, b))},
    {"v_min3_u32 v_min3_i32 v_min3_u16 v_min3_i16", IS(std::min({a, b, c}))},
    {"v_max3_u32 v_max3_i32 v_max3_u16 v_max3_i16", IS(std::max({a, b, c}))},
    {"v_med3_u32 v_med3_i32 v_med3_u16 v_med3_i16",
     IS(std::max(std::min(a, b), std::min(std::max(a, b), c)))},
    {"v_sad_u32", IS(std::max(a - b, b - a) + c)},
    {"v_not_b32", IS(~a)},
    {"v_and_b32 v_and_or_b32", IS((a & b) | c)},
    {"v_or_b32 v_or3_b32", IS(a | b | c)},
    {"v_xor_b32 v_xad_u32", IS((a ^ b) + c)},
    {"v_xnor_b32", IS(~(a ^ b))},
    {"v_lshlrev_b16 v_pk_lshlrev_b16", IS(b << (a & 15))},
    {"v_lshlrev_b32", IS(b << (a & 31))},
    {"v_lshlrev_b64", IS(b << (a & 63)), "b64 b32 b64"},
    {"v_lshrrev_b16 v_ashrrev_i16 v_pk_lshrrev_b16 v_pk_ashrrev_i16", IS(b >> (a & 15))},
    {"v_lshrrev_b32 v_ashrrev_i32", IS(b >> (a & 31))},
    {"v_lshrrev_b64", IS(b >> (a & 63)), "b64 b32 b64"},
    {"v_ashrrev_i64", IS(b >> (a & 63)), "i64 b32 i64"},
    {"v_lshl_add_u32", IS((a << (b & 31)) + c)},
    {"v_lshl_add_u64", IS((a << (b & 7)) + c), "u64 u64 u32 u64"},
    {"v_add_lshl_u32", IS((a + b) << (c & 31))},
    {"v_lshl_or_b32", IS(a << (b & 31) | c)},
    {"v_alignbit_b32", IS((a << 32 | b) >> (c & 31))},
    {"v_alignbyte_b32", IS((a << 32 | b) >> 8 * (c & 3))},
    {"v_bfe_u32", IS(bit_field(a, b & 31, c & 31, false))},
    {"v_bfe_i32", IS(bit_field(a, b & 31, c & 31, true))},
    {"v_bfi_b32", IS((a & b) | (~a & c))},
    {"v_bfm_b32", IS(ones(a & 31) << (b & 31))},
    {"v_bfrev_b32", IS(reversed(a, 32))},
    {"v_bcnt_u32_b32", IS(count_ones(a) + b)},
    {"v_ffbl_b32", IS(trailing_zeros(a))},
    {"v_ffbh_u32", IS(leading_zeros(a, 32))},
    {"v_ffbh_i32", IS(leading_sign_bits(a, 32))},
    {"v_perm_b32", permuted},
    {"v_pack_b32_f16", IS(a | b << 16), "b32 b16"},
};

/// These write their carries to a scalar pair, the second operand. Those with a third source take carries in.
constexpr LanewiseRow<Wide> kCarrying[] = {
    {"v_add_co_u32 v_addc_co_u32", IS(a + b + c)},
    {"v_sub_co_u32 v_subb_co_u32", IS(a - b - c)},
    {"v_subrev_co_u32 v_subbrev_co_u32", IS(b - a - c)},
    {"v_mad_u64_u32", IS(a* b + c), "u64 b64 u32 u32 u64"},
    {"v_mad_i64_i32", IS(a* b + c), "i64 b64 i32 i32 i64"},
};
#undef IS

/// One bit for each lane, from a scalar pair.
Lanes<Wide> lane_bits(const Wave& wave, const Operand& operand) {
  const uint64_t mask = Source{operand, format_named("b64")}.uniform_bits(wave);
  Lanes<Wide> bits;
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = mask >> lane & 1;
  return bits;
}

Action decode_carrying(const LanewiseRow<Wide>& row, Instruction& instruction) {
  const std::vector<Format> formats = formats_of(instruction, row.formats);
  const Destination to = take_destination(instruction, formats[0]);
  return [&row, to, carries = instruction.operands[1],
          sources = take_sources(instruction, formats, 2)](Wave& wave) {
    std::array<Lanes<Wide>, 3> in{};
    for (size_t i = 0; i < sources.size(); ++i) {
      if (i == 2 && row.formats == nullptr) {
        in[i] = lane_bits(wave, sources[i].operand);
      } else {
        sources[i].read(wave, in[i]);
      }
    }
    uint64_t carried = 0;
    for_lanes(wave.exec(), [&](int lane) {
      const Wide exact = in[0][lane] = row.function(in[0][lane], in[1][lane], in[2][lane]);
      carried |= uint64_t{to.format.to_integer(exact) != exact} << lane;
    });
    to.write(wave, in[0]);
    wave.set_scalar(carries.first, 2, carried);
  };
}

Action decode_select(Instruction& instruction) {
  const Destination to = take_destination(instruction, {});
  return [to, mask = instruction.operands[3], sources = take_sources(instruction, {{}, {}, {}})](Wave& wave) {
    Lanes<uint64_t> result = sources[0].bits(wave);
    const Lanes<uint64_t> if_set = sources[1].bits(wave);
    for_lanes(Source{mask, {.bits = 64}}.uniform_bits(wave), [&](int lane) { result[lane] = if_set[lane]; });
    to.write_bits(wave, result);
  };
}

/// gfx950's function of three bits, given by its truth table.
Action decode_truth_table(Instruction& instruction) {
  const std::vector<Format> formats = formats_of(instruction, nullptr);
  const Destination to = take_destination(instruction, formats[0]);
  return [to, table = instruction.take_number("bitop3"),
          sources = take_sources(instruction, formats)](Wave& wave) {
    const Lanes<uint64_t> a = sources[0].bits(wave), b = sources[1].bits(wave), c = sources[2].bits(wave);
    Lanes<uint64_t> result{};
    for_lanes(table, [&](int row) {
      const auto matches = [row](uint64_t bits, int column) { return (row & column) != 0 ? bits : ~bits; };
      for (int lane = 0; lane < kLanes; ++lane)
        result[lane] |= matches(a[lane], 4) & matches(b[lane], 2) & matches(c[lane], 1);
    });
    to.write_bits(wave, result);
  };
}

/// op_sel picks one word of each source. They become the low and the high word.
Action decode_packed_move(Instruction& instruction) {
  const unsigned picks = instruction.take_bits("op_sel");
  const Source low{instruction.operands[1], {}, {(picks & 1) != 0 ? 32 : 0}};
  const Source high{instruction.operands[2], {}, {(picks & 2) != 0 ? 32 : 0}};
  return Lanewise<Wide>{
      GEMMSMITH_LANE(Wide, a | b << 32), {instruction.operands[0], {.bits = 64}}, {low, high}};
}

Action decode_swap(Instruction& instruction) {
  return [a = instruction.operands[0].first, b = instruction.operands[1].first](Wave& wave) {
    Lanes<uint32_t>&first = wave.vector_to_write(a), &second = wave.vector_to_write(b);
    for_lanes(wave.exec(), [&](int lane) { std::swap(first[lane], second[lane]); });
  };
}

}  // namespace

void add_vector_integer(Opcodes& opcodes) {
  add_lanewise(opcodes, kRows);
  for (const LanewiseRow<Wide>& row : kCarrying)
    opcodes.add(row.names, [&row](Instruction& instruction) { return decode_carrying(row, instruction); });
  opcodes.add("v_cndmask_b32", decode_select);
  opcodes.add("v_bitop3_b32 v_bitop3_b16", decode_truth_table);
  opcodes.add("v_pk_mov_b32", decode_packed_move);
  opcodes.add("v_swap_b32", decode_swap);
}

}  // namespace gemmsmith::cdna
