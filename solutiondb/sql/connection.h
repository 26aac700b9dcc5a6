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
  /// An empty database in memory.
  Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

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
  /// Where a column stands in a statement's rows.
  std::optional<size_t> column_named(const std::string& statement, std::string_view name);

  /// All of `work`'s writes or none. It may nest, but writing inside a reading one may fail.
  void transaction(Access access, const std::function<void()>& work);
  [[nodiscard]] bool in_transaction() const { return depth_ > 0; }

  /// The file as it lies on disk. Opening it a second time would not do: closing that drops our locks.
  [[nodiscard]] int64_t file_size() const;
  [[nodiscard]] std::string first_bytes(size_t count) const;
  /// The bytes of a file that would hold this database.
  [[nodiscard]] std::string image() const;

  /// Throws BadDatabase.
  [[noreturn]] void refuse(const std::string& cause) const;
  [[noreturn]] void refuse_as_damaged(const std::string& symptom) const;

 private:
  void open(const std::string& name);
  sqlite3_stmt* prepared(const std::string& statement);
  /// Throws unless `status` means success.
  void expect(int status) const;

  std::string path_;
  Access access_;
  int depth_ = 0;
  std::shared_ptr<sqlite3> database_;
  std::map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

}  // namespace gemmsmith::sql
