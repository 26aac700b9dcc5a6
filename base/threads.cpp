#include "base/threads.h"

#include <future>
#include <vector>

namespace gemmsmith {

void in_parallel(int count, const std::function<void(int)>& work) {
  std::vector<std::future<void>> calls(count);  // Each waits for its thread when it is destroyed.
  for (int index = 0; index < count; ++index) calls[index] = std::async(std::launch::async, work, index);
  for (std::future<void>& call : calls) call.get();
}

}  // namespace gemmsmith
