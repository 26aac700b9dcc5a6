// What the instructions do. threads.h decides when.
#include "tests/emulator/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tests/emulator/hopper.h"
#include "tests/emulator/matrix_instructions.h"
#include "tests/emulator/threads.h"

namespace gemmsmith::emulator {
namespace {

struct PendingCopy {
  void* to;
  std::array<char, 16> data;
  int bytes;
  int group;
};

struct CopyQueue {
  std::vector<PendingCopy> copies;
  int committed_groups = 0;
};

class GridRun final : public Machine {
 public:
  GridRun(const Program& program, const LaunchShape& shape, Memory& memory)
      : program_(program),
        shape_(shape),
        memory_(memory),
        threads_(shape),
        lanes_(shape.wave),
        offered_(shape.wave),
        hopper_(*this, threads_, shape),
        shared_stride_(round_up(shape.shared_bytes, sizeof(Page)) + sizeof(Page)),
        shared_(shared_stride_ * shape.cluster / sizeof(Page)) {
    stacks = static_cast<const char*>(threads_.stacks().first);
    stack_bytes = threads_.stacks().bytes;
  }

  void run_cluster(unsigned first_block, const Arguments& args, const TensorMaps* maps) {
    first_block_ = first_block;
    std::memset(shared_.data(), kPoison, shared_.size() * sizeof(Page));
    queues_.assign(shape_.cluster * shape_.threads, {});
    overlapping_.assign(queues_.size(), shape_.overlaps);
    hopper_.reset();
    try {
      threads_.run([&] { program_.enter(*this, args, maps); }, first_block / shape_.cluster % 2 == 1);
      hopper_.expect_idle();
    } catch (const Fault& fault) {
      throw Fault(fmt::format("{}, block {}, thread {}: {}", program_.name(), block_index(), thread_index(),
                              fault.what()));
    }
    // The next kernel waits only for this one, so the wait must be passed on.
    if (std::ranges::count(overlapping_, false) == 0)
      throw Fault(program_.name() + " never waits for the previous kernel");
  }

  [[nodiscard]] int thread_index() const override { return threads_.current() % shape_.threads; }
  [[nodiscard]] unsigned block_index() const override { return first_block_ + rank(); }
  [[nodiscard]] unsigned grid_blocks() const override { return shape_.blocks; }
  [[nodiscard]] int rank() const override { return threads_.current() / shape_.threads; }
  [[nodiscard]] char* shared_memory() const override { return shared_of(rank()); }

  char* shared_memory_of(int other, const void* own) override {
    if (other < 0 || other >= shape_.cluster)
      threads_.fail(fmt::format("the cluster has no block {}", other));
    return shared_of(other) + (static_cast<const char*>(own) - shared_memory());
  }

  void sync_wave() override { threads_.meet(kSyncWave); }
  void sync_block() override { threads_.wait(Waiting::for_block); }
  void sync_cluster() override { threads_.wait(Waiting::for_cluster); }

  const unsigned* exchange(unsigned own) override {
    offered_[thread_index() % shape_.wave] = own;
    if (threads_.meet(kExchange)) exchanged_ = offered_;
    return exchanged_.data();
  }
  HopperUnits& hopper() override { return hopper_; }

  void multiply(int instruction, const void* a, const void* b, void* sums) override {
    lanes_[thread_index() % shape_.wave] = {a, b, sums};
    if (threads_.meet(instruction) && !execute(matrix_instructions()[instruction], lanes_)) {
      threads_.fail("the two halves of a wave give a matrix instruction different inputs");
    }
  }

  int instruction_named(const char* name) override {
    const auto& all = matrix_instructions();
    const auto found = std::ranges::find(all, name, &MatrixInstruction::name);
    if (found == all.end()) threads_.fail(fmt::format("the emulator lacks {}", name));
    return found - all.begin();
  }

  // The copy may land at any time until it is awaited, so the old contents are lost at once.
  void copy_async(void* to, const void* from, int bytes, bool wanted) override {
    check_shared(to, bytes);
    CopyQueue& queue = queues_[threads_.current()];
    PendingCopy copy{to, {}, bytes, queue.committed_groups};
    if (wanted) {
      check_alignment(from, bytes);
      check_access(from, bytes, false);
      std::memcpy(copy.data.data(), from, bytes);
    }
    std::memset(to, kPoison, bytes);
    queue.copies.push_back(copy);
  }

