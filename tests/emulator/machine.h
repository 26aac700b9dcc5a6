// What an emulated thread asks of the emulator. This text is also compiled into each kernel, so it includes
// nothing.
#pragma once

namespace gemmsmith::emulator {

/// Each call concerns the thread that makes it. A call that finds a fault never returns.
class Machine {
 public:
  [[nodiscard]] virtual int thread_index() const = 0;
  [[nodiscard]] virtual unsigned block_index() const = 0;
  [[nodiscard]] virtual char* shared_memory() const = 0;
  /// The same place in the shared memory of another block of the cluster.
  virtual char* shared_memory_of(int rank, const void* own) = 0;

  virtual void sync_wave() = 0;
  virtual void sync_block() = 0;
  virtual void sync_cluster() = 0;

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
