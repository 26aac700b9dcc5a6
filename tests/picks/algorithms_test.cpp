// Listing, confirming, timing and checking a vendor's algorithms.
#include "runtime/vendors/blas_call.h"
#include "runtime/vendors/matmul_lt.h"
#include "tests/picks/stand_in_cublaslt.h"
#include "tests/support/catch.h"
#include "tuner/measure/vendor_algorithms.h"

namespace gemmsmith::test {
namespace {

using enum StandInAlgorithm;

/// Offers only the algorithms that it is given.
class Offering final : public blas::AlgorithmLibrary {
 public:
  explicit Offering(std::vector<Algorithm> algorithms) : algorithms_(std::move(algorithms)) {}

  [[nodiscard]] void* handle() const override { return library_->handle(); }
  [[nodiscard]] const std::string& build() const override { return library_->build(); }
  std::vector<Algorithm> offers(const Problem&, int, size_t) override { return algorithms_; }
  std::optional<blas::ConfirmedAlgorithm> confirm(const Problem& problem,
                                                  const Algorithm& algorithm) override {
    return library_->confirm(problem, algorithm);
  }

 private:
  std::unique_ptr<blas::AlgorithmLibrary> library_ = blas::open_cublaslt();
  std::vector<Algorithm> algorithms_;
};

struct Rig {
  AlgorithmResult fastest(const Problem& problem, std::vector<Algorithm> offered,
                          std::vector<Algorithm> suggested = {},
                          size_t workspace_bytes = kStandInWorkspaceBytes) {
    load_stand_in_cublaslt();
    VendorAlgorithms algorithms(device, std::make_unique<Offering>(std::move(offered)), nullptr,
                                device->allocate(workspace_bytes), workspace_bytes);
    workbench.set_problem(problem, 0);
    return algorithms.find_fastest(problem, {true, std::move(suggested), 100, {.samples = 1}, seconds},
                                   workbench, {});
  }

