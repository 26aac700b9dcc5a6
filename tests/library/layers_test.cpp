// 8-bit types, scales, activations and groups, from a log through `tune` to the C API.
#include <fstream>

#include "problems/log_lines.h"
#include "runtime/api/internals.h"
#include "tests/library/databases.h"
#include "tests/library/layer.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace gemmsmith::test {
namespace {

const Problem kExperts = layer_of({.type = Type::f8e4m3,
                                   .out_type = Type::bf16,
                                   .scale_a = Scale::block128,
                                   .scale_b = Scale::vector128,
                                   .bias = true,
                                   .activation = Activation::swiglu,
                                   .aux = true,
                                   .groups = 4});

Handle open_on_cpu(const std::string& path) {
  gemmsmith_handle* handle = nullptr;
  REQUIRE(gemmsmith_open(path.c_str(), "cpu", &handle) == GEMMSMITH_OK);
  return {handle, &gemmsmith_close};
}

/// One call through the C API.
struct LayerCall {
  LayerCall(const Handle& handle, const Problem& problem) : layer(problem) {
    gemmsmith_problem given = to_c(problem);
    if (problem.activation == Activation::swiglu) given.ldc = 0;
    status = gemmsmith_select(handle.get(), &given, GEMMSMITH_MATH_IEEE, 0, &selection);
    call.a = layer.a.data(), call.b = layer.b.data(), call.c = call.d = layer.d.data();
    call.bias = layer.bias.data(), call.aux = layer.aux.data();
    call.alpha = layer.alpha(), call.beta = layer.beta();
    call.scale_a = layer.scale_a.data(), call.scale_b = layer.scale_b.data();
    call.group_ends = layer.group_ends.data();
  }

  [[nodiscard]] bool is_right() const {
    return gemmsmith_run(selection.solution, &call) == GEMMSMITH_OK && layer.count_wrong() == 0;
  }

  Layer layer;
  gemmsmith_status status;
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  gemmsmith_call call = GEMMSMITH_CALL_INIT;
};

void check_refusals(const Handle& handle) {
  const auto check = [&](auto change, const char* why) {
    LayerCall experts(handle, kExperts);
    change(experts.call);
    CHECK(gemmsmith_run(experts.selection.solution, &experts.call) == GEMMSMITH_BAD_ARGUMENT);
    CHECK_THAT(gemmsmith_last_error(), holds(why));
    CHECK(experts.layer.is_untouched());
  };
  check([](auto& call) { call.scale_a = nullptr; }, "scale_a is null");
  check([](auto& call) { call.scale_b = nullptr; }, "scale_b is null");
  check([](auto& call) { call.group_ends = nullptr; }, "group_ends is null");
  check([](auto& call) { call.aux = nullptr; }, "aux is null");
  check([](auto& call) { call.aux = call.d; }, "aux is d");
  check([](auto& call) { call.aux = static_cast<char*>(call.aux) + 1; }, "not aligned");
  check([](auto& call) { call.beta = call.alpha; }, "swiglu has no C");
  check([](auto& call) { call.size = offsetof(gemmsmith_call, scale_a); }, "scale_a is null");
}

TEST_CASE("a gated layer of FP8 experts goes from a log to the C API") {
  const ScratchFolder folder;
  std::ofstream(folder / "app.log") << bench_line(kExperts, 3) << "\n";
  const auto output_of = [&](const std::string& command) {
    const Result result = run_in(folder.path(), "gemmsmith " + command + " --device cpu --db app.db");
    INFO(command << result.out << result.err);
    REQUIRE(result.status == 0);
    return result.out;
  };
  CHECK_THAT(output_of("tune app.log"), holds("1 shape measured"));
  CHECK_THAT(output_of("verify"),
             holds("gemm f8e4m3 block128,vector128 groups +swiglu +aux") && holds("All passed"));
  output_of("bench app.log --effort quick --csv app.csv");
  CHECK_THAT(run_in(folder.path(), "cat app.csv").out,
             holds(",f8e4m3,default,block128,vector128,swiglu,1,0,4,"));

  const Handle handle = open_on_cpu(folder / "app.db");
  LayerCall tuned(handle, kExperts);
  CHECK(tuned.selection.match == GEMMSMITH_MATCH_EXACT);
  tuned.call.c = tuned.call.beta = nullptr;
  CHECK(tuned.is_right());
  check_refusals(handle);

  Problem other = kExperts;
  other.m = 30, other.n = 7, other.k = 300, other.groups = 3, other.bias = false;
  CHECK(LayerCall(handle, packed(other)).is_right());
  other.scale_b = Scale::vector;
  CHECK(LayerCall(handle, packed(other)).status == GEMMSMITH_NO_SOLUTION);
  CHECK_THAT(gemmsmith_last_error(), holds("with these scales"));
}

TEST_CASE("INT8 takes integer scalars for INT32 output, and floats for any other") {
  const DeviceInfo cpu = open_device("cpu")->info();
  const Type out = GENERATE(Type::i32, Type::bf16);
  const Problem problem = layer_of({.type = Type::i8, .out_type = out, .beta_zero = false});
  const ScratchFolder folder;
  write_database(
      folder / "a.db",
      {cpu, {winner_of(problem, cpu, 2, {{"tile_m", {"64"}}, {"tile_n", {"192"}}, {"splits", {"1"}}})}});
  CHECK(LayerCall(open_on_cpu(folder / "a.db"), problem).is_right());
}

}  // namespace
}  // namespace gemmsmith::test
