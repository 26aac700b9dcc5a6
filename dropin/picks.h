// Runs the vendor's algorithms that tuning picked, whichever of the vendor's libraries a call was made to.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/fork.h"
#include "dropin/gpu.h"
#include "dropin/intercepted.h"
#include "runtime/vendors/algorithms.h"

namespace gemmsmith::preload {

/// For one device, which must be the current one. Thread-safe.
class Picks {
 public:
  /// Calls its second argument with a workspace of that many bytes.
  using WithWorkspace = std::function<void(size_t, const std::function<void(void*)>&)>;

  explicit Picks(const Gpu& gpu) : gpu_(gpu) {}

  /// Returns why it launched nothing, or null. Throws Error if the library fails; that pick is not used
  /// again.
  const char* run(const Intercepted& call, const Pick& pick, const WithWorkspace& with_workspace);

 private:
  /// What a library said of a pick.
  struct Answer {
    std::optional<ConfirmedAlgorithm> confirmed;
    std::string why_not;
  };
  struct Opened {
    std::unique_ptr<AlgorithmLibrary> library;  ///< Null if it does not start.
    std::string why_not;
    /// By pick and n: the problems that share a pick differ in nothing else.
    std::map<std::pair<const Pick*, int64_t>, Answer> answers;
  };

  /// The program's own handle and stream, whose calls it runs in order. A handle of AMD's may hold counters
  /// on the device, so each lane has one of ours.
  using Lane = std::pair<const void*, Stream>;
  struct Handles {
    std::map<Lane, Opened> by_lane;
    std::optional<Opened> spare;  ///< For a lane whose first call is captured.
  };

  static Opened open(VendorLibrary library);
  Opened* opened_for(const Intercepted& call, VendorLibrary library);
  static Answer ask(const Opened& opened, const Problem& problem, const Pick& pick);

  const Gpu& gpu_;
  ForkSafeMutex mutex_;
  std::map<VendorLibrary, Handles> handles_;
};

}  // namespace gemmsmith::preload
