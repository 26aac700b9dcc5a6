#include "problems/logs/formats.h"

#include <array>

namespace gemmsmith::logs {

std::span<const DocumentFormat> document_formats() {
  static const std::array kFormats = {kJson, kTensileLogic, kTensileConfiguration, kSuite};
  return kFormats;
}

std::span<const LineFormat> line_formats() {
  // A TunableOp line may end in a profile line that repeats it.
  static const std::array kFormats = {kBenchCommand, kTunableOp,    kProfileLine,
                                      kLtTrace,      kRocblasTrace, kTensileSizes};
  return kFormats;
}

std::span<const BlockFormat> block_formats() {
  static const std::array kFormats = {&cublas_log_reader, &table_reader};
  return kFormats;
}

}  // namespace gemmsmith::logs
