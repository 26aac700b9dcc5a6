// The state of one wave. Registers are reached only through calls that check waits and hazards, so no
// instruction can leave the checks out.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tests/cdna/global_memory.h"
#include "tests/cdna/hazards.h"
#include "tests/cdna/lds.h"
#include "tests/cdna/waits.h"

namespace gemmsmith::cdna {

/// Calls `visit(lane)` for each bit of `mask`.
template <class Visit>
void for_lanes(uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

class Wave {
 public:
  enum State { kRunning, kAtBarrier, kEnded };

  /// Registers and scratch memory start out poisoned.
  Wave(int number, size_t scratch_bytes, Lds& lds, GlobalMemory& memory);

  /// One scalar register, or a pair.
  [[nodiscard]] uint64_t scalar(int first, int count = 1) const;
  void set_scalar(int first, int count, uint64_t value);
  [[nodiscard]] uint64_t exec() const { return scalar(kExec, 2); }

  [[nodiscard]] const Lanes<uint32_t>& vector(int index, Unit unit = Unit::alu) const;
  Lanes<uint32_t>& vector_to_write(int index);
  /// The register stays out of use until the ticket's wait.
  Lanes<uint32_t>& vector_to_load(int index, const Waits::Ticket& ticket);
  /// An MFMA's addend or result, whose hazards are for Hazards::multiply.
  Lanes<uint32_t>& sums(int index);

  /// Of one lane's private memory. Throws Fault beyond its end.
  std::span<std::byte> scratch(int lane, uint32_t address, int bytes);

  const int number;  ///< Within the block.
  State state = kRunning;
  bool scc = false;
  uint64_t pc = 0;  ///< Of the next instruction.
  Waits waits;
  Hazards hazards;
  Lds& lds;
  GlobalMemory& memory;
  /// If not null, LDS instructions add their bank conflicts to it.
  int64_t* conflict_cycles = nullptr;

 private:
  void require_loaded(int index) const;

  std::array<uint32_t, kScalarRegisters> scalars_;
  std::vector<Lanes<uint32_t>> vectors_;
  std::vector<std::byte> scratch_;
};

}  // namespace gemmsmith::cdna
