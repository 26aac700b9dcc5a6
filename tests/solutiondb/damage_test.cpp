#include <unistd.h>

#include "solutiondb/contents.h"
#include "solutiondb/json_form.h"
#include "tests/solutiondb/samples.h"

namespace gemmsmith::test {
namespace {

void check_refused_and_unharmed(const std::string& bytes, const std::string& cause) {
  const ScratchFolder folder;
  const std::string path = folder / "a.db";
  write_bytes(path, bytes);
  CHECK_THROWS_AS(Store::open_for_reading(path), BadDatabase);
  CHECK_THROWS_WITH(Store::open_for_reading(path), holds(cause) && holds(path));
  CHECK_THROWS_WITH(Store::open_for_writing(path), holds(cause));
  CHECK((bytes_of(path) == bytes));
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

/// Everything that a selector could act on.
std::string selection_from(const Store& store) {
  std::string text;
  for (const Catalog& catalog : store.catalogs()) {
    text += to_json_text(catalog.device);
    for (const Winner& winner : catalog.winners) {
      const Evidence& evidence = winner.evidence;
      text += to_json_text(winner.problem) + identity_of(winner.solution) +
              std::string(name_of(winner.math)) +
              to_json_text(
                  std::vector<std::optional<double>>{winner.measured, evidence.time_us, evidence.vendor_us});
    }
    for (const Pin& pin : catalog.pins)
      text += to_json_text(pin.problem) + (pin.solution ? identity_of(*pin.solution) : "");
    for (const Solution& fallback : catalog.fallbacks) text += identity_of(fallback);
    for (const KernelPtr& kernel : kernels_of(catalog))
      text += to_json_text(kernel->info) + kernel->arch + kernel->code;
  }
  return text;
}

std::string selection_from(const std::string& path) { return selection_from(Store::open_for_reading(path)); }

}  // namespace

TEST_CASE("a missing file is not created by reading") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(Store::open_for_reading(folder / "a.db"), holds("no such file"));
  CHECK_THROWS_WITH(Store::open_for_writing(folder / "no/a.db"), holds("No such file or directory"));
  CHECK_THROWS_WITH(Store::open_for_writing(folder.path()), holds("not a regular file"));
  CHECK(files_in(folder.path()).empty());
  write_bytes(folder / "a.db", "");
  CHECK_THROWS_WITH(Store::open_for_reading(folder / "a.db"), holds("empty"));
}

TEST_CASE("foreign, truncated and newer files are refused with the cause") {
  const ScratchFolder folder;
  check_refused_and_unharmed("x", "not a gemmsmith database");
  check_refused_and_unharmed(std::string(9000, '#'), "not a gemmsmith database");
  user_sql(folder / "other.db", "PRAGMA journal_mode = WAL; CREATE TABLE winners (name)");
  check_refused_and_unharmed(bytes_of(folder / "other.db"), "another program's");

  const std::string path = sample_database(folder / "a.db");
  const std::string whole = bytes_of(path);
  for (const size_t size :
       {size_t{7}, size_t{100}, size_t{4096}, whole.size() / 2, whole.size() - 4096, whole.size() - 1}) {
    CAPTURE(size);
    check_refused_and_unharmed(whole.substr(0, size), "truncated");
  }
  user_sql(path, "PRAGMA user_version = 7");
  check_refused_and_unharmed(bytes_of(path), "newer (schema version 7)");
}

TEST_CASE("edited rows are refused by readers and writers") {
  const std::string edit =
      GENERATE("UPDATE kernel_code SET code = zeroblob(200)", "DELETE FROM kernel_code",
               "UPDATE kernels SET record = replace(record, '64', '32')", "UPDATE problems SET lda = lda + 1",
               "UPDATE winners SET vendor_us = 1", "DELETE FROM solutions", "DROP TABLE pins",
               "DROP TRIGGER pin_out; DELETE FROM pins");
  CAPTURE(edit);
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  user_sql(path, edit);
  CHECK_THROWS_WITH(Store::open_for_reading(path).catalogs(), holds("damaged"));
  CHECK_THROWS_WITH(Store::open_for_writing(path), holds("damaged"));
}

TEST_CASE("a flipped bit is refused, or changes nothing that selection sees") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  const std::string whole = bytes_of(path);
  const std::string expected = selection_from(path);
  const char* wanted_stride = std::getenv("GEMMSMITH_FLIP_STRIDE");  // 1 flips every bit.
  const size_t stride = wanted_stride != nullptr ? std::stoul(wanted_stride) : 61;

  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto set_byte = [&file](size_t offset, int byte) {
    file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte)).flush();
  };
  int refused = 0;
  int harmless = 0;
  for (size_t bit = 0; bit < whole.size() * 8; bit += stride) {
    const size_t offset = bit / 8;
    const bool free_space = offset >= 16 && whole.find_first_not_of('\0', offset - 16) > offset + 16;
    if (free_space) continue;
    set_byte(offset, whole[offset] ^ (1 << (bit % 8)));
    try {
      if (selection_from(path) != expected) FAIL("bit " << bit << " changed the selection");
      ++harmless;
    } catch (const BadDatabase&) {
      ++refused;
    }
    set_byte(offset, whole[offset]);
  }
  CAPTURE(refused, harmless);
  CHECK(refused > 300);
  CHECK(harmless > 100);
}

TEST_CASE("a database opens in a read-only folder") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  using std::filesystem::perms;
  std::filesystem::permissions(path, static_cast<perms>(0444));
  std::filesystem::permissions(folder.path(), static_cast<perms>(0555));
  const pid_t child = in_child([&] {
    constexpr uid_t kNobody = 65534;  // Permissions do not bind root.
    if (getuid() == 0 && setuid(kNobody) != 0) return false;
    if (Store::open_for_reading(path).catalogs().at(0).winners.size() != 2) return false;
    try {
      Store::open_for_writing(path).put_device(sample_device("Card B"));
    } catch (const Error& error) {
      return std::string(error.what()).find("read-only") != std::string::npos;
    }
    return false;
  });
  CHECK(succeeded(child));
  std::filesystem::permissions(folder.path(), perms::owner_all);
}

}  // namespace gemmsmith::test
