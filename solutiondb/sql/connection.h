// SQLite behind exceptions, with statements prepared once.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "solutiondb/sql/cell.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gemmsmith::sql {

enum class Access : uint8_t { read, write };

class Connection {
 public:
  /// Touches no page of the file yet. Writing creates a missing one.
  Connection(std::string path, Access access);
  /// Reads `image`, the bytes of a database. The path is for messages only.
  Connection(std::string path, std::string image);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Access access() const { return access_; }

  /// Any number of statements.
  void run_script(const std::string& script);
  /// Calls `visit` for each row of one statement. The cells live until it returns, and it may run other
  /// statements meanwhile.
  void run(const std::string& statement, const Cells& arguments = {},
           const std::function<void(const Cells&)>& visit = {});
  /// The first cell of the last row, unless there is none or it is null.
  std::optional<int64_t> integer(const std::string& statement, const Cells& arguments = {});
  /// One large cell, with no copy on the way.
  std::string blob(const char* table, const char* column, int64_t row_id);
  /// Where a column stands in a statement's rows.
  std::optional<size_t> column_named(const std::string& statement, std::string_view name);

  /// All of `work`'s writes or none. It may nest, but writing inside a reading one may fail.
  void transaction(Access access, const std::function<void()>& work);
  [[nodiscard]] bool in_transaction() const { return depth_ > 0; }

  /// The file as it lies on disk. Opening it a second time would not do: closing that drops our locks.
  [[nodiscard]] int64_t file_size() const;
  [[nodiscard]] std::string first_bytes(size_t count) const;
  /// Fills `bytes`, and returns whether the file had that many.
  bool read_file(int64_t offset, std::string& bytes) const;

  /// From now on, works on a private copy in memory.
  void detach_from_file();

  /// Throws BadDatabase.
  [[noreturn]] void refuse(const std::string& cause) const;
  [[noreturn]] void refuse_as_damaged(const std::string& symptom) const;

 private:
  struct Release {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  [[nodiscard]] std::unique_ptr<sqlite3, Release> open_in_memory() const;
  sqlite3_stmt* prepared(const std::string& statement);
  /// Throws unless `status` means success.
  void expect(int status) const;

  std::string path_;
  Access access_;
  int depth_ = 0;
  std::string image_;
  std::unique_ptr<sqlite3, Release> database_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

}  // namespace gemmsmith::sql
