#include "tools/cli/db/output_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "base/text.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

namespace fs = std::filesystem;

bool holds_something(const std::string& path) {
  std::error_code absent;
  return fs::file_size(path, absent) > 0 && !absent;
}

/// Such as a folder, a pipe or /dev/stdout, none of which may be renamed over.
bool is_special(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_regular_file(path, ignored);
}

/// The file that `path` names, so that a symbolic link stays one. Throws unless its folder is writable.
fs::path target_of(const std::string& path) {
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  if (access(target.parent_path().c_str(), W_OK) != 0) {
    throw InputError(fmt::format("{}: cannot write in its folder ({}); name another place", path,
                                 std::generic_category().message(errno)));
  }
  return target;
}

[[noreturn]] void fail_to_write(const std::string& path, int cause) {
  throw Error(fmt::format("{}: cannot be written ({}); check the disk, or name another file", path,
                          std::generic_category().message(cause)));
}

bool write_to_disk(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  return fsync(file) == 0;
}

/// Writes a draft and renames it. An interruption leaves no draft: signals wait until it is gone, and where
/// the file system allows, it has no name until it is whole.
void publish(const std::string& path, std::string_view bytes, fs::perms allowed) {
  const fs::path target = target_of(path);
  const std::string draft = fmt::format("{}.draft-{}", target.string(), getpid());
  const auto mode = static_cast<mode_t>((allowed & kOpenToAll) | fs::perms::owner_write);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);

  unlink(draft.c_str());
  const int nameless = open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  const int file =
      nameless >= 0 ? nameless : open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  struct stat old {};
  if (file >= 0 && stat(target.c_str(), &old) == 0) fchmod(file, old.st_mode & ALLPERMS);
  const std::string handle = fmt::format("/proc/self/fd/{}", file);
  const bool published =
      file >= 0 && write_to_disk(file, bytes) &&
      (nameless < 0 || linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
      rename(draft.c_str(), target.c_str()) == 0;
  const int cause = errno;
  if (file >= 0) close(file);
  unlink(draft.c_str());

  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!published) fail_to_write(path, cause);
}

}  // namespace

void require_replaceable_database(const std::string& path) {
  if (!is_special(path)) target_of(path);
  if (!holds_something(path) && !is_special(path)) return;
  const Store store = Store::open_for_reading(path);
  for (const DeviceInfo& device : store.devices()) {
    if (!store.count_measurements(device).empty()) {
      throw InputError(
          path + ": it holds measurements that would be lost; name a new file, or use `gemmsmith db merge`");
    }
  }
  store.require_whole();
}

void warn_of_folding(const Contents& contents) {
  for (const auto& [one, other] : contents.folded_models) {
    fmt::print(stderr,
               "note: {} and {} count as one device, as they have the same architecture, units and memory. "
               "Where both have a winner or pin for a problem, one is taken. If they are different cards, "
               "give each its own database.\n",
               in_quotes(one), in_quotes(other));
  }
}

void write_database(const std::string& path, const Contents& contents, fs::perms allowed) {
  Store store = Store::in_memory();
  put_contents(store, contents);
  require_replaceable_database(path);
  // Opening the old file has applied its journal. One that remains is that of a deleted file, and the first
  // reader would roll it into the new one.
  for (const char* suffix : {"-journal", "-wal"}) fs::remove(target_of(path).string() + suffix);
  publish(path, store.image(), allowed);
  announce_database(path, contents);
}

void write_text(const std::string& path, std::string_view text, size_t kind_bytes) {
  if (path == "-") return fmt::print("{}", text);
  if (is_special(path)) {
    if (!(std::ofstream(path, std::ios::binary) << text).flush()) fail_to_write(path, errno);
    return;
  }
  if (holds_something(path)) {
    std::string start(kind_bytes, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (!text.starts_with(start))
      throw InputError(path + ": it holds something else that would be lost; remove it, or name a new file");
  }
  publish(path, text, kOpenToAll);
}

void announce_database(const std::string& path, const Contents& contents) {
  warn_of_folding(contents);
  int64_t winners = 0;
  int64_t kernels = 0;
  for (const Contents::OfDevice& part : contents.devices) {
    winners += std::ssize(part.catalog.winners);
    kernels += std::ssize(kernels_of(part.catalog));
  }
  fmt::print("{}: {}, {}, {}, {}\n", path, counted(std::ssize(contents.devices), "device"),
             counted(winners, "winner"), counted(kernels, "kernel"),
             human_bytes(static_cast<double>(fs::file_size(path))));
}

}  // namespace gemmsmith::cli
