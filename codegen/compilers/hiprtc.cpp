#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "codegen/compilers/code_object.h"
#include "codegen/compilers/rtc_api.h"

namespace gemmsmith {
namespace {

/// Our kernels use nothing from HIP's header, and parsing it triples the time of a compile.
constexpr std::string_view kNoHeader = "--hiprtc-no-builtin-header";
/// Newer compilers write version 6, which ROCm before 6.3 cannot load.
constexpr std::string_view kObjectVersion = "-mcode-object-version=5";

class Hiprtc final : public Toolchain {
 public:
  explicit Hiprtc(const SharedLibrary& hiprtc) : release_(hiprtc.file_version()) {
#define GEMMSMITH_BIND_CALL(ours, nvrtc, symbol, ...) hiprtc.bind(calls_.ours, #symbol);
    GEMMSMITH_RTC_CALLS(GEMMSMITH_BIND_CALL)
    const SharedLibrary library(hiprtc.beside({"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"}),
                                "amd_comgr_get_isa_count");
    GEMMSMITH_COMGR_ENTRIES(GEMMSMITH_BIND_ENTRY)
    // From the file's name, since hiprtcVersion says 9.0 in every release.
    version_ = "hipRTC " + (release_.empty() ? "of an unnamed release" : release_);
    // In wheels, that name gives at most the major release.
    fingerprint_ = fmt::format("{} {}", version_, library.file_size());
  }

  /// hipRTC crashes on an architecture that it does not know.
  void require(const std::string& arch) const override {
    size_t count = 0;
    amd_comgr_get_isa_count(&count);
    std::vector<std::string> names;
    for (size_t i = 0; i < count; ++i) {
      const char* target = nullptr;  // Such as "amdgcn-amd-amdhsa--gfx942".
      if (amd_comgr_get_isa_name(i, &target) != 0) continue;
      if (const auto name = split(target, '-').back(); name.starts_with("gfx")) names.emplace_back(name);
    }
    rtc::require_among(names, arch, version_);
  }

  [[nodiscard]] std::vector<std::string> options(const std::string& arch) const override {
    std::vector<std::string> options = hip_clang_options(arch);
    if (release_.starts_with('5'))
      std::erase(options, kObjectVersion);  // Its runtime may know only version 4.
    options.emplace_back(kNoHeader);
    return options;
  }

  [[nodiscard]] Compiled compile(const std::string& source,
                                 const std::vector<std::string>& options) const override {
    Compiled compiled = rtc::compile(calls_, source, options);
    if (!compiled.code.empty() || !contains(compiled.log, kNoHeader)) return compiled;
    auto older_options = options;  // For releases that lack the option.
    std::erase(older_options, kNoHeader);
    return rtc::compile(calls_, source, older_options);
  }

  [[nodiscard]] Resources resources(const Compiled& compiled) const override {
    return amd_resources(compiled.code);
  }

 private:
  GEMMSMITH_COMGR_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
  rtc::Calls calls_;
  std::string release_;
};

}  // namespace

/// With no target features named, the code runs however a device has xnack and sramecc set.
std::vector<std::string> hip_clang_options(const std::string& arch) {
  return {"--offload-arch=" + arch, "-O3", "-std=c++20", std::string(kObjectVersion)};
}

std::unique_ptr<Toolchain> open_hiprtc() {
  // Early releases of ROCm 5 have hipRTC inside the runtime.
  const auto search = in_rocm({"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"});
  try {
    return std::make_unique<Hiprtc>(SharedLibrary(search, "hiprtcCompileProgram"));
  } catch (const Error& error) {
    throw InputError(fmt::format("no compiler for AMD GPUs: {}; install ROCm, or set ROCM_PATH to its folder",
                                 error.what()));
  }
}

}  // namespace gemmsmith
