#include "tests/cdna/wave.h"

#include <fmt/core.h>

namespace gemmsmith::cdna {
namespace {

/// A NaN as one float, two halves or half a double, and a stray address too.
constexpr uint32_t kPoison = 0x7FFD7FFD;

Lanes<uint32_t> poisoned_vector() {
  Lanes<uint32_t> lanes;
  lanes.fill(kPoison);
  return lanes;
}

void require_scalar(const Waits& waits, int index) {
  if (!waits.is_done(waits.of_scalar[index]))
    throw Fault(fmt::format("s{} is used before its s_waitcnt", index));
}

}  // namespace

Wave::Wave(int number, size_t scratch_bytes, Lds& lds, GlobalMemory& memory)
    : number(number),
      lds(lds),
      memory(memory),
      vectors_(kVectorRegisters, poisoned_vector()),
      scratch_(kLanes * scratch_bytes, std::byte{emulator::kPoison}) {
  scalars_.fill(kPoison);
}

uint64_t Wave::scalar(int first, int count) const {
  uint64_t value = 0;
  for (int i = 0; i < count; ++i) {
    require_scalar(waits, first + i);
    value |= uint64_t{scalars_[first + i]} << 32 * i;
  }
  return value;
}

void Wave::set_scalar(int first, int count, uint64_t value) {
  for (int i = 0; i < count; ++i) {
    require_scalar(waits, first + i);
    scalars_[first + i] = static_cast<uint32_t>(value >> 32 * i);
  }
}

void Wave::require_loaded(int index) const {
  if (!waits.is_done(waits.of_vector[index]))
    throw Fault(vector_name(index) + " is used before its s_waitcnt");
}

const Lanes<uint32_t>& Wave::vector(int index, Unit unit) const {
  require_loaded(index);
  hazards.read(index, unit);
  return vectors_.at(index);
}

Lanes<uint32_t>& Wave::vector_to_write(int index) {
  require_loaded(index);
  hazards.write(index, Unit::alu);
  return vectors_.at(index);
}

Lanes<uint32_t>& Wave::vector_to_load(int index, const Waits::Ticket& ticket) {
  if (waits.of_vector[index].queue != ticket.queue) require_loaded(index);  // Else they land in order.
  waits.of_vector[index] = ticket;
  hazards.write(index, Unit::memory);
  return vectors_.at(index);
}

Lanes<uint32_t>& Wave::sums(int index) {
  require_loaded(index);
  return vectors_.at(index);
}

std::span<std::byte> Wave::scratch(int lane, uint32_t address, int bytes) {
  const size_t own = scratch_.size() / kLanes;
  if (size_t{address} + bytes > own)
    throw Fault(
        fmt::format("stray access: {} bytes at {} in {} bytes of scratch memory", bytes, address, own));
  return std::span(scratch_).subspan(lane * own + address, bytes);
}

}  // namespace gemmsmith::cdna
