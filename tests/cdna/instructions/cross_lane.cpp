// Instructions that move values between lanes.
#include <optional>

#include "base/text.h"
#include "tests/cdna/instructions/bits.h"
#include "tests/cdna/instructions/opcodes.h"

namespace gemmsmith::cdna {
namespace {

constexpr int kRow = 16, kNoLane = -1;

/// The lane that DPP has `lane` read, for a control with the argument `n`.
struct Movement {
  const char* control;
  int (*from)(int lane, int n);
};

constexpr Movement kMovements[] = {
    {"quad_perm", [](int lane, int n) { return lane / 4 * 4 + (n >> lane % 4 * 2 & 3); }},
    {"row_shl", [](int lane, int n) { return lane % kRow + n < kRow ? lane + n : kNoLane; }},
    {"row_shr", [](int lane, int n) { return lane % kRow >= n ? lane - n : kNoLane; }},
    {"row_ror", [](int lane, int n) { return lane / kRow * kRow + (lane + kRow - n) % kRow; }},
    {"wave_shl", [](int lane, int) { return lane + 1 < kLanes ? lane + 1 : kNoLane; }},
    {"wave_shr", [](int lane, int) { return lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) % kLanes; }},
    {"wave_ror", [](int lane, int) { return (lane + kLanes - 1) % kLanes; }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_bcast", [](int lane, int n) { return lane / (n + 1) * (n + 1) - 1; }},
    {"row_newbcast", [](int lane, int n) { return lane / kRow * kRow + n; }},
};

/// Such as "[1,0,3,2]", with two bits for each entry.
int quad_pattern(std::string_view list) {
  int pattern = 0, shift = 0;
  for (const std::string_view entry : split(trim(list, "[]"), ',')) {
    pattern |= (entry[0] - '0') << shift;
    shift += 2;
  }
  return pattern;
}

Action decode_moved(Instruction& instruction, const Movement& movement, const Decoder& plain) {
  const std::string argument = instruction.take(movement.control).value();
  const int n =
      argument.starts_with('[') ? quad_pattern(argument) : static_cast<int>(to_integer(argument).value_or(0));
  const int64_t rows = instruction.take_number("row_mask"), banks = instruction.take_number("bank_mask");
  const bool reads_zero =
      instruction.take("bound_ctrl").has_value();  // Else a lane with no source is skipped.
  Operand& first = instruction.operands[contains(instruction.opcode, "_co_") ? 2 : 1];
  if (first.count != 1) throw Fault("unknown modifier for a 64-bit operand: DPP");
  const int source = std::exchange(first.first, kSpareVector);
  return [=, action = plain(instruction)](Wave& wave) {
    const uint64_t active = wave.exec();
    const Lanes<uint32_t>& values = wave.vector(source);
    Lanes<uint32_t>& moved = wave.vector_to_write(kSpareVector);
    uint64_t enabled = 0;
    for_lanes(active, [&](int lane) {
      const int from = movement.from(lane, n);
      const bool exists = from != kNoLane && (active >> from & 1) != 0;
      moved[lane] = exists ? values[from] : 0;
      if (exists || reads_zero)
        enabled |= static_cast<uint64_t>(rows >> lane / kRow & banks >> lane / 4 % 4 & 1) << lane;
    });
    wave.set_scalar(kExec, 2, enabled);
    action(wave);
    wave.set_scalar(kExec, 2, active);
  };
}

Action decode_read_lane(Instruction& instruction) {
  return [operands = instruction.operands](Wave& wave) {
    const uint64_t lane =
        operands.size() == 3 ? Source{operands[2]}.uniform_bits(wave) : std::countr_zero(wave.exec());
    wave.set_scalar(operands[0].first, 1, wave.vector(operands[1].first)[lane % kLanes]);
  };
}

Action decode_write_lane(Instruction& instruction) {
  return [to = instruction.operands[0], value = Source{instruction.operands[1]},
          lane = Source{instruction.operands[2]}](Wave& wave) {
    wave.vector_to_write(to.first)[lane.uniform_bits(wave) % kLanes] =
        static_cast<uint32_t>(value.uniform_bits(wave));
  };
}

/// Counts the bits of half a mask that belong to lower lanes.
Action decode_masked_count(Instruction& instruction) {
  return [to = Destination{instruction.operands[0]}, mask = Source{instruction.operands[1]},
          addend = Source{instruction.operands[2]},
          shift = contains(instruction.opcode, "_hi_") ? 32 : 0](Wave& wave) {
    const Lanes<uint64_t> masks = mask.bits(wave);
    Lanes<uint64_t> counts = addend.bits(wave);
    for (int lane = 0; lane < kLanes; ++lane) counts[lane] += count_ones(masks[lane] << shift & ones(lane));
    to.write_bits(wave, counts);
  };
}

/// Each lane fetches from the lane that its address names. It goes through the LDS queue, but uses no memory.
Action decode_backward_permute(Instruction& instruction) {
  return [operands = instruction.operands, offset = instruction.take_number("offset")](Wave& wave) {
    const Lanes<uint32_t> addresses = wave.vector(operands[1].first, Unit::memory),
                          values = wave.vector(operands[2].first, Unit::memory);
    Lanes<uint32_t>& to = wave.vector_to_load(operands[0].first, wave.waits.issue(kLds));
    for_lanes(wave.exec(), [&](int lane) {
      const int64_t from = (addresses[lane] + offset) / 4 % kLanes;
      to[lane] = (wave.exec() >> from & 1) != 0 ? values[from] : 0;
    });
  };
}

}  // namespace

Action with_lane_movement(Instruction& instruction, const Decoder& plain) {
  for (const Movement& movement : kMovements) {
    if (instruction.modifiers.contains(movement.control)) return decode_moved(instruction, movement, plain);
  }
  return plain(instruction);
}

void add_cross_lane(Opcodes& opcodes) {
  opcodes.add("v_readlane_b32 v_readfirstlane_b32", decode_read_lane);
  opcodes.add("v_writelane_b32", decode_write_lane);
  opcodes.add("v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32", decode_masked_count);
  opcodes.add("ds_bpermute_b32", decode_backward_permute);
}

}  // namespace gemmsmith::cdna
