#include "tests/cdna/instructions/lanewise.h"

#include "base/text.h"

namespace gemmsmith::cdna {
namespace {

constexpr Field kHighHalf{16, 16};

/// op_sel has a bit for each source, and then one for the destination. Leaves it for `take_sources`.
bool writes_high_half(Instruction instruction) {
  return (instruction.take_bits("op_sel") >> (instruction.operands.size() - 1) & 1) != 0;
}

}  // namespace

std::vector<Format> formats_of(const Instruction& instruction, const char* formats) {
  if (formats == nullptr) return std::vector(instruction.operands.size(), format_in(instruction.opcode));
  std::vector<Format> listed;
  for (const std::string_view name : split(formats, ' ')) listed.push_back(format_named(name));
  listed.resize(instruction.operands.size(), listed.back());
  return listed;
}

std::vector<Source> take_sources(Instruction& instruction, const std::vector<Format>& formats, size_t first) {
  const unsigned high_halves = instruction.take_bits("op_sel");
  std::vector<Source> sources;
  for (size_t i = 0; first + i < formats.size(); ++i) {
    const Field field =
        (high_halves >> i & 1) != 0 ? kHighHalf : take_field(instruction, fmt::format("src{}_sel", i));
    sources.push_back({instruction.operands[first + i], formats[first + i], field});
  }
  return sources;
}

Destination take_destination(Instruction& instruction, Format format) {
  Destination destination{instruction.operands[0], format, take_field(instruction, "dst_sel")};
  if (writes_high_half(instruction)) destination.field = kHighHalf;
  const auto unused = instruction.take("dst_unused");
  if (unused == "UNUSED_SEXT") throw Fault("unknown modifier dst_unused:UNUSED_SEXT");
  // Of the 16-bit instructions, those that can select a half leave the other alone.
  const bool selects = format.bits == 16 && !contains(instruction.opcode, "legacy") &&
                       !contains(instruction.opcode, "mac_") &&
                       (instruction.operands.size() == 4 || instruction.opcode == "v_add_i16" ||
                        instruction.opcode == "v_sub_i16");
  destination.keeps_other_bits = selects || unused == "UNUSED_PRESERVE";
  destination.clamps = instruction.take("clamp").has_value();
  return destination;
}

std::array<std::pair<Destination, std::vector<Source>>, 2> take_halves(Instruction& instruction,
                                                                       Format format) {
  const unsigned selected[] = {instruction.take_bits("op_sel"), instruction.take_bits("op_sel_hi", ~0U)};
  const unsigned negated[] = {instruction.take_bits("neg_lo"), instruction.take_bits("neg_hi")};
  const bool clamps = instruction.take("clamp").has_value();
  std::array<std::pair<Destination, std::vector<Source>>, 2> halves;
  for (int half = 0; half < 2; ++half) {
    auto& [destination, sources] = halves[half];
    destination = {instruction.operands[0], format, {half * format.bits}, true, clamps};
    for (size_t i = 0; i + 1 < instruction.operands.size(); ++i) {
      sources.push_back(
          {instruction.operands[i + 1], format, {(selected[half] >> i & 1) != 0 ? format.bits : 0}});
      sources.back().operand.negated = (negated[half] >> i & 1) != 0;
    }
  }
  return halves;
}

}  // namespace gemmsmith::cdna
