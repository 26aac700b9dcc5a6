// What a loader reads from the metadata of an AMD code object.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith {

struct AmdKernel {
  struct Argument {
    int offset = 0, bytes = 0;
  };

  std::string name;
  std::vector<Argument> arguments;  ///< Without the hidden ones that the HIP runtime fills.
  int wave = 0;
  int max_threads = 0;
  int static_shared_bytes = 0;
};

/// Throws Error if `code` is no AMD code object.
std::vector<AmdKernel> read_code_object(std::string_view code);

}  // namespace gemmsmith
