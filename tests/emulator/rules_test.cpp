// The emulator itself: its lane maps, and the faults that it must notice.
#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "codegen/generator.h"
#include "tests/emulator/matrix_instructions.h"
#include "tests/emulator/program.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"

namespace gemmsmith::emulator {
namespace {

using test::holds;

const MatrixInstruction* find_instruction(const std::string& name) {
  const auto found = std::ranges::find(matrix_instructions(), name, &MatrixInstruction::name);
  return found == matrix_instructions().end() ? nullptr : &*found;
}

/// CDNA2 runs the type into the shape, and RDNA4 reuses RDNA3's names.
std::string our_spelling(std::string name, const std::string& table) {
  if (table == "rdna4") return name + "_gfx12";
  if (table != "cdna2") return name;
  if (name.ends_with("_1k")) name.resize(name.size() - 3);
  return name.insert(name.find_first_of("bf", name.rfind('x')), "_");
}

/// Returns how many of its rows are about instructions that the emulator has.
size_t compare_with_table(std::istream& csv, const std::string& table) {
  size_t compared = 0;
  std::string line;
  for (std::getline(csv, line); std::getline(csv, line);) {
    std::ranges::replace_if(
        line, [](char c) { return c == ',' || c == ':'; }, ' ');
    std::string name;
    char matrix = 0;
    Place place{};
    int lane = 0, word = 0, high_bit = 0, low_bit = 0;
    std::istringstream(line) >> name >> matrix >> place.row >> place.column >> lane >> word >> high_bit >>
        low_bit;
    const MatrixInstruction* instruction = find_instruction(our_spelling(name, table));
    if (instruction == nullptr) continue;
    const LaneMap& map = matrix == 'A' ? instruction->a : matrix == 'B' ? instruction->b : instruction->d;
    const int element = (word * 32 + low_bit) / (high_bit - low_bit + 1);
    if (element >= map.per_lane || map.places.at(lane * map.per_lane + element) != place) FAIL(line);
    ++compared;
  }
  return compared;
}

TEST_CASE("AMD's lane maps are those of its Matrix Instruction Calculator") {
  const std::map<std::string, size_t> rows = {
      {"cdna2", 2304}, {"cdna3", 2304}, {"rdna3", 2560}, {"rdna4", 1536}};
  for (const auto& [table, count] : rows) {
    std::ifstream csv(test::shared_folder() / "amd-layouts" / (table + ".csv"));
    if (!csv) return test::report_skip("AMD's layout tables are absent");
    CHECK(compare_with_table(csv, table) == count);
  }
}

TEST_CASE("every lane map covers its matrix") {
  for (const MatrixInstruction& instruction : matrix_instructions()) {
    INFO(instruction.name);
    const auto extent = [](const LaneMap& map) {
      const std::set<Place> places(map.places.begin(), map.places.end());
      const Place size{places.rbegin()->row + 1, places.rbegin()->column + 1};
      CHECK(static_cast<int>(places.size()) == size.row * size.column);
      return size;
    };
    const Place d = extent(instruction.d);
    CHECK((extent(instruction.a) == Place{d.row, instruction.k}));
    CHECK((extent(instruction.b) == Place{instruction.k, d.column}));
  }
}

// One kernel holds all cases, since compiling takes longer than running.
constexpr std::string_view kCases = R"(
#include "codegen/kernels/common/numbers.h"
KERNEL(64, 1)(ARGUMENT KernelArgs args) {
  float* global = static_cast<float*>(args.d.data);
  float* shared = reinterpret_cast<float*>(shared_memory());
  const int t = thread_index();
  switch (args.k) {
    case 0: global[t + 1] = 0; break;
    case 1: shared[t + 1] = 0; break;
    case 2: *reinterpret_cast<Vector<float, 4>*>(global + 2) = {}; break;
    case 3: copy_async<16>(shared, 0, global + 1, true); break;
    case 4: if (t % 2 == 0) sync_wave(); break;
    case 5: t < 32 ? sync_block() : sync_cluster(); break;
    case 6: global[t] = *static_cast<const float*>(shared_of_block(shared, 0)); break;
    case 7: {
      Vector<float, 8> sums{};
      wmma_16x16x16(sums, Vector<f16, 16>{{u16(t)}}, Vector<f16, 16>{});
      break;
    }
    case 8: global[t] = shared[t]; break;
    case 9:
      global[t] = 5;
      shared[t] = 1;
      copy_async<4>(shared, 4 * t, global + t, true);
      commit_copies();
      t < 32 ? await_copies<0>() : await_copies<1>();
      global[t] = shared[t];
      break;
    case 11: shared[t] = global[t]; await_previous_kernel(); break;
    case 12: await_previous_kernel(); global[t] = 3; break;
    case 10: {
      Vector<float, 4> sums{{1, -1}};
      const u32 factor = bit_cast<u32>(t % 4 == 0 ? 0x1.001p-20F : 0.F), minus_one = bit_cast<u32>(-1.F);
      mma_m16n8k8_tf32(sums, {{factor}}, {{bit_cast<u32>(-0x1p-20F)}});
      mma_m16n8k8_tf32(sums, {{0, factor}}, {{minus_one}});
      global[t] = sums.at[t % 3];
      break;
    }
  }
})";

/// Runs a case on two blocks in a cluster, and returns the 64 values of global memory.
std::vector<float> run_case(int number, bool overlaps = false) {
  static const Program program(
      "cases",
      assemble_source("#define KERNEL_NAME cases\n#define TYPE f32\n#define TYPE_B f32\n#define OUT_TYPE f32",
                      "cases", architecture("sm_90"), {{"cases", kCases}}));
  Memory memory;
  const std::shared_ptr<float> global(static_cast<float*>(memory.allocate(256)),
                                      [&](float* p) { memory.release(p); });
  run(program, {.blocks = 2, .cluster = 2, .threads = 64, .shared_bytes = 256, .overlaps = overlaps},
      {{.d = {global.get()}, .k = number}}, memory);
  return {global.get(), global.get() + 64};
}

TEST_CASE("what a GPU forbids is a fault") {
  CHECK_THROWS_WITH(run_case(0), holds("block 0, thread 63: out of bounds"));
  CHECK_THROWS_WITH(run_case(1), holds("4 bytes at 256 in 256 bytes of shared memory"));
  CHECK_THROWS_WITH(run_case(2), holds("misaligned: line"));
  CHECK_THROWS_WITH(run_case(3), holds("misaligned: 16 bytes"));
  CHECK_THROWS_WITH(run_case(4), holds("only some lanes"));
  CHECK_THROWS_WITH(run_case(5), holds("different barriers"));
  CHECK_THROWS_WITH(run_case(6), holds("a block that ended"));
  CHECK_THROWS_WITH(run_case(7), holds("two halves of a wave"));
}

TEST_CASE("a kernel that overlaps the previous one must wait before it uses memory") {
  CHECK_NOTHROW(run_case(11));
  CHECK_THROWS_WITH(run_case(11, true), holds("before it waits"));
  CHECK(run_case(12, true)[0] == 3);
  CHECK_THROWS_WITH(run_case(99, true), holds("never waits"));
}

TEST_CASE("shared memory is poison until it is written, or its copy is awaited") {
  CHECK(std::isnan(run_case(8)[0]));
  const std::vector<float> copied = run_case(9);
  CHECK(copied[0] == 5);
  CHECK(std::isnan(copied[32]));
}

TEST_CASE("mma.sync truncates its sums and its tf32 inputs") {
  const std::vector<float> sums = run_case(10);
  CHECK(sums[0] == std::nextafter(1.F, 0.F));
  CHECK(sums[1] == -1);
  CHECK(sums[2] == -0x1p-20F);
}

}  // namespace
}  // namespace gemmsmith::emulator
