// The values of fields, in every library's spelling. Each `..._in` throws BadRecord for a damaged value.
#pragma once

#include <optional>
#include <string_view>

#include "problems/logs/record.h"

namespace gemmsmith::logs {

struct Function {
  Op op = Op::gemm;
  std::optional<Type> type;           ///< From a letter in the name.
  std::optional<BatchKind> batching;  ///< From "batched" or "strided_batched" in the name.
  bool general = false;               ///< An _ex function or matmul: it has a type for each matrix, and a D.
  bool matmul = false;                ///< It takes a batch under any name.
};

/// Nothing for a function that is not one of our operations.
std::optional<Function> function_named(std::string_view name);

/// Nothing for a type that is not one of ours.
std::optional<Type> type_named(std::string_view name);
/// Whether an unknown type has 8 bits or fewer.
bool is_narrow_type(std::string_view name);

/// Also takes "1024.0" and "1e3".
std::optional<int64_t> whole_number(std::string_view text);

std::optional<bool> truth_of(std::string_view text);

std::optional<int64_t> integer_in(const Record& record, Field field);
/// False if missing.
bool switch_in(const Record& record, Field field);
/// Whether a real or complex scalar is known to be zero. Nothing if both parts are missing.
std::optional<bool> is_zero_in(const Record& record, Field real, Field imaginary);
bool is_row_major(const Record& record);

/// For Trans, Side, Uplo, Diag and BatchKind.
template <class Enum>
std::optional<Enum> choice_in(const Record& record, Field field);

}  // namespace gemmsmith::logs
