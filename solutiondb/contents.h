// A whole database in memory, for merging and converting.
#pragma once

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

/// Puts it all, in one transaction.
void put_contents(Store& store, const Contents& contents);

/// Each kernel that a catalog's winners, pins and fallbacks use, once, by name and id.
std::vector<KernelPtr> kernels_of(const Catalog& catalog);

/// The calls of each problem, added up over all workloads.
std::map<Problem, int64_t> calls_of(const Contents& contents);

}  // namespace gemmsmith
