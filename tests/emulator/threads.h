// The threads of one cluster as fibers, and the order in which they run. That order is the least forgiving
// one: each wave runs alone to its next barrier, and each lane alone to its wave's next joint instruction.
#pragma once

#include <boost/context/fiber.hpp>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tests/emulator/program.h"

namespace gemmsmith::emulator {

enum class Waiting : uint8_t { for_nothing, for_wave, for_block, for_cluster, for_event, ended };

/// What a wave's lanes meet at. Matrix instructions count from 0.
enum : int8_t { kSyncWave = -1, kExchange = -2, kWgmma = -3 };

class Threads {
 public:
  explicit Threads(const LaunchShape& shape);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  /// Runs `body` on every thread of a cluster, from the last wave down if `reversed`. Throws Fault.
  void run(const std::function<void()>& body, bool reversed);
  [[nodiscard]] Extent stacks() const { return stacks_; }
  [[nodiscard]] bool has_ended(int rank) const { return ended_[rank]; }

  // The rest is for the running thread.

  /// Its number in the cluster.
  [[nodiscard]] int current() const { return current_; }
  void wait(Waiting scope);
  void wait_until(std::function<bool()> happened);
  /// Lets every other wave run first.
  void give_way();
  /// Waits until all lanes of the wave have come to the same `instruction`. True for the last to come, which
  /// runs on before the others, and so can execute the instruction for all.
  bool meet(int instruction);
  /// Never returns.
  void fail(const std::string& why);

 private:
  struct Thread {
    boost::context::fiber fiber;
    Waiting waiting = Waiting::ended;
    int instruction = 0;
    std::function<bool()> happened;
  };

  void start(int index, const std::function<void()>& body);
  void resume(Thread& thread);
  // These return whether any thread ran.
  bool run_wave(std::span<Thread> wave);
  bool run_block(int rank, bool reversed);
  static bool release(std::span<Thread> threads, Waiting scope);

  LaunchShape shape_;
  Extent stacks_;
  std::vector<Thread> threads_;
  std::vector<bool> ended_;  ///< By block.
  boost::context::fiber scheduler_;
  int current_ = 0;
  int met_ = 0;  ///< Lanes of the running wave that wait for the rest.
  std::string failure_;
};

}  // namespace gemmsmith::emulator
