// How alike two problems are to a kernel, and a search for the most alike. The selector and the tuner both
// learn about a problem from its neighbours.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "problems/problem.h"

namespace gemmsmith {

/// A problem as a point. Distances add up over the axes, and count doublings of a size: a misaligned operand
/// or another `compute` is worth 1, and another transpose, side or kind of batch 4.
class Position {
 public:
  /// Problems of different operations or signatures, which share no kernels, are at least this far apart.
  static constexpr float kUnrelated = 1024;

  /// The handicap moves the point that much farther from every point that has none.
  explicit Position(const Problem& problem, float handicap = 0);

  [[nodiscard]] float distance(const Position& other) const { return distance(other.axes_, other.axes_); }
  /// Whether operation, signature, compute, transposes, side and kind of batch are all the same.
  [[nodiscard]] bool same_form(const Position& other) const;

 private:
  friend class NeighbourIndex;
  using Axes = std::array<float, 19>;

  /// To the nearest point of a box.
  [[nodiscard]] float distance(const Axes& low, const Axes& high) const;

  Axes axes_;
};

struct Neighbour {
  size_t id;
  float distance;
};

/// Finds the nearest of n points in about log n steps, and can grow. Its const members are thread-safe.
class NeighbourIndex {
 public:
  struct Point {
    Position position;
    size_t id;  ///< The caller's own number for it.
  };

  /// Adding many at once is quicker, but one at a time also costs only log^2 n each.
  void add(std::vector<Point> points);

  /// Up to `count` points that are closer than `limit`, nearest first. Adds the distances that it had to
  /// compute to `work`, if given.
  [[nodiscard]] std::vector<Neighbour> nearest(const Position& to, size_t count,
                                               float limit = Position::kUnrelated,
                                               int64_t* work = nullptr) const;

 private:
  struct Box {
    Position::Axes low, high;
  };
  /// A k-d tree. Node 1 holds all points; nodes 2i and 2i + 1 hold the two halves of node i's.
  struct Tree {
    std::vector<Point> points;
    std::vector<Box> boxes;  ///< Around each node's points.

    void build(size_t node, size_t begin, size_t end);
  };
  struct Search;

  std::vector<Tree> trees_;  ///< Each is less than half the size of the one before.
};

}  // namespace gemmsmith
