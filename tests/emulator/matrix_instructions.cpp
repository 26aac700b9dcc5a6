#include "tests/emulator/matrix_instructions.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <array>
#include <bit>
#include <cmath>

namespace gemmsmith::emulator {
namespace {

template <class PlaceOf>
LaneMap map_lanes(int lanes, int per_lane, PlaceOf place_of) {
  LaneMap map{per_lane, {}};
  for (int lane = 0; lane < lanes; ++lane) {
    for (int i = 0; i < per_lane; ++i) map.places.push_back(place_of(lane, i));
  }
  return map;
}

// From "Matrix Fragments for mma" in the PTX manual, where a lane is thread `lane % 4` of group `lane / 4`.
// Type::f32 stands for tf32.
MatrixInstruction mma_sync(Type type, int m, int k) {
  const auto a = [type](int lane, int i) {
    if (size_of(type) > 2) return Place{lane / 4 + i % 2 * 8, lane % 4 + i / 2 * 4};
    return Place{lane / 4 + i / 2 % 2 * 8, lane % 4 * 2 + i % 2 + i / 4 * 8};
  };
  const auto b = [type](int lane, int i) {
    return Place{size_of(type) > 2 ? lane % 4 + i * 4 : lane % 4 * 2 + i % 2 + i / 2 * 8, lane / 4};
  };
  const auto d = [](int lane, int i) { return Place{lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2}; };
  return {fmt::format("mma.m{}n8k{}.{}", m, k, name_of(type)),
          type,
          k,
          type != Type::f64,
          map_lanes(32, m * k / 32, a),
          map_lanes(32, k / 4, b),
          map_lanes(32, m / 4, d)};
}

/// In AMD's 16 x 16 instructions, `lane % 16` is A's row and the column of B and D. The rest depends on the
/// lane's group, `lane / 16`, and the element.
template <class KOf, class RowOf>
MatrixInstruction amd(const std::string& name, Type type, int k, int lanes, int inputs, KOf k_of,
                      RowOf row_of) {
  const auto a = [&](int lane, int i) { return Place{lane % 16, k_of(lane / 16, i)}; };
  const auto b = [&](int lane, int i) { return Place{k_of(lane / 16, i), lane % 16}; };
  const auto d = [&](int lane, int i) { return Place{row_of(lane / 16, i), lane % 16}; };
  return {name,
          type,
          k,
          false,
          map_lanes(lanes, inputs, a),
          map_lanes(lanes, inputs, b),
          map_lanes(lanes, 256 / lanes, d)};
}

MatrixInstruction mfma(Type type, int k) {
  return amd(
      fmt::format("v_mfma_{}_16x16x{}_{}", name_of(accumulator_of(type)), k, name_of(type)), type, k, 64,
      k / 4, [k](int group, int i) { return group * k / 4 + i; },
      [type](int group, int i) { return type == Type::f64 ? i * 4 + group : group * 4 + i; });
}

MatrixInstruction wmma_rdna3(Type type) {
  return amd(
      fmt::format("v_wmma_f32_16x16x16_{}", name_of(type)), type, 16, 32, 16, [](int, int i) { return i; },
      [](int group, int i) { return i * 2 + group; });
}

MatrixInstruction wmma_rdna4(Type type) {
  return amd(
      fmt::format("v_wmma_f32_16x16x16_{}_gfx12", name_of(type)), type, 16, 32, 8,
      [](int group, int i) { return i / 4 * 8 + group * 4 + i % 4; },
      [](int group, int i) { return group * 8 + i; });
}

double read(Type type, const void* values, int i) {
  switch (type) {
    case Type::f16:
      return static_cast<float>(static_cast<const Eigen::half*>(values)[i]);
    case Type::bf16:
      return static_cast<float>(static_cast<const Eigen::bfloat16*>(values)[i]);
    case Type::f32:
      return static_cast<const float*>(values)[i];
    default:
      return static_cast<const double*>(values)[i];
  }
}

constexpr int kMostRows = 32;
using Matrix = std::array<std::array<double, kMostRows>, kMostRows>;

double read_input(const MatrixInstruction& instruction, const void* values, int i) {
  if (instruction.type != Type::f32 || !instruction.truncates) return read(instruction.type, values, i);
  constexpr uint32_t kTf32Bits = 0xFFFFE000;
  return std::bit_cast<float>(static_cast<const uint32_t*>(values)[i] & kTf32Bits);
}

bool gather(Matrix& matrix, const LaneMap& map, const MatrixInstruction& instruction,
            std::span<const LaneOperands> lanes, const void* LaneOperands::*operand) {
  std::array<uint32_t, kMostRows> seen{};
  const Place* place = map.places.data();
  for (const LaneOperands& lane : lanes) {
    for (int i = 0; i < map.per_lane; ++i, ++place) {
      const double value = read_input(instruction, lane.*operand, i);
      double& element = matrix[place->row][place->column];
      const bool again = (seen[place->row] >> place->column & 1) != 0;
      if (again && std::bit_cast<uint64_t>(element) != std::bit_cast<uint64_t>(value)) return false;
      seen[place->row] |= 1U << place->column;
      element = value;
    }
  }
  return true;
}

float toward_zero(double value) {
  const auto nearest = static_cast<float>(value);
  return std::isfinite(nearest) && std::abs(nearest) > std::abs(value) ? std::nextafter(nearest, 0.F)
                                                                       : nearest;
}

}  // namespace

const std::vector<MatrixInstruction>& matrix_instructions() {
  static const auto table = [] {
    std::vector<MatrixInstruction> all{mma_sync(Type::f64, 8, 4),  mma_sync(Type::f64, 16, 4),
                                       mma_sync(Type::f64, 16, 8), mma_sync(Type::f32, 16, 8),
                                       mfma(Type::f32, 4),         mfma(Type::f64, 4),
                                       mfma(Type::bf16, 8)};
    for (const Type type : {Type::f16, Type::bf16}) {
      all.insert(all.end(), {mma_sync(type, 16, 16), mfma(type, 16), mfma(type, 32), wmma_rdna3(type),
                             wmma_rdna4(type)});
    }
    return all;
  }();
  return table;
}

bool execute(const MatrixInstruction& instruction, std::span<const LaneOperands> lanes) {
  Matrix a, b;
  if (!gather(a, instruction.a, instruction, lanes, &LaneOperands::a) ||
      !gather(b, instruction.b, instruction, lanes, &LaneOperands::b)) {
    return false;
  }
  const Place* place = instruction.d.places.data();
  for (const LaneOperands& lane : lanes) {
    for (int i = 0; i < instruction.d.per_lane; ++i, ++place) {
      double sum = read(accumulator_of(instruction.type), lane.sums, i);
      if (instruction.type == Type::f64) {
        for (int k = 0; k < instruction.k; ++k) sum = std::fma(a[place->row][k], b[k][place->column], sum);
        static_cast<double*>(lane.sums)[i] = sum;
      } else {
        for (int k = 0; k < instruction.k; ++k) sum += a[place->row][k] * b[k][place->column];
        static_cast<float*>(lane.sums)[i] =
            instruction.truncates ? toward_zero(sum) : static_cast<float>(sum);
      }
    }
  }
  return true;
}

}  // namespace gemmsmith::emulator
