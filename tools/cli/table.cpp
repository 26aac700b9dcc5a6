#include "tools/cli/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "tools/cli/terminal.h"

namespace gemmsmith::cli {
namespace {

size_t width_of(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    if (right_aligned_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  row.resize(right_aligned_.size());
  for (std::string& cell : row) cell = printable(cell);
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += right_aligned_[i] ? padding : row[i];
      line += right_aligned_[i] ? row[i] : padding;
      line += "  ";
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

void Table::print() const {
  const std::string all = text();
  const size_t headings_end = all.find('\n');
  fmt::print("{}{}", bold(all.substr(0, headings_end)), all.substr(headings_end));
}

}  // namespace gemmsmith::cli
