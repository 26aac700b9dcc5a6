// Decides whether a call runs on our kernels or goes to the vendor, and runs it.
#pragma once

#include <optional>
#include <utility>

#include "dropin/intercepted.h"

namespace gemmsmith::preload {

/// Returns the call's status, or nothing if it is untouched and must be forwarded.
std::optional<int> serve(Intercepted& call) noexcept;

/// For a routine that only we define. Warns, and returns the vendor's status for a failure.
int report_missing(const Dialect& vendor, const char* routine);

/// While one lives, the calls that one of the vendor's libraries makes to another pass us by.
struct WithinVendor {
  ~WithinVendor() { now = before; }

  static inline thread_local bool now = false;
  const bool before = std::exchange(now, true);
};

/// `read` fills an Intercepted, and `forward` runs the vendor's routine.
int serve_or_forward(const Dialect& vendor, const char* routine, const auto& read, const auto& forward) {
  if (WithinVendor::now) return forward();
  Intercepted call{vendor, routine};
  read(call);
  if (const std::optional<int> status = serve(call)) return *status;
  const WithinVendor within;
  return forward();
}

}  // namespace gemmsmith::preload
