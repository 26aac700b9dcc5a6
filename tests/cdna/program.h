// A kernel's machine code, ready to be interpreted for gfx90a, gfx942 or gfx950.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/cdna/instructions/opcodes.h"
#include "tests/cdna/listing.h"

namespace gemmsmith::cdna {

/// What became of one line of the listing, over all waves.
struct LineCount {
  int64_t executions = 0, conflict_cycles = 0;
};
using Profile = std::vector<LineCount>;

class Program {
 public:
  /// A line that cannot be decoded is a fault once a wave reaches it.
  explicit Program(Listing listing);

  [[nodiscard]] const Listing& listing() const { return listing_; }

  /// Runs the blocks one after the other, and each wave alone up to its next barrier. Throws Fault at the
  /// first. There is a pointer for each of the kernel's `arguments`, as HIP takes them.
  void run(const emulator::LaunchShape& shape, const void* const* arguments, const emulator::Memory& memory,
           Profile* profile = nullptr, emulator::Extent read_only = {}) const;

 private:
  void run_to_barrier(Wave& wave, Profile* profile) const;

  Listing listing_;
  std::vector<Action> actions_;  ///< One for each line.
};

}  // namespace gemmsmith::cdna
