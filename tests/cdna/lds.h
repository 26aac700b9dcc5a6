// A block's local data share, which is AMD's name for shared memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gemmsmith::cdna {

constexpr int kLanes = 64;
template <class T>
using Lanes = std::array<T, kLanes>;

class Lds {
 public:
  explicit Lds(size_t bytes);

  /// Throws Fault if the bytes do not exist, or if the access races with another wave's since the last
  /// barrier.
  std::span<std::byte> access(int wave, uint32_t address, int bytes, bool writes);
  void pass_barrier();

 private:
  /// One bit for each wave.
  struct Visitors {
    uint16_t readers = 0, writers = 0;
  };

  std::vector<std::byte> bytes_;
  std::vector<Visitors> visitors_;
};

/// The cycles that one access loses to bank conflicts, with the 32 banks of CDNA 2 and 3.
int conflict_cycles(const Lanes<uint32_t>& addresses, uint64_t active, int bytes, bool writes);

}  // namespace gemmsmith::cdna
