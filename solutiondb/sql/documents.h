// The columns that hold JSON, so that their records can grow without a new schema.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "problems/workload.h"
#include "solutiondb/records.h"

namespace gemmsmith::sql {

/// A solution's kernels, as rows of their table.
using KernelRows = std::map<Role, int64_t>;

/// For the types that documents.cpp lists. It spares other files the cost of compiling a JSON library.
template <class T>
struct Document {
  static std::string write(const T& value);
  /// Throws UnknownWord for whatever this build cannot read.
  static T read(std::string_view text);
};

template <class T>
std::string document_of(const T& value) {
  return Document<T>::write(value);
}

}  // namespace gemmsmith::sql
