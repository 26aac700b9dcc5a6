// Hopper's asynchronous units, for one cluster. Each takes its least forgiving time: a load lands at once,
// while a store or a wgmma reads shared memory only when it is awaited, after every other wave has had a
// turn.
#pragma once

#include <deque>
#include <map>

#include "tests/emulator/threads.h"
#include "tests/emulator/tma.h"
#include "tests/emulator/wgmma.h"

namespace gemmsmith::emulator {

class Hopper final : public HopperUnits {
 public:
  Hopper(Machine& machine, Threads& threads, const LaunchShape& shape)
      : machine_(machine), threads_(threads), shape_(shape) {}

  void reset();
  /// Throws Fault if the cluster has ended with work still under way.
  void expect_idle() const;

  bool named_barrier(int name, int threads, bool waits, bool value) override;
  void init_barrier(unsigned barrier, int arrivals) override;
  void arrive(unsigned barrier, int rank, int expected_bytes) override;
  void await_phase(unsigned barrier, unsigned parity) override;
  void load_box(unsigned to, const void* map, const int (&at)[4], unsigned barrier, unsigned ranks) override;
  void store_box(const void* map, const int (&at)[4], unsigned from) override;
  void await_stores() override;
  void wgmma(const char* text, void* sums, unsigned long long a, unsigned long long b, bool add,
             bool mn_major_a, bool mn_major_b) override;
  void commit_wgmmas() override;
  void await_wgmmas(int groups_left) override;

 private:
  struct NamedBarrier {
    int arrived = 0, rounds = 0;
    bool all = true, all_of_last_round = true;
  };
  struct Mbarrier {
    int arrivals, pending, bytes = 0;
    unsigned parity = 0;
  };
  struct Warp {
    std::deque<std::pair<Wgmma, int>> pending;  ///< With the number of each one's group.
    int committed_groups = 0;
  };

  /// An exception cannot pass through a kernel's code.
  template <class Work>
  auto or_fail(Work work);
  Mbarrier& mbarrier(unsigned address, int rank);
  void count(Mbarrier& barrier, int arrivals, int bytes);
  char* checked_shared(unsigned address, int rank, bool writes);
  Warp& own_warp() { return warps_[threads_.current() / shape_.wave]; }

  Machine& machine_;
  Threads& threads_;
  LaunchShape shape_;
  std::map<std::pair<int, int>, NamedBarrier> named_;  ///< By rank and name.
  std::map<std::pair<int, unsigned>, Mbarrier> mbarriers_;
  std::map<int, std::vector<Cell>> stores_;  ///< By thread.
  std::map<int, Warp> warps_;
  std::array<void*, 32> offered_sums_{};
};

}  // namespace gemmsmith::emulator
