#include "dropin/routes.h"

#include "tests/support/catch.h"

namespace gemmsmith::preload {
namespace {

CallKind kind_of(int64_t m) {
  return CallKind({.vendor = kCublas, .routine = "cublasSgemm", .problem = packed({.m = m, .n = 8, .k = 8})});
}

TEST_CASE("a kind of call that is decided again and again leaves room for others") {
  static Routes routes;  // Entries are never freed.
  routes.add(kind_of(1), {});
  const Route* first = routes.find(kind_of(1));
  for (size_t i = 0; i < Library::kMostSelections; ++i) routes.add(kind_of(1), {});
  CHECK(routes.find(kind_of(1)) == first);
  CHECK(routes.find(kind_of(2)) == nullptr);
  routes.add(kind_of(2), {});
  CHECK(routes.find(kind_of(2)) != nullptr);
}

}  // namespace
}  // namespace gemmsmith::preload
