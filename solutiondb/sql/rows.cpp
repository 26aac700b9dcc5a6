#include "solutiondb/sql/rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <span>

namespace gemmsmith::sql {
namespace {

static_assert(std::endian::native == std::endian::little, "checksums hash numbers as they lie in memory");

/// 31 bits: it takes four bytes in a row, and sums of them do not overflow.
int64_t checksum_of(std::span<const Cell> cells, std::string_view extra) {
  uint64_t hash = 0;
  for (const Cell& cell : cells) {
    const uint64_t seed = hash + static_cast<uint64_t>(cell.kind);
    const int64_t number = cell.kind == Cell::Kind::real ? std::bit_cast<int64_t>(cell.real) : cell.integer;
    hash = cell.bytes.empty() ? XXH3_64bits_withSeed(&number, sizeof number, seed)
                              : XXH3_64bits_withSeed(cell.bytes.data(), cell.bytes.size(), seed);
  }
  if (!extra.empty()) hash = XXH3_64bits_withSeed(extra.data(), extra.size(), hash);
  return static_cast<int64_t>(hash >> 33U);
}

}  // namespace

void put_row(Connection& connection, const std::string& table, Cells before, const Cells& after,
             const std::optional<std::string>& extra) {
  Cells cells = std::move(before);
  cells.emplace_back(checksum_of(cells, extra.value_or("")));
  cells.insert(cells.end(), after.begin(), after.end());
  if (extra) cells.push_back(extra->empty() ? Cell() : Cell(*extra));
  std::string insert = "INSERT OR REPLACE INTO " + table + " VALUES (?";
  for (size_t i = 1; i < cells.size(); ++i) insert += ",?";
  connection.run(insert + ")", cells);
}

int64_t each_row(Connection& connection, const std::string& table, const std::string& condition,
                 const Cells& arguments, const RowVisitor& visit) {
  const std::string select = "SELECT * FROM " + table + " WHERE " + condition;
  std::optional<size_t> checksum_column, extra_column;
  int64_t total = 0;
  connection.run(select, arguments, [&](const Cells& cells) {
    // The columns are known only once the statement runs, as a writer may just have upgraded the file.
    if (!checksum_column) {
      checksum_column = connection.column_named(select, "checksum");
      extra_column = connection.column_named(select, "extra");
    }
    if (!checksum_column) connection.refuse_as_damaged("table " + table + " has no checksums");
    const std::string_view extra = extra_column ? cells[*extra_column].bytes : "";
    const int64_t checksum = checksum_of(std::span(cells).first(*checksum_column), extra);
    if (checksum != cells[*checksum_column].integer)
      connection.refuse_as_damaged("a row of " + table + " fails its checksum");
    total += checksum;
    Row row(cells, *checksum_column, extra);
    visit(row);
  });
  return total;
}

}  // namespace gemmsmith::sql
