// A few lines of assembly, run as a kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/cdna/program.h"

namespace gemmsmith::cdna {

struct Snippet {
  /// Semicolons end its lines. It finds the address of the memory in s[0:1], the thread's number in v0, and
  /// four times that in v1.
  std::string code;
  std::string arch = "gfx942";
  int waves = 1;
  std::vector<uint32_t> memory = std::vector<uint32_t>(128);

  static constexpr int kLdsBytes = 4096;

  /// Returns the memory.
  std::vector<uint32_t> run(Profile* profile = nullptr) const;
};

}  // namespace gemmsmith::cdna
