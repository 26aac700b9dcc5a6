// Each kind of plan must give the same bits whatever its workspace held, in a graph, and on a busy device.
#include "codegen/generator.h"
#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"
#include "tuner/measure/instruments.h"

namespace gemmsmith::test {
namespace {

constexpr std::string_view kSquatterSource = R"(
#include "codegen/kernels/common/platform.h"
KERNEL(64, 1)(ARGUMENT KernelArgs args) {
  const volatile int* evicted = static_cast<const volatile int*>(args.gate);
  for (int patience = 1 << 19; patience > 0 && *evicted == 0; --patience) {}
}
)";

/// Holds seven eighths of a GPU's units, by taking their shared memory, for as long as it lives or a fraction
/// of a second.
class Squatter {
 public:
  Squatter(Device& device, const Module& module)
      : device_(device),
        own_(device.create_stream()),
        other_(device.create_stream()),
        evicted_(device.allocate(4)) {
    device.fill(evicted_.get(), 0, 4, own_.get());
    device.synchronize(own_.get());
    module.launch({.blocks = static_cast<unsigned>(device.info().units * 7 / 8)}, {.gate = evicted_.get()},
                  own_.get());
  }
  ~Squatter() {
    device_.fill(evicted_.get(), 1, 4, other_.get());
    device_.synchronize(other_.get());
    device_.synchronize(own_.get());
  }

  static KernelPtr kernel(const Architecture& arch) {
    return std::make_shared<Kernel>(
        Kernel{.info = {.name = "squatter", .threads = 64, .shared_bytes = arch.shared_per_block},
               .arch = arch.name,
               .source = assemble_source("#define KERNEL_NAME squatter", "squatter", arch,
                                         {{"squatter", kSquatterSource}})});
  }

 private:
  Device& device_;
  OwnedStream own_, other_;
  Buffer evicted_;
};

void expect_repeatable(Rig& rig, const Trial& trial, const Module* squatter, Random& random) {
  Device& device = *rig.device();
  const Launcher launcher = rig.launcher(trial.problem, trial.solution);
  const Example example = random_example(trial.problem, random);
  Staging staging(device, example, launcher.layout().workspace_bytes);
  const Call& call = staging.call();
  launcher.run(call);
  const Matrices first = staging.result();
  CHECK(compare(example, first).wrong.empty());

  const std::unique_ptr<Graph> graph = device.capture(call.stream, [&] { launcher.run(call); });
  const auto replay_matches = [&] {
    staging.reset();
    graph->launch(call.stream);
    return staging.result().bytes == first.bytes;
  };
  for (int replay = 0; replay < 3; ++replay) CHECK(replay_matches());
  for (const uint8_t litter : {0x00, 0x01, 0xFF}) {
    device.fill(call.workspace, litter, launcher.layout().workspace_bytes, call.stream);
    CHECK(replay_matches());
  }
  if (squatter != nullptr) {
    const Squatter squatting(device, *squatter);
    CHECK(replay_matches());
  }
}

}  // namespace

TEST_CASE("Each kind of plan repeats its bits in a graph, on any workspace, and beside another stream",
          "[plans]") {
  for (Rig& rig : rigs()) {
    std::shared_ptr<Module> squatter;
    if (rig.is_gpu()) {
      squatter = rig.device()->load(
          *rig.compiler().compile(Squatter::kernel(architecture(rig.device()->info().arch))));
    }
    std::map<std::string, const Trial*> largest;
    for (const Trial& trial : rig.sample()) {
      const Trial*& kept = largest[kind_of(trial.solution)];
      if (kept == nullptr || flops(trial.problem) > flops(kept->problem)) kept = &trial;
    }
    Random random(5);
    for (const auto& [kind, trial] : largest) {
      INFO(context(rig, trial->problem, trial->solution));
      CHECK_NOTHROW(expect_repeatable(rig, *trial, squatter.get(), random));
    }
  }
}

TEST_CASE("The tests' and the workbench's own kernels compile for NVIDIA and AMD", "[plans]") {
  for (const char* name : {"sm_90", "gfx942"}) {
    const Architecture& arch = architecture(name);
    try {
      Compiler compiler(arch, 1);
      CHECK(compiler.compile(measure::workbench_kernel(arch))->resources.spill_bytes == 0);
      CHECK_FALSE(compiler.compile(Squatter::kernel(arch))->code.empty());
    } catch (const InputError& error) {
      report_skip(error.what());
    }
  }
}

}  // namespace gemmsmith::test
