// The operands of ALU instructions: which bits of which register or constant, as what kind of number.
#pragma once

#include <cstdint>

#include "tests/cdna/formats.h"
#include "tests/cdna/wave.h"

namespace gemmsmith::cdna {

/// Part of a register or pair. With a width of 0, it is as wide as the format.
struct Field {
  int shift = 0, width = 0;
};

struct Source {
  Operand operand;
  Format format;
  Field field;

  /// Of a scalar register or a constant.
  [[nodiscard]] uint64_t uniform_bits(const Wave& wave) const;
  [[nodiscard]] Lanes<uint64_t> bits(const Wave& wave, Unit unit = Unit::alu) const;
  void read(const Wave& wave, Lanes<Wide>& values) const;
  void read(const Wave& wave, Lanes<double>& values) const;
};

/// A vector register or pair. Only active lanes are written.
struct Destination {
  Operand operand;
  Format format;
  Field field;
  bool keeps_other_bits = false;  ///< Else they become zero.
  bool clamps = false;            ///< A real number to [0, 1], and an integer to its format's range.

  void write_bits(Wave& wave, const Lanes<uint64_t>& bits) const;
  void write(Wave& wave, const Lanes<Wide>& values) const;
  void write(Wave& wave, const Lanes<double>& values) const;
};

/// Takes the SDWA modifier `name`, such as src0_sel:WORD_1.
Field take_field(Instruction& instruction, const std::string& name);

}  // namespace gemmsmith::cdna
