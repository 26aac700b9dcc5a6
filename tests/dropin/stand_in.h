// What the stand-in for the vendors' libraries takes handles and streams to be.
#pragma once

#include <cstdint>
#include <vector>

namespace gemmsmith::test {

struct StandInUserObject {
  void (*destroy)(void*);
  void* pointer;
};

struct StandInGraph {
  uint64_t id;
  std::vector<StandInUserObject> objects;
};

struct StandInStream {
  StandInGraph* capture = nullptr;
  bool busy = false;         ///< Its events never complete.
  bool is_broken = false;    ///< It cannot wait for an event.
  int waits_for_others = 0;  ///< For events of busy streams.
};

/// As in CUDA and HIP, it is no pointer.
inline StandInStream* const kStandInLegacyStream =
    reinterpret_cast<StandInStream*>(1);  // NOLINT(performance-no-int-to-ptr)

struct StandInHandle {
  StandInStream* stream = nullptr;
  int pointer_mode = 0;
  int math_mode = 0;
  bool size_query = false;
};

/// What a stand-in's product returns. It computes nothing.
constexpr int kReachedVendor = 77;

}  // namespace gemmsmith::test
