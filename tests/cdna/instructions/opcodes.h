// The table of opcodes. Each file in this folder adds one family of instructions to it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/cdna/operands.h"

namespace gemmsmith::cdna {

/// Executes one instruction.
using Action = std::function<void(Wave&)>;
/// Prepares an instruction's action, and takes the modifiers that it honours.
using Decoder = std::function<Action(Instruction&)>;

class Opcodes {
 public:
  explicit Opcodes(const std::string& arch);

  /// Adds each of the space-separated `names`.
  void add(std::string_view names, const Decoder& decoder);
  /// Throws Fault on an unknown opcode, operand or modifier.
  [[nodiscard]] Action decode(std::string_view text) const;

 private:
  std::map<std::string, Decoder, std::less<>> decoders_;
};

/// The format that ends the opcode, or the one `from_end` places before it.
Format format_in(const std::string& opcode, int from_end = 0);

void add_scalar_arithmetic(Opcodes& opcodes);
void add_control_flow(Opcodes& opcodes);
void add_vector_integer(Opcodes& opcodes);
void add_vector_float(Opcodes& opcodes);
void add_comparisons(Opcodes& opcodes);
void add_cross_lane(Opcodes& opcodes);
void add_matrix(Opcodes& opcodes, const std::string& arch);
void add_memory(Opcodes& opcodes);

/// The action of a DPP instruction, whose first source comes from other lanes; else `plain` itself.
Action with_lane_movement(Instruction& instruction, const Decoder& plain);

}  // namespace gemmsmith::cdna
