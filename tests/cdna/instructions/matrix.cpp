// MFMAs: D = A B + C across a wave.
//
// In a result of `side` rows and columns, lane % side is A's row and the column of B and D. The lanes with
// one lane / side form a group, and the groups share out K and the rows of D.
#include <cmath>

#include "tests/cdna/instructions/opcodes.h"
#include "tests/cdna/rounding.h"

namespace gemmsmith::cdna {
namespace {

struct Shape {
  const char* names;  ///< CDNA 3's, and then CDNA 2's.
  const char* type;
  int side, k, passes;
};

constexpr Shape kShapes[] = {
    {"v_mfma_f32_16x16x4_f32 v_mfma_f32_16x16x4f32", "f32", 16, 4, 8},
    {"v_mfma_f32_32x32x2_f32 v_mfma_f32_32x32x2f32", "f32", 32, 2, 16},
    {"v_mfma_f64_16x16x4_f64 v_mfma_f64_16x16x4f64", "f64", 16, 4, 8},
    {"v_mfma_f32_16x16x16_f16 v_mfma_f32_16x16x16f16", "f16", 16, 16, 4},
    {"v_mfma_f32_32x32x8_f16 v_mfma_f32_32x32x8f16", "f16", 32, 8, 8},
    {"v_mfma_f32_16x16x16_bf16 v_mfma_f32_16x16x16bf16_1k", "bf16", 16, 16, 4},
    {"v_mfma_f32_32x32x8_bf16 v_mfma_f32_32x32x8bf16_1k", "bf16", 32, 8, 8},
    {"v_mfma_f32_16x16x32_f16", "f16", 16, 32, 4},
    {"v_mfma_f32_32x32x16_f16", "f16", 32, 16, 8},
    {"v_mfma_f32_16x16x32_bf16", "bf16", 16, 32, 4},
    {"v_mfma_f32_32x32x16_bf16", "bf16", 32, 16, 8},
    {"v_mfma_f32_16x16x8_xf32", "xf32", 16, 8, 4},
    {"v_mfma_i32_16x16x16i8", "i8", 16, 16, 4},
    {"v_mfma_i32_16x16x32_i8", "i8", 16, 32, 4},
    {"v_mfma_i32_16x16x64_i8", "i8", 16, 64, 4},
    {"v_mfma_f32_16x16x32_fp8_fp8 v_mfma_f32_16x16x32_fp8_bf8 v_mfma_f32_16x16x32_bf8_fp8 "
     "v_mfma_f32_16x16x32_bf8_bf8",
     "f8", 16, 32, 4},
    {"v_mfma_f32_16x16x128_f8f6f4", "f8", 16, 128, 8},
};

/// Of A, or of B. The opcode or a modifier picks one of FP8's two formats, and the GPU their form.
Format take_format(std::string_view type, const std::string& arch, Instruction& instruction, bool of_b) {
  if (type != "f8") return format_named(type == "xf32" ? "f32" : type);
  const std::string& opcode = instruction.opcode;
  const int64_t code = opcode.ends_with("f8f6f4") ? instruction.take_number(of_b ? "blgp" : "cbsz")
                                                  : opcode[opcode.size() - (of_b ? 3 : 7)] == 'b';
  if (code > 1) throw Fault("unknown modifier: a format of fewer than 8 bits");
  if (arch == "gfx950") return {code == 0 ? Format::kE4m3 : Format::kE5m2, 8};
  return {code == 0 ? Format::kE4m3Fnuz : Format::kE5m2Fnuz, 8};
}

class Mfma {
 public:
  Mfma(const Shape& shape, const std::string& arch, Instruction& instruction)
      : side_(shape.side),
        k_(shape.k),
        of_a_(take_format(shape.type, arch, instruction, false)),
        of_b_(take_format(shape.type, arch, instruction, true)),
        sums_(format_named(of_a_.bits == 64  ? "f64"
                           : of_a_.is_real() ? "f32"
                                             : "i32")),
        is_xf32_(std::string_view(shape.type) == "xf32"),
        is_fused_(is_xf32_ || (of_a_.bits <= 16 && arch != "gfx90a")),
        latency_(latency_of(arch, shape.type, shape.passes)),
        operands_(instruction.operands) {}

