#pragma once

#include <functional>
#include <future>
#include <vector>

namespace gemmsmith {

/// Calls `work(0)` to `work(count - 1)`, each on a thread of its own. Waits for all, then throws the
/// exception of the first call that had one.
inline void in_parallel(int count, const std::function<void(int)>& work) {
  std::vector<std::future<void>> calls(count);  // Each waits for its thread when it is destroyed.
  for (int index = 0; index < count; ++index) calls[index] = std::async(std::launch::async, work, index);
  for (std::future<void>& call : calls) call.get();
}

}  // namespace gemmsmith
