#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "codegen/compilers/rtc_api.h"

namespace gemmsmith {
namespace {

/// The largest number that stands before `words` in ptxas's log, which has lines for each function.
int most_before(std::string_view words, std::string_view log) {
  int64_t most = 0;
  for (size_t end = log.find(words); end != std::string_view::npos; end = log.find(words, end + 1)) {
    const auto before = log.substr(0, end);
    most = std::max(most, to_integer(before.substr(before.find_last_of(" \n") + 1)).value_or(0));
  }
  return static_cast<int>(most);
}

class Nvrtc final : public Toolchain {
 public:
  explicit Nvrtc(const SharedLibrary& library) {
#define GEMMSMITH_BIND_CALL(ours, symbol, ...) library.bind(calls_.ours, #symbol);
    GEMMSMITH_RTC_CALLS(GEMMSMITH_BIND_CALL)
    GEMMSMITH_NVRTC_ENTRIES(GEMMSMITH_BIND_ENTRY)
    nvrtcVersion(&major_, &minor_);
    version_ = fmt::format("NVRTC {}.{}", major_, minor_);
    fingerprint_ = fmt::format("{} {}", version_, library.file_size());  // It reports no patch level.
    // NVRTC asks for this by its bare name, which fails outside the loader's path unless it is loaded
    // already.
    library.preload_neighbour(fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_));
  }

  void require(const std::string& arch) const override {
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    std::vector<int> numbers(count);
    nvrtcGetSupportedArchs(numbers.data());
    std::vector<std::string> names(count);
    std::ranges::transform(numbers, names.begin(), [](int number) { return fmt::format("sm_{}", number); });
    rtc::require_among(names, arch, version_);
  }

  [[nodiscard]] std::vector<std::string> options(const std::string& arch) const override {
    // Only sm_90a has wgmma, and every sm_90 device runs it.
    std::vector<std::string> options{"-arch=" + (arch == "sm_90" ? "sm_90a" : arch), "-std=c++20",
                                     "-default-device", "--ptxas-options=-v"};
    // NVRTC's own cache would start the driver in each worker, and skip ptxas, whose log we read.
    if (std::pair(major_, minor_) >= std::pair(12, 9)) options.emplace_back("-no-cache");
    return options;
  }

  [[nodiscard]] Compiled compile(const std::string& source,
                                 const std::vector<std::string>& options) const override {
    return rtc::compile(calls_, source, options);
  }

  [[nodiscard]] Resources resources(const Compiled& compiled) const override {
    return {.registers = most_before(" registers", compiled.log),
            .static_shared_bytes = most_before(" bytes smem", compiled.log),
            .spill_bytes = most_before(" bytes spill stores", compiled.log)};
  }

 private:
  GEMMSMITH_NVRTC_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
  rtc::Calls calls_;
  int major_ = 0, minor_ = 0;
};

}  // namespace

std::unique_ptr<Toolchain> open_nvrtc() try {
  return std::make_unique<Nvrtc>(
      SharedLibrary(in_cuda({"libnvrtc.so.13", "libnvrtc.so.12"}), "nvrtcVersion"));
} catch (const Error& error) {
  throw InputError(
      fmt::format("no compiler for NVIDIA GPUs: {}; install the CUDA toolkit, 12 or later, or set "
                  "CUDA_HOME to its folder",
                  error.what()));
}

}  // namespace gemmsmith
