#include "tests/cdna/instructions/opcodes.h"

#include "base/text.h"

namespace gemmsmith::cdna {

Opcodes::Opcodes(const std::string& arch) {
  add_scalar_arithmetic(*this);
  add_control_flow(*this);
  add_vector_integer(*this);
  add_vector_float(*this);
  add_comparisons(*this);
  add_cross_lane(*this);
  add_matrix(*this, arch);
  add_memory(*this);
}

void Opcodes::add(std::string_view names, const Decoder& decoder) {
  for (const std::string_view name : split(names, ' ')) {
    if (!decoders_.emplace(name, decoder).second) throw Error(std::string(name) + " is defined twice");
  }
}

Action Opcodes::decode(std::string_view text) const {
  Instruction instruction = parse_instruction(text);
  const auto found = decoders_.find(instruction.opcode);
  if (found == decoders_.end()) throw Fault("unknown opcode");
  Action action = with_lane_movement(instruction, found->second);
  if (!instruction.modifiers.empty()) throw Fault("unknown modifier " + instruction.modifiers.begin()->first);
  return action;
}

Format format_in(const std::string& opcode, int from_end) {
  const auto words = split(opcode, '_');
  return format_named(words.at(words.size() - 1 - from_end));
}

}  // namespace gemmsmith::cdna
