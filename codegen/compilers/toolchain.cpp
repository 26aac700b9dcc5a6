#include "codegen/compilers/toolchain.h"

namespace gemmsmith {

std::unique_ptr<Toolchain> open_toolchain(Platform platform) {
  if (platform == Platform::cuda) return open_nvrtc();
  if (platform == Platform::hip) return open_hiprtc();
  return open_host_compiler();
}

}  // namespace gemmsmith
