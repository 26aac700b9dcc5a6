#include "problems/logs/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "base/text.h"
#include "problems/logs/limits.h"
#include "problems/roofline.h"
#include "problems/support.h"

namespace gemmsmith::logs {
namespace {

constexpr size_t kMostExamples = 6;
constexpr size_t kMostExampleBytes = 400;
constexpr size_t kMostFunctions = 1000;

int64_t saturated(double count) {
  return count < 0x1p63 ? static_cast<int64_t>(count) : std::numeric_limits<int64_t>::max();
}

/// What all of a library's layers say alike about a call.
auto shape_of(const Problem& p) { return std::tuple(p.op, p.type, p.m, p.n, p.k, p.batch); }

}  // namespace

Collector::Collector(std::string source, const Options& options)
    : source_(std::move(source)), options_(options), assumed_(parse_assumptions(options.assume)) {}

std::optional<Interpretation> Collector::add(Record&& record, int64_t line, int64_t times) try {
  if (looks_cut_short(record, line)) throw BadRecord("it lacks fields that the lines before it have");
  Interpretation result = interpret(record, assumed_);
  add(result, line, 1, static_cast<double>(times));
  return result;
} catch (const BadRecord& fault) {
  reject(line, fault);
  return std::nullopt;
}

void Collector::add(const Interpretation& result, int64_t line, int64_t records, double times) {
  FormatTotal& total = total_of(*result.conventions, line);
  total.records += records;
  total.skipped_flops += result.skipped_flops * times;
  for (const Remark& remark : result.remarks.all()) add_note(total.notes, remark, line, records);
  if (result.remarks.skipped()) return;
  total.entries.add(
      {result.problem, saturated(static_cast<double>(result.calls) * times), records, result.recorded});
}

void Collector::reject(int64_t line, const BadRecord& fault) {
  const std::string why = fault.what();
  if (dynamic_cast<const TooLarge*>(&fault) != nullptr) fail(line, why);
  if (line == unfinished_line_)
    return note(Note::Kind::warning, "the last record is cut short, and was left out", line, why);
  if (options_.skip_bad_lines) return note(Note::Kind::skipped, "malformed records", line, why);
  fail(line, line == 0 ? why : why + "; correct the line or pass --skip-bad-lines");
}

void Collector::fail(int64_t line, const std::string& message) const {
  throw InputError(fmt::format("{}: {}", place_of(source_, line), message));
}

void Collector::note(Note::Kind kind, std::string_view text, int64_t line, std::string_view example) {
  add_note(notes_, {kind, std::string(text), std::string(example)}, line, 1);
}

void Collector::expect_cases(double cases, int64_t line) {
  cases_ += cases;
  if (cases_ > kMostCases) fail(line, kTooManyCases);
}

void Collector::add_other_line(std::string_view text) {
  if (other_lines_++ == 0) first_other_line_ = in_quotes(text);
}

Collector::FormatTotal& Collector::total_of(const Conventions& conventions, int64_t line) {
  const auto found = std::ranges::find(totals_, &conventions, &FormatTotal::conventions);
  return found != totals_.end()
             ? *found
             : totals_.emplace_back(FormatTotal{.conventions = &conventions, .first_line = line});
}

void Collector::add_note(Notes& notes, const Remark& remark, int64_t line, int64_t records) const {
  const auto [found, is_new] = notes.try_emplace({remark.kind, remark.text});
  Note& note = found->second;
  if (is_new) note = {remark.kind, remark.text, source_, line};
  note.first_line = std::min(note.first_line, line);
  note.records += records;
  if (!remark.example.empty() && note.examples.size() < kMostExamples)
    note.examples.insert(printable(remark.example.substr(0, kMostExampleBytes)));
}

// A last line without its end is taken as cut short if it lacks a size, or lacks any part of the layout where
// the lines before it were complete, as a logger writes them. A script that is written by hand may vary.
bool Collector::looks_cut_short(const Record& record, int64_t line) {
  if (!record.conventions->open_ended) return false;
  auto& usual_fields = total_of(*record.conventions, line).usual_fields;
  Fields given;
  for (size_t i = 0; i < kFieldCount; ++i) given[i] = record.has(static_cast<Field>(i));
  if (line != unfinished_line_) {
    if (usual_fields.size() < kMostFunctions && !record.remarks.skipped()) {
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

bool Collector::is_outranked(const FormatTotal& total) const {
  const Layer& layer = total.conventions->layer;
  return std::ranges::any_of(totals_, [&](const FormatTotal& other) {
    return other.conventions->layer.library == layer.library && other.conventions->layer.rank > layer.rank &&
           other.records > 0;
  });
}

void Collector::drop_outranked(const FormatTotal& total, const Reading& counted) {
  add_note(notes_,
           {Note::Kind::skipped, "calls that another layer of the log counts",
            std::string(total.conventions->name)},
           total.first_line, total.records);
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
  for (FormatTotal& total : totals_) {
    if (is_outranked(total) || total.records == 0) continue;
    reading.formats.emplace(total.conventions->name);
    reading.work.skipped_flops += total.skipped_flops;
    for (const auto& [key, note] : total.notes) {
      add_note(notes_, {note.kind, note.text}, note.first_line, note.records);
      for (const std::string& example : note.examples)
        add_note(notes_, {note.kind, note.text, example}, note.first_line, 0);
    }
    entries.take(total.entries);
  }
  reading.workload = {std::move(workload_name), entries.heaviest_first()};
  for (const WorkloadEntry& entry : reading.workload.entries) {
    const double work = flops(entry.problem) * static_cast<double>(entry.calls);
    reading.records += entry.records;
    reading.work.flops += work;
    reading.work.roofline_us += weight_of(entry);
    if (why_unsupported(entry.problem)) reading.work.unsupported_flops += work;
  }
  for (const FormatTotal& total : totals_) {
    if (is_outranked(total) && total.records > 0) drop_outranked(total, reading);
  }
  for (const auto& [key, note] : notes_) reading.notes.push_back(note);
  if (reading.records == 0) fail(0, "no usable record: " + why_nothing_is_usable(reading));
  return reading;
}

}  // namespace gemmsmith::logs
