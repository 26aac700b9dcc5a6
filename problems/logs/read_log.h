// Reads BLAS logs into workloads. Formats are recognised by content, and may be mixed in one file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/logs/reading.h"

namespace gemmsmith::logs {

struct Options {
  std::vector<std::string> assume;  ///< Such as "type=f64,trans=TN": for records that leave these out.
  std::string columns;              ///< Such as "m,n,batch,k": for a table with no header.
  bool skip_bad_lines = false;
  std::vector<int64_t> tokens;  ///< For a model's config: the tokens of each step.
  int64_t tensor_parallel = 1;  ///< For a model's config: among how many GPUs each layer is split.
};

/// In Reading::formats.
constexpr std::string_view kModelFormat = "model config";

/// Reads a file, gzipped or not, or a model's folder; "-" is standard input. Throws InputError if it is
/// unreadable, has a damaged record, or has no usable one.
Reading read_log(const std::string& path, const Options& options = {});

/// The same for a log in memory.
Reading read_text(const std::string& name, std::string_view text, const Options& options = {});

}  // namespace gemmsmith::logs
