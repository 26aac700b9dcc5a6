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

// Lets the next kernel start at once, and notes if it has itself started before the last one ended.
constexpr std::string_view kLingererSource = R"(
#include "codegen/kernels/common/platform.h"
KERNEL(64, 1)(ARGUMENT KernelArgs args) {
  volatile int* busy = static_cast<volatile int*>(args.partials);
  if (thread_index() != 0) return;
  if (busy[0] != 0) busy[1] = 1;
  for (int turn = 0; turn < 200; turn += busy[0] + 1) {
    busy[0] = 1;
    if (turn >= 8) release_next_kernel();
  }
  busy[0] = 0;
}
)";

// Lets the next kernel start at once, and only much later makes the m copies of the list at `gate`.
constexpr std::string_view kLateWriterSource = R"(
#include "codegen/kernels/common/platform.h"
struct Copy { char* to; const char* from; u64 bytes; };
KERNEL(64, 1)(ARGUMENT KernelArgs args) {
  release_next_kernel();
  const volatile Copy* copies = static_cast<const volatile Copy*>(args.gate);
  for (int turn = 0; turn < 1000; ++turn) turn += copies->bytes == ~0ULL;
  for (int i = 0; i < args.m; ++i) {
    char* to = copies[i].to;
    const char* from = copies[i].from;
    for (u64 at = block_index() * 64 + thread_index(), end = copies[i].bytes; at < end; at += args.blocks * 64) {
      to[at] = from[at];
    }
  }
}
)";

KernelPtr kernel_of(std::string_view text, const Architecture& arch) {
  const int shared_bytes = text == kSquatterSource ? arch.shared_per_block : 0;
  return std::make_shared<Kernel>(
      Kernel{.info = {.name = "helper", .threads = 64, .shared_bytes = shared_bytes},
             .arch = arch.name,
             .source = assemble_source("#define KERNEL_NAME helper", "helper", arch, {{"helper", text}})});
}

