#include "solutiondb/sql/schema.h"

#include <fmt/core.h>

#include <map>

#include "solutiondb/store.h"

namespace gemmsmith {
const std::map<std::string_view, std::string_view>& schema_files();
}

namespace gemmsmith::sql {
namespace {

constexpr int64_t kApplicationId = 0x47454D4D;  // "GEMM"

// SQLite's file header: https://www.sqlite.org/fileformat.html
constexpr std::string_view kMagic = "SQLite format 3";
struct HeaderField {
  size_t offset, bytes;
};
constexpr HeaderField kPageSize{16, 2}, kPageCount{28, 4}, kOwner{68, 4};

int64_t value_of(std::string_view header, HeaderField field) {
  int64_t value = 0;
  for (const char byte : header.substr(field.offset, field.bytes))
    value = value * 256 + static_cast<unsigned char>(byte);
  return value;
}

/// Looks at the bytes alone, as SQLite might recover or checkpoint another program's file just by reading it.
void refuse_if_foreign(const Connection& connection) {
  const std::string header = connection.first_bytes(kHeaderBytes);
  if (header.empty()) return;
  if (!kMagic.starts_with(header.substr(0, kMagic.size()))) {
    connection.refuse(
        "this is not a gemmsmith database; name one that `gemmsmith tune` or `gemmsmith db import` made");
  }
  if (header.size() < kHeaderBytes)
    connection.refuse("the database is truncated within its header; copy it again");
  if (value_of(header, kOwner) != kApplicationId) {
    connection.refuse("this is another program's SQLite file, not a gemmsmith database; name another file");
  }
}

void refuse_if_truncated(const Connection& connection) {
  const std::string header = connection.first_bytes(kHeaderBytes);
  if (header.size() < kHeaderBytes) return;
  const int64_t expected = value_of(header, kPageSize) * value_of(header, kPageCount);
  if (connection.file_size() < expected) {
    connection.refuse(fmt::format("the database is truncated to {} of {} bytes; copy it again",
                                  connection.file_size(), expected));
  }
}

/// Call it in a transaction, so that no writer changes the file's size meanwhile.
size_t checked_version(Connection& connection, size_t newest) {
  int64_t version = 0;
  try {
    version = connection.integer("PRAGMA user_version").value_or(0);
  } catch (const BadDatabase&) {
    refuse_if_truncated(connection);  // The likeliest damage, and the easiest to mend.
    throw;
  }
  refuse_if_truncated(connection);
  if (version > static_cast<int64_t>(newest)) {
    connection.refuse(fmt::format(
        "the database is newer (schema version {}) than this gemmsmith (version {}); upgrade gemmsmith",
        version, newest));
  }
  if (version <= 0 && connection.file_size() > 0) connection.refuse_as_damaged("it has no schema version");
  return static_cast<size_t>(version);
}

void upgrade(Connection& connection, const std::vector<std::string_view>& steps) {
  connection.transaction(Access::write, [&] {
    // Another writer may have come first.
    for (size_t version = checked_version(connection, steps.size()); version < steps.size(); ++version) {
      connection.run_script(std::string(steps[version]));
    }
    connection.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, steps.size()));
  });
}

}  // namespace

std::vector<std::string_view> schema_steps() {
  std::vector<std::string_view> steps;
  while (steps.size() < schema_files().size()) {
    steps.push_back(schema_files().at(fmt::format("solutiondb/schema/{}.sql", steps.size() + 1)));
  }
  return steps;
}

void adopt(Connection& connection, const std::vector<std::string_view>& steps) {
  refuse_if_foreign(connection);
  size_t version = 0;
  connection.transaction(Access::read, [&] { version = checked_version(connection, steps.size()); });

  const bool reading = connection.access() == Access::read;
  if (reading && version == 0)
    connection.refuse("the file is empty, not a gemmsmith database; tune into it, or copy it again");
  if (reading && version < steps.size()) connection.detach_from_file();

  // The default rollback journal, unlike a write-ahead log, leaves one file and works over NFS. It needs no
  // flush to survive a killed process, and a flush would cost more than tuning a small shape.
  // Recursive triggers make a replaced row count as deleted.
  connection.run_script(
      "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA recursive_triggers = ON;"
      "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
  if (version < steps.size()) upgrade(connection, steps);
  if (reading) connection.run_script("PRAGMA query_only = ON");
}

}  // namespace gemmsmith::sql
