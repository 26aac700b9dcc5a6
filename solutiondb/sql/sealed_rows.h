// Rows under checksums. A table's `checksum` column covers the columns before it, and is hidden from callers.
#pragma once

#include <functional>
#include <string>

#include "solutiondb/sql/connection.h"

namespace gemmsmith::sql {

/// Hands out a row's cells from left to right.
class Row {
 public:
  explicit Row(const Cells& cells, size_t checksum_column = SIZE_MAX)
      : cells_(&cells), checksum_column_(checksum_column) {}

  template <class T>
  T take() {
    if (next_ == checksum_column_) ++next_;
    // Damage to the schema can lose one of the columns that no checksum covers.
    return next_ < cells_->size() ? (*cells_)[next_++].as<T>() : T();
  }
  template <class... Fields>
  void take_into(Fields&... fields) {
    ((fields = take<Fields>()), ...);
  }
  void skip(size_t count) { next_ += count; }

 private:
  const Cells* cells_;
  size_t checksum_column_;
  size_t next_ = 0;
};

using RowVisitor = std::function<void(Row&)>;

/// Inserts a row, in place of any with the same key.
void put_row(Connection& connection, const std::string& table, Cells sealed, const Cells& unsealed = {});

/// Visits the rows that meet an SQL condition, and throws BadDatabase at one that fails its checksum.
/// A row for which `visit` throws UnknownWord is passed over.
void each_row(Connection& connection, const std::string& table, const std::string& condition,
              const Cells& arguments, const RowVisitor& visit);

/// The same for all rows of a table that `totals` guards; it also throws if one has been lost.
void each_guarded_row(Connection& connection, const std::string& table, const RowVisitor& visit);

/// Throws BadDatabase unless every page and every checksum of the file is sound.
void check_all_rows(Connection& connection);

}  // namespace gemmsmith::sql
