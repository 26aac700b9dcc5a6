// Machine code as llvm-objdump lists it. The interpreter works from this text, and so needs no encodings.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/cdna/amd_kernel.h"
#include "tests/emulator/program.h"

namespace gemmsmith::cdna {

using emulator::Fault;

/// Special scalar registers, by the hardware's numbers.
constexpr int kFlatScratch = 102, kVcc = 106, kM0 = 124, kExec = 126, kScalarRegisters = 128;
/// Here a0 follows v255. After a255 comes a spare register, for the values that DPP moves.
constexpr int kFirstAccumulator = 256, kSpareVector = 512, kVectorRegisters = 513;

struct Operand {
  enum Kind { kOff, kScalar, kVector, kInteger, kReal } kind = kOff;
  int first = 0, count = 0;  ///< Registers.
  int64_t integer = 0;
  double real = 0;
  bool negated = false, absolute = false, sign_extended = false;
};

struct Instruction {
  std::string opcode;  ///< Without the suffix that names its encoding.
  std::vector<Operand> operands;
  /// Those that no decoder has taken yet. A flag's value is empty.
  std::map<std::string, std::string> modifiers;

  /// Each removes the modifier, so that one which nothing understands is left over.
  std::optional<std::string> take(const std::string& name);
  int64_t take_number(const std::string& name);  ///< 0 if absent.
  /// A list such as op_sel:[0,1], with its first entry in bit 0.
  unsigned take_bits(const std::string& name, unsigned if_absent = 0);
};

/// Throws Fault on an operand that it does not know.
Instruction parse_instruction(std::string_view text);

struct Line {
  uint64_t address = 0;
  std::string text;
};

/// A code object with one kernel.
struct Listing {
  std::string arch;
  AmdKernel metadata;
  std::vector<Line> lines;
  uint64_t entry = 0;
  std::map<std::string, int64_t> descriptor;  ///< The kernel's .amdhsa_ directives, without that prefix.
  std::string image;                          ///< The loaded segments, where the code finds its constants.
};

/// The newest llvm-objdump that is installed, if it knows `arch`; else empty.
std::string disassembler_for(const std::string& arch);
/// Throws Error if there is no disassembler.
Listing disassemble(std::string_view code, const std::string& arch);

}  // namespace gemmsmith::cdna
