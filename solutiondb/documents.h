// Records as the JSON that databases and exports hold, so that they can gain fields without a new format.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "solutiondb/records.h"

namespace gemmsmith {

/// A solution's kernels, as rows of their table.
using KernelRows = std::map<Role, int64_t>;

/// For the types that documents.cpp lists. It spares other files the cost of compiling a JSON library.
///
/// A record that decides what runs, such as Problem, Settings or KernelInfo, leaves its defaults out and
/// cannot be read if it has an unknown field. So a new field changes no key, and an older build gives up just
/// the rows that use it. A record that only describes, such as DeviceInfo, is written whole and read
/// leniently.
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

/// The columns of table `problems`, in order. The list is closed: every other field goes into `extra`.
auto problem_columns(auto& p) {
  return std::tie(p.op, p.type, p.out_type, p.trans_a, p.trans_b, p.side, p.uplo, p.diag, p.batch_kind,
                  p.bias, p.beta_zero, p.m, p.n, p.k, p.batch, p.lda, p.ldb, p.ldc, p.ldd, p.stride_a,
                  p.stride_b, p.stride_c, p.stride_d);
}

/// The fields that have no column in a table and no word in an export; "" if all are at their defaults.
std::string extra_of(Problem problem);
std::string extra_of(Winner winner);
std::string extra_of(Measurement measurement);

}  // namespace gemmsmith
