#include "problems/logs/formats/table_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/export.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kTable{.name = "CSV", .any_order = true};
constexpr Conventions kResults{.name = "benchmark results"};

std::string_view without_prefix(std::string_view cell) { return cell.substr(cell.find_last_of(" :]>|") + 1); }

std::optional<Meaning> meaning_of_column(std::string_view name) {
  if (key_of(name) == "b") return Meaning{Field::batch};
  const std::string_view bare = trim(name.substr(0, name.find('(')));  // A unit may follow.
  if (key_of(bare) == "weight" && contains(name, "("))
    return std::nullopt;  // With one, it is no count of calls.
  return meaning_of(bare);
}

/// Cells that are aligned by two or more blanks, and may hold single ones.
Cells aligned_cells(std::string_view line) {
  std::string text(trim(line));
  for (size_t at = text.find("  "); at != text.npos; at = text.find("  ", at)) text[at++] = '\t';
  Cells cells = split_cells(text, '\t');
  std::erase(cells, "");
  cells.width = cells.size();
  return cells;
}

/// Words, each with any unit in parentheses that follows it.
Cells spaced_names(std::string_view line) {
  Cells names = split_cells(line, ' ');
  std::erase_if(names, [](const std::string& name) { return name.starts_with('('); });
  return names;
}

bool is_size(std::optional<Field> field) { return field >= Field::m && field <= Field::k; }
bool is_leading_dimension(Field field) { return field >= Field::lda && field <= Field::ldd; }
bool is_whole(Field field) {
  return (field >= Field::m && field <= Field::stride_d && field != Field::batch_kind) ||
         field == Field::calls;
}

bool is_numeric(std::string_view cell) {
  return cell.find_first_of("0123456789") != cell.npos &&
         cell.find_first_not_of("0123456789+-.,' eE") == cell.npos;
}

/// A spreadsheet's errors, such as #REF! and #N/A, are damage rather than comments.
bool is_comment(std::string_view cell) {
  const bool is_error =
      !contains(cell, " ") && (cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A");
  return cell.starts_with('#') && !is_error;
}

/// A quick test that spares most of a program's output from being split: a header names n, or a speed.
bool may_be_header(std::string_view line) {
  const std::string text = " " + lower(line) + " ";
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  for (size_t at = text.find('n'); at != text.npos; at = text.find('n', at + 1)) {
    if (!is_letter(text[at - 1]) && !is_letter(text[at + 1])) return true;
  }
  return contains(text, "sizen") || contains(text, "gflops");
}

}  // namespace

TableHeader::TableHeader(const Cells& names, std::string_view path) : path_(path) {
  for (const std::string& name : names) {
    Column column{name, key_of(name), meaning_of_column(name)};
    if (lower(name).starts_with(kSpeedColumn)) {
      column.series = trim(std::string_view(name).substr(kSpeedColumn.size()));
    } else if (is_among(column.key, "gflops rocblasgflops hipblasgflops hipblasltgflops")) {
      column.series = "";
      library_ = column.key.substr(0, column.key.size() - 6);
    } else if (!column.field() &&
               std::ranges::none_of(columns_, [](const Column& c) { return c.field().has_value(); }) &&
               name.find_first_of(":]>|0123456789") != name.npos) {
      const std::string_view bare = without_prefix(name);
      column = {std::string(bare), key_of(bare), meaning_of_column(bare), {}, true};
    }
    if (column.series) column.meaning = Meaning{};
    columns_.push_back(std::move(column));
  }
  for (const TableFormat* format : kTableFormats) {
    if (!format->recognises(by_key(names), path)) continue;
    format_ = format;
    for (Column& column : columns_) {
      if (is_among(column.key, format->own_columns)) column.meaning = Meaning{};
    }
  }
}

std::optional<TableHeader> TableHeader::parse(std::string_view line, std::string_view path) {
  if (!may_be_header(line)) return std::nullopt;
  const auto header_of = [&](const Cells& names, char separator,
                             bool may_have_unknowns) -> std::optional<TableHeader> {
    TableHeader header(names, path);
    header.separator = separator;
    const auto is_known = [](const Column& column) { return column.meaning.has_value(); };
    if (!may_have_unknowns && !std::ranges::all_of(header.columns_, is_known)) return std::nullopt;
    const bool heads_any_function =
        header.format_ != nullptr || (header.is_result() && header.columns_.size() > 2);
    if (!header.has_sizes() && !heads_any_function) return std::nullopt;
    for (const Field field : {Field::m, Field::n, Field::k}) {
      if (std::ranges::count(header.columns_, field, &Column::field) > 1)
        throw BadRecord(fmt::format("the header names {} twice", own_name(field)));
    }
    return header;
  };
  for (const char separator : {',', ';', '\t', '|'}) {
    if (line.find(separator) == line.npos) continue;
    if (auto header = header_of(split_cells(line, separator), separator, true)) return header;
  }
  // Prose may name m, n and k too, but is not aligned, and has words that are no fields.
  if (auto header = header_of(spaced_names(line), ' ', false)) return header;
  return contains(trim(line), "  ") ? header_of(aligned_cells(line), ' ', true) : std::nullopt;
}

Cells TableHeader::cells_of(std::string_view line) const {
  Cells cells = split_cells(line, separator);
  if (separator != ' ' || cells.size() <= columns_.size()) return cells;
  Cells aligned = aligned_cells(line);
  return aligned.size() == columns_.size() ? aligned : cells;
}

