// NVIDIA GPUs, through the driver API and in the primary context, which the CUDA runtime uses too.
#include <fmt/core.h>

#include "runtime/devices/gpu_device.h"
#include "runtime/tensor_views.h"

namespace gemmsmith {
namespace {

struct Driver : gpu::Calls {
  explicit Driver(const SharedLibrary& library) {
#define GEMMSMITH_BIND_CALL(ours, cuda, ...) library.bind(ours, #cuda);
    GEMMSMITH_GPU_CALLS(GEMMSMITH_BIND_CALL)
    GEMMSMITH_CUDA_ENTRIES(GEMMSMITH_BIND_ENTRY)
    if (library.find("cuGraphGetEdges_v2") == nullptr) return;
    GEMMSMITH_CUDA_EDGE_ENTRIES(GEMMSMITH_BIND_ENTRY)
  }

  [[nodiscard]] std::string explain(int status) const {
    const char* text = nullptr;
    return cuGetErrorString(status, &text) == 0 ? text : "unknown error";
  }

  GEMMSMITH_CUDA_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
  GEMMSMITH_CUDA_EDGE_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
};

const Driver& driver() try {
  static const Driver loaded(SharedLibrary({.names = {"libcuda.so.1"}}, "cuInit"));
  return loaded;
} catch (const Error& error) {
  throw Error(fmt::format("no NVIDIA driver for CUDA 12 or later ({})", error.what()));
}

/// A launch's shape. It points into itself.
struct Configuration : cuda::LaunchConfig {
  Configuration(const KernelInfo& kernel, const Grid& shape, Stream on)
      : LaunchConfig{.grid = {shape.blocks, 1, 1},
                     .block = {static_cast<unsigned>(kernel.threads), 1, 1},
                     .shared_bytes = static_cast<unsigned>(kernel.shared_bytes),
                     .stream = on,
                     .attributes = extras} {
    if (shape.cluster > 1)
      extras[attribute_count++] = {cuda::kClusterDimension, {static_cast<unsigned>(shape.cluster), 1, 1}};
    if (shape.overlap_previous && shape.overlap_pays)
      extras[attribute_count++] = {cuda::kProgrammaticSerialization, {1}};
  }
  Configuration(const Configuration&) = delete;

  cuda::LaunchAttribute extras[2];
};

class CudaDevice final : public GpuDevice {
 public:
  explicit CudaDevice(int ordinal) : GpuDevice(Platform::cuda, ordinal, driver(), cuda::kAttributes) {
    info_.arch = fmt::format("sm_{}{}", major_, attribute(cuda::kMinorVersion));
    gpu::Handle context = nullptr;
    check(driver_.cuDevicePrimaryCtxRetain(&context, ordinal), "opening");
    context_ = reinterpret_cast<Context>(context);
  }
  ~CudaDevice() override { driver_.cuDevicePrimaryCtxRelease_v2(ordinal_); }

  [[nodiscard]] std::string driver_version() const override {
    int number = 0;
    driver_.version(&number);
    return fmt::format("CUDA {}.{}", number / 1000, number % 1000 / 10);
  }

 private:
  [[nodiscard]] std::string explain(int status) const override { return driver_.explain(status); }

  [[nodiscard]] Context current_context() const override {
    gpu::Handle context = nullptr;
    driver_.cuCtxGetCurrent(&context);
    return reinterpret_cast<Context>(context);
  }

  void switch_to(Context context) const override {
    driver_.cuCtxSetCurrent(reinterpret_cast<gpu::Handle>(context));
  }

  int start_copy(void* to, const void* from, size_t bytes, Stream stream) const override {
    return driver_.cuMemcpyAsync(to, from, bytes, stream);
  }

  [[nodiscard]] int prepare(const Function& function) const override {
    // If this is refused, `resident_clusters` says so of the sizes concerned.
    if (has_clusters()) driver_.cuFuncSetAttribute(function.handle, cuda::kAllowLargeClusters, 1);
    return driver_.cuFuncSetAttribute(function.handle, cuda::kMaxDynamicShared, function.info.shared_bytes);
  }

  [[nodiscard]] int resident_clusters(const Function& function, int cluster) const override {
    if (!has_clusters()) return 0;
    const Configuration shape(
        function.info, {.blocks = static_cast<unsigned>(cluster * info_.units), .cluster = cluster}, nullptr);
    int clusters = 0;
    return driver_.cuOccupancyMaxActiveClusters(&clusters, function.handle, &shape) == 0 ? clusters : 0;
  }

