// AMD GPUs, through the HIP runtime of ROCm 5, 6 or 7.
#include <fmt/core.h>

#include <future>

#include "base/host.h"
#include "runtime/devices/gpu_device.h"

namespace gemmsmith {
namespace {

struct Runtime : gpu::Calls {
  explicit Runtime(const SharedLibrary& library)
      : form(library.find(hip::kProperties6.symbol) != nullptr ? hip::kProperties6 : hip::kProperties5) {
#define GEMMSMITH_BIND_CALL(ours, cuda, hip, ...) library.bind(ours, #hip);
    GEMMSMITH_GPU_CALLS(GEMMSMITH_BIND_CALL)
    GEMMSMITH_HIP_ENTRIES(GEMMSMITH_BIND_ENTRY)
    library.bind(properties, form.symbol);
    if (library.find("hipGraphUpload") != nullptr) library.bind(upload, "hipGraphUpload");
  }

  [[nodiscard]] std::string describe() const {
    int number = 0;
    version(&number);
    return fmt::format("HIP {}.{}.{}", number / 10'000'000, number / 100'000 % 100, number % 100'000);
  }

  GEMMSMITH_HIP_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
  hip::PropertiesForm form;
  int (*properties)(void*, int) = nullptr;
  int (*upload)(gpu::Handle, gpu::Handle) = nullptr;  ///< Early releases of ROCm 5 lack it.
};

const Runtime& runtime() try {
  static const Runtime loaded = [] {
    LibrarySearch search = in_rocm({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"});
    // PyTorch brings a runtime of its own. A second one would know nothing of its streams and memory.
    search.loaded_prefix = "libamdhip64";
    return Runtime(SharedLibrary(search, "hipInit"));
  }();
  return loaded;
} catch (const Error& error) {
  throw Error(fmt::format("no HIP runtime ({}); install ROCm, or set ROCM_PATH to its folder", error.what()));
}

/// HIP keeps each thread's last error until it is read, so the application's next check would find ours. This
/// does `work`, which may fail, and leaves the thread's last error as it was.
auto keeping_last_error(const auto& work) {
  if (runtime().hipPeekAtLastError() != 0) {
    // The application's own error could not be put back, so another thread takes the risk.
    return std::async(std::launch::async,
                      [&work] {
                        int mode = gpu::kRelaxedCapture;
                        runtime().hipThreadExchangeStreamCaptureMode(&mode);
                        return work();
                      })
        .get();
  }
  struct Clear {
    ~Clear() { runtime().hipGetLastError(); }
  } const clear;
  return work();
}

class HipDevice final : public GpuDevice {
 public:
  explicit HipDevice(int ordinal) : GpuDevice(Platform::hip, ordinal, runtime(), hip::kAttributes) {
    context_ = ordinal;
    std::string properties(2 * runtime_.form.bytes, '\0');  // With room for fields that later releases add.
    check(runtime_.properties(properties.data(), ordinal), "opening");
    const std::string target = &properties[runtime_.form.target_offset];  // Such as "gfx942:sramecc+:xnack-".
    const size_t colon = target.find(':');
    info_.arch = target.substr(0, colon);
    if (colon != std::string::npos) info_.features = target.substr(colon + 1);
    if (info_.model.empty()) info_.model = "AMD " + info_.arch;
    info_ = corrected_hip_figures(info_);
  }

  [[nodiscard]] std::string driver_version() const override { return runtime_.describe(); }
  std::shared_ptr<Module> load(const Kernel& kernel) override {
    return keeping_last_error([&] { return GpuDevice::load(kernel); });
  }
  Buffer allocate(size_t bytes) override {
    return keeping_last_error([&] { return GpuDevice::allocate(bytes); });
  }

 private:
  [[nodiscard]] std::string explain(int status) const override { return runtime_.hipGetErrorString(status); }

  [[nodiscard]] Context current_context() const override {
    int ordinal = 0;
    runtime_.hipGetDevice(&ordinal);
    return ordinal;
  }

  void switch_to(Context context) const override { runtime_.hipSetDevice(static_cast<int>(context)); }

  int start_copy(void* to, const void* from, size_t bytes, Stream stream) const override {
    return runtime_.hipMemcpyAsync(to, from, bytes, hip::kInferDirection, stream);
  }

  int launch(const Function& function, const Grid& grid, const Arguments& args,
             Stream stream) const override {
    ParameterList parameters(function.info, args);
    const bool had_error = runtime_.hipPeekAtLastError() != 0;
    const int status =
        runtime_.hipModuleLaunchKernel(function.handle, grid.blocks, 1, 1, function.info.threads, 1, 1,
                                       function.info.shared_bytes, stream, parameters.data(), nullptr);
    if (status != 0 && !had_error) runtime_.hipGetLastError();  // We report it ourselves.
    return status;
  }

  int upload(gpu::Handle graph, Stream stream) const override {
    return runtime_.upload != nullptr ? runtime_.upload(graph, stream) : 0;
  }

  const Runtime& runtime_ = runtime();
};

}  // namespace

int count_hip_devices() {
  int count = 0;
  const int status = keeping_last_error([&count] {
    runtime().init(0);  // Releases disagree on its status when there is no GPU; the count's is reliable.
    return runtime().count_devices(&count);
  });
  if (status == 0 && count > 0) return count;
  if (status == 0 || status == gpu::kNoDevice) {
    throw Error(fmt::format("{} found no GPU; if there is one, check that you may use /dev/kfd",
                            runtime().describe()));
  }
  throw Error(fmt::format("{} did not start: {} (error {})", runtime().describe(),
                          runtime().hipGetErrorString(status), status));
}

std::shared_ptr<Device> open_hip_device(int ordinal) {
  return keeping_last_error([ordinal] { return std::make_shared<HipDevice>(ordinal); });
}

DeviceInfo corrected_hip_figures(DeviceInfo info) {
  // The largest of each architecture: it is better to flush too much before a cold timing than too little.
  static const std::map<std::string_view, int64_t> infinity_cache_mib = {
      {"gfx942", 256}, {"gfx950", 256}, {"gfx1030", 128}, {"gfx1031", 96}, {"gfx1032", 32}, {"gfx1034", 16},
      {"gfx1100", 96}, {"gfx1101", 64}, {"gfx1102", 32},  {"gfx1151", 32}, {"gfx1200", 32}, {"gfx1201", 64}};
  if (infinity_cache_mib.contains(info.arch)) info.cache_bytes = infinity_cache_mib.at(info.arch) << 20;

  if (info.arch.starts_with("gfx94") || info.arch.starts_with("gfx95")) {
    info.memory_gb_per_s *= 2;  // HBM3
  } else if (info.arch.starts_with("gfx1")) {
    info.memory_gb_per_s *= info.arch.starts_with("gfx115") ? 4 : 8;  // LPDDR5, or else GDDR6
    if (environment("GPU_ENABLE_WGP_MODE") != "0") info.units *= 2;
  }
  return info;
}

}  // namespace gemmsmith