TableHeader TableHeader::of_names(std::string_view names) {
  TableHeader header(split_cells(names, ','));
  for (const Column& column : header.columns_) {
    if (column.meaning) continue;
    throw InputError(fmt::format("--columns has {}, which is no field; write - for a column to ignore",
                                 in_quotes(column.name)));
  }
  if (!header.has_sizes()) throw InputError("--columns must name m, n and k, as in m,n,batch,k");
  return header;
}

bool TableHeader::has(Field field) const { return std::ranges::count(columns_, field, &Column::field) > 0; }

bool TableHeader::has_sizes() const {
  if (!has(Field::m)) return has(Field::n) && has(Field::k) && has(Field::uplo);
  return has(Field::n) && (has(Field::k) || has(Field::side) || has(Field::function));
}

std::string_view TableHeader::cell(const Cells& cells, size_t index) const {
  if (index >= cells.size()) return {};
  return columns_[index].has_prefix ? without_prefix(cells[index]) : std::string_view(cells[index]);
}

Row TableHeader::by_key(const Cells& cells) const {
  return [this, &cells](std::string_view key) {
    const auto found = std::ranges::find(columns_, key, &Column::key);
    return found == columns_.end() ? "" : cell(cells, found - columns_.begin());
  };
}

size_t TableHeader::count_sizes(const Cells& cells, bool (*counts)(std::string_view cell)) const {
  size_t count = 0;
  for (size_t i = 0; i < columns_.size(); ++i)
    count += is_size(columns_[i].field()) && counts(cell(cells, i)) ? 1 : 0;
  return count;
}

bool TableHeader::is_row(const Cells& cells) const {
  if (cells.size() < 2 || is_comment(cells[0]) || lower(cells[0]) == "total") return false;
  if (std::ranges::all_of(cells, [](const std::string& text) { return key_of(text).empty(); }))
    return false;  // A rule.
  const size_t present = count_sizes(cells, [](std::string_view size) { return !size.empty(); });
  const size_t numeric = count_sizes(cells, is_numeric);
  if (separator == ' ' && cells.size() != columns_.size()) return numeric > 1 && numeric == present;
  if (cells.width < columns_.size()) return numeric > 0 && numeric == present;
  if (numeric > 0) return true;
  const auto is_phrase = [](std::string_view size) { return contains(size, " "); };
  return cells.size() == columns_.size() && present > 1 && count_sizes(cells, is_phrase) == 0;
}

bool TableHeader::fits(const Cells& cells) const {
  return cells.size() == columns_.size() && count_sizes(cells, is_numeric) >= 2;
}

void TableHeader::check_width(const Cells& cells) const {
  if (cells.size() > columns_.size()) {
    throw BadRecord(fmt::format("the row has {} cells under {} columns{}", cells.size(), columns_.size(),
                                separator == ',' ? " (a number with a comma in it needs quotes)" : ""));
  }
  if (cells.width >= columns_.size()) return;
  const auto lacking = std::find_if(columns_.begin() + cells.width, columns_.end(),
                                    [this](const Column& column) { return column.field() || is_result(); });
  if (lacking != columns_.end()) throw BadRecord("the row ends before " + printable(lacking->name));
}

std::string TableHeader::label_of(const Cells& cells, std::string_view device) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].key == "label" && !cell(cells, i).empty()) return cells[i];
    if (columns_[i].key == "gcnarchname") device = cell(cells, i).substr(0, cell(cells, i).find(':'));
  }
  if (!is_result()) return "recorded";
  return fmt::format("{}-bench{}{}", library_, device.empty() ? "" : " on ", device);
}

/// Without --log_function_name, the bench programs tell the function by its arguments alone.
void TableHeader::infer_function(Record& record) const {
  const bool is_gemm = has(Field::m) && has(Field::k) && has(Field::trans_b) && !has(Field::uplo);
  const bool has_triangle =
      has(Field::m) && has(Field::side) && has(Field::uplo) && has(Field::diag) != has(Field::ldc);
  if (!is_gemm && !has_triangle) record.remarks.skip(kOtherFunctions);
  if (library_ != "hipblaslt" && has(Field::batch) && !has(Field::stride_a))
    record.set(Field::batch_kind, "pointers");
}

Record TableHeader::read(const Cells& cells, std::string_view device) const {
  check_width(cells);
  Record record(format_ != nullptr ? *format_->conventions : is_result() ? kResults : kTable);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    const std::optional<Field> field = column.field();
    const std::string_view text = cell(cells, i);
    if (field == Field::iters && record.conventions == &kTable) record.remarks.unknown(column.name);
    if (text.empty() && field == Field::calls) record.remarks.changed("empty counts taken as 1");
    if (text.empty() || (field && is_leading_dimension(*field) && text == "0")) continue;  // 0 means packed.
    if (column.series) {
      record.add_speed(column.series->empty() ? label_of(cells, device) : *column.series,
                       plain_number(text, separator, false, column.name));
    } else if (field && is_whole(*field)) {
      record.set_named(column.name, plain_number(text, separator, true, column.name), column.meaning);
    } else {
      record.set_named(column.name, text, column.meaning);
    }
  }
  if (format_ != nullptr) format_->complete(by_key(cells), path_, record);
  if (is_result() && !has(Field::function)) infer_function(record);
  return record;
}

}  // namespace gemmsmith::logs