  int launch(const Function& function, const Grid& grid, const Arguments& args,
             Stream stream) const override {
    TensorMaps maps{};
    if (takes_tensor_maps(function.info)) {
      const auto views = tensor_views(function.info, args);
      const std::array targets = {&maps.a, &maps.b, &maps.d, &maps.c, &maps.a_edge, &maps.b_edge};
      for (size_t i = 0; i < views.size(); ++i) encode(views[i], *targets[i]);
    }
    const Configuration shape(function.info, grid, stream);
    ParameterList parameters(function.info, args, takes_tensor_maps(function.info) ? &maps : nullptr);
    return driver_.cuLaunchKernelEx(&shape, function.handle, parameters.data(), nullptr);
  }

  int upload(gpu::Handle graph, Stream stream) const override { return driver_.cuGraphUpload(graph, stream); }

  void note_last_nodes(Stream stream, Nodes& nodes) const override {
    if (driver_.cuStreamGetCaptureInfo_v3 == nullptr) return;
    int status = 0;
    const gpu::Handle* last = nullptr;
    const cuda::EdgeData* edges = nullptr;
    size_t count = 0;
    check(driver_.cuStreamGetCaptureInfo_v3(stream, &status, nullptr, nullptr, &last, &edges, &count),
          "following a graph");
    nodes.insert(last, last + count);
  }

  void await_in_full(gpu::Handle recording, const Nodes& nodes) const override {
    constexpr std::string_view kDoing = "keeping a graph's calls apart";
    size_t count = 0;
    check(driver_.cuGraphGetEdges_v2(recording, nullptr, nullptr, nullptr, &count), kDoing);
    if (count == 0) return;
    std::vector<gpu::Handle> from(count), to(count);
    std::vector<cuda::EdgeData> edges(count);
    check(driver_.cuGraphGetEdges_v2(recording, from.data(), to.data(), edges.data(), &count), kDoing);
    for (size_t i = 0; i < count; ++i) {
      if (!nodes.contains(from[i]) || (edges[i].type == 0 && edges[i].from_port == 0)) continue;
      check(driver_.cuGraphRemoveDependencies_v2(recording, &from[i], &to[i], &edges[i], 1), kDoing);
      check(driver_.cuGraphAddDependencies_v2(recording, &from[i], &to[i], nullptr, 1), kDoing);
    }
  }

  /// The driver refuses an empty operand, and no kernel reads one.
  void encode(const TensorView& view, TensorMap& map) const {
    const auto& [inner, outer, members, leaps] = view.extents;
    if (view.base == nullptr || inner == 0 || outer == 0 || members == 0) return;
    const uint32_t box[] = {static_cast<uint32_t>(view.box.inner), static_cast<uint32_t>(view.box.outer), 1,
                            1};
    const uint32_t steps[] = {1, 1, 1, 1};
    const int status = driver_.cuTensorMapEncodeTiled(
        &map, cuda::tensor_type(view.element_bytes), view.rank, view.base, view.extents.data(),
        view.stride_bytes.data(), box, steps, cuda::kNoInterleave, cuda::swizzle_mode(view.box.swizzle_bytes),
        cuda::kPromoteTo256Bytes, cuda::kZeroFill);
    if (status == 0) return;
    check(status,
          fmt::format("describing a {}x{}x{} operand with strides of {} and {} bytes in {}x{} boxes", inner,
                      outer, members, view.stride_bytes[0], view.stride_bytes[1], box[0], box[1]));
  }

  [[nodiscard]] bool has_clusters() const { return major_ >= 9; }

  const Driver& driver_ = driver();
  const int major_ = attribute(cuda::kMajorVersion);
};

}  // namespace

int count_cuda_devices() {
  int count = 0;
  int status = driver().init(0);
  if (status == 0) status = driver().count_devices(&count);
  if (count > 0) return count;
  if (status == 0 || status == gpu::kNoDevice) throw Error("the NVIDIA driver found no GPU");
  throw Error(
      fmt::format("the NVIDIA driver did not start: {} (error {})", driver().explain(status), status));
}

std::shared_ptr<Device> open_cuda_device(int ordinal) { return std::make_shared<CudaDevice>(ordinal); }

}  // namespace gemmsmith
