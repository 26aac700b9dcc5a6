#pragma once

#include "problems/types.h"

namespace gemmsmith {

/// Real values along K that share a scale in the split kernel, and that the wgmma kernel sums between drains.
constexpr int kPiecesChunk = 128;

}  // namespace gemmsmith
