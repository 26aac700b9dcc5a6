#pragma once

#include <string>
#include <vector>

namespace gemmsmith::cli {

/// Text in aligned columns.
class Table {
 public:
  /// A heading that starts with '>' makes its column right-aligned, as numbers should be.
  explicit Table(std::vector<std::string> headings);
  /// Missing cells are empty.
  void add(std::vector<std::string> row);
  /// One line a row, under the headings.
  [[nodiscard]] std::string text() const;
  /// Writes `text` to standard output, with bold headings where the terminal takes them.
  void print() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace gemmsmith::cli