std::shared_ptr<Module> module_of(std::string_view text, Rig& rig) {
  return rig.device()->load(
      *rig.compiler().compile(kernel_of(text, architecture(rig.device()->info().arch))));
}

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
    module.launch({.blocks = static_cast<unsigned>(device.info().units * 7 / 8)}, {{.gate = evicted_.get()}},
                  own_.get());
  }
  ~Squatter() {
    device_.fill(evicted_.get(), 1, 4, other_.get());
    device_.synchronize(other_.get());
    device_.synchronize(own_.get());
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

  const Graph graph = device.capture(call.stream, [&] { launcher.run(call); });
  const auto replay_matches = [&] {
    staging.reset();
    graph(call.stream);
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

/// Operands, bias, scalars and pointer arrays all hold zeros until the kernel before the call writes them.
void expect_to_wait_for_inputs(Rig& rig, const Trial& trial, const Module& writer, Random& random) {
  Device& device = *rig.device();
  const Launcher launcher = rig.launcher(trial.problem, trial.solution);
  const Example example = random_example(trial.problem, random);
  const Staging staging(device, example, launcher.layout().workspace_bytes, {.scalars_on_device = true});
  const Call& call = staging.call();
  struct Copy {
    std::byte *to, *from;
    size_t bytes;
  };
  std::vector<Copy> copies;
  std::vector<Buffer> originals;
  for (const std::span<std::byte> buffer : staging.buffers()) {
    const Buffer& original = originals.emplace_back(device.allocate(buffer.size()));
    device.copy(original.get(), buffer.data(), buffer.size(), call.stream);
    copies.push_back({buffer.data(), original.get(), buffer.size()});
  }
  const Buffer list = device.allocate(copies.size() * sizeof(Copy));
  device.copy(list.get(), copies.data(), copies.size() * sizeof(Copy), call.stream);
  launcher.run(call);
  const Matrices expected = staging.result();

  constexpr unsigned kBlocks = 32;
  for (int run = 0; run < 3; ++run) {
    for (const Copy& copy : copies) device.fill(copy.to, 0, copy.bytes, call.stream);
    writer.launch({.blocks = kBlocks}, {{.gate = list.get(), .m = std::ssize(copies), .blocks = kBlocks}},
                  call.stream);
    launcher.run(call);
    CHECK((staging.result().bytes == expected.bytes));
  }
}

}  // namespace

TEST_CASE("Each kind of plan waits for a kernel that is still writing its inputs", "[plans]") {
  for (Rig& rig : rigs()) {
    if (!rig.is_gpu()) continue;
    const std::shared_ptr<Module> writer = module_of(kLateWriterSource, rig);
    Random random(6);
    for (const Trial& trial : rig.sample()) {
      INFO(context(rig, trial.problem, trial.solution));
      CHECK_NOTHROW(expect_to_wait_for_inputs(rig, trial, *writer, random));
    }
  }
}

TEST_CASE("The members of a pointer array may lie on either side of it", "[plans]") {
  const Problem problem = packed({.type = Type::bf16,
                                  .out_type = Type::bf16,
                                  .batch_kind = BatchKind::pointers,
                                  .beta_zero = false,
                                  .m = 136,
                                  .n = 72,
                                  .k = 200,
                                  .batch = 3});
  for (Rig& rig : rigs()) {
    Device& device = *rig.device();
    Random random(7);
    const Example example = random_example(problem, random);
    for (const Solution& solution : rig.one_of_each_kind(problem)) {
      const Launcher launcher = rig.launcher(problem, solution);
      for (const bool arrays_first : {true, false}) {
        // One allocation, in slots: the arrays, A, B, C, D, and the arrays' other place.
        constexpr size_t kSlot = 1 << 18, kArrayBytes = 64;
        const Buffer memory = device.allocate(6 * kSlot),
                     workspace = device.allocate(launcher.layout().workspace_bytes + 1);
        std::byte* arrays = memory.get() + (arrays_first ? 0 : 5 * kSlot) + sizeof(void*);
        Matrices d = example.initial_d(false);
        for (size_t i = 0; const Matrices* matrices :
                           std::array<const Matrices*, 4>{&example.a, &example.b, &example.c, &d}) {
          std::byte* first = memory.get() + (i + 1) * kSlot;
          const int64_t stride = matrices->storage().stride * size_of(problem.type);
          const std::array members = {first, first + stride, first + 2 * stride};
          device.copy(first, matrices->bytes.data(), matrices->bytes.size(), nullptr);
          device.copy(arrays + i++ * kArrayBytes, static_cast<const void*>(members.data()), sizeof members,
                      nullptr);
        }
        launcher.run({.a = arrays,
                      .b = arrays + kArrayBytes,
                      .c = arrays + 2 * kArrayBytes,
                      .d = arrays + 3 * kArrayBytes,
                      .alpha = {nullptr, example.alpha.real()},
                      .beta = {nullptr, example.beta.real()},
                      .workspace = workspace.get()});
        device.copy(d.bytes.data(), memory.get() + 4 * kSlot, d.bytes.size(), nullptr);
        INFO(context(rig, problem, solution));
        CHECK(compare(example, d).wrong.empty());
      }
    }
  }
}

TEST_CASE("Each kind of plan repeats its bits in a graph, on any workspace, and beside another stream",
          "[plans]") {
  for (Rig& rig : rigs()) {
    const std::shared_ptr<Module> squatter = rig.is_gpu() ? module_of(kSquatterSource, rig) : nullptr;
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

TEST_CASE("Timed calls overlap only if that is asked for, and launches within a call always may",
          "[workbench]") {
  for (Rig& rig : rigs()) {
    Device& device = *rig.device();
    if (!architecture(device.info().arch).has_clusters()) continue;
    const std::shared_ptr<Module> lingerer = module_of(kLingererSource, rig);
    const Buffer marks = device.allocate(8);
    const OwnedStream stream = device.create_stream();
    const auto overlapped = [&](int launches, bool allowed) {
      std::array<int, 2> seen{};
      device.copy(marks.get(), seen.data(), sizeof seen, stream.get());
      const Runner runner = [&](const Call& call) {
        for (int i = 0; i < launches; ++i)
          lingerer->launch({.overlap_previous = true}, {{.partials = marks.get()}}, call.stream);
      };
      rig.workbench().set_problem(packed({.m = 1, .n = 1, .k = 1}), 0);
      rig.workbench().time({runner}, 50, {.warm_up = false, .overlap = allowed});
      device.copy(seen.data(), marks.get(), sizeof seen, stream.get());
      return seen[1] != 0;
    };
    CHECK_FALSE(overlapped(1, false));
    CHECK(overlapped(1, true));
    CHECK(overlapped(2, false));
  }
}

TEST_CASE("The tests' and the workbench's own kernels compile for NVIDIA and AMD", "[plans]") {
  for (const char* name : {"sm_90", "gfx942"}) {
    const Architecture& arch = architecture(name);
    try {
      Compiler compiler(arch, 1);
      CHECK(compiler.compile(measure::kernel_from("workbench.hip", arch))->resources.spill_bytes == 0);
      for (const auto text : {kSquatterSource, kLingererSource})
        CHECK_FALSE(compiler.compile(kernel_of(text, arch))->code.empty());
    } catch (const InputError& error) {
      report_skip(error.what());
    }
  }
}

}  // namespace gemmsmith::test
