// The scalar ALU.
#include <algorithm>

#include "tests/cdna/instructions/bits.h"
#include "tests/cdna/instructions/opcodes.h"

namespace gemmsmith::cdna {
namespace {

/// The sources, SCC, the destination's old value, and the width.
struct In {
  Wide a, b, scc, old;
  int bits;
};

/// What SCC says afterwards.
enum Flag { kUnchanged, kNonzero, kOverflow, kLess, kGreater };

struct Row {
  const char* names;
  Flag flag;
  Wide (*result)(const In&);
};

#define IS(expression) []([[maybe_unused]] const In& x) -> Wide { return expression; }
constexpr Row kRows[] = {
    {"s_mov_b32 s_mov_b64 s_movk_i32", kUnchanged, IS(x.a)},
    {"s_cmov_b32 s_cmov_b64 s_cmovk_i32", kUnchanged, IS(x.scc ? x.a : x.old)},
    {"s_cselect_b32 s_cselect_b64", kUnchanged, IS(x.scc ? x.a : x.b)},
    {"s_add_u32 s_add_i32", kOverflow, IS(x.a + x.b)},
    {"s_sub_u32 s_sub_i32", kOverflow, IS(x.a - x.b)},
    {"s_addc_u32", kOverflow, IS(x.a + x.b + x.scc)},
    {"s_subb_u32", kOverflow, IS(x.a - x.b - x.scc)},
    {"s_addk_i32", kOverflow, IS(x.old + x.a)},
    {"s_lshl1_add_u32", kOverflow, IS(2 * x.a + x.b)},
    {"s_lshl2_add_u32", kOverflow, IS(4 * x.a + x.b)},
    {"s_lshl3_add_u32", kOverflow, IS(8 * x.a + x.b)},
    {"s_lshl4_add_u32", kOverflow, IS(16 * x.a + x.b)},
    {"s_mul_i32", kUnchanged, IS(x.a* x.b)},
    {"s_mulk_i32", kUnchanged, IS(x.old* x.a)},
    {"s_mul_hi_u32 s_mul_hi_i32", kUnchanged, IS(x.a* x.b >> 32)},
    {"s_min_u32 s_min_i32", kLess, IS(std::min(x.a, x.b))},
    {"s_max_u32 s_max_i32", kGreater, IS(std::max(x.a, x.b))},
    {"s_abs_i32", kNonzero, IS(std::max(x.a, -x.a))},
    {"s_absdiff_i32", kNonzero, IS(std::max(x.a - x.b, x.b - x.a))},
    {"s_not_b32 s_not_b64", kNonzero, IS(~x.a)},
    {"s_lshl_b32 s_lshl_b64", kNonzero, IS(x.a << (x.b & (x.bits - 1)))},
    {"s_lshr_b32 s_lshr_b64 s_ashr_i32 s_ashr_i64", kNonzero, IS(x.a >> (x.b & (x.bits - 1)))},
    {"s_bfm_b32 s_bfm_b64", kUnchanged, IS(ones(x.a&(x.bits - 1)) << (x.b & (x.bits - 1)))},
    {"s_bfe_u32 s_bfe_u64", kNonzero, IS(bit_field(x.a, x.b&(x.bits - 1), x.b >> 16 & 127, false))},
    {"s_bfe_i32 s_bfe_i64", kNonzero, IS(bit_field(x.a, x.b&(x.bits - 1), x.b >> 16 & 127, true))},
    {"s_brev_b32 s_brev_b64", kUnchanged, IS(reversed(x.a, x.bits))},
    {"s_bitset0_b32 s_bitset0_b64", kUnchanged, IS(x.old & ~(Wide{1} << (x.a & (x.bits - 1))))},
    {"s_bitset1_b32 s_bitset1_b64", kUnchanged, IS(x.old | Wide{1} << (x.a & (x.bits - 1)))},
    {"s_bcnt1_i32_b32 s_bcnt1_i32_b64", kNonzero, IS(count_ones(x.a))},
    {"s_ff1_i32_b32 s_ff1_i32_b64", kUnchanged, IS(trailing_zeros(x.a))},
    {"s_flbit_i32_b32 s_flbit_i32_b64", kUnchanged, IS(leading_zeros(x.a, x.bits))},
    {"s_flbit_i32 s_flbit_i32_i64", kUnchanged, IS(leading_sign_bits(x.a, x.bits))},
    {"s_sext_i32_i8 s_sext_i32_i16", kUnchanged, IS(x.a)},
    {"s_pack_ll_b32_b16", kUnchanged, IS(x.a | x.b << 16)},
};

/// Each has 32-bit and 64-bit forms, and one that saves EXEC and then applies to it.
constexpr Row kLogic[] = {
    {"and", kNonzero, IS(x.a& x.b)},     {"or", kNonzero, IS(x.a | x.b)},
    {"xor", kNonzero, IS(x.a ^ x.b)},    {"andn2", kNonzero, IS(x.a & ~x.b)},
    {"orn2", kNonzero, IS(x.a | ~x.b)},  {"nand", kNonzero, IS(~(x.a& x.b))},
    {"nor", kNonzero, IS(~(x.a | x.b))}, {"xnor", kNonzero, IS(~(x.a ^ x.b))},
};

constexpr Row kPacks[] = {
    {"s_pack_lh_b32_b16", kUnchanged, IS((x.a & 0xFFFF) | (x.b & 0xFFFF0000))},
    {"s_pack_hh_b32_b16", kUnchanged, IS(x.a >> 16 | (x.b & 0xFFFF0000))},
};
#undef IS

Action decode(const Row& row, const Instruction& instruction, Format format) {
  const Operand to = instruction.operands[0];
  // The forms with k in their names hold a signed 16-bit constant.
  const bool is_short = instruction.opcode.ends_with("k_i32");
  const Source a{instruction.operands[1], is_short ? Format{Format::kSigned, 16} : format};
  const Source b{instruction.operands.back(), format};
  return [=](Wave& wave) {
    const In in{a.format.to_integer(a.uniform_bits(wave)), format.to_integer(b.uniform_bits(wave)), wave.scc,
                format.to_integer(wave.scalar(to.first, to.count)), format.bits};
    const Wide exact = row.result(in), kept = format.to_integer(exact);
    wave.set_scalar(to.first, to.count, exact);
    const bool flags[] = {wave.scc, kept != 0, kept != exact, (in.a < in.b), (in.a > in.b)};
    wave.scc = flags[row.flag];
  };
}

Action decode_saveexec(const Row& row, const Instruction& instruction) {
  return [row, to = instruction.operands[0],
          a = Source{instruction.operands[1], format_named("b64")}](Wave& wave) {
    const uint64_t before = wave.exec();
    wave.set_scalar(kExec, 2, row.result({.a = a.uniform_bits(wave), .b = before}));
    wave.set_scalar(to.first, 2, before);
    wave.scc = wave.exec() != 0;
  };
}

}  // namespace

void add_scalar_arithmetic(Opcodes& opcodes) {
  const auto plain = [](const Row& row) {
    return
        [&row](Instruction& instruction) { return decode(row, instruction, format_in(instruction.opcode)); };
  };
  for (const Row& row : kRows) opcodes.add(row.names, plain(row));
  for (const Row& row : kPacks)
    opcodes.add(row.names, [&row](Instruction& instruction) { return decode(row, instruction, {}); });
  for (const Row& row : kLogic) {
    opcodes.add(fmt::format("s_{0}_b32 s_{0}_b64", row.names), plain(row));
    opcodes.add(fmt::format("s_{}_saveexec_b64", row.names),
                [&row](Instruction& instruction) { return decode_saveexec(row, instruction); });
  }
}

}  // namespace gemmsmith::cdna
