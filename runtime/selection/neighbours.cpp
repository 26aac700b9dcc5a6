#include "runtime/selection/neighbours.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solutiondb/kernel.h"

namespace gemmsmith {
namespace {

/// The first axes, which `same_form` compares.
constexpr size_t kFormAxes = 7;
constexpr size_t kLeafPoints = 16;

float doublings(int64_t size) { return std::log2(static_cast<float>(std::max<int64_t>(size, 1))); }

/// Whether columns or batch members lie off the 16-byte boundaries that the fastest kernels need.
bool misaligned(int64_t ld, int64_t stride, Type type) { return (ld | stride) * size_of(type) % 16 != 0; }

template <class Field>
constexpr size_t kValues = kAll<Field>.size();
template <>
constexpr size_t kValues<bool> = 2;

/// A place on an axis, on which problems that differ in any of these fields are unrelated.
template <class... Fields>
float apart_by(Fields... fields) {
  static_assert((kValues<Fields> * ...) <= 1U << 24U, "a float would round some of them to one place");
  size_t number = 0;
  ((number = number * kValues<Fields> + static_cast<size_t>(fields)), ...);
  return static_cast<float>(number) * Position::kUnrelated;
}

}  // namespace

Position::Position(const Problem& p, float handicap) {
  const auto when = [](bool holds, float distance) { return holds ? distance : 0; };
  const bool strided_batch = p.batch > 1 && p.batch_kind == BatchKind::strided;
  const Signature kind = signature_of(p);
  axes_ = {apart_by(p.op, kind.type, kind.type_b.value_or(kind.type), kind.out_type),
           apart_by(kind.scale_a, kind.scale_b, kind.activation, kind.aux, kind.groups, p.gram),
           when(p.compute != Compute::standard, 1),
           when(p.trans_a != Trans::none, 4),
           when(p.trans_b != Trans::none, 4),
           when(p.side == Side::right, 4),
           when(p.batch_kind == BatchKind::pointers, 4),
           doublings(p.m),
           doublings(p.n),
           doublings(p.k),
           doublings(std::max(p.batch, p.groups)),
           when(misaligned(p.lda, p.stride_a, p.type), 1),
           when(misaligned(p.ldb, p.stride_b, p.type), 1),
           when(misaligned(p.ldd, p.stride_d, p.out_type), 1),
           when(strided_batch && p.stride_a == 0, 0.5F),  // The whole batch shares it.
           when(strided_batch && p.stride_b == 0, 0.5F),
           when(!p.beta_zero, 0.5F),
           when(p.bias, 0.1F),
           handicap};
}

bool Position::same_form(const Position& other) const {
  return std::equal(axes_.begin(), axes_.begin() + kFormAxes, other.axes_.begin());
}

float Position::distance(const Axes& low, const Axes& high) const {
  float sum = 0;
  for (size_t i = 0; i < axes_.size(); ++i) sum += std::abs(axes_[i] - std::clamp(axes_[i], low[i], high[i]));
  return sum;
}

void NeighbourIndex::Tree::build(size_t node, size_t begin, size_t end) {
  Box box{points[begin].position.axes_, points[begin].position.axes_};
  size_t widest = 0;
  for (size_t axis = 0; axis < box.low.size(); ++axis) {
    for (size_t i = begin; i < end; ++i) {
      box.low[axis] = std::min(box.low[axis], points[i].position.axes_[axis]);
      box.high[axis] = std::max(box.high[axis], points[i].position.axes_[axis]);
    }
    if (box.high[axis] - box.low[axis] > box.high[widest] - box.low[widest]) widest = axis;
  }
  boxes.resize(std::max(boxes.size(), node + 1));
  boxes[node] = box;
  if (end - begin <= kLeafPoints) return;

  const size_t middle = (begin + end) / 2;
  std::ranges::nth_element(points.data() + begin, points.data() + middle, points.data() + end, {},
                           [widest](const Point& p) { return std::pair(p.position.axes_[widest], p.id); });
  build(2 * node, begin, middle);
  build(2 * node + 1, middle, end);
}

void NeighbourIndex::add(std::vector<Point> points) {
  if (points.empty()) return;
  // A k-d tree cannot grow, so trees of like size are merged and built again, as digits carry in a sum.
  for (; !trees_.empty() && trees_.back().points.size() <= 2 * points.size(); trees_.pop_back()) {
    points.insert(points.end(), trees_.back().points.begin(), trees_.back().points.end());
  }
  Tree& tree = trees_.emplace_back(Tree{std::move(points)});
  tree.build(1, 0, tree.points.size());
}

struct NeighbourIndex::Search {
  const Position& to;
  size_t count;
  float limit;  ///< Shrinks to the distance of the last of `found`, once there are `count`.
  std::vector<Neighbour> found;
  int64_t work = 0;

  void offer(const Point& point) {
    ++work;
    const float distance = to.distance(point.position);
    if (distance >= limit) return;
    found.insert(std::ranges::upper_bound(found, distance, {}, &Neighbour::distance), {point.id, distance});
    if (found.size() > count) found.pop_back();
    if (found.size() == count) limit = found.back().distance;
  }

  float distance_to(const Box& box) {
    ++work;
    return to.distance(box.low, box.high);
  }

  void visit(const Tree& tree, size_t node, size_t begin, size_t end) {
    if (end - begin <= kLeafPoints) {
      for (size_t i = begin; i < end; ++i) offer(tree.points[i]);
      return;
    }
    const size_t bounds[] = {begin, (begin + end) / 2, end};
    const float distances[] = {distance_to(tree.boxes[2 * node]), distance_to(tree.boxes[2 * node + 1])};
    const size_t nearer = distances[1] < distances[0] ? 1 : 0;
    for (const size_t half : {nearer, 1 - nearer}) {
      if (distances[half] < limit) visit(tree, 2 * node + half, bounds[half], bounds[half + 1]);
    }
  }
};

std::vector<Neighbour> NeighbourIndex::nearest(const Position& to, size_t count, float limit,
                                               int64_t* work) const {
  Search search{to, count, count == 0 ? 0 : limit};
  for (const Tree& tree : trees_) {
    if (search.distance_to(tree.boxes[1]) < search.limit) search.visit(tree, 1, 0, tree.points.size());
  }
  if (work != nullptr) *work += search.work;
  return std::move(search.found);
}

}  // namespace gemmsmith
