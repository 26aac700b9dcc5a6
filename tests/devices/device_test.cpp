// These run on every device that is present.
#include "runtime/device.h"

#include <numeric>

#include "base/files.h"
#include "base/shared_library.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tests/support/folders.h"
#include "tuner/measure/vendor_algorithms.h"
#include "tuner/measure/vendors/libraries.h"

namespace gemmsmith::test {
namespace {

std::vector<std::shared_ptr<Device>> present_devices() {
  std::vector<std::shared_ptr<Device>> devices;
  for (const auto& found : find_devices()) {
    if (found.names.empty()) {
      report_skip(found.why_none);
    } else {
      devices.push_back(open_device(found.names[0]));
    }
  }
  return devices;
}

/// Between them: each routine, type, kind of batch, and value of each option.
std::vector<Problem> vendor_problems() {
  std::vector<Problem> problems;
  const auto add = [&](Problem problem, Type type, Type out_type) {
    problem.type = type;
    problem.out_type = out_type;
    problem.m = 40;
    problem.n = 24;
    problem.k = 56;
    // Some of cuBLAS's 16-bit kernels miss our bound when there is C or a bias to add, as if they rounded
    // first.
    problem.beta_zero = is_half(out_type);
    problems.push_back(packed(problem));
  };
  for (const Type type : {Type::f32, Type::c64}) {
    for (const Op op : {Op::gemm, is_complex(type) ? Op::hemm : Op::symm, Op::trsm}) {
      add({.op = op, .trans_b = Trans::conjugate}, type, type);
      add({.op = op, .trans_a = Trans::conjugate, .side = Side::right, .diag = Diag::unit, .batch = 3}, type,
          type);
      add({.op = op, .uplo = Uplo::lower, .batch_kind = BatchKind::pointers, .batch = 2}, type, type);
    }
  }
  add({.trans_a = Trans::transpose}, Type::f64, Type::f64);
  add({.op = Op::symm}, Type::c32, Type::c32);
  add({}, Type::f16, Type::f16);
  add({.bias = true}, Type::f32, Type::f32);
  add({.batch = 2}, Type::bf16, Type::f32);
  return problems;
}

bool lacks(Platform platform, const Problem& problem) {
  if (platform == Platform::cpu) return is_narrow(problem.type) || problem.bias;
  if (platform == Platform::hip) return problem.bias;  // Unless hipBLASLt is installed.
  return (problem.op == Op::symm || problem.op == Op::hemm) && problem.batch_kind == BatchKind::pointers;
}

TEST_CASE("a device that is absent or misspelt is one clear error") {
  CHECK_THROWS_AS(open_device("cuda:99"), InputError);
  CHECK_THROWS_WITH(open_device("hip:99"), holds("there is no device hip:99"));
  CHECK_THROWS_WITH(open_device("cuda:x"), holds("there is no device cuda:x"));
  CHECK_THROWS_WITH(open_device("gpu"), holds("use cpu, cuda:N or hip:N"));
  for (const auto& found : find_devices()) CHECK(found.names.empty() != found.why_none.empty());
}

TEST_CASE("a library is looked for where the user says, and one that is broken there is not passed over") {
  const ScratchFolder folder;
  const ScopedVariable installation("TOOLKIT", folder.path());
  const LibrarySearch search{.names = {"libm.so.6"}, .variables = {"TOOLKIT"}};
  CHECK(SharedLibrary(search, "cos").file_version() == "6");
  CHECK_THROWS_WITH(SharedLibrary(search, "cos").require("no_such_call"), holds("has no no_such_call"));
  CHECK_THROWS_WITH(SharedLibrary({.names = {"libabsent.so"}}, "cos"), "libabsent.so was not found");
  publish_file(folder / "lib/libm.so.6", "not a library");
  CHECK_THROWS_WITH(SharedLibrary(search, "cos"), holds(folder / "lib/libm.so.6 does not load"));
}

TEST_CASE("an OpenBLAS on a lower instruction set than the CPU's is named as such") {
  CHECK_THAT(blas::openblas_handicap("Haswell", "x86-64-v4"), holds("Haswell") && holds("AVX-512"));
  CHECK_THAT(blas::openblas_handicap("Prescott", "x86-64-v3"), holds("OPENBLAS_CORETYPE=Haswell"));
  CHECK(blas::openblas_handicap("Cooperlake", "x86-64-v4").empty());
  CHECK(blas::openblas_handicap("Zen", "x86-64-v3").empty());
  CHECK(blas::openblas_handicap("neoversen1", "aarch64").empty());
}

TEST_CASE("no vendor's routine stands in for a problem that is more than it computes") {
  const Problem fused = packed({.activation = Activation::gelu, .m = 8, .n = 8, .k = 8});
  for (const auto& device : present_devices()) {
    if (const auto vendor = open_vendor(device)) {
      CHECK_FALSE(vendor->default_runner(fused));
      if (vendor->algorithms() != nullptr) CHECK(vendor->algorithms()->likeliest(fused).empty());
    }
  }
}

TEST_CASE("a GPU's baseline rounds to TF32, or sums in FP16, only if the problem allows it") {
  for (const auto& device : present_devices()) {
    const auto vendor = device->info().arch == "sm_90" ? open_vendor(device) : nullptr;
    if (!vendor) continue;
    for (const auto& [type, compute] : {std::pair{Type::f32, Compute::tf32}, {Type::f16, Compute::f16}}) {
      // With 0x3C in every byte, FP32 values have more bits than TF32, and FP16 sums soon stop growing.
      Problem problem = packed({.type = type, .out_type = type, .m = 2048, .n = 2048, .k = 8192});
      const size_t bytes = problem.m * problem.k * size_of(type);
      const Buffer inputs = device->allocate(bytes), output = device->allocate(bytes);
      device->fill(inputs.get(), 0x3C, bytes, nullptr);
      const auto first_bits = [&](Compute asked) {
        problem.compute = asked;
        vendor->default_runner(problem)({.a = inputs.get(), .b = inputs.get(), .d = output.get()});
        uint32_t bits = 0;
        device->copy(&bits, output.get(), sizeof bits, nullptr);
        return bits;
      };
      const uint32_t standard = first_bits(Compute::standard);
      CHECK(first_bits(compute) != standard);
      CHECK(first_bits(Compute::standard) == standard);
    }
  }
}

TEST_CASE("copies and fills keep stream order, in graphs too") {
  for (const auto& device : present_devices()) {
    CAPTURE(device->info().model);
    const OwnedStream stream = device->create_stream();
    std::vector<uint8_t> host(200);
    std::iota(host.begin(), host.end(), 0);
    const Buffer first = device->allocate(host.size()), second = device->allocate(host.size());
    CHECK(reinterpret_cast<uintptr_t>(first.get()) % 256 == 0);
    const auto graph = device->capture(stream.get(), [&] {
      device->copy(second.get(), first.get(), host.size(), stream.get());
      device->fill(second.get() + 10, 0xFF, 5, stream.get());
    });
    device->copy(first.get(), host.data(), host.size(), stream.get());
    const auto start = device->create_event(), end = device->create_event();
    start->record(stream.get());
    graph(stream.get());
    end->record(stream.get());
    CHECK(end->microseconds_since(*start) > 0);

    std::vector<uint8_t> result(host.size());
    device->copy(result.data(), second.get(), result.size(), stream.get());
    std::fill_n(host.begin() + 10, 5, 0xFF);
    CHECK(result == host);
    CHECK_THROWS_AS(device->allocate(size_t{1} << 60), OutOfMemory);
  }
}

TEST_CASE("the vendor's routines give right answers, and can be timed") {
  for (const auto& device : present_devices()) {
    const auto vendor = open_vendor(device);
    if (!vendor) {
      report_skip("no vendor library for " + device->info().model);
      continue;
    }
    Compiler compiler(architecture(device->info().arch));
    Workbench bench(device, compiler);
    for (const Problem& problem : vendor_problems()) {
      CAPTURE(vendor->version(), describe(problem), name_of(problem.batch_kind));
      std::vector<Runner> runners;
      if (vendor->algorithms() != nullptr) runners = vendor->algorithms()->likeliest(problem);
      if (const Runner runner = vendor->default_runner(problem)) {
        runners.push_back(runner);
      } else {
        CHECK(lacks(device->info().platform, problem));
        continue;
      }
      bench.set_problem(problem, 0);
      for (const Runner& runner : runners) {
        const Verdict verdict = bench.check_sample(runner);
        CAPTURE(verdict.detail);
        CHECK(verdict.passed);
      }
      CHECK(bench.time(runners, 50, {.samples = 1}).back().time_us > 0);
    }
  }
}

}  // namespace
}  // namespace gemmsmith::test
