// Rows under checksums. A table's `checksum` column covers the columns before it, and `extra` if that is not
// null. `extra` is the last column, and holds as JSON those fields of a record that have no column.
#pragma once

#include <functional>
#include <string>

#include "solutiondb/documents.h"
#include "solutiondb/sql/connection.h"

namespace gemmsmith::sql {

/// Hands out a row's cells from left to right, passing over its checksum.
class Row {
 public:
  explicit Row(const Cells& cells, size_t checksum_column = SIZE_MAX, std::string_view extra = {})
      : cells_(&cells), checksum_column_(checksum_column), extra_(extra) {}

  template <class T>
  T take() {
    if (next_ == checksum_column_) ++next_;
    // Damage to the schema can lose one of the columns that no checksum covers.
    return next_ < cells_->size() ? (*cells_)[next_++].as<T>() : T();
  }
  template <class T>
  T take_document() {
    return Document<T>::read(take<std::string_view>());
  }
  template <class... Fields>
  void take_into(Fields&... fields) {
    ((fields = take<Fields>()), ...);
  }
  Row& skip(size_t count) {
    next_ += count;
    return *this;
  }

  /// A record with the fields of `extra`, for the columns to complete. Throws UnknownWord.
  template <class Record>
  [[nodiscard]] Record from_extra() const {
    return extra_.empty() ? Record{} : Document<Record>::read(extra_);
  }

 private:
  const Cells* cells_;
  size_t checksum_column_;
  std::string_view extra_;
  size_t next_ = 0;
};

using RowVisitor = std::function<void(Row&)>;

/// Inserts a row, in place of any with the same key. The checksum goes between the two lists of cells.
/// `extra` is for tables that have the column; an empty one is stored as null.
void put_row(Connection& connection, const std::string& table, Cells before, const Cells& after = {},
             const std::optional<std::string>& extra = {});

/// Visits the rows that meet an SQL condition, and throws BadDatabase at one that fails its checksum.
/// Returns the sum of their checksums.
int64_t each_row(Connection& connection, const std::string& table, const std::string& condition,
                 const Cells& arguments, const RowVisitor& visit);

}  // namespace gemmsmith::sql
