// Loads return late, and nothing but s_waitcnt holds a wave back for them. The interpreter loads at once, and
// keeps account here of what the hardware might not have delivered yet.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tests/cdna/listing.h"

namespace gemmsmith::cdna {

/// The first two finish their operations in order, and scalar memory in any order.
enum Queue : uint8_t { kVectorMemory, kLds, kScalarMemory };

class Waits {
 public:
  /// An operation's place in its queue.
  struct Ticket {
    Queue queue = kVectorMemory;
    int64_t number = 0;
  };

  Ticket issue(Queue queue) { return {queue, ++issued_[queue]}; }
  [[nodiscard]] bool is_done(const Ticket& ticket) const { return ticket.number <= done_[ticket.queue]; }

  void wait_vmcnt(int64_t left) { finish(kVectorMemory, left); }
  /// LDS and scalar memory share this counter.
  void wait_lgkmcnt(int64_t left) {
    finish(kLds, left);
    if (left == 0) finish(kScalarMemory, 0);
  }

  /// The last load into each register.
  std::array<Ticket, kScalarRegisters> of_scalar;
  std::array<Ticket, kVectorRegisters> of_vector;
  Ticket of_last_lds_access;

 private:
  void finish(Queue queue, int64_t left) { done_[queue] = std::max(done_[queue], issued_[queue] - left); }

  std::array<int64_t, 3> issued_{}, done_{};
};

}  // namespace gemmsmith::cdna