  std::optional<double> seconds;
  std::shared_ptr<Device> device = open_device("cpu");
  Compiler compiler{architecture(device->info().arch)};
  Workbench workbench{device, compiler};
};

TEST_CASE("an algorithm is confirmed only by the build that it came from, for a problem that it can run") {
  load_stand_in_cublaslt();
  const auto library = blas::open_cublaslt();
  const Problem problem = packed({.m = 8, .n = 8, .k = 8});
  CHECK(library->build() == kStandInBuild);
  CHECK(library->offers(problem, 2, 0) == std::vector{algorithm_of(usual), algorithm_of(fails_to_launch)});
  CHECK(library->confirm(problem, algorithm_of(with_workspace)).value().workspace_bytes ==
        kStandInWorkspaceBytes);
  CHECK_FALSE(library->confirm(problem, algorithm_of(usual, "13.1.8")));
  CHECK_FALSE(library->confirm(problem, algorithm_of(unsupported)));
  CHECK_FALSE(library->confirm(problem, {VendorLibrary::hipblaslt, kStandInBuild, algorithm_of(usual).code}));
  for (const std::string& code : {std::string("00"), std::string(128, 'x'), std::string(130, '0')})
    CHECK_FALSE(library->confirm(problem, {VendorLibrary::cublaslt, kStandInBuild, code}));

  const Problem refused = packed({.type = Type::c32, .out_type = Type::c32, .m = 8, .n = 8, .k = 8});
  CHECK(library->offers(refused, 8, 0).empty());
  CHECK_FALSE(library->confirm(refused, algorithm_of(usual)));
}

TEST_CASE("a budget cuts a long trial of algorithms short, and the best so far is still picked") {
  std::vector<Algorithm> many(40, algorithm_of(usual));
  for (int i = 10; Algorithm & algorithm : many) algorithm.code.replace(126, 2, std::to_string(i++));
  Rig rig;
  for (const double seconds : {0.0, 1e6}) {
    rig.seconds = seconds;
    const AlgorithmResult result = rig.fastest(packed({.m = 8, .n = 8, .k = 8}), many);
    CHECK(result.is_cut_short == (seconds == 0));
    CHECK(result.fastest);
  }
}

TEST_CASE("an Lt library is told of scales, fast sums and epilogues, or is not asked at all") {
  load_stand_in_cublaslt();
  const auto library = blas::open_cublaslt();
  const auto descriptors_of = [&](Problem problem) {
    problem.m = problem.n = problem.k = 256;
    return dynamic_cast<blas::MatmulLt&>(*library).descriptors_of(packed(problem));
  };
  const auto told = [&](const Problem& problem) {
    return *static_cast<Attributes*>(descriptors_of(problem).value().operation.get());
  };
  const auto& names = blas::kCublasLt.matmul;
  const auto pointer = reinterpret_cast<int64_t>(blas::placeholder_address());
  Problem fp8{.type = Type::f8e4m3,
              .out_type = Type::bf16,
              .compute = Compute::fast,
              .scale_a = Scale::tensor,
              .scale_b = Scale::tensor};
  CHECK(told(fp8) == Attributes{{names.trans_a, 0},
                                {names.trans_b, 0},
                                {names.scale_a, pointer},
                                {names.scale_b, pointer},
                                {names.fast_accumulation, 1}});
  fp8.scale_a = Scale::block128;
  fp8.scale_b = Scale::vector128;
  CHECK(told(fp8).at(names.scale_a_mode) == 5);
  CHECK(told(fp8).at(names.scale_b_mode) == 4);
  CHECK_FALSE(told(fp8).contains(names.fast_accumulation));
  CHECK(told({.bias = true, .activation = Activation::gelu_tanh, .aux = true}) ==
        Attributes{{names.trans_a, 0},
                   {names.trans_b, 0},
                   {names.epilogue, 164},
                   {names.bias, pointer},
                   {names.aux, pointer},
                   {names.aux_ld, 256}});

  fp8.batch = 2;
  for (const Problem& problem : {fp8,
                                 {.activation = Activation::gelu},
                                 {.activation = Activation::relu, .aux = true},
                                 {.groups = 2},
                                 {.type = Type::f8e4m3fnuz}})
    CHECK_FALSE(descriptors_of(problem));
}

TEST_CASE("cuBLAS is no baseline for the INT8 layouts that it refuses") {
  Problem problem{.type = Type::i8, .out_type = Type::i32, .m = 64, .n = 7, .k = 68};
  CHECK(blas::cublas_takes_layout(packed(problem)));
  problem.k = 70;
  CHECK_FALSE(blas::cublas_takes_layout(packed(problem)));
  problem.type = problem.out_type = Type::f16;
  CHECK(blas::cublas_takes_layout(packed(problem)));
}

TEST_CASE("only an algorithm that launches, fits and is right can be picked") {
  Rig rig;
  Problem problem = packed(
      {.trans_a = Trans::transpose, .bias = true, .beta_zero = false, .m = 20, .n = 9, .k = 13, .batch = 2});
  problem.ldc += 4;
  problem.stride_c *= 2;

  const AlgorithmResult none =
      rig.fastest(problem, {algorithm_of(fails_to_launch), algorithm_of(wrong), algorithm_of(unsupported)});
  CHECK(none.timed == 2);
  CHECK_FALSE(none.fastest);
  REQUIRE(none.failures.size() == 1);
  CHECK_THAT(none.failures[0], holds("cuBLASLt 13.1.7, algorithm 0200") && holds("on small integers"));

  const AlgorithmResult one =
      rig.fastest(problem, {algorithm_of(wrong)}, {algorithm_of(with_workspace), algorithm_of(wrong)});
  CHECK(one.timed == 2);
  CHECK(one.fastest.value().algorithm == algorithm_of(with_workspace));
  CHECK(one.fastest.value().workspace_bytes == kStandInWorkspaceBytes);
  CHECK_FALSE(rig.fastest(problem, {algorithm_of(with_workspace)}, {}, 256).fastest);
}

TEST_CASE("hundreds of algorithms are timed in batches") {
  std::vector<Algorithm> many(100, algorithm_of(fails_to_launch));
  for (size_t i = 0; i < many.size(); ++i) many[i].code.replace(2, 3, std::to_string(100 + i));
  many[77] = algorithm_of(usual);
  const AlgorithmResult result = Rig().fastest(packed({.m = 8, .n = 8, .k = 8}), many);
  CHECK(result.timed == 100);
  CHECK(result.fastest.value().algorithm == algorithm_of(usual));
}

}  // namespace
}  // namespace gemmsmith::test
