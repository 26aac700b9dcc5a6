// The three kinds of format. To add a format, write a file in formats/ and add its row to formats.cpp.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "problems/logs/lines.h"
#include "problems/logs/record.h"
#include "problems/logs/tally.h"

namespace gemmsmith::logs {

using RecordSink = std::function<void(Record)>;

/// Each line stands alone, so one that comes again need not be read again.
struct LineFormat {
  /// The line from where its record starts, after any rank or time; empty if it is not of this format.
  std::string_view (*find)(std::string_view line);
  /// Passes on the records of what `find` gave: usually one, and none if it was mistaken. Throws BadRecord.
  void (*read)(std::string_view text, const RecordSink& take);
};

/// The meaning of a line depends on the lines before it.
class BlockReader {
 public:
  virtual ~BlockReader() = default;
  /// Whether the line is surely this reader's, whatever else it looks like.
  [[nodiscard]] virtual bool owns(std::string_view /*line*/) const { return false; }
  /// Returns whether the line was a record or part of one. Throws BadRecord.
  virtual bool read(std::string_view line, int64_t number, Tally& tally) = 0;
  /// At the end of the stream, or of one file in a diff.
  virtual void finish(Tally& tally) = 0;
};

/// `head` is the start of the stream.
using BlockFormat = std::unique_ptr<BlockReader> (*)(std::string_view head, const Options& options);

/// The whole file is one YAML or JSON document.
struct DocumentFormat {
  bool (*recognises)(std::string_view head);
  void (*read)(Lines& lines, Tally& tally);
};

/// Each in the order in which they are tried.
std::span<const DocumentFormat> document_formats();
std::span<const LineFormat> line_formats();
std::span<const BlockFormat> block_formats();

extern const DocumentFormat kJson, kTensileLogic, kTensileConfiguration, kSuite;
extern const LineFormat kBenchCommand, kTunableOp, kProfileLine, kLtTrace, kRocblasTrace, kTensileSizes;
std::unique_ptr<BlockReader> cublas_log_reader(std::string_view head, const Options& options);
std::unique_ptr<BlockReader> table_reader(std::string_view head, const Options& options);

}  // namespace gemmsmith::logs
