#include "tests/emulator/hopper.h"

#include <algorithm>
#include <cstring>

namespace gemmsmith::emulator {
namespace {

/// To nearest, with ties away from zero.
void round_to_tf32(char* cell) {
  std::array<uint32_t, 4> words;
  std::memcpy(words.data(), cell, sizeof words);
  for (uint32_t& word : words)
    word = (word & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFFE000 : (word + 0x1000) & 0xFFFFE000;
  std::memcpy(cell, words.data(), sizeof words);
}

}  // namespace

template <class Work>
auto Hopper::or_fail(Work work) {
  std::string why;
  try {
    return work();
  } catch (const Fault& fault) {
    why = fault.what();
  }
  threads_.fail(why);
  __builtin_unreachable();
}

void Hopper::reset() {
  named_.clear();
  mbarriers_.clear();
  stores_.clear();
  warps_.clear();
}

void Hopper::expect_idle() const {
  if (!stores_.empty()) throw Fault("a block ends while TMA may still read its shared memory");
  for (const auto& [place, barrier] : mbarriers_) {
    if (barrier.bytes != 0) throw Fault("an mbarrier expects other bytes than TMA brought");
  }
  for (const auto& [place, barrier] : named_) {
    if (barrier.arrived != 0) throw Fault("a block ends with a named barrier half full");
  }
}

bool Hopper::named_barrier(int name, int threads, bool waits, bool value) {
  NamedBarrier& barrier = named_[{machine_.rank(), name}];
  const int round = barrier.rounds;
  barrier.all &= value;
  if (++barrier.arrived == threads) barrier = {.rounds = round + 1, .all_of_last_round = barrier.all};
  if (waits) threads_.wait_until([&barrier, round] { return barrier.rounds != round; });
  return barrier.all_of_last_round;
}

Hopper::Mbarrier& Hopper::mbarrier(unsigned address, int rank) {
  checked_shared(address / 16 * 16, rank, false);
  const auto found = mbarriers_.find({rank, address});
  if (found == mbarriers_.end()) threads_.fail("it uses an mbarrier that was never set up");
  return found->second;
}

void Hopper::count(Mbarrier& barrier, int arrivals, int bytes) {
  barrier.pending -= arrivals;
  barrier.bytes += bytes;
  if (barrier.pending < 0) threads_.fail("an mbarrier gets too many arrivals");
  if (barrier.pending == 0 && barrier.bytes == 0)
    barrier = {barrier.arrivals, barrier.arrivals, 0, barrier.parity ^ 1};
}

void Hopper::init_barrier(unsigned barrier, int arrivals) {
  mbarriers_[{machine_.rank(), barrier}] = {arrivals, arrivals};
}

void Hopper::arrive(unsigned barrier, int rank, int expected_bytes) {
  count(mbarrier(barrier, rank), 1, expected_bytes);
}

void Hopper::await_phase(unsigned barrier, unsigned parity) {
  const auto done = [&awaited = mbarrier(barrier, machine_.rank()), parity] {
    return awaited.parity != parity;
  };
  if (!done()) threads_.wait_until(done);
}

char* Hopper::checked_shared(unsigned address, int rank, bool writes) {
  char* cell = machine_.shared_memory_of(rank, machine_.shared_memory() + address);
  machine_.check_access(cell, 16, writes);
  return cell;
}

void Hopper::load_box(unsigned to, const void* map, const int (&at)[4], unsigned barrier, unsigned ranks) {
  const TensorView view = decode(map);
  const std::vector<Cell> cells = or_fail([&] { return cells_of(view, at, to); });
  for (int rank = 0; ranks >> rank != 0; ++rank) {
    if ((ranks >> rank & 1) == 0) continue;
    for (const Cell& cell : cells) {
      char* shared = checked_shared(cell.shared, rank, true);
      std::memset(shared, 0, 16);
      if (cell.inside == 0) continue;
      machine_.check_access(cell.global, cell.inside, false);
      std::memcpy(shared, cell.global, cell.inside);
      if (view.element_bytes == 4) round_to_tf32(shared);
    }
    count(mbarrier(barrier, rank), 0, -16 * static_cast<int>(cells.size()));
  }
}

void Hopper::store_box(const void* map, const int (&at)[4], unsigned from) {
  std::ranges::copy(or_fail([&] { return cells_of(decode(map), at, from); }),
                    std::back_inserter(stores_[threads_.current()]));
}

// A cell that is partly inside is stored whole.
void Hopper::await_stores() {
  const auto own = stores_.extract(threads_.current());
  if (own.empty()) return;
  for (const Cell& cell : own.mapped()) {
    if (cell.inside == 0) continue;
    machine_.check_access(cell.global, 16, true);
    std::memcpy(cell.global, checked_shared(cell.shared, machine_.rank(), false), 16);
  }
}

void Hopper::wgmma(const char* text, void* sums, unsigned long long a, unsigned long long b, bool add,
                   bool mn_major_a, bool mn_major_b) {
  offered_sums_[machine_.thread_index() % shape_.wave] = sums;
  if (!threads_.meet(kWgmma)) return;
  Warp& warp = own_warp();
  warp.pending.emplace_back(Wgmma{text, a, b, add, mn_major_a, mn_major_b, offered_sums_},
                            warp.committed_groups);
}

void Hopper::commit_wgmmas() {
  if (threads_.meet(kWgmma)) ++own_warp().committed_groups;
}

void Hopper::await_wgmmas(int groups_left) {
  threads_.give_way();
  if (!threads_.meet(kWgmma)) return;
  Warp& warp = own_warp();
  const std::span<const char> shared(machine_.shared_memory(), shape_.shared_bytes);
  while (!warp.pending.empty() && warp.pending.front().second < warp.committed_groups - groups_left) {
    or_fail([&] { execute(warp.pending.front().first, machine_.thread_index() / shape_.wave % 4, shared); });
    warp.pending.pop_front();
  }
}

}  // namespace gemmsmith::emulator
