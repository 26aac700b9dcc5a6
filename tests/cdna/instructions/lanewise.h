// Vector instructions in which each lane computes one function of up to three numbers.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "tests/cdna/instructions/opcodes.h"

namespace gemmsmith::cdna {

/// `Value` is Wide or double.
template <class Value>
struct Lanewise {
  using Function = Value (*)(Value, Value, Value);

  Function function;
  Destination destination;
  std::vector<Source> sources;

  [[nodiscard]] Lanes<Value> compute(const Wave& wave) const {
    std::array<Lanes<Value>, 3> in{};
    for (size_t i = 0; i < sources.size(); ++i) sources[i].read(wave, in.at(i));
    for (int lane = 0; lane < kLanes; ++lane) in[0][lane] = function(in[0][lane], in[1][lane], in[2][lane]);
    return in[0];
  }

  void operator()(Wave& wave) const { destination.write(wave, compute(wave)); }
};

template <class Value>
struct LanewiseRow {
  const char* names;
  typename Lanewise<Value>::Function function;
  /// Of the result and each source. By default all have the opcode's last.
  const char* formats = nullptr;
};

/// One for each operand.
std::vector<Format> formats_of(const Instruction& instruction, const char* formats);
/// These take the modifiers that select parts of registers. The sources start at operand `first`.
std::vector<Source> take_sources(Instruction& instruction, const std::vector<Format>& formats,
                                 size_t first = 1);
Destination take_destination(Instruction& instruction, Format format);
/// The operands of the low and of the high half of a v_pk_ instruction.
std::array<std::pair<Destination, std::vector<Source>>, 2> take_halves(Instruction& instruction,
                                                                       Format format);

template <class Value>
Action decode_lanewise(const LanewiseRow<Value>& row, Instruction& instruction) {
  if (instruction.opcode.starts_with("v_pk_")) {
    const auto [low, high] = take_halves(instruction, format_in(instruction.opcode));
    return [first = Lanewise<Value>{row.function, low.first, low.second},
            second = Lanewise<Value>{row.function, high.first, high.second}](Wave& wave) {
      const Lanes<Value> later = second.compute(wave);  // Before the first half overwrites a source.
      first(wave);
      second.destination.write(wave, later);
    };
  }
  // These add to their destination.
  if (instruction.opcode.find("mac_") != std::string::npos)
    instruction.operands.push_back(instruction.operands[0]);
  const std::vector<Format> formats = formats_of(instruction, row.formats);
  const Destination destination = take_destination(instruction, formats[0]);
  return Lanewise<Value>{row.function, destination, take_sources(instruction, formats)};
}

template <class Value, size_t kCount>
void add_lanewise(Opcodes& opcodes, const LanewiseRow<Value> (&rows)[kCount]) {
  for (const LanewiseRow<Value>& row : rows)
    opcodes.add(row.names, [&row](Instruction& instruction) { return decode_lanewise(row, instruction); });
}

}  // namespace gemmsmith::cdna

/// A row's function, of a, b and c.
#define GEMMSMITH_LANE(Value, expression)                                                     \
  []([[maybe_unused]] Value a, [[maybe_unused]] Value b, [[maybe_unused]] Value c) -> Value { \
    return expression;                                                                        \
  }
