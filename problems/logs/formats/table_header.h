#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/logs/cells.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {

/// The meaning of a table's columns.
class TableHeader {
 public:
  /// Nothing if `line` is no header. The name of its file may tell whose table it is.
  static std::optional<TableHeader> parse(std::string_view line, std::string_view path);
  /// From names such as "m,n,batch,k"; "-" stands for a column to ignore. Throws InputError.
  static TableHeader of_names(std::string_view names);

  [[nodiscard]] Cells cells_of(std::string_view line) const;
  /// Whether the cells are meant as a row, even a damaged one.
  [[nodiscard]] bool is_row(const Cells& cells) const;
  /// Whether they are a row with all its columns and sizes.
  [[nodiscard]] bool fits(const Cells& cells) const;
  /// `device` helps to label a speed. Throws BadRecord.
  [[nodiscard]] Record read(const Cells& cells, std::string_view device) const;

  /// Whether a bench program printed it.
  [[nodiscard]] bool is_result() const { return !library_.empty(); }

  char separator = ',';

 private:
  struct Column {
    std::string name, key;
    std::optional<Meaning> meaning;
    std::optional<std::string> series;  ///< For speeds: their label, or empty if the row gives that.
    bool has_prefix = false;            ///< A rank or a time comes before its cells.

    [[nodiscard]] std::optional<Field> field() const { return meaning.value_or(Meaning{}).field; }
  };

  explicit TableHeader(const Cells& names, std::string_view path = {});
  [[nodiscard]] bool has(Field field) const;
  [[nodiscard]] bool has_sizes() const;
  [[nodiscard]] std::string_view cell(const Cells& cells, size_t index) const;
  /// It refers to `cells`.
  [[nodiscard]] Row by_key(const Cells& cells) const;
  [[nodiscard]] size_t count_sizes(const Cells& cells, bool (*counts)(std::string_view cell)) const;
  [[nodiscard]] std::string label_of(const Cells& cells, std::string_view device) const;
  void check_width(const Cells& cells) const;
  void infer_function(Record& record) const;

  std::vector<Column> columns_;
  std::string library_, path_;
  const TableFormat* format_ = nullptr;
};

}  // namespace gemmsmith::logs
