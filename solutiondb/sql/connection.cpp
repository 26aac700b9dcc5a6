#include "solutiondb/sql/connection.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/text.h"
#include "solutiondb/store.h"

namespace gemmsmith::sql {
namespace {

constexpr int kPatienceMs = 5 * 60 * 1000;

std::string errno_text(int code) { return std::generic_category().message(code); }

int bind(sqlite3_stmt* statement, int index, const Cell& cell) {
  const char* bytes = cell.bytes.empty() ? "" : cell.bytes.data();  // A null pointer would bind NULL.
  switch (cell.kind) {
    case Cell::Kind::integer:
      return sqlite3_bind_int64(statement, index, cell.integer);
    case Cell::Kind::real:
      return sqlite3_bind_double(statement, index, cell.real);
    case Cell::Kind::text:
      return sqlite3_bind_text64(statement, index, bytes, cell.bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
    case Cell::Kind::blob:
      return sqlite3_bind_blob64(statement, index, bytes, cell.bytes.size(), SQLITE_STATIC);
    case Cell::Kind::null:
      break;
  }
  return sqlite3_bind_null(statement, index);
}

Cell cell_of(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) return sqlite3_value_int64(value);
  if (type == SQLITE_FLOAT) return sqlite3_value_double(value);
  if (type == SQLITE_NULL) return {};
  const auto* first = static_cast<const char*>(sqlite3_value_blob(value));
  const std::string_view bytes(first, static_cast<size_t>(sqlite3_value_bytes(value)));
  return type == SQLITE_TEXT ? Cell(bytes) : Cell::blob(bytes);
}

/// Null for a database in memory.
sqlite3_file* file_of(sqlite3* database) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  return file != nullptr && file->pMethods != nullptr ? file : nullptr;
}

}  // namespace

Connection::Connection(std::string path, Access access) : path_(std::move(path)), access_(access) {
  struct stat facts {};
  if (stat(path_.c_str(), &facts) == 0) {
    if (!S_ISREG(facts.st_mode)) refuse("this is not a regular file; name a database");
    // SQLite would take it for an empty file, and overwrite it.
    if (facts.st_size == 1) refuse("this is one byte, not a gemmsmith database; name another file");
  } else if (access == Access::read && errno == ENOENT) {
    refuse("no such file; check the name, or make a database with `gemmsmith tune`");
  }
  // To SQLite, names such as ":memory:" and "file:a" are not files.
  open(path_.starts_with('/') ? path_ : "./" + path_);
}

Connection::Connection() : path_("a database in memory"), access_(Access::write) { open(":memory:"); }

void Connection::open(const std::string& name) {
  // A reader asks for write access too, and gets it if it can: it may have to undo a killed writer's commit.
  const int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (access_ == Access::write ? SQLITE_OPEN_CREATE : 0);
  sqlite3* database = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &database, flags, nullptr);
  database_.reset(database, sqlite3_close_v2);
  if (status != SQLITE_OK) {
    refuse(fmt::format("cannot be opened ({}); check its folder and permissions",
                       errno_text(sqlite3_system_errno(database))));
  }
  sqlite3_busy_timeout(database, kPatienceMs);
}

