#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>

#include "problems/logs/entries.h"
#include "problems/logs/outcome.h"
#include "problems/logs/read_log.h"

namespace gemmsmith::logs {

/// Collects the records of one source, and what is to be said about them.
class Collector {
 public:
  /// Throws InputError for bad options.
  Collector(std::string source, const Options& options);

  /// Counts a record. Returns what it amounts to, or nothing if it was damaged.
  std::optional<Outcome> add(Record record, int64_t line);
  void add(const Outcome& outcome, int64_t line, int64_t times);
  /// A damaged record: an InputError, unless bad lines are skipped or this line was cut short.
  void reject(int64_t line, const std::string& fault);
  void reject(int64_t line, const BadRecord& fault);
  /// An InputError that no option avoids.
  [[noreturn]] void fail(int64_t line, const std::string& message) const;
  void note(Note::Kind kind, std::string_view text, int64_t line, std::string_view example = {});

  /// Counts cases that ranges or lists are about to expand to, and fails beyond the limit.
  void expect_cases(double cases, int64_t line);
  /// The stream ended inside the record that starts on this line.
  void set_unfinished_line(int64_t line) { unfinished_line_ = line; }
  void add_other_line(std::string_view text);

  /// Throws InputError if no record is usable.
  Reading finish(std::string workload_name);

 private:
  using Notes = std::map<std::pair<Note::Kind, std::string>, Note>;
  using Fields = std::bitset<kFieldCount>;

  /// What one dialect gave.
  struct DialectTotal {
    const Dialect* dialect = nullptr;
    Entries entries;
    Notes notes;
    int64_t records = 0, first_line = 0;
    double unserved_flops = 0;
    std::map<std::string, Fields> usual_fields;  ///< By function: those that every record so far had.
  };

  DialectTotal& total_of(const Dialect& dialect, int64_t line);
  void add_note(Notes& notes, const Note& note) const;
  bool looks_cut_short(const Record& record, int64_t line);
  [[nodiscard]] bool is_outranked(const DialectTotal& total) const;
  void drop_outranked(const DialectTotal& total, const Reading& counted);
  [[nodiscard]] std::string why_nothing_is_usable(const Reading& reading) const;

  std::string source_;
  Record assumed_;
  bool skip_bad_lines_;
  std::vector<DialectTotal> totals_;
  Notes notes_;
  double cases_ = 0;
  int64_t unfinished_line_ = -1, other_lines_ = 0;
  std::string first_other_line_;
};

}  // namespace gemmsmith::logs
