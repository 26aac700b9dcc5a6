#pragma once

#include <algorithm>
#include <string>

#include "dropin/vendors.h"
#include "runtime/launcher.h"

namespace gemmsmith::preload {

/// A vendor's call in our terms.
struct Intercepted {
  const Dialect& vendor;
  const char* routine;
  Problem problem;
  Call call;                   ///< With the caller's workspace, if it passed one.
  size_t workspace_bytes = 0;  ///< Of that workspace.
  std::string refusal;         ///< Why only the vendor can run it. If set, the rest may mean nothing.
  bool launched = false;       ///< Some of our kernels may have run.

  /// Keeps the first reason.
  void refuse(std::string_view why) {
    if (refusal.empty()) refusal = why;
  }

  template <class Enum>
  Enum decode(const blas::Codes<Enum>& codes, int value, const char* what) {
    const auto& values = codes.numbers;
    const auto found = std::ranges::find(values, value);
    if (found != values.end()) return static_cast<Enum>(found - values.begin());
    refuse(std::string(what) + " is " + std::to_string(value) + ", which we do not support");
    return Enum{};
  }

  /// Of A, B, C and D, and the type in which the caller allows them to be multiplied.
  void set_types(const std::array<int, 4>& types, int compute_type);
  /// After the operation and types are set. A triangular solve ignores beta.
  void set_scalars(const void* alpha, const void* beta, bool on_device);
  /// Makes the problem canonical, and refuses what is invalid or trivial.
  void finish();
};

}  // namespace gemmsmith::preload