void Connection::run_script(const std::string& script) {
  expect(sqlite3_exec(database_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Connection::prepared(const std::string& statement) {
  auto& known = statements_[statement];
  if (!known) {
    sqlite3_stmt* fresh = nullptr;
    expect(sqlite3_prepare_v2(database_.get(), statement.c_str(), -1, &fresh, nullptr));
    known.reset(fresh, sqlite3_finalize);
  }
  return known.get();
}

void Connection::run(const std::string& statement, const Cells& arguments,
                     const std::function<void(const Cells&)>& visit) {
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running(prepared(statement), sqlite3_reset);
  int index = 0;
  for (const Cell& argument : arguments) expect(bind(running.get(), ++index, argument));

  Cells row;
  int status = 0;
  while ((status = sqlite3_step(running.get())) == SQLITE_ROW) {
    row.resize(static_cast<size_t>(sqlite3_column_count(running.get())));
    int column = 0;
    for (Cell& cell : row) cell = cell_of(sqlite3_column_value(running.get(), column++));
    if (visit) visit(row);
  }
  expect(status);
}

std::optional<int64_t> Connection::integer(const std::string& statement, const Cells& arguments) {
  std::optional<int64_t> value;
  run(statement, arguments, [&value](const Cells& row) { value = row.front().as<std::optional<int64_t>>(); });
  return value;
}

std::optional<size_t> Connection::column_named(const std::string& statement, std::string_view name) {
  sqlite3_stmt* handle = prepared(statement);
  for (int column = sqlite3_column_count(handle) - 1; column >= 0; --column) {
    if (sqlite3_column_name(handle, column) == name) return column;
  }
  return std::nullopt;
}

void Connection::transaction(Access access, const std::function<void()>& work) {
  const bool nested = in_transaction();
  if (nested && sqlite3_get_autocommit(database_.get()) != 0) {
    throw Error(path_ + ": an earlier failure has undone this transaction");
  }
  if (nested && access == Access::read) return work();

  // A writer takes its lock first: two that began by reading would each wait for the other.
  const char* begin = access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN";
  run(nested ? "SAVEPOINT part" : begin);
  ++depth_;
  try {
    work();
    run(nested ? "RELEASE part" : "COMMIT");
  } catch (...) {
    --depth_;
    // This fails harmlessly if SQLite has rolled back by itself.
    sqlite3_exec(database_.get(), nested ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK", nullptr, nullptr,
                 nullptr);
    // After a failed write it leaves its journal to the next reader, so be that reader.
    if (access == Access::write)
      sqlite3_exec(database_.get(), "PRAGMA user_version", nullptr, nullptr, nullptr);
    throw;
  }
  --depth_;
}

int64_t Connection::file_size() const {
  sqlite3_file* file = file_of(database_.get());
  sqlite3_int64 size = 0;
  if (file != nullptr) expect(file->pMethods->xFileSize(file, &size));
  return size;
}

std::string Connection::first_bytes(size_t count) const {
  std::string bytes(std::min(count, static_cast<size_t>(file_size())), '\0');
  if (bytes.empty()) return bytes;
  sqlite3_file* file = file_of(database_.get());
  const int status = file->pMethods->xRead(file, bytes.data(), static_cast<int>(bytes.size()), 0);
  if (status == SQLITE_IOERR_SHORT_READ) return {};  // Another process has just undone the file's creation.
  expect(status);
  return bytes;
}

std::string Connection::image() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> bytes(
      sqlite3_serialize(database_.get(), "main", &size, 0), sqlite3_free);
  if (!bytes) expect(SQLITE_NOMEM);
  return {reinterpret_cast<const char*>(bytes.get()), static_cast<size_t>(size)};
}

void Connection::refuse(const std::string& cause) const {
  throw BadDatabase(printable(path_) + ": " + cause);
}

void Connection::refuse_as_damaged(const std::string& symptom) const {
  refuse(fmt::format("the database is damaged ({}); restore a copy, or tune into a new file",
                     printable(symptom)));
}

void Connection::expect(int status) const {
  const auto fail = [this](const std::string& cause) { throw Error(printable(path_) + ": " + cause); };
  switch (status & 0xFF) {
    case SQLITE_OK:
    case SQLITE_DONE:
      return;
    case SQLITE_ERROR:  // Our statements are right, so the schema is not.
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_TOOBIG:
      refuse_as_damaged(sqlite3_errmsg(database_.get()));
    case SQLITE_BUSY:
      return fail("another program has kept the database locked for minutes; end it and try again");
    case SQLITE_FULL:
      return fail("the disk is full; what was saved before is intact, so free some space and try again");
    case SQLITE_READONLY:
      if (sqlite3_extended_errcode(database_.get()) == SQLITE_READONLY_DBMOVED)
        return fail("the database was deleted or replaced while in use; run the command again");
      return fail(access_ == Access::write
                      ? "the database or its folder is read-only; copy it to where you may write"
                      : "a writer was killed while saving; run `gemmsmith db info` on it with write access");
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return fail(fmt::format("{} ({}); what was saved before is intact, so check the disk and try again",
                              sqlite3_errstr(status), errno_text(sqlite3_system_errno(database_.get()))));
    default:
      return fail(sqlite3_errstr(status));
  }
}

}  // namespace gemmsmith::sql
