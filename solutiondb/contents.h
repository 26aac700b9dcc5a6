// A whole database in memory, for merging and converting.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "solutiondb/store.h"

namespace gemmsmith {

struct Contents {
  struct DatedWorkload {
    Workload workload;
    std::string date;
  };
  struct OfDevice {
    Catalog catalog;
    std::vector<Winner> bests;
    std::vector<Measurement> measurements;
  };

  std::vector<DatedWorkload> workloads;
  std::vector<OfDevice> devices;
  std::vector<KernelPtr> compiled_kernels;  ///< With their sources, where those are known.
};

/// Each includes the one before.
enum class Extent : uint8_t {
  selection,  ///< Catalogs: what a shipped database holds.
  workloads,
  everything,
};

/// Checks the whole file, then reads it as it was at one moment.
Contents contents_of(Store& store, Extent extent);
Contents contents_of(const std::string& path, Extent extent);

/// Puts it all, in one transaction.
void put_contents(Store& store, const Contents& contents);

/// Each kernel that a catalog's winners, pins and fallbacks use, once, by name and id.
std::vector<KernelPtr> kernels_of(const Catalog& catalog);

/// Its name and its kernels' ids: equal only for solutions that run the same code in the same way.
std::string identity_of(const Solution& solution);

/// Such as "NVIDIA H200 (sm_90, 132 units)": equal only for devices of the same kind.
std::string label_of(const DeviceInfo& device);

/// The calls of each problem, added up over all workloads.
std::map<Problem, int64_t> calls_of(const Contents& contents);

}  // namespace gemmsmith
