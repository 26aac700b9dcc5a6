#pragma once

#include "solutiondb/contents.h"

namespace gemmsmith {

/// Adds `other` to `merged`. Where both have a row, measured beats predicted, then newer beats older; further
/// ties are broken by content, so the order of merging never matters.
void merge_into(Contents& merged, Contents other);

}  // namespace gemmsmith
