// How the vendors' BLAS libraries number things: for the baselines that call them, and the drop-in that is
// called.
#pragma once

#include <array>
#include <cstdint>

#include "problems/types.h"

namespace gemmsmith::blas {

/// A library's numbers for the values of one of our enums, in their order.
template <class Enum>
struct Codes {
  std::array<int, spellings(Enum{}).size()> numbers;
  constexpr int operator()(Enum value) const { return numbers[static_cast<size_t>(value)]; }
};

struct Vocabulary {
  Codes<Trans> trans;
  Codes<Side> side;
  Codes<Uplo> uplo;
  Codes<Diag> diag;
};

constexpr Vocabulary kCublasWords{{0, 1, 2}, {0, 1}, {1, 0}, {0, 1}};
/// AMD's libraries use these too.
constexpr Vocabulary kCblasWords{{111, 112, 113}, {141, 142}, {121, 122}, {131, 132}};
/// cudaDataType, which hipDataType equals.
constexpr Codes<Type> kDataTypes{2, 14, 0, 1, 4, 5};
constexpr Codes<Type> kCublasComputeTypes{68, 68, 68, 70, 68, 70};
constexpr Codes<Type> kRocblasTypes{150, 168, 151, 152, 154, 155};
constexpr Codes<Type> kHipblasComputeTypes{2, 2, 2, 7, 2, 7};
constexpr int kCublasDefaultAlgorithm = -1;
constexpr uint32_t kBiasEpilogue = 4;

}  // namespace gemmsmith::blas
