#include "base/threads.h"

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace gemmsmith {

void in_parallel(int count, const std::function<void(int)>& work) {
  std::mutex mutex;
  std::exception_ptr first_error;
  const auto guarded = [&](int index) {
    try {
      work(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!first_error) first_error = std::current_exception();
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(guarded, index);
  threads.clear();
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace gemmsmith
