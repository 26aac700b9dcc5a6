// What the files that implement Store share.
#pragma once

#include <tuple>

#include "solutiondb/sql/loader.h"
#include "solutiondb/sql/row_ids.h"
#include "solutiondb/store.h"

namespace gemmsmith {

inline auto listing_order(const DeviceInfo& device) {
  return std::tie(device.arch, device.model, device.units, device.memory_bytes);
}

struct Store::Parts {
  Parts() = default;
  Parts(const std::string& path, sql::Access access) : connection(path, access) {}

  /// Each runs `work` in a transaction.
  void read(sql::Depth depth, const std::function<void(sql::Loader&)>& work);
  void write(const std::function<void(sql::RowIds&)>& work);

  sql::Connection connection;
  /// Shared by the writes of one transaction, which mostly name the same few kernels.
  sql::RowIds ids{connection};
};

}  // namespace gemmsmith
