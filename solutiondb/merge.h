#pragma once

#include "solutiondb/contents.h"

namespace gemmsmith {

/// Adds `other` to `merged`. Where both have a row, measured beats predicted, then checked beats unchecked,
/// a stale speed-up beats none, and newer beats older. Further ties are broken by content, so the order of
/// merging never matters.
void merge_into(Contents& merged, Contents other);
/// The same for two catalogs of one kind of device.
void merge_into(Catalog& merged, Catalog other);

}  // namespace gemmsmith
