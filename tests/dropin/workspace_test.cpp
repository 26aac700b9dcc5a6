// Where the drop-in finds workspace, in streams and in graphs.
#include <algorithm>
#include <array>
#include <deque>

#include "tests/dropin/on_stand_ins.h"

namespace gemmsmith::test {
namespace {

// With eight slices, these sizes need 288, 800 and 1152 KiB. The cap is 1 MiB.
constexpr int kSmall = 96, kMedium = 160, kLarge = 192;
constexpr size_t kSmallBytes = 288 << 10;

Winner splitting(const Problem& problem) {
  Winner winner = splitting_winner_of(problem, open_device("cpu")->info());
  winner.solution.settings.splits = 8;
  return winner;
}

std::string log_of(const std::string& application) {
  static const ScratchDatabase database(
      {splitting(problem_of(kSmall, kSmall, kLong)), splitting(problem_of(kSmall, kSmall, kLong, 1, true)),
       splitting(problem_of(kMedium, kMedium, kLong)), splitting(problem_of(kLarge, kLarge, kLong))});
  return output_of(application, {database.variable(), "GEMMSMITH_LOG=1", "GEMMSMITH_WORKSPACE_MIB=1"});
}

Product square(int size) { return {start_application(), size, size, kLong}; }

/// An application's own workspace, which shows whether it was used.
struct Watched {
  bool was_used() {
    const bool used = std::ranges::count(bytes, 0) != std::ssize(bytes);
    std::ranges::fill(bytes, 0);
    return used;
  }

  std::vector<char> bytes = std::vector<char>(2 << 20);
};

TEST_CASE("application: streams", "[.]") {
  const Product small = square(kSmall), medium = square(kMedium);
  for (const Words& words : {kNvidia, kAmd}) {
    StandInStream first{.busy = true}, second{.busy = true}, third;
    CHECK(fate_of_sgemm(words, small, {&first}) == "served");
    CHECK(fate_of_sgemm(words, small, {&second}) == "served");
    CHECK(second.waits_for_others == 0);
    CHECK(fate_of_sgemm(words, medium, {&first}) == "served");  // Both smaller buffers must go.
    CHECK(fate_of_sgemm(words, small, {&third}) == "served");
    CHECK(third.waits_for_others == 1);
    CHECK(fate_of_sgemm(words, square(kLarge), {&third}) == "forwarded");
  }
}

TEST_CASE("streams have workspace of their own, and take turns when the cap is reached") {
  CHECK_THAT(log_of("streams"), holds("forwarded 2, as there is no room"));
}

TEST_CASE("application: old streams", "[.]") {
  const Product small = square(kSmall);
  std::array<StandInStream, 3> finished;  // Their buffers fill the cap.
  for (StandInStream& stream : finished) CHECK(fate_of_sgemm(kAmd, small, {&stream}) == "served");
  StandInStream first{.busy = true}, second{.busy = true};
  for (StandInStream* stream : {&first, &second, &first, &second})
    CHECK(fate_of_sgemm(kAmd, small, {stream}) == "served");
  CHECK(first.waits_for_others + second.waits_for_others == 0);
  CHECK(fate_of_sgemm(kAmd, small, {kStandInLegacyStream}) == "served");
}

TEST_CASE("on ROCm, live streams take the buffers of old ones, and not each other's") {
  log_of("old streams");
}

TEST_CASE("application: resets", "[.]") {
  const Product product = square(kMedium);
  void* vendors = dlopen(GEMMSMITH_STAND_IN, RTLD_NOW);
  for (const auto& [words, reset] : {std::pair{kNvidia, dlsym(vendors, "cudaDeviceReset")},
                                     {kAmd, dlsym(RTLD_DEFAULT, "hipDeviceReset")},
                                     {kAmd, dlsym(vendors, "hipDeviceReset")}}) {
    StandInStream before{.busy = true}, after;
    CHECK(fate_of_sgemm(words, product, {&before}) == "served");
    CHECK(reinterpret_cast<int (*)()>(reset)() == kReachedVendor);
    CHECK(fate_of_sgemm(words, product, {&after}) == "served");
    CHECK(after.waits_for_others == 0);  // It would have waited its turn for the old buffer.
  }
}

TEST_CASE("after a reset, the drop-in uses nothing that it had on the device") { log_of("resets"); }

TEST_CASE("application: another device's reset", "[.]") {
  const Product product = square(kMedium);
  void* hip = dlopen(GEMMSMITH_STAND_IN, RTLD_NOW);
  const auto set_device = reinterpret_cast<int (*)(int)>(dlsym(hip, "hipSetDevice"));
  const auto reset = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "hipDeviceReset"));
  StandInStream before{.busy = true}, after;
  CHECK(fate_of_sgemm(kAmd, product, {&before}) == "served");
  REQUIRE(set_device(1) == 0);
  CHECK(reset() == kReachedVendor);
  REQUIRE(set_device(0) == 0);
  CHECK(fate_of_sgemm(kAmd, product, {&after}) == "served");
  CHECK(after.waits_for_others == 1);
}

