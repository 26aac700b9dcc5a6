#include "solutiondb/sql/schema.h"

#include <fmt/core.h>

#include <map>

#include "solutiondb/sql/rows.h"
#include "solutiondb/store.h"

namespace gemmsmith {
const std::map<std::string_view, std::string_view>& schema_files();
}

namespace gemmsmith::sql {
namespace {

constexpr int64_t kApplicationId = 0x47454D4D;  // "GEMM"

// SQLite's file header: https://www.sqlite.org/fileformat.html
constexpr size_t kHeaderBytes = 100;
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
int64_t checked_version(Connection& connection) {
  int64_t version = 0;
  try {
    version = connection.integer("PRAGMA user_version").value_or(0);
  } catch (const BadDatabase&) {
    refuse_if_truncated(connection);  // The likeliest damage, and the easiest to mend.
    throw;
  }
  refuse_if_truncated(connection);
  if (version > Store::kFormat) {
    connection.refuse(fmt::format(
        "the database is newer (schema version {}) than this gemmsmith (version {}); upgrade gemmsmith",
        version, Store::kFormat));
  }
  if (version <= 0 && connection.file_size() > 0) connection.refuse_as_damaged("it has no schema version");
  return version;
}

/// A device's name is no longer part of its key, and SQLite drops a constraint only with its table.
constexpr const char* kFrom1To2 = R"(
  DROP TABLE IF EXISTS snapshot;
  DROP TABLE IF EXISTS seal;
  ALTER TABLE problems ADD COLUMN extra TEXT;
  ALTER TABLE measurements ADD COLUMN extra TEXT;
  ALTER TABLE bests ADD COLUMN extra TEXT;
  ALTER TABLE winners ADD COLUMN extra TEXT;
  DROP INDEX problems_by_size;
  CREATE INDEX problems_by_layout ON problems (m, n, k, batch, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d);
  CREATE TEMP TABLE old_devices AS SELECT * FROM devices;
  DROP TABLE devices;
  CREATE TABLE devices (id INTEGER PRIMARY KEY, model TEXT, arch TEXT, units INTEGER, record TEXT, checksum INTEGER);
  INSERT INTO devices SELECT * FROM old_devices;
  DROP TABLE old_devices;
  CREATE TRIGGER device_in AFTER INSERT ON devices BEGIN UPDATE totals SET devices = devices + new.checksum; END;
  CREATE TRIGGER device_out AFTER DELETE ON devices BEGIN UPDATE totals SET devices = devices - old.checksum; END;
  CREATE TABLE runners_up (
    device_id INTEGER, problem_id INTEGER, math TEXT, solution_id INTEGER, measured INTEGER,
    time_us REAL, spread REAL, samples INTEGER, vendor_us REAL, error REAL, checksum INTEGER,
    date TEXT, versions_id INTEGER, search TEXT, extra TEXT,
    PRIMARY KEY (device_id, problem_id, math)) WITHOUT ROWID;
  ALTER TABLE totals ADD COLUMN runners_up INTEGER DEFAULT 0;
  CREATE TRIGGER runner_up_in AFTER INSERT ON runners_up
    BEGIN UPDATE totals SET runners_up = runners_up + new.checksum; END;
  CREATE TRIGGER runner_up_out AFTER DELETE ON runners_up
    BEGIN UPDATE totals SET runners_up = runners_up - old.checksum; END;
  PRAGMA user_version = 2)";

/// Settings are part of a solution's key, and format 1 spelled out their defaults.
void leave_defaults_out_of_settings(Connection& connection) {
  std::vector<std::tuple<int64_t, int64_t, std::string, std::string, std::string>> solutions;
  each_row(connection, "solutions", "1", {}, [&solutions](Row& row) {
    std::apply([&row](auto&... fields) { row.take_into(fields...); }, solutions.emplace_back());
  });
  for (const auto& [id, kernel_id, plan, kernels, settings] : solutions) {
    put_row(connection, "solutions",
            {id, kernel_id, plan, kernels, document_of(Document<Settings>::read(settings))});
  }
}

}  // namespace

void adopt(Connection& connection) {
  refuse_if_foreign(connection);
  int64_t version = 0;
  connection.transaction(Access::read, [&] { version = checked_version(connection); });
  const bool reading = connection.access() == Access::read;
  if (reading && version == 0)
    connection.refuse("the file is empty, not a gemmsmith database; tune into it, or copy it again");

  // The default rollback journal, unlike a write-ahead log, leaves one file and works over NFS. It survives a
  // power cut only if commits wait for the disk. Recursive triggers make a replaced row count as deleted.
  connection.run_script(
      "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; PRAGMA recursive_triggers = ON;"
      "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
  if (reading) connection.run_script("PRAGMA query_only = ON");
  if (version > 0) return;
  connection.transaction(Access::write, [&] {
    if (checked_version(connection) > 0) return;  // Another writer came first.
    connection.run_script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                      schema_files().begin()->second, kApplicationId, Store::kFormat));
  });
}

void upgrade(Connection& connection) {
  if (connection.integer("PRAGMA user_version") == Store::kFormat) return;
  connection.transaction(Access::write, [&] {
    if (checked_version(connection) == Store::kFormat) return;  // Another writer came first.
    connection.run_script(kFrom1To2);
    leave_defaults_out_of_settings(connection);
  });
}

}  // namespace gemmsmith::sql
