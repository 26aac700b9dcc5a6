#include "tests/emulator/wgmma.h"

#include <Eigen/Core>
#include <bit>
#include <cstring>
#include <map>
#include <regex>

#include "tests/emulator/program.h"
#include "tests/emulator/tma.h"

namespace gemmsmith::emulator {
namespace {

constexpr int kLineBytes = 32, kWarpRows = 16;

using Decoder = double (*)(uint32_t bits);

double from_f16(uint32_t bits) {
  return static_cast<float>(std::bit_cast<Eigen::half>(static_cast<uint16_t>(bits)));
}

const std::map<std::string, Decoder> kDecoders = {
    {"f16", from_f16},
    {"bf16", [](uint32_t bits) -> double { return std::bit_cast<float>(bits << 16); }},
    {"tf32", [](uint32_t bits) -> double { return std::bit_cast<float>(bits & 0xFFFFE000); }},
    {"s8", [](uint32_t bits) -> double { return static_cast<int8_t>(bits); }},
    {"e5m2", [](uint32_t bits) { return from_f16(bits << 8); }},
    {"e4m3", [](uint32_t bits) -> double {
       return (bits & 0x7F) == 0x7F ? NAN : 256 * from_f16((bits & 0x80) << 8 | (bits & 0x7F) << 7);
     }}};

struct Form {
  int n, k;
  bool integers;
  Decoder a, b;
};

const Form& form_of(const char* text) {
  static std::map<std::string, Form, std::less<>> forms;
  if (const auto known = forms.find(text); known != forms.end()) return known->second;
  std::cmatch parts;
  if (!std::regex_search(text, parts, std::regex(R"(m64n(\d+)k(\d+)\.(\w+)\.(\w+)\.(\w+))")))
    throw Fault("the emulator cannot read a wgmma");
  return forms[text] = {std::stoi(parts[1]), std::stoi(parts[2]), parts[3] == "s32", kDecoders.at(parts[4]),
                        kDecoders.at(parts[5])};
}

/// Lines by K. Eight rows of shared memory form one swizzled block.
Eigen::MatrixXd read_operand(uint64_t descriptor, bool mn_major, int first, int lines, int depth,
                             Decoder decode, std::span<const char> shared) {
  const auto field = [&](int bit) { return static_cast<unsigned>(descriptor >> bit & 0x3FFF) * 16; };
  const unsigned start = field(0), leading = field(16), stride = field(32), size = kLineBytes / depth;
  const unsigned row_bytes = std::array{16, 128, 64, 32}[descriptor >> 62];
  Eigen::MatrixXd values(lines, depth);
  for (int k = 0; k < depth; ++k) {
    for (int line = 0; line < lines; ++line) {
      const unsigned row = mn_major ? k : first + line, byte = (mn_major ? first + line : k) * size;
      const unsigned address = swizzled(
          start + byte / row_bytes * leading + row / 8 * stride + row % 8 * row_bytes + byte % row_bytes,
          row_bytes);
      if (address + size > shared.size()) throw Fault("out of bounds: a wgmma's operand");
      uint32_t bits = 0;
      std::memcpy(&bits, &shared[address], size);
      values(line, k) = decode(bits);
    }
  }
  return values;
}

}  // namespace

void execute(const Wgmma& instruction, int warp, std::span<const char> shared) {
  const Form& form = form_of(instruction.text);
  const Eigen::MatrixXd a = read_operand(instruction.a, instruction.mn_major_a, warp * kWarpRows, kWarpRows,
                                         form.k, form.a, shared);
  const Eigen::MatrixXd b =
      read_operand(instruction.b, instruction.mn_major_b, 0, form.n, form.k, form.b, shared);
  const Eigen::MatrixXd product = a.lazyProduct(b.transpose());
  const uint32_t kept_bits = form.k == kLineBytes ? 0xFFFFFC00 : ~0U;
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < form.n / 2; ++i) {
      const double term = product(i / 2 % 2 * 8 + lane / 4, i / 4 * 8 + lane % 4 * 2 + i % 2);
      uint32_t& sum = static_cast<uint32_t*>(instruction.sums[lane])[i];
      if (!instruction.add) sum = 0;
      sum = form.integers
                ? sum + static_cast<int32_t>(term)
                : std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<float>(sum) + term)) & kept_bits;
    }
  }
}

}  // namespace gemmsmith::emulator
