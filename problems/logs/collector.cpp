#include "problems/logs/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "base/text.h"
#include "problems/logs/limits.h"

namespace gemmsmith::logs {
namespace {

constexpr size_t kMostExamples = 6;
constexpr size_t kMostExampleBytes = 200;
constexpr size_t kMostFunctions = 1000;

int64_t saturated(double count) {
  return count < 0x1p63 ? static_cast<int64_t>(count) : std::numeric_limits<int64_t>::max();
}

/// What all of a library's layers say alike about a call.
auto shape_of(const Problem& p) { return std::tuple(p.op, p.type, p.m, p.n, p.k, p.batch); }

}  // namespace

Collector::Collector(std::string source, const Options& options)
    : source_(std::move(source)),
      assumed_(parse_assumptions(options.assume)),
      skip_bad_lines_(options.skip_bad_lines) {}

std::optional<Outcome> Collector::add(Record record, int64_t line) {
  try {
    if (looks_cut_short(record, line)) throw BadRecord("it lacks fields that the lines before it have");
    Outcome outcome = interpret(std::move(record), assumed_);
    add(outcome, line, 1);
    return outcome;
  } catch (const BadRecord& fault) {
    reject(line, fault);
    return std::nullopt;
  }
}

void Collector::add(const Outcome& outcome, int64_t line, int64_t times) {
  DialectTotal& total = total_of(*outcome.dialect, line);
  total.records += times;
  total.unserved_flops += outcome.unserved_flops * static_cast<double>(times);
  for (const auto& [kind, text] : outcome.notes) add_note(total.notes, {kind, text, {}, line, times});
  if (outcome.skip.empty()) {
    const int64_t calls = saturated(static_cast<double>(outcome.calls) * static_cast<double>(times));
    total.entries.add({outcome.problem, calls, times, outcome.recorded});
  } else {
    add_note(total.notes,
             {Note::Kind::skipped, std::string(outcome.skip), {}, line, times, {outcome.skip_example}});
  }
}

void Collector::reject(int64_t line, const std::string& fault) {
  if (line == unfinished_line_)
    return note(Note::Kind::warning, "the last record is cut short, and was left out", line, fault);
  if (skip_bad_lines_) return note(Note::Kind::skipped, "malformed records", line, fault);
  fail(line, line == 0 ? fault : fault + "; correct the line or pass --skip-bad-lines");
}

void Collector::reject(int64_t line, const BadRecord& fault) {
  if (dynamic_cast<const TooLarge*>(&fault) != nullptr) fail(line, fault.what());
  reject(line, fault.what());
}

void Collector::fail(int64_t line, const std::string& message) const {
  throw InputError(fmt::format("{}: {}", place_of(source_, line), message));
}

void Collector::note(Note::Kind kind, std::string_view text, int64_t line, std::string_view example) {
  add_note(notes_, {kind, std::string(text), {}, line, 1, {std::string(example)}});
}

void Collector::expect_cases(double cases, int64_t line) {
  cases_ += cases;
  if (cases_ > kMostCases) fail(line, std::string(kTooManyCases));
}

void Collector::add_other_line(std::string_view text) {
  if (other_lines_++ == 0) first_other_line_ = in_quotes(text);
}

Collector::DialectTotal& Collector::total_of(const Dialect& dialect, int64_t line) {
  const auto found = std::ranges::find(totals_, &dialect, &DialectTotal::dialect);
  return found != totals_.end() ? *found
                                : totals_.emplace_back(DialectTotal{.dialect = &dialect, .first_line = line});
}

void Collector::add_note(Notes& notes, const Note& note) const {
  const auto [found, is_new] = notes.try_emplace({note.kind, note.text});
  Note& total = found->second;
  if (is_new) total = {note.kind, note.text, source_, note.first_line};
  total.first_line = std::min(total.first_line, note.first_line);
  total.records += note.records;
  for (const std::string& example : note.examples) {
    if (example.empty() || total.examples.size() >= kMostExamples) continue;
    total.examples.insert(printable(example.substr(0, kMostExampleBytes)));
  }
}

// A last line without its end is taken as cut short if it lacks a size, or lacks any part of the layout where
// the lines before it were complete, as a logger writes them. A script that is written by hand may vary.
bool Collector::looks_cut_short(const Record& record, int64_t line) {
  if (!record.dialect->open_ended) return false;
  auto& usual_fields = total_of(*record.dialect, line).usual_fields;
  Fields given;
  for (size_t i = 0; i < kFieldCount; ++i) given[i] = record.has(static_cast<Field>(i));
  if (line != unfinished_line_) {
    if (usual_fields.size() < kMostFunctions && record.skip.empty()) {
      usual_fields.try_emplace(record.text(Field::function).substr(0, kMostExampleBytes), given)
          .first->second &= given;
    }
    return false;
  }
  const auto found = usual_fields.find(record.text(Field::function));
  if (found == usual_fields.end())
    return !usual_fields.empty() && !record.has(Field::n) && !record.has(Field::k);
  const auto usual = [&](Field field) { return found->second[static_cast<size_t>(field)]; };
  const Field last = usual(Field::ldb) && usual(Field::alpha) ? Field::stride_d : Field::k;
  for (auto i = static_cast<size_t>(Field::m); i <= static_cast<size_t>(last); ++i) {
    if (found->second[i] && !given[i]) return true;
  }
  return false;
}

bool Collector::is_outranked(const DialectTotal& total) const {
  const Layer& layer = total.dialect->layer;
  return std::ranges::any_of(totals_, [&](const DialectTotal& other) {
    return other.dialect->layer.library == layer.library && other.dialect->layer.rank > layer.rank &&
           other.records > 0;
  });
}

void Collector::drop_outranked(const DialectTotal& total, const Reading& counted) {
  add_note(notes_, {Note::Kind::skipped,
                    "calls that another layer of the log counts",
                    {},
                    total.first_line,
                    total.records,
                    {std::string(total.dialect->name)}});
  std::set<decltype(shape_of({}))> shapes;
  for (const WorkloadEntry& entry : counted.workload.entries) shapes.insert(shape_of(entry.problem));
  for (const WorkloadEntry& entry : total.entries.heaviest_first()) {
    if (shapes.contains(shape_of(entry.problem))) continue;
    note(Note::Kind::warning,
         "some shapes are only in a layer that is not counted; give separate runs as separate files",
         total.first_line, describe(entry.problem));
  }
}

std::string Collector::why_nothing_is_usable(const Reading& reading) const {
  std::vector<std::string> seen;
  seen.reserve(reading.notes.size());
  for (const Note& note : reading.notes) {
    seen.push_back(summary_of(note) +
                   (note.first_line == 0 ? "" : fmt::format(", from line {}", note.first_line)));
  }
  if (!seen.empty()) return join(seen, "; ");
  if (other_lines_ == 0) return "it lists no problem";
  return fmt::format("it has {} in no known format, starting with {}", counted(other_lines_, "line"),
                     first_other_line_);
}

Reading Collector::finish(std::string workload_name) {
  Reading reading{.other_lines = other_lines_};
  Entries entries;
  for (const DialectTotal& total : totals_) {
    if (is_outranked(total) || total.records == 0) continue;
    reading.formats.emplace(total.dialect->name);
    reading.unserved_flops += total.unserved_flops;
    for (const auto& [key, note] : total.notes) add_note(notes_, note);
    for (const WorkloadEntry& entry : total.entries.heaviest_first()) {
      entries.add(entry);
      reading.records += entry.records;
      reading.served_flops += flops(entry.problem) * static_cast<double>(entry.calls);
    }
  }
  reading.workload = {std::move(workload_name), entries.heaviest_first()};
  for (const DialectTotal& total : totals_) {
    if (is_outranked(total) && total.records > 0) drop_outranked(total, reading);
  }
  for (const auto& [key, note] : notes_) reading.notes.push_back(note);
  if (reading.records == 0) fail(0, "no usable record: " + why_nothing_is_usable(reading));
  return reading;
}

}  // namespace gemmsmith::logs
