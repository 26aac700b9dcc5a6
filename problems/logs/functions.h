// The names of BLAS's routines in every library, and their arguments by position.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "problems/logs/record.h"

namespace gemmsmith::logs {

/// A routine that is no operation of ours, but whose work can be counted.
struct OtherRoutine {
  std::string_view names, first_arguments;
  double flops;            ///< In real arithmetic, for each product of...
  std::string_view sizes;  ///< ...these, such as "mn".
};

struct Function {
  Op op = Op::gemm;
  const OtherRoutine* other = nullptr;  ///< In place of `op`.
  std::optional<Type> type;             ///< From a letter in the name.
  std::optional<BatchKind> batching;    ///< From "batched" or "strided_batched" in the name.
  bool general = false;  ///< An _ex function or matmul: it has a type for each matrix, and a D.
  bool matmul = false;   ///< It takes a batch under any name.
};

/// Nothing for an unknown function.
std::optional<Function> function_named(std::string_view name);

/// Fills in a record of `function` from its arguments, in the order that rocBLAS and MKL share. Returns how
/// many it used. Throws BadRecord.
size_t read_arguments(const Function& function, std::span<const std::string> arguments, Record& record);

/// The work of one call, whatever its types and layout; 0 if a size is unknown.
double flops_of(const Function& function, const Record& record);

}  // namespace gemmsmith::logs
