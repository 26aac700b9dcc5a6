// Stands in for codegen/kernels/common/platform.h.

#define DEVICE inline
#define UNCHECKED inline __attribute__((no_sanitize("thread", "alignment")))
#define ARGUMENT const
#define KERNEL(threads, blocks) extern "C" void KERNEL_NAME

UNCHECKED int thread_index() { return emulated_machine->thread_index(); }
UNCHECKED unsigned block_index() { return emulated_machine->block_index(); }
UNCHECKED void sync_wave() { emulated_machine->sync_wave(); }
UNCHECKED void sync_block() { emulated_machine->sync_block(); }
UNCHECKED char* shared_memory() { return emulated_machine->shared_memory(); }

UNCHECKED void await_previous_kernel() { emulated_machine->await_previous_kernel(); }
UNCHECKED void release_next_kernel() {}

template <class T>
T atomicAdd(T* total, T more) {
  return (*total += more) - more;
}