TEST_CASE("a device keeps its workspace when another is reset") { log_of("another device's reset"); }

TEST_CASE("application: captures", "[.]") {
  const Product small = square(kSmall), medium = square(kMedium);
  StandInGraph one{1}, two{2}, three{3}, on_hip{4};
  StandInStream stream{&one}, forked{&one};
  for (int i = 0; i < 2; ++i) CHECK(fate_of_sgemm(kNvidia, small, {&stream}) == "served");
  CHECK(one.objects.size() == 1);
  CHECK(fate_of_sgemm(kNvidia, small, {&forked}) == "served");
  CHECK(fate_of_sgemm(kNvidia, medium, {&stream}) == "served");
  CHECK(fate_of_sgemm(kNvidia, square(kLarge), {&stream}) == "forwarded");  // As outside a graph.
  CHECK(one.objects.size() == 3);

  const auto shares_with_one = [&](const StandInGraph& graph) {
    return std::ranges::count(one.objects, graph.objects.at(0).pointer, &StandInUserObject::pointer) != 0;
  };
  stream.capture = &two;
  CHECK(fate_of_sgemm(kNvidia, small, {&stream}) == "served");
  CHECK_FALSE(shares_with_one(two));
  for (const auto& [destroy, pointer] : one.objects) destroy(pointer);
  stream.capture = &three;
  CHECK(fate_of_sgemm(kNvidia, small, {&stream}) == "served");
  CHECK(shares_with_one(three));
  CHECK(fate_of_sgemm(kNvidia, small) == "served");  // This frees the two that are left.

  stream.capture = &on_hip;
  CHECK(fate_of_sgemm(kAmd, small, {&stream}) == "served");
}

TEST_CASE("each stream of a graph has workspace that lives as long as the graph") { log_of("captures"); }

TEST_CASE("application: endless captures", "[.]") {
  const Product medium = square(kMedium);
  std::deque<StandInGraph> graphs;
  for (uint64_t id = 0; id < 10; ++id) {
    StandInStream stream{&graphs.emplace_back(StandInGraph{id})};
    CHECK(fate_of_sgemm(kNvidia, medium, {&stream}) == (id < 8 ? "served" : "forwarded"));
  }
}

TEST_CASE("when graphs hold too much workspace, there is one warning and the vendor's result") {
  const std::string log = log_of("endless captures"),
                    warning = "gemmsmith: cublasSgemm_v2: graphs already hold 8 MiB";
  CHECK_THAT(log, holds(warning) && holds("served 8 of 10 calls"));
  CHECK(log.find(warning) == log.rfind(warning));
}

TEST_CASE("application: its own workspace", "[.]") {
  Product product = square(kSmall);
  StandInGraph graph{1};
  StandInStream capturing{&graph};
  StandInHandle handle{&capturing};
  Watched own;
  const auto give = [&](size_t bytes) {
    ROUTINE(SET_WORKSPACE, "cublasSetWorkspace_v2")(&handle, own.bytes.data(), bytes);
  };
  const auto multiplies_in_own = [&] {
    CHECK(fate(product.sgemm("cublasSgemm_v2", &handle, 0), product.c, product.expected()) == "served");
    return own.was_used();
  };
  give(kSmallBytes + 256);
  CHECK(multiplies_in_own());
  CHECK(graph.objects.empty());
  ROUTINE(SET_STREAM, "cublasSetStream_v2")(&handle, &capturing);
  CHECK_FALSE(multiplies_in_own());
  give(kSmallBytes - 1);
  CHECK_FALSE(multiplies_in_own());
  give(own.bytes.size());
  Product large = square(kLarge);
  CHECK(large.sgemm("cublasSgemm_v2", &handle, 0) == kReachedVendor);  // Only the cap decides.
  ROUTINE(DESTROY, "cublasDestroy_v2")(&handle);
  CHECK_FALSE(multiplies_in_own());

  Linear linear(kCublasLtWords, product, 68);
  for (const size_t bytes : {kSmallBytes - 1, kSmallBytes + 256}) {
    CHECK(fate(linear.run(&handle, &capturing, own.bytes.data(), bytes), product.c, product.expected(true)) ==
          "served");
    CHECK(own.was_used() == (bytes > kSmallBytes));
  }
}

TEST_CASE("a call's or handle's workspace is used while it is valid and large enough") {
  log_of("its own workspace");
}

}  // namespace
}  // namespace gemmsmith::test
