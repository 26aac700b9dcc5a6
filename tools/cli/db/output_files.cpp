#include "tools/cli/db/output_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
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

void publish(const std::string& path, const std::function<void(const std::string&)>& write) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));  // A symbolic link stays one.
  if (access(target.parent_path().c_str(), W_OK) != 0) {
    throw InputError(fmt::format("{}: cannot write in its folder ({}); name another place", path,
                                 std::generic_category().message(errno)));
  }
  const std::string draft = fmt::format("{}.draft-{}", target.string(), getpid());
  std::error_code ignored;
  fs::remove(draft, ignored);
  try {
    write(draft);
    fs::rename(draft, target);
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

void require_replaceable_database(const std::string& path) {
  if (!holds_something(path) && !is_special(path)) return;
  const Store store = Store::open_for_reading(path);
  for (const DeviceInfo& device : store.devices()) {
    if (!store.count_measurements(device).empty()) {
      throw InputError(
          path + ": it holds measurements that would be lost; name a new file, or use `gemmsmith db merge`");
    }
  }
}

void write_database(const std::string& path, const Contents& contents) {
  require_replaceable_database(path);
  publish(path, [&contents](const std::string& draft) {
    Store store = Store::open_for_writing(draft);
    put_contents(store, contents);
  });
}

void write_text(const std::string& path, std::string_view text, size_t kind_bytes) {
  const auto write = [&](const std::string& name) {
    std::ofstream file(name, std::ios::binary);
    if (!(file << text).flush()) {
      throw Error(fmt::format("{}: cannot be written ({}); check the disk, or name another file", path,
                              std::generic_category().message(errno)));
    }
  };
  if (path == "-") return fmt::print("{}", text);
  if (is_special(path)) return write(path);
  if (holds_something(path)) {
    std::string start(kind_bytes, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (!text.starts_with(start))
      throw InputError(path + ": it holds something else that would be lost; remove it, or name a new file");
  }
  publish(path, write);
}

std::string summary_of(const std::string& path, const Contents& contents) {
  int64_t winners = 0;
  int64_t kernels = 0;
  for (const Contents::OfDevice& part : contents.devices) {
    winners += std::ssize(part.catalog.winners);
    kernels += std::ssize(kernels_of(part.catalog));
  }
  return fmt::format("{}: {}, {}, {}, {}", path, counted(std::ssize(contents.devices), "device"),
                     counted(winners, "winner"), counted(kernels, "kernel"),
                     human_bytes(static_cast<double>(fs::file_size(path))));
}

}  // namespace gemmsmith::cli
