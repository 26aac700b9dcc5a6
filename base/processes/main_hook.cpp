// The linker's --wrap=main makes this the entry point of every program that links codegen.
#include "base/processes/worker.h"

int program_main(int argc, char** argv) asm("__real_main");
int hooked_main(int argc, char** argv) asm("__wrap_main");

int hooked_main(int argc, char** argv) {
  gemmsmith::serve_if_worker(argc, argv);
  return program_main(argc, argv);
}
