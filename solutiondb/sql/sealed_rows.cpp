#include "solutiondb/sql/sealed_rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <span>

namespace gemmsmith::sql {
namespace {

static_assert(std::endian::native == std::endian::little, "checksums hash numbers as they lie in memory");

/// 31 bits: it takes four bytes in a row, and sums of them do not overflow.
int64_t checksum_of(std::span<const Cell> cells) {
  uint64_t hash = 0;
  for (const Cell& cell : cells) {
    const uint64_t seed = hash + static_cast<uint64_t>(cell.kind);
    const int64_t number = cell.kind == Cell::Kind::real ? std::bit_cast<int64_t>(cell.real) : cell.integer;
    hash = cell.bytes.empty() ? XXH3_64bits_withSeed(&number, sizeof number, seed)
                              : XXH3_64bits_withSeed(cell.bytes.data(), cell.bytes.size(), seed);
  }
  return static_cast<int64_t>(hash >> 33U);
}

/// Returns the sum of the checksums.
int64_t visit_rows(Connection& connection, const std::string& table, const std::string& clause,
                   const Cells& arguments, const RowVisitor& visit) {
  const std::string select = "SELECT * FROM " + table + clause;
  const std::optional<size_t> column = connection.column_named(select, "checksum");
  if (!column) connection.refuse_as_damaged("table " + table + " has no checksums");

  int64_t total = 0;
  connection.run(select, arguments, [&, checksum_column = *column](const Cells& cells) {
    const int64_t checksum = checksum_of(std::span(cells).first(checksum_column));
    if (checksum != cells[checksum_column].integer)
      connection.refuse_as_damaged("a row of " + table + " fails its checksum");
    total += checksum;
    Row row(cells, checksum_column);
    if (visit) unless_unknown([&] { visit(row); });
  });
  return total;
}

}  // namespace

void put_row(Connection& connection, const std::string& table, Cells sealed, const Cells& unsealed) {
  sealed.emplace_back(checksum_of(sealed));
  sealed.insert(sealed.end(), unsealed.begin(), unsealed.end());
  std::string insert = "INSERT OR REPLACE INTO " + table + " VALUES (?";
  for (size_t i = 1; i < sealed.size(); ++i) insert += ",?";
  connection.run(insert + ")", sealed);
}

void each_row(Connection& connection, const std::string& table, const std::string& condition,
              const Cells& arguments, const RowVisitor& visit) {
  visit_rows(connection, table, " WHERE " + condition, arguments, visit);
}

void each_guarded_row(Connection& connection, const std::string& table, const RowVisitor& visit) {
  const int64_t total = visit_rows(connection, table, "", {}, visit);
  if (connection.integer("SELECT " + table + " FROM totals") != total) {
    connection.refuse_as_damaged("rows of " + table + " are missing");
  }
}

void check_all_rows(Connection& connection) {
  connection.run("PRAGMA integrity_check(1)", {}, [&connection](const Cells& row) {
    const std::string_view verdict = row.front().bytes;
    if (verdict != "ok") connection.refuse_as_damaged(std::string(verdict.substr(verdict.rfind('\n') + 1)));
  });
  for (const char* table : {"devices", "winners", "fallbacks", "pins"})
    each_guarded_row(connection, table, {});
  for (const char* table :
       {"problems", "kernels", "kernel_code", "kernel_sources", "solutions", "measurements", "bests"}) {
    visit_rows(connection, table, "", {}, {});
  }
}

}  // namespace gemmsmith::sql
