// What an emulated thread asks of the emulator. This text is also compiled into each kernel, so it includes
// nothing.
#pragma once

namespace gemmsmith::emulator {

/// Hopper's barriers, TMA and wgmma. Shared memory is addressed by offsets. The rules of Machine apply.
class HopperUnits {
 public:
  /// Counts the thread in at a named barrier. If it `waits`, returns whether all passed true.
  virtual bool named_barrier(int name, int threads, bool waits, bool value) = 0;
  virtual void init_barrier(unsigned barrier, int arrivals) = 0;
  virtual void arrive(unsigned barrier, int rank, int expected_bytes) = 0;
  virtual void await_phase(unsigned barrier, unsigned parity) = 0;

  /// `ranks` has a bit for each block that gets the box.
  virtual void load_box(unsigned to, const void* map, const int (&at)[4], unsigned barrier,
                        unsigned ranks) = 0;
  virtual void store_box(const void* map, const int (&at)[4], unsigned from) = 0;
  virtual void await_stores() = 0;

  /// `text` is the instruction's PTX. All lanes of the wave must call these three.
  virtual void wgmma(const char* text, void* sums, unsigned long long a, unsigned long long b, bool add,
                     bool mn_major_a, bool mn_major_b) = 0;
  virtual void commit_wgmmas() = 0;
  virtual void await_wgmmas(int groups_left) = 0;

 protected:
  ~HopperUnits() = default;
};

/// Each call concerns the thread that makes it. A call that finds a fault never returns.
class Machine {
 public:
  [[nodiscard]] virtual int thread_index() const = 0;
  [[nodiscard]] virtual unsigned block_index() const = 0;
  [[nodiscard]] virtual unsigned grid_blocks() const = 0;
  [[nodiscard]] virtual int rank() const = 0;  ///< Of the block in its cluster.
  [[nodiscard]] virtual char* shared_memory() const = 0;
  /// The same place in the shared memory of another block of the cluster.
  virtual char* shared_memory_of(int rank, const void* own) = 0;

  virtual void sync_wave() = 0;
  virtual void sync_block() = 0;
  virtual void sync_cluster() = 0;

  /// All lanes of the wave must call, and each gets the words of all.
  virtual const unsigned* exchange(unsigned own) = 0;
  virtual HopperUnits& hopper() = 0;

  /// `instruction` numbers a row of `matrix_instructions()`. All lanes of the wave must call.
  virtual void multiply(int instruction, const void* a, const void* b, void* sums) = 0;
  virtual int instruction_named(const char* name) = 0;

  /// Copies `bytes` to shared memory, or zeros if they are not `wanted`.
  virtual void copy_async(void* to, const void* from, int bytes, bool wanted) = 0;
  virtual void commit_copies() = 0;
  virtual void await_copies(int groups_left) = 0;

  virtual void await_previous_kernel() = 0;

  virtual void check_access(const void* address, unsigned long bytes, bool writes) = 0;
  virtual void report_misaligned(const void* address, int alignment, int line) = 0;

  /// All threads' stacks. Accesses to them are too many to check.
  const char* stacks = nullptr;
  unsigned long stack_bytes = 0;

 protected:
  ~Machine() = default;
};

}  // namespace gemmsmith::emulator
