#pragma once

#include <fmt/core.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/launcher.h"
#include "runtime/vendors/dialects.h"

namespace gemmsmith::preload {

using namespace blas;

/// A vendor's call in our terms.
struct Intercepted {
  const Dialect& vendor;
  const char* routine;
  Problem problem;
  Call call;                      ///< With the caller's workspace, if it passed one.
  size_t workspace_bytes = 0;     ///< Of that workspace.
  const void* handle = nullptr;   ///< Of a call to cuBLAS or rocBLAS.
  bool tensor_algorithm = false;  ///< It names cuBLAS's tensor-op default, for FP32.
  void* lt_handle = nullptr;      ///< Of a call to cuBLASLt or hipBLASLt.
  bool own_algorithm = false;     ///< Such a call names another algorithm than its heuristic's first.
  std::string refusal;            ///< Why only the vendor can run it. If set, the rest may mean nothing.
  bool wrote_d = false;           ///< One of our kernels has been launched to write to D.

  /// Keeps the first reason. Out of line, so that the usual call runs through few cache lines of code.
  template <class... Values>
  [[gnu::cold, gnu::noinline]] void refuse(fmt::format_string<const Values&...> why,
                                           const Values&... values) {
    if (refusal.empty()) refusal = fmt::format(why, values...);
  }

  template <class Enum>
  Enum decode(const Codes<Enum>& codes, int value, const char* what) {
    if (const std::optional<Enum> decoded = codes.decode(value)) return *decoded;
    refuse("{} is {}, which we do not support", what, value);
    return Enum{};
  }

  /// Of A, B, C and D, and the type in which the caller allows them to be multiplied.
  void set_types(const std::array<int, 4>& types, int compute_type);
  /// After the operation, types and `compute` are set. An operation without a beta ignores it.
  void set_scalars(const void* alpha, const void* beta, bool on_device);
  /// Makes the problem canonical, recognises a Gram matrix, and refuses what is invalid or unsupported.
  void finish_problem();
  /// Then refuses pointers that are invalid, and a call that is trivial.
  void check_operands();
};

}  // namespace gemmsmith::preload
