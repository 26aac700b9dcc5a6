// Decides whether a call runs on our kernels or goes to the vendor, and runs it.
#pragma once

#include <optional>

#include "dropin/intercepted.h"

namespace gemmsmith::preload {

/// Returns the call's status, or nothing if it is untouched and must be forwarded.
std::optional<int> serve(Intercepted& call) noexcept;

/// For a routine that only we define. Warns, and returns the vendor's status for a failure.
int report_missing(const Dialect& vendor, const char* routine);

/// Set while this thread is within a vendor's routine, which may call others that we take over.
inline thread_local bool within_vendor = false;

/// `read` fills an Intercepted, and `forward` runs the vendor's routine.
template <class Read, class Forward>
int serve_or_forward(const Dialect& vendor, const char* routine, const Read& read, const Forward& forward) {
  if (within_vendor) return forward();
  Intercepted call{vendor, routine};
  read(call);
  if (const std::optional<int> status = serve(call)) return *status;
  within_vendor = true;
  const int status = forward();
  within_vendor = false;
  return status;
}

}  // namespace gemmsmith::preload
