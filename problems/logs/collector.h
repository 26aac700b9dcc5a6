#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>

#include "problems/logs/entries.h"
#include "problems/logs/interpret.h"
#include "problems/logs/read_log.h"

namespace gemmsmith::logs {

/// Collects the records of one source, and what is to be said about them.
class Collector {
 public:
  /// Throws InputError for bad options.
  Collector(std::string source, const Options& options);

  /// Counts a record that stands for `times` of itself. Returns what it amounts to, or nothing if it was
  /// damaged.
  std::optional<Interpretation> add(Record&& record, int64_t line, int64_t times = 1);
  /// Counts `records` more like it, which stand for `times` in all.
  void add(const Interpretation& result, int64_t line, int64_t records, double times);
  /// A damaged record: an InputError, unless bad lines are skipped or this line was cut short.
  void reject(int64_t line, const BadRecord& fault);
  /// An InputError that no option avoids.
  [[noreturn]] void fail(int64_t line, const std::string& message) const;
  void note(Note::Kind kind, std::string_view text, int64_t line, std::string_view example = {});

  /// Counts cases that ranges or lists are about to expand to, and fails beyond the limit.
  void expect_cases(double cases, int64_t line);
  /// The stream ended inside the record that starts on this line.
  void set_unfinished_line(int64_t line) { unfinished_line_ = line; }
  void add_other_line(std::string_view text);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const Options& options() const { return options_; }

  /// What `--assume` gives.
  [[nodiscard]] const Record& assumed() const { return assumed_; }

  /// Throws InputError if no record is usable.
  Reading finish(std::string workload_name);

 private:
  using Notes = std::map<std::pair<Note::Kind, std::string>, Note>;
  using Fields = std::bitset<kFieldCount>;

  /// What one format gave.
  struct FormatTotal {
    const Conventions* conventions = nullptr;
    Entries entries;
    Notes notes;
    int64_t records = 0, first_line = 0;
    double skipped_flops = 0;
    std::map<std::string, Fields> usual_fields;  ///< By function: those that every record so far had.
  };

  FormatTotal& total_of(const Conventions& conventions, int64_t line);
  void add_note(Notes& notes, const Remark& remark, int64_t line, int64_t records) const;
  bool looks_cut_short(const Record& record, int64_t line);
  [[nodiscard]] bool is_outranked(const FormatTotal& total) const;
  void drop_outranked(const FormatTotal& total, const Reading& counted);
  [[nodiscard]] std::string why_nothing_is_usable(const Reading& reading) const;

  std::string source_;
  Options options_;
  Record assumed_;
  std::vector<FormatTotal> totals_;
  Notes notes_;
  double cases_ = 0;
  int64_t unfinished_line_ = -1, other_lines_ = 0;
  std::string first_other_line_;
};

}  // namespace gemmsmith::logs
