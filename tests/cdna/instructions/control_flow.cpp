// Branches, calls, waits and barriers.
#include <cstdint>

#include "tests/cdna/instructions/opcodes.h"

namespace gemmsmith::cdna {
namespace {

struct Branch {
  const char* name;
  bool (*is_taken)(const Wave&);
};

constexpr Branch kBranches[] = {
    {"s_branch", [](const Wave&) { return true; }},
    {"s_cbranch_scc0", [](const Wave& wave) { return !wave.scc; }},
    {"s_cbranch_scc1", [](const Wave& wave) { return wave.scc; }},
    {"s_cbranch_vccz", [](const Wave& wave) { return wave.scalar(kVcc, 2) == 0; }},
    {"s_cbranch_vccnz", [](const Wave& wave) { return wave.scalar(kVcc, 2) != 0; }},
    {"s_cbranch_execz", [](const Wave& wave) { return wave.exec() == 0; }},
    {"s_cbranch_execnz", [](const Wave& wave) { return wave.exec() != 0; }},
};

Action decode_wait(Instruction& instruction) {
  const auto left = [&](const char* counter) {
    return instruction.modifiers.contains(counter) ? instruction.take_number(counter) : INT32_MAX;
  };
  instruction.take("expcnt");  // Compute kernels export nothing.
  return [vm = left("vmcnt"), lgkm = left("lgkmcnt")](Wave& wave) {
    wave.waits.wait_vmcnt(vm);
    wave.waits.wait_lgkmcnt(lgkm);
  };
}

void reach_barrier(Wave& wave) {
  if (!wave.waits.is_done(wave.waits.of_last_lds_access))
    throw Fault("an LDS access is still in flight at the barrier, for want of an s_waitcnt");
  wave.state = Wave::kAtBarrier;
}

/// s_getpc saves, s_setpc jumps, and s_swappc does both.
Decoder jump(bool saves, bool jumps) {
  return [=](Instruction& instruction) -> Action {
    return [=, to = instruction.operands.front(), from = instruction.operands.back()](Wave& wave) {
      const uint64_t next = wave.pc;
      if (jumps) wave.pc = wave.scalar(from.first, 2);
      if (saves) wave.set_scalar(to.first, 2, next);
    };
  };
}

}  // namespace

void add_control_flow(Opcodes& opcodes) {
  for (const Branch& branch : kBranches) {
    opcodes.add(branch.name, [&branch](Instruction& instruction) -> Action {
      return [&branch, words = static_cast<int16_t>(instruction.operands[0].integer)](Wave& wave) {
        if (branch.is_taken(wave)) wave.pc += 4 * words;
      };
    });
  }
  opcodes.add("s_getpc_b64", jump(true, false));
  opcodes.add("s_setpc_b64", jump(false, true));
  opcodes.add("s_swappc_b64", jump(true, true));
  opcodes.add("s_waitcnt", decode_wait);
  opcodes.add("s_barrier", [](Instruction&) { return reach_barrier; });
  opcodes.add("s_endpgm", [](Instruction&) { return [](Wave& wave) { wave.state = Wave::kEnded; }; });
  opcodes.add("s_nop", [](Instruction& instruction) {
    return
        [more = static_cast<int>(instruction.operands[0].integer)](Wave& wave) { wave.hazards.pass(more); };
  });
  opcodes.add("s_setprio s_sleep v_nop", [](Instruction&) { return [](Wave&) {}; });
}

}  // namespace gemmsmith::cdna
