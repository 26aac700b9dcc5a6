// The drop-in's lock-free tables, here so that ThreadSanitizer sees them.
#include "dropin/live_descriptors.h"

#include <array>
#include <set>
#include <thread>
#include <vector>

#include "tests/support/catch.h"

namespace gemmsmith::preload {
namespace {

/// More than the table has buckets.
constexpr int kMany = 40000;

TEST_CASE("a descriptor is known from its making to its destruction, and its address can be used again") {
  static LiveDescriptors<int> live;
  const int address = 0;
  CHECK(live.find(&address) == nullptr);
  live.add(&address, 1);
  live.add(&address, 2);  // The first one's destruction went unseen.
  CHECK(live.find(&address)->descriptor == 2);
  CHECK(live.remove(&address));
  CHECK(live.find(&address) == nullptr);
  CHECK(live.find(nullptr) == nullptr);
  CHECK(!live.remove(&address));
}

TEST_CASE("descriptors at ever new addresses take over the slots of destroyed ones") {
  static LiveDescriptors<int> live;
  const std::vector<char> addresses(size_t{10} * kMany);
  std::set<const void*> slots;
  for (const char& address : addresses) {
    live.add(&address, 1);
    slots.insert(live.find(&address));
    live.remove(&address);
  }
  CHECK(slots.size() < kMany);
}

TEST_CASE("threads whose descriptors share buckets each find their own") {
  static LiveDescriptors<int> live;
  std::atomic<int> wrong = 0;
  const auto work = [&wrong](int thread) {
    const std::vector<char> addresses(kMany);
    for (int round = 0; round < 3; ++round) {
      const int base = (3 * thread + round) * kMany;
      for (int i = 0; i < kMany; ++i) live.add(&addresses[i], base + i);
      for (int i = 0; i < kMany; ++i) {
        const auto* slot = live.find(&addresses[i]);
        if (slot == nullptr || slot->descriptor != base + i || !live.remove(&addresses[i])) ++wrong;
      }
    }
  };
  { const std::array threads{std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2)}; }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace gemmsmith::preload
