#include "runtime/selection/neighbours.h"

#include <algorithm>
#include <random>

#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

Position random_position(std::mt19937& random) {
  const auto size = [&] { return static_cast<int64_t>(8 + random() % 8) << (random() % 10); };
  const Type type = random() % 4 == 0 ? Type::f16 : Type::f32;
  const Trans trans = random() % 2 == 0 ? Trans::none : Trans::transpose;
  return Position(
      packed({.type = type, .out_type = type, .trans_a = trans, .m = size(), .n = size(), .k = size()}));
}

TEST_CASE("distances count doublings, and set other forms and types far apart") {
  const Position base(packed({.m = 64, .n = 64, .k = 64}));
  const Position wider(packed({.m = 64, .n = 256, .k = 32}));
  const Position transposed(packed({.trans_b = Trans::transpose, .m = 64, .n = 64, .k = 64}));
  CHECK(base.distance(wider) == 3);
  CHECK(base.same_form(wider));
  CHECK(base.distance(transposed) == 4);
  CHECK_FALSE(base.same_form(transposed));
  CHECK(base.distance(Position(packed({.op = Op::symm, .m = 64, .n = 64}))) >= Position::kUnrelated);
}

TEST_CASE("problems of different signatures are unrelated, even among the last types of the table") {
  std::vector<Position> all;
  for (const Scale scale : kAll<Scale>) {
    for (const Activation activation : kAll<Activation>) {
      for (const int options : {0, 1, 2, 3}) {
        all.emplace_back(Problem{.type = Type::i8,
                                 .out_type = Type::i32,
                                 .scale_a = Scale::block128,
                                 .scale_b = scale,
                                 .activation = activation,
                                 .aux = options % 2 != 0,
                                 .groups = options / 2});
      }
    }
  }
  for (const Position& one : all) {
    const auto related = [&](const Position& other) { return one.distance(other) < Position::kUnrelated; };
    CHECK(std::ranges::count_if(all, related) == 1);
  }
}

TEST_CASE("the index finds what a search of every point finds, while it grows") {
  std::mt19937 random(1);
  NeighbourIndex index;
  std::vector<Position> all;
  for (size_t id = 0; id < 400; ++id) {
    index.add({{all.emplace_back(random_position(random)), id}});
    const Position to = random_position(random);
    const float limit = id % 2 == 0 ? 4 : Position::kUnrelated;
    std::vector<float> expected, found;
    for (const Position& other : all) {
      if (to.distance(other) < limit) expected.push_back(to.distance(other));
    }
    std::ranges::sort(expected);
    expected.resize(std::min<size_t>(expected.size(), 5));
    for (const Neighbour& near : index.nearest(to, 5, limit)) found.push_back(to.distance(all.at(near.id)));
    REQUIRE(found == expected);
  }
}

TEST_CASE("a search looks at few of many points, even if they all coincide") {
  std::mt19937 random(1);
  const bool coincide = GENERATE(false, true);
  const Position first = random_position(random);
  std::vector<NeighbourIndex::Point> points;
  points.reserve(43'000);
  for (size_t id = 0; id < 43'000; ++id) points.push_back({coincide ? first : random_position(random), id});
  NeighbourIndex index;
  index.add(points);
  int64_t work = 0;
  for (int i = 0; i < 100; ++i) std::ignore = index.nearest(random_position(random), 12, 100, &work);
  CHECK(work / 100 < 1000);
}

}  // namespace
}  // namespace gemmsmith::test
