#include "solutiondb/sql/snapshot.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "solutiondb/sql/schema.h"
#include "solutiondb/sql/sealed_rows.h"

namespace gemmsmith::sql {
namespace {

constexpr int kCompressionLevel = 12;
/// Small enough to stay in the processor's cache.
constexpr int64_t kPieceBytes = 64 << 10;

size_t checked(size_t size) {
  if (ZSTD_isError(size) != 0) throw Error(std::string("a database's snapshot: ") + ZSTD_getErrorName(size));
  return size;
}

std::string compressed(const std::string& image) {
  std::string snapshot(ZSTD_compressBound(image.size()), '\0');
  snapshot.resize(checked(
      ZSTD_compress(snapshot.data(), snapshot.size(), image.data(), image.size(), kCompressionLevel)));
  return snapshot;
}

std::optional<int64_t> first_page_of(Connection& connection, std::string_view table) {
  return connection.integer("SELECT rootpage FROM sqlite_master WHERE name = ?", {table});
}

/// Of every byte but those that storing it changes: SQLite's header, and the one page of table `seal`.
int64_t hash_of_file(Connection& connection, int64_t seal_page) {
  const int64_t page_bytes = connection.integer("PRAGMA page_size").value_or(0);
  const int64_t size = connection.file_size();
  std::string piece;
  uint64_t hash = 0;
  const auto add = [&](int64_t begin, int64_t end) {
    for (int64_t offset = begin; offset < end; offset += kPieceBytes) {
      piece.resize(static_cast<size_t>(std::min(kPieceBytes, end - offset)));
      connection.read_file(offset, piece);
      hash = XXH3_64bits_withSeed(piece.data(), piece.size(), hash);
    }
  };
  const int64_t seal_end =
      std::clamp<int64_t>(seal_page, 1, size / page_bytes) * page_bytes;  // Pages count from 1.
  add(kHeaderBytes, seal_end - page_bytes);
  add(seal_end, size);
  return static_cast<int64_t>(hash);
}

}  // namespace

void add_snapshot(Connection& connection) {
  connection.transaction(Access::write, [&] {
    const std::string snapshot = compressed(connection.first_bytes(SIZE_MAX));
    connection.run_script(
        "CREATE TABLE snapshot (image BLOB, checksum INTEGER); CREATE TABLE seal (hash INTEGER)");
    put_row(connection, "snapshot", {Cell::blob(snapshot)});
  });
  // Only a commit puts those pages in the file.
  connection.transaction(Access::write, [&] {
    connection.run("INSERT INTO seal VALUES (?)",
                   {hash_of_file(connection, first_page_of(connection, "seal").value_or(0))});
  });
}

std::optional<std::string> current_snapshot(Connection& connection) {
  const std::optional<int64_t> seal_page = first_page_of(connection, "seal");
  // A file of an older schema has been left for an upgraded copy in memory, and has no size.
  if (!seal_page || connection.file_size() == 0) return std::nullopt;
  if (connection.integer("SELECT hash FROM seal") == hash_of_file(connection, *seal_page)) {
    return connection.blob("snapshot", "image", 1);
  }
  check_snapshot(connection);  // The change may be an edit, or damage; each row's checksum tells which.
  return std::nullopt;
}

void check_snapshot(Connection& connection) {
  if (first_page_of(connection, "snapshot")) each_row(connection, "snapshot", "1", {}, {});
}

std::string expanded(const std::string& snapshot) {
  std::string image(checked(ZSTD_getFrameContentSize(snapshot.data(), snapshot.size())), '\0');
  checked(ZSTD_decompress(image.data(), image.size(), snapshot.data(), snapshot.size()));
  return image;
}

}  // namespace gemmsmith::sql
