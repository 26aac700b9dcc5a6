// Reading the kernel's arguments: scalars, batch members, and single elements of any matrix.
#pragma once

#include "codegen/kernels/common/numbers.h"

DEVICE Scalar value_of(const ScalarArg& scalar) {
  if (scalar.pointer != nullptr) return *static_cast<const Scalar*>(scalar.pointer);
  return make_number<Scalar>(scalar.real, scalar.imaginary);
}

#if WITH_TRIANGLE
/// For a scalar of a complex problem that BLAS passes as a real number.
DEVICE Acc real_value_of(const ScalarArg& scalar) {
  return make_number(scalar.pointer != nullptr ? *static_cast<const Real*>(scalar.pointer) : scalar.real);
}
#endif

/// When it is zero, A and B must not be read.
DEVICE Scalar alpha_of(const KernelArgs& args) {
#if WITH_TRIANGLE
  if (args.alpha_form == kRealAlpha) return real_value_of(args.alpha);
  if (args.alpha_form == kConjugateAlpha) return conjugate_if(true, value_of(args.alpha));
#endif
  if (args.gate != nullptr && is_zero(*static_cast<const Scalar*>(args.gate))) return Scalar{};
  return value_of(args.alpha);
}

/// When it is zero, C must not be read.
DEVICE Scalar beta_of(const KernelArgs& args) {
#if WITH_TRIANGLE
  if (args.d.structure & kHermitian) return real_value_of(args.beta);
#endif
  return value_of(args.beta);
}

/// AMD's compiler would take slower, generic accesses for a pointer from the arguments.
template <class T>
DEVICE T* in_global_memory(T* pointer) {
#if TARGET_GFX && !defined(GEMMSMITH_EMULATED)
  pointer = (T*)(__attribute__((address_space(1))) T*)reinterpret_cast<u64>(pointer);
#endif
  return pointer;
}

template <class T>
DEVICE T* in_workspace(const KernelArgs& args, i64 byte) {
  return in_global_memory(reinterpret_cast<T*>(args.workspace + byte));
}

template <class T>
DEVICE T* member_of(const MatrixArg& matrix, i64 member) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  // NVIDIA's compiler takes generic accesses for a pointer from an array, and a cast to global memory can
  // crash NVRTC 13.0. So such a pointer is expressed as a distance from the array, which it knows to be
  // global.
  const i64 bytes = matrix.indirect
                        ? static_cast<const u64*>(matrix.data)[member] - reinterpret_cast<u64>(matrix.data)
                        : member * matrix.stride * sizeof(T);
  T* first = reinterpret_cast<T*>(static_cast<char*>(matrix.data) + bytes);
#else
  T* first = matrix.indirect ? static_cast<T* const*>(matrix.data)[member]
                             : static_cast<T*>(matrix.data) + member * matrix.stride;
#endif
  return in_global_memory(first) + matrix.offset;
}

/// Where an element of an operand lies, after transposing and mirroring.
struct ElementPlace {
  i64 offset;
  bool conjugated;
  bool real;
  bool mirrored;
};

DEVICE ElementPlace place_of(const MatrixArg& matrix, i64 row, i64 column) {
  const i64 i = matrix.transposed ? column : row;
  const i64 j = matrix.transposed ? row : column;
  const bool mirrored = (matrix.structure & kUpper && i > j) || (matrix.structure & kLower && i < j);
  const bool hermitian = matrix.structure & kHermitian;
  return {mirrored ? j + i * matrix.ld : i + j * matrix.ld,
          (matrix.conjugated != 0) != (hermitian && mirrored), hermitian && i == j, mirrored};
}

/// Element (row, column) of the operand as the product sees it, whatever its storage. General, not fast.
template <class T>
DEVICE T element_of(const MatrixArg& matrix, const T* member, i64 row, i64 column) {
  const ElementPlace place = place_of(matrix, row, column);
#if WITH_TRIANGLE
  if (place.mirrored) return T{};
  if (row == column && matrix.structure & kUnitDiagonal) return narrow<T>(make_number(1));
#endif
  const T value = conjugate_if(place.conjugated, member[place.offset]);
  return place.real ? real_part(value) : value;
}
