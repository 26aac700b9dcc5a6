#include "tools/cli/version.h"

#include <fmt/core.h>

#include "codegen/compilers/toolchain.h"
#include "tuner/measure/vendor.h"

namespace gemmsmith::cli {

std::string compiler_found(Platform platform) {
  try {
    return open_toolchain(platform)->version();
  } catch (const Error& error) {
    return error.what();
  }
}

std::string baseline_found(Platform platform) {
  try {
    return vendor_version(platform);
  } catch (const Error& error) {
    return fmt::format("none ({})", error.what());
  }
}

std::string version_text() {
  std::string text = "gemmsmith " GEMMSMITH_VERSION;
  for (const Platform platform : {Platform::cuda, Platform::hip, Platform::cpu}) {
    text += fmt::format("\n{:<4} compiler: {}", name_of(platform), compiler_found(platform));
    text += fmt::format("\n{:<4} baseline: {}", name_of(platform), baseline_found(platform));
  }
  return text;
}

}  // namespace gemmsmith::cli
