// The interpreter as the engine of an emulated device.
#pragma once

#include <functional>

#include "tests/cdna/program.h"
#include "tests/emulator/device.h"

namespace gemmsmith::cdna {

/// For a test to meddle with the GEMM kernel, or to watch it.
struct Probe {
  std::function<void(Listing&)> edit;
  Profile* profile = nullptr;
  emulator::Extent read_only;  ///< Memory of the test's own that the kernel may read.
};

/// Runs the code objects of compiled kernels.
emulator::Loader loader(const Probe& probe = {});

}  // namespace gemmsmith::cdna
