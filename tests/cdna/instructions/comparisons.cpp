// Comparisons, of both ALUs. A predicate is the set of outcomes for which it holds.
#include <cmath>

#include "tests/cdna/instructions/lanewise.h"

namespace gemmsmith::cdna {
namespace {

enum Outcome { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

/// In the order of their sets' values.
constexpr std::array kRealPredicates = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                        "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
constexpr std::array kIntegerPredicates = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};

template <class Value>
Outcome outcome_of(Value a, Value b) {
  return a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
}

/// The bit that v_cmp_class has for the number: signalling and quiet NaN, then from -Inf up to +Inf.
int class_of(uint64_t bits, const Format& format) {
  const int mantissa = format.bits == 64 ? 52 : format.bits == 32 ? 23 : 10;
  const double value = format.to_real(bits);
  if (std::isnan(value)) return static_cast<int>(bits >> (mantissa - 1) & 1);
  const bool is_subnormal = (bits & format.mask() >> 1) >> mantissa == 0;
  const int size = value == 0 ? 0 : is_subnormal ? 1 : std::isinf(value) ? 3 : 2;
  return std::signbit(value) ? 5 - size : 6 + size;
}

/// `holds(a, b)` sees one lane's bits. v_cmpx writes EXEC as well.
template <class Holds>
Action compare_lanes(Instruction& instruction, Format first, Format second, Holds holds) {
  return [holds, to = instruction.operands[0], narrows = instruction.opcode.starts_with("v_cmpx"),
          sources = take_sources(instruction, {{}, first, second})](Wave& wave) {
    const Lanes<uint64_t> a = sources[0].bits(wave), b = sources[1].bits(wave);
    uint64_t mask = 0;
    for_lanes(wave.exec(), [&](int lane) { mask |= uint64_t{holds(a[lane], b[lane])} << lane; });
    wave.set_scalar(to.first, 2, mask);
    if (narrows) wave.set_scalar(kExec, 2, mask);
  };
}

Decoder vector_comparison(unsigned outcomes) {
  return [outcomes](Instruction& instruction) {
    const Format format = format_in(instruction.opcode);
    return compare_lanes(instruction, format, format, [=](uint64_t a, uint64_t b) {
      return (outcomes & (format.is_real() ? outcome_of(format.to_real(a), format.to_real(b))
                                           : outcome_of(format.to_integer(a), format.to_integer(b)))) != 0;
    });
  };
}

Action decode_class(Instruction& instruction) {
  const Format format = format_in(instruction.opcode);
  return compare_lanes(instruction, format, {}, [format](uint64_t a, uint64_t classes) {
    return (classes >> class_of(a, format) & 1) != 0;
  });
}

Decoder scalar_comparison(unsigned outcomes) {
  return [outcomes](Instruction& instruction) -> Action {
    const Format format = format_in(instruction.opcode);
    const Source a{instruction.operands[0], format};
    const Source b{instruction.operands[1],
                   {format.kind, instruction.opcode.starts_with("s_cmpk") ? 16 : format.bits}};
    return [=](Wave& wave) {
      wave.scc = (outcomes & outcome_of(a.format.to_integer(a.uniform_bits(wave)),
                                        b.format.to_integer(b.uniform_bits(wave)))) != 0;
    };
  };
}

Action decode_bit_test(Instruction& instruction) {
  const Source value{instruction.operands[0], format_in(instruction.opcode)}, bit{instruction.operands[1]};
  return [=, wanted = instruction.opcode.starts_with("s_bitcmp1")](Wave& wave) {
    wave.scc = ((value.uniform_bits(wave) >> bit.uniform_bits(wave) % value.format.bits & 1) != 0) == wanted;
  };
}

}  // namespace

void add_comparisons(Opcodes& opcodes) {
  const auto both = [](const char* predicate, const char* format) {
    return fmt::format("v_cmp_{0}_{1} v_cmpx_{0}_{1}", predicate, format);
  };
  for (const char* format : {"f16", "f32", "f64"}) {
    for (unsigned set = 0; set < kRealPredicates.size(); ++set)
      opcodes.add(both(kRealPredicates[set], format), vector_comparison(set));
    opcodes.add(both("class", format), decode_class);
  }
  for (const char* format : {"i16", "u16", "i32", "u32", "i64", "u64"}) {
    for (unsigned set = 0; set < kIntegerPredicates.size(); ++set)
      opcodes.add(both(kIntegerPredicates[set], format), vector_comparison(set));
  }
  for (unsigned set = kLess; set <= (kGreater | kEqual); ++set) {
    opcodes.add(fmt::format("s_cmp_{0}_i32 s_cmp_{0}_u32 s_cmp_{0}_u64 s_cmpk_{0}_i32 s_cmpk_{0}_u32",
                            kRealPredicates[set]),
                scalar_comparison(set));
  }
  opcodes.add("s_bitcmp0_b32 s_bitcmp1_b32 s_bitcmp0_b64 s_bitcmp1_b64", decode_bit_test);
}

}  // namespace gemmsmith::cdna
