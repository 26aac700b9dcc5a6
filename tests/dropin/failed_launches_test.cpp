// What a program gets when one of our launches fails.
#include "codegen/generator.h"
#include "tests/dropin/on_stand_ins.h"

namespace gemmsmith::test {
namespace {

constexpr int kOrder = 200, kDepth = 16384;

std::string log_of(const std::string& application, int failing_launch = 0) {
  static const ScratchDatabase database = [] {
    const DeviceInfo cpu = open_device("cpu")->info();
    const Problem solve = packed({.op = Op::trsm, .diag = Diag::unit, .m = kOrder, .n = 2});
    const Problem update = packed({.op = Op::syr2k, .beta_zero = false, .m = 32, .n = 32, .k = kDepth});
    Winner twice = winner_of(update, cpu, 2, {{"plan", {"direct"}}});
    twice.solution.kernels[Role::reduce] =
        kernel_space(architecture(cpu.arch), Role::reduce, signature_of(update)).kernels.at(0);
    twice.solution.settings.splits = 2;
    return ScratchDatabase({twice, winner_of(solve, cpu, 2, {{"order", {"64"}}}),
                            splitting_winner_of(problem_of(96, 96, kLong), cpu)});
  }();
  return output_of(application, {database.variable(), "GEMMSMITH_LOG=1",
                                 "FAILING_LAUNCH=" + std::to_string(failing_launch)});
}

TEST_CASE("application: a solve in several launches", "[.]") {
  Device& cpu = start_application();
  const Floats a(cpu, kOrder * kOrder, 1), b(cpu, kOrder * 2, 5);
  StandInHandle h;
  const float alpha = 2;
  const int status =
      ROUTINE(TRSM, "cublasStrsm_v2")(&h, 0, 1, 0, 1, kOrder, 2, &alpha, a.data(), kOrder, b.data(), kOrder);
  CHECK(status != 0);
  CHECK((status == kReachedVendor) == (b.read() == b.values));
}

TEST_CASE("a failed solve goes to the vendor for as long as its input is whole") {
  CHECK_THAT(log_of("a solve in several launches", 1),
             holds("forwarded 1, as of a failure: the launch was refused"));
  CHECK_THAT(log_of("a solve in several launches", 2),
             holds("served 0 of 1 call") && holds("returned an error from 1"));
}

TEST_CASE("application: a product with split-K", "[.]") {
  const Product product(start_application(), 96, 96, kLong);
  CHECK(fate_of_sgemm(kNvidia, product) == "forwarded");
  CHECK(fate_of_sgemm(kNvidia, product) == "served");
}

TEST_CASE("a product whose reduction fails has not touched C, and goes to the vendor") {
  CHECK_THAT(log_of("a product with split-K", 2), holds("served 1 of 2 calls"));
}

TEST_CASE("application: two products with split-K", "[.]") {
  Device& cpu = start_application();
  const Floats a(cpu, 32 * kDepth, 3), c(cpu, 32 * 32, 5);
  StandInHandle h;
  const float one = 1;
  const int status = ROUTINE(SYR2K, "cublasSsyr2k_v2")(&h, 1, 0, 32, kDepth, &one, a.data(), 32, a.data(), 32,
                                                       &one, c.data(), 32);
  CHECK(status != 0);
  CHECK((status == kReachedVendor) == (c.read() == c.values));
}

TEST_CASE("a SYR2K goes to the vendor only until its first product is reduced into C") {
  CHECK_THAT(log_of("two products with split-K", 2), holds("forwarded 1"));
  CHECK_THAT(log_of("two products with split-K", 3), holds("returned an error from 1"));
}

}  // namespace
}  // namespace gemmsmith::test
