// A GPU kernel's text, compiled for the host and run lane by lane.
#pragma once

#include <memory>
#include <string>

#include "base/error.h"
#include "runtime/arguments.h"
#include "tests/emulator/machine.h"
#include "tests/emulator/memory.h"

namespace gemmsmith::emulator {

/// A kernel did something that a GPU does not allow.
struct Fault : Error {
  using Error::Error;
};

struct LaunchShape {
  unsigned blocks = 1;
  int cluster = 1;
  int threads = 1;
  int wave = 32;
  int shared_bytes = 0;
  bool overlaps = false;  ///< With the previous kernel, until each thread waits for that.
};

class Program {
 public:
  /// Compiles through a cache in the build folder. Throws Error with the compiler's log.
  Program(std::string name, const std::string& source);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Runs one thread.
  void enter(Machine& machine, const Arguments& args, const TensorMaps* maps) const;
  /// Whether `address` lies in the program's own constants.
  [[nodiscard]] bool owns(const void* address) const;

 private:
  std::string name_;
  std::shared_ptr<void> library_;
  void* entry_ = nullptr;
  Machine** machine_ = nullptr;
};

/// Runs a grid to its end, and throws Fault at the first. Launches take turns.
void run(const Program& program, const LaunchShape& shape, const Arguments& args, Memory& memory,
         const TensorMaps* maps = nullptr);

}  // namespace gemmsmith::emulator
