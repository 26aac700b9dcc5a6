// What a database holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "problems/problem.h"
#include "solutiondb/device_info.h"
#include "solutiondb/solution.h"

namespace gemmsmith {

/// The software under a timing. When it changes, the evidence is stale.
struct Versions {
  std::string compiler, driver, vendor;

  auto operator<=>(const Versions&) const = default;
};

enum class Outcome : uint8_t { timed, wrong, compile_failed, spilled, faulted, timed_out, out_of_memory };
constexpr Spellings<7> spellings(Outcome) {
  return {"timed", "wrong", "compile_failed", "spilled", "faulted", "timed_out", "out_of_memory"};
}

/// One trial of a solution on a problem.
struct Measurement {
  Problem problem;
  Solution solution;  ///< Its kernels need no code.
  Outcome outcome = Outcome::timed;
  double time_us = 0;
  int samples = 0;
  bool checked = false;  ///< Its output was found right on this problem.
  std::string detail;    ///< What went wrong.
  Versions versions;
};

/// The vendors' libraries that let a caller choose among their algorithms.
enum class VendorLibrary : uint8_t { cublaslt, hipblaslt, rocblas };
constexpr Spellings<3> spellings(VendorLibrary) { return {"cuBLASLt", "hipBLASLt", "rocBLAS"}; }

/// One of a vendor's own ways to run a GEMM. Its code means something to one build of its library alone.
struct Algorithm {
  VendorLibrary library = VendorLibrary::cublaslt;
  std::string build;
  std::string code;  ///< rocBLAS's solution index, or an Lt library's structure in hexadecimal.

  bool operator==(const Algorithm&) const = default;
};

/// The fastest of the vendor's algorithms that passed our checks on a problem. It may lose to the default.
struct Pick {
  Algorithm algorithm;
  size_t workspace_bytes = 0;
  double time_us = 0;
  double spread = 0;  ///< The relative uncertainty of the default's time over `time_us`.

  bool operator==(const Pick&) const = default;
};

/// Its times were taken side by side.
struct Evidence {
  double time_us = 0;  ///< The cost model's estimate if nothing was timed.
  double spread = 0;   ///< The relative uncertainty of `vendor_us` / `time_us`, or of `time_us` alone.
  int samples = 0;
  std::optional<double> vendor_us;  ///< The default of cuBLAS, rocBLAS or OpenBLAS; with a bias, of Lt.
  std::optional<double> error;      ///< Norm-wise, against FP64.
  std::string date;                 ///< ISO 8601, UTC.
  Versions versions;
  /// A fingerprint of the candidates that a finished search chose from; empty if it was cut short.
  std::string search;
  std::optional<double> lt_us;    ///< The default of cuBLASLt or hipBLASLt, where `vendor_us` is another's.
  std::optional<int> algorithms;  ///< How many of the vendor's were timed; nothing if none was sought.
  std::optional<Pick> pick;
};

/// What the selector serves for one problem in one math mode.
struct Winner {
  Problem problem;
  Math math = Math::ieee;
  Solution solution;
  bool measured = false;  ///< Timed and checked on this kind of device; else predicted.
  /// A predicted winner that has a `vendor_us` was imported after its kernel changed. Both of its times are
  /// then those of the earlier kernel: a stale speed-up.
  Evidence evidence;
  bool checked = measured;  ///< Its output was found right on this problem, on this kind of device.
};

/// Whether it is a prediction that keeps the times of an earlier version of its kernel.
inline bool has_stale_speedup(const Winner& winner) { return !winner.measured && winner.evidence.vendor_us; }

/// A user's override for one problem, in every math mode that allows its solution.
struct Pin {
  Problem problem;
  std::optional<Solution> solution;  ///< Nothing: leave the call to the vendor library.
  std::string date;                  ///< When it was set: of two pins, a merge keeps the newer.
};

/// All that selection needs for one kind of device.
struct Catalog {
  DeviceInfo device;
  std::vector<Winner> winners;
  std::vector<Pin> pins;
  /// Together they accept every valid problem of each tuned operation and type, at any alignment and with no
  /// workspace.
  std::vector<Solution> fallbacks;
  /// For problems whose winner needs workspace: the fastest solution that needs none.
  std::vector<Winner> runners_up;
};

/// The present moment as records spell it, such as "2026-03-14T09:26:53Z".
std::string current_date();

}  // namespace gemmsmith
