// One platform's compiler, called in this process. It may crash or hang: `Compiler` is the safe way in.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "solutiondb/device_info.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

struct Compiled {
  std::string code;  ///< Empty if the source was refused.
  std::string log;
};

class Toolchain {
 public:
  virtual ~Toolchain() = default;
  /// Name and version.
  [[nodiscard]] const std::string& version() const { return version_; }
  /// Tells apart builds that report the same version.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  /// Throws InputError if this compiler lacks `arch`.
  virtual void require(const std::string& arch) const = 0;
  [[nodiscard]] virtual std::vector<std::string> options(const std::string& arch) const = 0;
  /// May leave files in TMPDIR.
  [[nodiscard]] virtual Compiled compile(const std::string& source,
                                         const std::vector<std::string>& options) const = 0;
  [[nodiscard]] virtual Resources resources(const Compiled&) const { return {}; }

 protected:
  std::string version_, fingerprint_;
};

/// What hipRTC hands on to clang.
std::vector<std::string> hip_clang_options(const std::string& arch);

/// Each throws InputError, saying what to install, if the compiler is missing.
std::unique_ptr<Toolchain> open_nvrtc();
std::unique_ptr<Toolchain> open_hiprtc();
std::unique_ptr<Toolchain> open_host_compiler();
inline std::unique_ptr<Toolchain> open_toolchain(Platform platform) {
  if (platform == Platform::cuda) return open_nvrtc();
  if (platform == Platform::hip) return open_hiprtc();
  return open_host_compiler();
}

}  // namespace gemmsmith
