#include "solutiondb/contents.h"

#include "base/text.h"

namespace gemmsmith {

Contents contents_of(Store& store, Extent extent) {
  Contents contents;
  store.transaction([&] {
    contents.passed_over = store.check();
    contents.folded_models = store.folded_models();
    for (Catalog& catalog : store.catalogs()) contents.devices.push_back({.catalog = std::move(catalog)});
    if (extent >= Extent::workloads) contents.workloads = store.workloads();
    if (extent < Extent::everything) return;
    for (Contents::OfDevice& part : contents.devices) {
      part.bests = store.bests(part.catalog.device);
      part.measurements = store.measurements(part.catalog.device);
    }
    for (const KernelPtr& record : store.kernels()) {
      const KernelPtr kernel = store.with_code(*record);
      if (!kernel->code.empty()) contents.compiled_kernels.push_back(kernel);
    }
  });
  return contents;
}

Contents contents_of(const std::string& path, Extent extent) {
  Store store = Store::open_for_reading(path);
  Contents contents = contents_of(store, extent);
  if (contents.passed_over > 0) store.require_whole();
  return contents;
}

void put_contents(Store& store, const Contents& contents) {
  store.transaction([&] {
    for (const auto& [catalog, bests, measurements] : contents.devices) {
      const DeviceInfo& device = catalog.device;
      store.put_device(device);
      for (const Winner& winner : catalog.winners) store.put_winner(device, winner);
      for (const Winner& runner_up : catalog.runners_up) store.put_runner_up(device, runner_up);
      for (const Solution& fallback : catalog.fallbacks) store.put_fallback(device, fallback);
      for (const Pin& pin : catalog.pins) store.put_pin(device, pin);
      for (const Winner& best : bests) store.put_best(device, best);
      store.put_measurements(device, measurements);
    }
    for (const Workload& workload : contents.workloads) store.put_workload(workload, workload.date);
    for (const KernelPtr& kernel : contents.compiled_kernels) store.put_kernel(*kernel);
  });
}

std::vector<KernelPtr> kernels_of(const Catalog& catalog) {
  std::map<std::pair<std::string_view, std::string_view>, KernelPtr> used;
  const auto add = [&used](const Solution& solution) {
    for (const auto& [role, kernel] : solution.kernels)
      used.try_emplace({kernel->info.name, kernel->id}, kernel);
  };
  for (const Winner& winner : catalog.winners) add(winner.solution);
  for (const Winner& runner_up : catalog.runners_up) add(runner_up.solution);
  for (const Solution& fallback : catalog.fallbacks) add(fallback);
  for (const Pin& pin : catalog.pins) {
    if (pin.solution) add(*pin.solution);
  }
  std::vector<KernelPtr> kernels;
  kernels.reserve(used.size());
  for (const auto& [key, kernel] : used) kernels.push_back(kernel);
  return kernels;
}

std::string identity_of(const Solution& solution) {
  std::string identity = solution.name();
  for (const auto& [role, kernel] : solution.kernels) identity += " " + kernel->id;
  return identity;
}

std::string label_of(const DeviceInfo& device) {
  return device.model + " (" + device.arch + ", " + counted(device.units, "unit") + ")";
}

}  // namespace gemmsmith
