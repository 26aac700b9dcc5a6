// The interpreter's MFMAs: their layouts and their rounding.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "base/text.h"
#include "tests/cdna/rounding.h"
#include "tests/cdna/snippet.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"

namespace gemmsmith::cdna {
namespace {

/// A row of AMD's tables: where one element of A, B or D lies.
struct Place {
  char matrix = 0;
  int row = 0, column = 0, lane = 0, word = 0, high_bit = 0, low_bit = 0;
};

std::map<std::string, std::vector<Place>> read_layouts(std::istream& csv) {
  std::map<std::string, std::vector<Place>> layouts;
  std::string line, name;
  for (std::getline(csv, line); std::getline(csv, line);) {
    std::ranges::replace(line, ',', ' ');
    std::ranges::replace(line, ':', ' ');
    Place p;
    std::istringstream(line) >> name >> p.matrix >> p.row >> p.column >> p.lane >> p.word >> p.high_bit >>
        p.low_bit;
    layouts[name].push_back(p);
  }
  return layouts;
}

/// Puts random integers where the table says, runs the instruction, and counts the elements of D that are not
/// where it says. A is in v[8:9], B in v[10:11], and C and D start at v12.
int misplaced_sums(const std::string& arch, const std::string& name, const std::vector<Place>& places) {
  constexpr int kFirst = 8, kWords = 20, kSide = 32;
  const std::map<char, int> first_word = {{'A', 0}, {'B', 2}, {'D', 4}};
  const auto index = [&](const Place& p, int word) {
    return (first_word.at(p.matrix) + p.word + word) * kLanes + p.lane;
  };
  const auto format_of = [&](const Place& p) {
    const int bits = p.high_bit - p.low_bit + 1;
    return Format{bits == 16 && contains(name, "bf16") ? Format::kBrainFloat : Format::kFloat, bits};
  };

  Snippet snippet{.arch = arch, .memory = std::vector<uint32_t>(kWords * kLanes)};
  std::map<char, std::array<std::array<int, kSide>, kSide>> values;
  std::mt19937 random(1);
  int last_word = 0;
  for (const Place& p : places) {
    const uint64_t bits =
        format_of(p).from_real(values[p.matrix][p.row][p.column] = static_cast<int>(random() % 201) - 100);
    for (int word = 0; 32 * word <= p.high_bit; ++word)
      snippet.memory[index(p, word)] |= static_cast<uint32_t>(bits << p.low_bit >> 32 * word);
    last_word = std::max(last_word, p.word + p.high_bit / 32);
  }
  std::string stores;
  for (int word = 0; word < kWords; ++word) {
    snippet.code +=
        fmt::format("global_load_dword v{}, v1, s[0:1] offset:{};", kFirst + word, 4 * kLanes * word);
    stores += fmt::format("global_store_dword v1, v{}, s[0:1] offset:{};", kFirst + word, 4 * kLanes * word);
  }
  snippet.code +=
      fmt::format("s_waitcnt vmcnt(0); {0} v[12:{1}], v[8:9], v[10:11], v[12:{1}]; s_nop 15; s_nop 7;", name,
                  12 + last_word) +
      stores;
  const std::vector<uint32_t> words = snippet.run();

  return static_cast<int>(std::ranges::count_if(places, [&](const Place& p) {
    if (p.matrix != 'D') return false;
    int sum = values['D'][p.row][p.column];
    for (int k = 0; k < kSide; ++k) sum += values['A'][p.row][k] * values['B'][k][p.column];
    return format_of(p).to_real(uint64_t{words[index(p, p.high_bit / 32)]} << 32 | words[index(p, 0)]) != sum;
  }));
}

TEST_CASE("MFMAs follow the layouts of AMD's Matrix Instruction Calculator") {
  for (const auto& [arch, table] : {std::pair{"gfx90a", "cdna2.csv"}, {"gfx942", "cdna3.csv"}}) {
    std::ifstream csv(test::shared_folder() / "amd-layouts" / table);
    if (!csv) return test::report_skip("AMD's layout tables are absent");
    const auto layouts = read_layouts(csv);
    CHECK(layouts.size() == 7);
    for (const auto& [name, places] : layouts) {
      INFO(name);
      CHECK(misplaced_sums(arch, name, places) == 0);
    }
  }
}

/// The first sum of an MFMA whose operands have `words` registers, each with the same bits in every lane.
uint32_t sum_of(const char* arch, const char* opcode, int words, uint32_t a, uint32_t b, uint32_t c = 0,
                const char* modifiers = "") {
  Snippet snippet{.arch = arch};
  for (int i = 0; i < 8; ++i)
    snippet.code += fmt::format("v_mov_b32 v{}, {:#x}; v_mov_b32 v{}, {:#x}; v_mov_b32 v{}, {:#x};", 8 + i, a,
                                16 + i, b, 24 + i, c);
  snippet.code += fmt::format(
      "s_nop 1; {} v[24:27], v[8:{}], v[16:{}], v[24:27]{}; s_nop 15; global_store_dword v1, v24, s[0:1]",
      opcode, 7 + words, 15 + words, modifiers);
  return snippet.run()[0];
}

TEST_CASE("FP8 is FNUZ on gfx942 and OCP on gfx950, in either format for each operand") {
  // 0x48 is 2 and 4 as FNUZ's E4M3 and E5M2, and 4 and 8 as OCP's. Each word holds one value and three zeros.
  const auto fnuz = [](const char* opcode, uint32_t a, uint32_t b) {
    return std::bit_cast<float>(sum_of("gfx942", opcode, 2, a, b)) / 8;
  };
  CHECK(fnuz("v_mfma_f32_16x16x32_fp8_fp8", 0x7F, 0x48) == 240 * 2);
  CHECK(fnuz("v_mfma_f32_16x16x32_fp8_bf8", 0x7F00, 0x4800) == 240 * 4);
  CHECK(fnuz("v_mfma_f32_16x16x32_bf8_fp8", 0xFF, 0x48) == -57344 * 2);
  CHECK(fnuz("v_mfma_f32_16x16x32_bf8_bf8", 0x01, 0x48) == 0x1p-17 * 4);
  CHECK(std::isnan(fnuz("v_mfma_f32_16x16x32_fp8_fp8", 0x80, 0x48)));
  const auto ocp = [](const char* modifiers, uint32_t a, uint32_t b) {
    return std::bit_cast<float>(sum_of("gfx950", "v_mfma_f32_16x16x128_f8f6f4", 8, a, b, 0, modifiers)) / 32;
  };
  CHECK(ocp("", 0x7E, 0x48) == 448 * 4);
  CHECK(ocp(" blgp:1", 0x01, 0x48) == 0x1p-9 * 8);
  CHECK(ocp(" cbsz:1", 0xFC, 0x48) == -INFINITY);
  CHECK(ocp("", 0x80, 0x48) == 0);
  CHECK(std::isnan(ocp("", 0x7F, 0x48)));
  CHECK_THROWS_AS(ocp(" cbsz:4", 0, 0), Fault);
}

TEST_CASE("INT8 is signed and wraps round, and XF32 drops the last 13 bits") {
  CHECK(sum_of("gfx90a", "v_mfma_i32_16x16x16i8", 1, 0x80, 0x7F) == static_cast<uint32_t>(-128 * 127 * 4));
  CHECK(sum_of("gfx942", "v_mfma_i32_16x16x32_i8", 2, 0x01010101, 0x01010101, INT32_MAX) == 0x8000001F);
  CHECK(sum_of("gfx950", "v_mfma_i32_16x16x64_i8", 4, 0x80808080, 0x80808080) == 128 * 128 * 64);
  CHECK(std::bit_cast<float>(sum_of("gfx942", "v_mfma_f32_16x16x8_xf32", 2, 0x3F803FFF, 0x3F801FFF)) ==
        8 * (1 + 0x1p-10));
}

TEST_CASE("CDNA 3 cuts products toward zero, rounds addends down, and rounds the total to nearest") {
  const auto dot = [](std::vector<double> a, float c) {
    a.resize(8);
    std::vector<Factor> factors;
    factors.reserve(a.size());
    for (const double value : a) factors.emplace_back(value, format_named("bf16"));
    return fused_dot(factors, std::vector(8, Factor(1, format_named("bf16"))), c, 16);
  };
  CHECK(dot({1, -1, 0x1p-24}, 0) == 0x1p-24F);
  CHECK(dot({1, -1, -0x1p-25}, 0) == 0);
  CHECK(dot({1, -1}, 0x1p-30F) == 0);
  CHECK(dot({1, -1}, -0x1p-30F) == -0x1p-24F);
  CHECK(dot({0x1p-24, 0x1p-31}, 1) == 1 + 0x1p-23F);
  CHECK(dot({0x1p-24, 0x1p-32}, 1) == 1);
  CHECK(std::isnan(dot({INFINITY, -INFINITY}, 0)));
}

}  // namespace
}  // namespace gemmsmith::cdna
