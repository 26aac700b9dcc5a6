// The files of this folder come before an emulated kernel's text, in the order of their names, after
// machine.h. This one answers the calls that the compiler's sanitizers put before each access to memory.

extern "C" {

gemmsmith::emulator::Machine* emulated_machine;

#define HOOK __attribute__((visibility("hidden"), no_sanitize("thread", "alignment")))

HOOK void __tsan_init() {}
HOOK void check(void* address, long bytes, bool writes) {
  const unsigned long in_stacks = static_cast<const char*>(address) - emulated_machine->stacks;
  if (in_stacks >= emulated_machine->stack_bytes) emulated_machine->check_access(address, bytes, writes);
}
HOOK void __tsan_read_range(void* address, long bytes) { check(address, bytes, false); }
HOOK void __tsan_write_range(void* address, long bytes) { check(address, bytes, true); }

#define HOOKS(bytes)                                                            \
  HOOK void __tsan_read##bytes(void* address) { check(address, bytes, false); } \
  HOOK void __tsan_write##bytes(void* address) { check(address, bytes, true); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

HOOK unsigned __tsan_atomic32_fetch_add(volatile void* sum, unsigned more, int) {
  check(const_cast<void*>(sum), sizeof more, true);
  return (*static_cast<volatile unsigned*>(sum) += more) - more;
}

struct MisalignedSite {
  const char* file;
  unsigned line, column;
  const void* type;
  unsigned char log_alignment;
};
HOOK void __ubsan_handle_type_mismatch_v1(void* data, void* address) {
  const auto* site = static_cast<const MisalignedSite*>(data);
  emulated_machine->report_misaligned(address, 1 << site->log_alignment, site->line);
}
}