  void commit_copies() override { ++queues_[threads_.current()].committed_groups; }

  void await_copies(int groups_left) override {
    CopyQueue& queue = queues_[threads_.current()];
    std::erase_if(queue.copies, [&](const PendingCopy& copy) {
      const bool lands = copy.group < queue.committed_groups - groups_left;
      if (lands) std::memcpy(copy.to, copy.data.data(), copy.bytes);
      return lands;
    });
  }

  void await_previous_kernel() override { overlapping_[threads_.current()] = false; }

  void check_access(const void* address, unsigned long bytes, bool writes) override {
    if (Extent{shared_.data(), shared_.size() * sizeof(Page)}.holds(address, 1)) {
      return check_cluster_access(static_cast<const char*>(address) - shared_of(0), bytes);
    }
    if (!recent_[0].holds(address, bytes)) std::swap(recent_[0], recent_[1]);
    if (!recent_[0].holds(address, bytes)) recent_[0] = memory_.buffer_before(address);
    const Extent& buffer = recent_[0];
    if (!buffer.holds(address, bytes)) {
      if (program_.owns(address)) return;
      threads_.fail(fmt::format("out of bounds: {} bytes at {}, where the nearest buffer has {} bytes at {}",
                                bytes, address, buffer.bytes, buffer.first));
    }
    if (overlapping_[threads_.current()] && (writes || memory_.is_in_flight(buffer))) {
      threads_.fail(fmt::format("it uses {} before it waits for the previous kernel", address));
    }
    if (writes && std::exchange(last_written_, buffer.first) != buffer.first) memory_.note_write(address);
  }

  void report_misaligned(const void* address, int alignment, int line) override {
    threads_.fail(fmt::format("misaligned: line {} needs {} bytes to divide {}", line, alignment, address));
  }

 private:
  struct alignas(1024) Page {
    char bytes[4096];
  };

  [[nodiscard]] char* shared_of(int rank) const { return shared_.front().bytes + rank * shared_stride_; }

  void check_cluster_access(size_t offset, size_t bytes) {
    if (offset % shared_stride_ + bytes > static_cast<size_t>(shape_.shared_bytes)) {
      threads_.fail(fmt::format("out of bounds: {} bytes at {} in {} bytes of shared memory", bytes,
                                offset % shared_stride_, shape_.shared_bytes));
    }
    if (threads_.has_ended(offset / shared_stride_))
      threads_.fail("it uses the memory of a block that ended");
  }

  void check_shared(const void* address, int bytes) {
    check_alignment(address, bytes);
    if (!Extent{shared_memory(), static_cast<size_t>(shape_.shared_bytes)}.holds(address, bytes)) {
      threads_.fail(fmt::format("out of bounds: {} is not in the block's shared memory", address));
    }
  }

  void check_alignment(const void* address, int bytes) {
    if (reinterpret_cast<size_t>(address) % bytes != 0) {
      threads_.fail(fmt::format("misaligned: {} bytes do not divide {}", bytes, address));
    }
  }

  const Program& program_;
  LaunchShape shape_;
  Memory& memory_;
  Threads threads_;
  unsigned first_block_ = 0;
  std::vector<LaneOperands> lanes_;  ///< What the running wave brings to a matrix instruction.
  std::vector<unsigned> offered_, exchanged_;
  Hopper hopper_;
  std::vector<CopyQueue> queues_;  ///< By thread.
  std::vector<bool> overlapping_;  ///< By thread: it has yet to wait for the previous kernel.
  const void* last_written_ = nullptr;
  size_t shared_stride_;  ///< A gap follows each block's shared memory.
  mutable std::vector<Page> shared_;
  std::array<Extent, 2> recent_;  ///< The buffers last used.
};

}  // namespace

void run(const Program& program, const LaunchShape& shape, const Arguments& args, Memory& memory,
         const TensorMaps* maps) {
  if (shape.blocks == 0 || shape.blocks % shape.cluster != 0) {
    throw Fault(fmt::format("{}: a grid of {} blocks in clusters of {}", program.name(), shape.blocks,
                            shape.cluster));
  }
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  if (!shape.overlaps) memory.settle();
  GridRun launch(program, shape, memory);
  for (unsigned block = 0; block < shape.blocks; block += shape.cluster)
    launch.run_cluster(block, args, maps);
}

}  // namespace gemmsmith::emulator
