// The four kinds of format. To add a format, write a file in formats/ and add it to a list below.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "problems/logs/collector.h"
#include "problems/logs/lines.h"
#include "problems/logs/record.h"

namespace gemmsmith::logs {

using RecordSink = std::function<void(Record&&)>;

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
  virtual bool read(std::string_view line, int64_t number, Collector& collector) = 0;
  /// At the end of the stream, or of one file in a diff.
  virtual void finish(Collector& collector) = 0;
};

/// The whole file is one YAML or JSON document.
struct DocumentFormat {
  bool (*recognises)(std::string_view head);
  void (*read)(Lines& lines, Collector& collector);  ///< A BadRecord that it throws refuses the whole file.
};

/// Gives a row's cell by the key of its column; an empty one if there is no such column.
using Row = std::function<std::string_view(std::string_view key)>;

/// A table whose columns mean more than their names say.
struct TableFormat {
  const Conventions* conventions;
  std::string_view own_columns;  ///< Their keys. They are left to `complete`.
  /// The cells of `header` are the columns' names.
  bool (*recognises)(const Row& header, std::string_view path);
  /// Called once the other columns are in the record. Throws BadRecord.
  void (*complete)(const Row& row, std::string_view path, Record& record);
};

extern const TableFormat kAiterList, kCutlassProfiler;
extern const DocumentFormat kJson, kModelConfig, kTensileLogic, kTensileConfiguration, kSuite;
extern const LineFormat kBenchCommand, kTunableOp, kProfileLine, kLtTrace, kRocblasTrace, kMklVerbose,
    kAiterLine, kTensileSizes;
/// `head` is the start of the stream.
using BlockFormat = std::unique_ptr<BlockReader>(std::string_view head, const Options& options);
BlockFormat cublas_log_reader, table_reader;

// Each list is tried in order. A TunableOp line may end in a profile line, so it comes before those.
inline constexpr std::array kDocumentFormats = {&kJson, &kModelConfig, &kTensileLogic, &kTensileConfiguration,
                                                &kSuite};
inline constexpr std::array kLineFormats = {&kBenchCommand, &kTunableOp,  &kProfileLine, &kLtTrace,
                                            &kRocblasTrace, &kMklVerbose, &kAiterLine,   &kTensileSizes};
inline constexpr std::array kTableFormats = {&kAiterList, &kCutlassProfiler};
inline constexpr std::array kBlockFormats = {&cublas_log_reader, &table_reader};

/// Streams a log through the line and block formats.
void read_lines(Lines& lines, Collector& collector);

/// The record that the arguments of rocblas-bench, hipblas-bench or hipblaslt-bench give. Throws BadRecord.
Record read_bench_arguments(std::span<const std::string> words, const Conventions& conventions);

/// Of the bench programs' flat input, with a test in each line or in each block.
inline constexpr Conventions kBenchYaml{.name = "rocblas-bench YAML",
                                        .size = 128,
                                        .raises = Conventions::Raises::output_strides,
                                        .rocblas_functions = true,
                                        .iters_are_calls = true};

/// Adds the pairs of a flow mapping to `record`. Returns false if it has lists, ranges or aliases. Throws
/// BadRecord.
bool read_flow_mapping(std::string_view mapping, Record& record);

/// Passes on the cases of a suite's test, written as a flow mapping. Throws BadRecord.
void expand_test_line(std::string_view mapping, const RecordSink& take);

}  // namespace gemmsmith::logs
