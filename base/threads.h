#pragma once

#include <functional>

namespace gemmsmith {

/// Calls `work(0)` to `work(count - 1)`, each on a thread of its own. Waits for all, then throws the
/// exception of the first call that had one.
void in_parallel(int count, const std::function<void(int)>& work);

}  // namespace gemmsmith
