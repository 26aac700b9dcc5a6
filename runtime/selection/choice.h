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

enum class Match : uint8_t { none, predicted, exact };
constexpr Spellings<3> spellings(Match) { return {"none", "predicted", "exact"}; }

/// Where a choice comes from.
enum class Basis : uint8_t { pin, winner, neighbours, fallback };
constexpr Spellings<4> spellings(Basis) { return {"pin", "winner", "neighbours", "fallback"}; }

struct Choice {
  Match match = Match::none;  ///< With Basis::pin, none means that the problem is left to the vendor.
  Basis basis = Basis::fallback;
  Solution solution;
  size_t workspace_bytes = 0;
  double time_us = 0;  ///< Measured if the match is exact.
  /// The vendor's time over ours. A prediction has the least of its neighbours', and only if they are near
  /// and its kernels were checked on this kind of device.
  std::optional<double> speedup;
  /// The problem's own row, or else the nearest that the same kernels won; it may be null.
  const Winner* winner = nullptr;
};

}  // namespace gemmsmith
