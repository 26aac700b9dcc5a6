// A cuBLASLt for the CPU, which multiplies FP32 and has algorithms of several characters.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "solutiondb/records.h"

namespace gemmsmith::test {

/// Any of its descriptors: the attributes by number.
using Attributes = std::map<int, int64_t>;

/// The first byte of an algorithm. The heuristic offers the first four, in this order.
enum class StandInAlgorithm : uint8_t {
  usual,
  fails_to_launch,
  wrong,  ///< In one element.
  with_workspace,
  unsupported,
};

constexpr size_t kStandInWorkspaceBytes = 4096;
constexpr const char* kStandInBuild = "13.1.7";

inline Algorithm algorithm_of(StandInAlgorithm algorithm, const std::string& build = kStandInBuild) {
  return {VendorLibrary::cublaslt, build,
          "0" + std::to_string(static_cast<int>(algorithm)) + std::string(126, '0')};
}

#ifdef GEMMSMITH_STAND_IN_CUBLASLT
/// Loads it. The result is the algorithm that it ran last.
inline StandInAlgorithm& load_stand_in_cublaslt() {
  return *static_cast<StandInAlgorithm*>(
      dlsym(dlopen(GEMMSMITH_STAND_IN_CUBLASLT, RTLD_NOW | RTLD_LOCAL), "last_algorithm"));
}
#endif

}  // namespace gemmsmith::test
