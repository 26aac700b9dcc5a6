#include "tests/cdna/lds.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "tests/cdna/listing.h"

namespace gemmsmith::cdna {
namespace {

constexpr uint32_t kBanks = 32;

/// The lanes of a phase are served together. They are neighbours, but for 16-byte reads, which Composable
/// Kernel's manual pairs as 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31, and so on.
int phase_of(int lane, int bytes, bool writes) {
  if (bytes > 8 && !writes) return lane / 32 * 4 + (lane / 4 % 4 ^ lane / 16 % 2);
  return lane / (bytes > 8 ? 8 : bytes > 4 ? 16 : 32);
}

}  // namespace

Lds::Lds(size_t bytes) : bytes_(bytes, std::byte{emulator::kPoison}), visitors_(bytes) {}

std::span<std::byte> Lds::access(int wave, uint32_t address, int bytes, bool writes) {
  if (size_t{address} + bytes > bytes_.size())
    throw Fault(
        fmt::format("stray access: {} bytes at {} in {} bytes of LDS", bytes, address, bytes_.size()));
  const auto own = static_cast<uint16_t>(1 << wave);
  for (Visitors& visitors : std::span(visitors_).subspan(address, bytes)) {
    if (const unsigned rivals = (visitors.writers | (writes ? visitors.readers : 0)) & ~own) {
      throw Fault(fmt::format("LDS race: wave {} used address {} too, with no barrier between",
                              std::countr_zero(rivals), address));
    }
    (writes ? visitors.writers : visitors.readers) |= own;
  }
  return std::span(bytes_).subspan(address, bytes);
}

void Lds::pass_barrier() { std::ranges::fill(visitors_, Visitors{}); }

int conflict_cycles(const Lanes<uint32_t>& addresses, uint64_t active, int bytes, bool writes) {
  std::map<int, std::set<uint32_t>> words_of_phase;  // Lanes that want the same word share it.
  for (int lane = 0; lane < kLanes; ++lane) {
    if ((active >> lane & 1) == 0) continue;
    for (int at = 0; at < bytes; at += 4)
      words_of_phase[phase_of(lane, bytes, writes)].insert((addresses[lane] + at) / 4);
  }
  int lost = 0;
  for (const auto& [phase, words] : words_of_phase) {
    std::array<int, kBanks> demand{};
    for (const uint32_t word : words) ++demand[word % kBanks];
    lost += std::ranges::max(demand) - 1;
  }
  return lost;
}

}  // namespace gemmsmith::cdna
