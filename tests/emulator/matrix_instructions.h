// Matrix instructions: which lane holds which element, and how the products are summed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "problems/types.h"

namespace gemmsmith::emulator {

struct Place {
  int row, column;

  auto operator<=>(const Place&) const = default;
};

/// How an operand is spread over a wave.
struct LaneMap {
  int per_lane = 0;
  std::vector<Place> places;  ///< Of a lane's elements in register order, lane after lane.
};

/// D += A B, where A has k columns.
struct MatrixInstruction {
  std::string name;  ///< AMD's as CDNA3 spells them, with "_gfx12" for RDNA4; NVIDIA's as "mma.m16n8k16.f16".
  Type type;
  int k;
  bool truncates;  ///< Rounds the sum toward zero.
  LaneMap a, b, d;
};

const std::vector<MatrixInstruction>& matrix_instructions();

struct LaneOperands {
  const void* a;
  const void* b;
  void* sums;
};

/// False if two lanes that must hold the same input differ.
bool execute(const MatrixInstruction& instruction, std::span<const LaneOperands> lanes);

}  // namespace gemmsmith::emulator
