// What the selector is asked, and what it answers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "solutiondb/records.h"

namespace gemmsmith {

struct Request {
  Problem problem;
  Math math = Math::ieee;
  size_t workspace_limit = SIZE_MAX;

  bool operator==(const Request&) const = default;
};

/// Exact: timed and checked for this very problem, on this kind of device.
enum class Match : uint8_t { none, predicted, exact };
constexpr Spellings<3> spellings(Match) { return {"none", "predicted", "exact"}; }

/// Where a choice comes from.
enum class Basis : uint8_t {
  pin,
  winner,      ///< The problem's own, or its runner-up.
  like_call,   ///< The winner of the same shape with the other kind of beta, or with the default `compute`.
  neighbours,  ///< Kernels that won on other shapes.
  fallback,
};

struct Choice {
  Match match = Match::none;  ///< With Basis::pin, none means that the problem is left to the vendor.
  Basis basis = Basis::fallback;
  Solution solution;
  size_t workspace_bytes = 0;
  double time_us = 0;  ///< Measured if the match is exact.
  /// The vendor's time over ours, always from timings of the same kind of call. A prediction has the least of
  /// its neighbours', and only if they are near and its kernels were checked on this kind of device.
  std::optional<double> speedup;
  double spread = 0;  ///< The relative uncertainty of `speedup`.
  /// The row that the solution comes from, or else the nearest that the same kernels won; it may be null.
  const Winner* winner = nullptr;
  /// Lt's default time over the time that `speedup` compares with, where the two libraries were timed apart.
  std::optional<double> lt_ratio;
  /// The evidence of the problem's own winner, if that has a pick, whatever the solution. An untuned problem
  /// borrows that of the next larger tuned n, if the next smaller has a pick too.
  const Evidence* with_pick = nullptr;
  const Evidence* smaller_with_pick = nullptr;  ///< That smaller one's; null unless the pick is borrowed.

  /// Whether `speedup` is that of an imported winner's earlier kernel.
  [[nodiscard]] bool is_stale() const { return basis == Basis::winner && has_stale_speedup(*winner); }
};

/// The vendor's time over the winner's, if both were timed.
inline std::optional<double> speedup_of(const Winner& winner) {
  const Evidence& evidence = winner.evidence;
  if (!evidence.vendor_us || evidence.time_us <= 0) return std::nullopt;
  return *evidence.vendor_us / evidence.time_us;
}

inline std::optional<double> lt_ratio_of(const Evidence& evidence) {
  if (!evidence.lt_us || evidence.vendor_us.value_or(0) <= 0) return std::nullopt;
  return *evidence.lt_us / *evidence.vendor_us;
}

}  // namespace gemmsmith