  void operator()(Wave& wave) const {
    if (wave.exec() != ~uint64_t{0}) throw Fault("an MFMA ignores EXEC, and some lanes are off");
    const Operand &d = operands_[0], &c = operands_[3];
    const std::vector<Factor> a = lines_of(wave, operands_[1], of_a_),
                              b = lines_of(wave, operands_[2], of_b_);
    wave.hazards.multiply(latency_, d, c);

    const int words = sums_.bits / 32;
    std::vector<Lanes<uint32_t>> result(d.count);
    for (int element = 0; element < d.count / words; ++element) {
      const Lanes<uint64_t> addends = addends_of(wave, c, element * words);
      for (int lane = 0; lane < kLanes; ++lane) {
        const double sum = dot(std::span(a).subspan(row_of(lane / side_, element) * k_, k_),
                               std::span(b).subspan(lane % side_ * k_, k_), sums_.to_real(addends[lane]));
        for (int word = 0; word < words; ++word)
          result[element * words + word][lane] = static_cast<uint32_t>(sums_.from_real(sum) >> 32 * word);
      }
    }
    for (int i = 0; i < d.count; ++i) wave.sums(d.first + i) = result[i];
  }

 private:
  [[nodiscard]] int row_of(int group, int element) const {
    return sums_.bits == 64 ? 4 * element + group : element / 4 * 8 + 4 * group + element % 4;
  }

  /// The rows of A, or the columns of B, one after the other.
  [[nodiscard]] std::vector<Factor> lines_of(const Wave& wave, const Operand& operand,
                                             const Format& format) const {
    constexpr uint64_t kIgnoredByXf32 = 0x1FFF;
    const uint64_t kept = is_xf32_ ? ~kIgnoredByXf32 : ~uint64_t{0};
    std::vector<Factor> lines(side_ * k_);
    const int per_lane = side_ * k_ / kLanes;
    for (int element = 0; element < per_lane; ++element) {
      const Lanes<uint64_t> bits = Source{operand, format, {element * format.bits}}.bits(wave, Unit::matrix);
      for (int lane = 0; lane < kLanes; ++lane)
        lines[lane % side_ * k_ + lane / side_ * per_lane + element] = {format.to_real(bits[lane] & kept),
                                                                        format};
    }
    return lines;
  }

  [[nodiscard]] Lanes<uint64_t> addends_of(Wave& wave, const Operand& c, int word) const {
    if (c.kind != Operand::kVector) return Source{c, sums_}.bits(wave);
    const Lanes<uint32_t>&low = wave.sums(c.first + word),
          &high = wave.sums(c.first + word + sums_.bits / 64);
    Lanes<uint64_t> bits;
    for (int lane = 0; lane < kLanes; ++lane) bits[lane] = uint64_t{high[lane]} << 32 | low[lane];
    return bits;
  }

  /// FP32 and FP64 are chains of FMAs. So are CDNA 2's 16-bit products here, though that unit adds them in
  /// pairs and flushes subnormals. Integers wrap round.
  [[nodiscard]] double dot(std::span<const Factor> a, std::span<const Factor> b, double sum) const {
    if (!sums_.is_real()) {
      for (int k = 0; k < k_; ++k) sum += a[k].value * b[k].value;
      return static_cast<int32_t>(static_cast<int64_t>(sum));
    }
    if (is_fused_) return fused_dot(a, b, static_cast<float>(sum), of_a_.bits);
    for (int k = 0; k < k_; ++k)
      sum = sums_.bits == 64 ? std::fma(a[k].value, b[k].value, sum)
                             : static_cast<float>(a[k].value * b[k].value + sum);
    return sum;
  }

  int side_, k_;
  Format of_a_, of_b_, sums_;
  bool is_xf32_, is_fused_;
  MatrixLatency latency_;
  std::vector<Operand> operands_;
};

}  // namespace

void add_matrix(Opcodes& opcodes, const std::string& arch) {
  for (const Shape& shape : kShapes)
    opcodes.add(shape.names,
                [&shape, arch](Instruction& instruction) { return Mfma(shape, arch, instruction); });
}

}  // namespace gemmsmith::cdna
