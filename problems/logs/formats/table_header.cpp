#include "problems/logs/formats/table_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/export.h"

namespace gemmsmith::logs {
namespace {

constexpr Dialect kTable{.name = "CSV"};
constexpr Dialect kResults{.name = "benchmark results"};

std::string_view without_prefix(std::string_view cell) { return cell.substr(cell.find_last_of(" :]>|") + 1); }

std::optional<Field> field_of_column(std::string_view name) {
  if (key_of(name) == "b") return Field::batch;
  return field_named(trim(name.substr(0, name.find('('))));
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

TableHeader::TableHeader(const std::vector<std::string>& names) {
  bool seen_field = false;
  for (const std::string& name : names) {
    Column column{name, field_of_column(name)};
    const std::string key = key_of(name);
    if (lower(name).starts_with(kSpeedColumn)) {
      column = {name, {}, std::string(trim(name.substr(kSpeedColumn.size())))};
    } else if (key == "gflops" || key == "rocblasgflops" || key == "hipblasgflops" ||
               key == "hipblasltgflops") {
      column.series = "";
      library_ = key.substr(0, key.size() - 6);
    } else if (!column.field && !seen_field && name.find_first_of(":]>|0123456789") != name.npos) {
      column = {std::string(without_prefix(name)), field_of_column(without_prefix(name)), {}, true};
    }
    seen_field = seen_field || column.field;
    columns_.push_back(std::move(column));
  }
}

std::optional<TableHeader> TableHeader::parse(std::string_view line) {
  if (!may_be_header(line)) return std::nullopt;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    if (line.find(separator) == line.npos) continue;
    TableHeader header(split_cells(line, separator));
    header.separator = separator;
    const auto is_known = [](const Column& column) { return column.field || column.series; };
    if (separator == ' ' && !std::ranges::all_of(header.columns_, is_known)) break;
    const bool heads_results = header.is_result() && header.columns_.size() > 2;  // Of any function.
    if (!header.has_sizes() && !heads_results) continue;
    for (const Field field : {Field::m, Field::n, Field::k}) {
      if (std::ranges::count(header.columns_, field, &Column::field) < 2) continue;
      throw BadRecord(fmt::format("the header names {} twice", Record(kTable).name(field)));
    }
    return header;
  }
  return std::nullopt;
}

TableHeader TableHeader::of_names(std::string_view names) {
  TableHeader header(split_cells(names, ','));
  for (const Column& column : header.columns_) {
    if (column.field || column.series || key_of(column.name).empty()) continue;
    throw InputError(fmt::format("--columns has {}, which is no field; write - for a column to ignore",
                                 in_quotes(column.name)));
  }
  if (!header.has_sizes()) throw InputError("--columns must name m, n and k, as in m,n,batch,k");
  return header;
}

bool TableHeader::has(Field field) const { return std::ranges::count(columns_, field, &Column::field) > 0; }

bool TableHeader::has_sizes() const {
  return has(Field::m) && has(Field::n) && (has(Field::k) || has(Field::side) || has(Field::function));
}

std::string_view TableHeader::cell(const Cells& cells, size_t index) const {
  if (index >= cells.size()) return {};
  return columns_[index].has_prefix ? without_prefix(cells[index]) : std::string_view(cells[index]);
}

size_t TableHeader::count_numeric_sizes(const Cells& cells) const {
  size_t count = 0;
  for (size_t i = 0; i < columns_.size(); ++i)
    count += is_size(columns_[i].field) && is_numeric(cell(cells, i)) ? 1 : 0;
  return count;
}

bool TableHeader::is_row(const Cells& cells) const {
  if (cells.size() < 2 || is_comment(cells[0]) || lower(cells[0]) == "total") return false;
  if (std::ranges::all_of(cells, [](const std::string& text) { return key_of(text).empty(); }))
    return false;  // A rule.
  size_t present = 0;
  size_t single_words = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!is_size(columns_[i].field) || cell(cells, i).empty()) continue;
    ++present;
    if (!contains(cell(cells, i), " ")) ++single_words;
  }
  const size_t numeric = count_numeric_sizes(cells);
  if (cells.width < columns_.size()) return numeric > 0 && numeric == present;
  return numeric > 0 || (cells.size() == columns_.size() && single_words > 1 && single_words == present);
}

bool TableHeader::fits(const Cells& cells) const {
  return cells.size() == columns_.size() && count_numeric_sizes(cells) >= 2;
}

void TableHeader::check_width(const Cells& cells) const {
  if (cells.size() > columns_.size()) {
    throw BadRecord(fmt::format("the row has {} cells under {} columns{}", cells.size(), columns_.size(),
                                separator == ',' ? " (a number with a comma in it needs quotes)" : ""));
  }
  if (cells.width >= columns_.size()) return;
  const auto lacking = std::find_if(columns_.begin() + cells.width, columns_.end(),
                                    [this](const Column& column) { return column.field || is_result(); });
  if (lacking != columns_.end()) throw BadRecord("the row ends before " + printable(lacking->name));
}

std::string TableHeader::label_of(const Cells& cells, std::string_view device) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (key_of(columns_[i].name) == "label" && !cell(cells, i).empty()) return cells[i];
    if (key_of(columns_[i].name) == "gcnarchname")
      device = cell(cells, i).substr(0, cell(cells, i).find(':'));
  }
  if (!is_result()) return "recorded";
  return fmt::format("{}-bench{}{}", library_, device.empty() ? "" : " on ", device);
}

/// Without --log_function_name, the bench programs tell the function by its arguments alone.
void TableHeader::infer_function(Record& record) const {
  const bool is_gemm = has(Field::m) && has(Field::k) && has(Field::trans_b) && !has(Field::uplo);
  const bool has_triangle =
      has(Field::m) && has(Field::side) && has(Field::uplo) && has(Field::diag) != has(Field::ldc);
  if (!is_gemm && !has_triangle) record.skip = kOtherFunctions;
  if (library_ != "hipblaslt" && has(Field::batch) && !has(Field::stride_a))
    record.set(Field::batch_kind, "pointers");
}

Record TableHeader::read(const Cells& cells, std::string_view device) const {
  check_width(cells);
  Record record(is_result() ? kResults : kTable);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    const std::string_view text = cell(cells, i);
    if (text.empty() && column.field == Field::calls) record.repair = "empty counts taken as 1";
    if (text.empty()) continue;
    if (column.series) {
      record.add_speed(column.series->empty() ? label_of(cells, device) : *column.series,
                       plain_number(text, separator, false, column.name));
    } else if (column.field && !(is_leading_dimension(*column.field) && text == "0")) {  // 0 means packed.
      record.set(
          *column.field,
          is_whole(*column.field) ? plain_number(text, separator, true, column.name) : std::string(text),
          column.name);
    }
  }
  if (is_result() && !has(Field::function)) infer_function(record);
  return record;
}

}  // namespace gemmsmith::logs
