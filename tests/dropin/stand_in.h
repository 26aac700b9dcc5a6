// What the stand-in for the vendors' libraries takes handles and streams to be.
#pragma once

namespace gemmsmith::test {

struct StandInStream {
  bool capturing = false;
  bool busy = false;  ///< Its events never complete.
};

struct StandInHandle {
  StandInStream* stream = nullptr;
  int pointer_mode = 0;
  int math_mode = 0;
  bool size_query = false;
};

/// What a stand-in's product returns. It computes nothing.
constexpr int kReachedVendor = 77;

}  // namespace gemmsmith::test
