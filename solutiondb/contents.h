// A whole database in memory, for merging and converting.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "solutiondb/store.h"

namespace gemmsmith {

struct Contents {
  struct OfDevice {
    Catalog catalog;
    std::vector<Winner> bests;
    std::vector<Measurement> measurements;
  };

  std::vector<Workload> workloads;
  std::vector<OfDevice> devices;
  std::vector<KernelPtr> compiled_kernels;  ///< With their sources, where those are known.
  int64_t passed_over = 0;                  ///< Rows of the file that this build cannot read.
  /// Pairs of models whose rows were merged, as they are one kind of device.
  std::set<std::pair<std::string, std::string>> folded_models;
};

/// Each includes the one before.
enum class Extent : uint8_t {
  selection,  ///< Catalogs: what a shipped database holds.
  workloads,
  everything,
};

/// Checks the whole file, then reads it as it was at one moment.
Contents contents_of(Store& store, Extent extent);
/// The same for making a copy: it throws BadDatabase rather than leave out rows that a newer build wrote.
Contents contents_of(const std::string& path, Extent extent);

/// Puts it all, in one transaction.
void put_contents(Store& store, const Contents& contents);

/// Adds `other` to `merged`. Where both have a row, measured beats predicted, then checked beats unchecked,
/// a stale speed-up beats none, and newer beats older. Further ties are broken by content, so the order of
/// merging never matters.
void merge_into(Contents& merged, Contents other);
/// The same for two catalogs of one kind of device.
void merge_into(Catalog& merged, Catalog other);

/// Each kernel that a catalog's rows use, once, by name and id.
std::vector<KernelPtr> kernels_of(const Catalog& catalog);

/// Its name and its kernels' ids: equal only for solutions that run the same code in the same way.
std::string identity_of(const Solution& solution);

/// Whether only `verify` stands between it and the drop-in.
inline bool awaits_check(const Winner& winner) { return has_stale_speedup(winner) && !winner.checked; }

/// For people, such as "NVIDIA H200 (sm_90, 132 units)".
std::string label_of(const DeviceInfo& device);

}  // namespace gemmsmith
