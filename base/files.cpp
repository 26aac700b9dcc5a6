#include "base/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/host.h"

namespace gemmsmith {

std::string file_bytes(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

bool publish_file(const std::string& path, std::string_view bytes) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  std::string draft = path + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return false;
  const bool written = write(file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  if (close(file) == 0 && written && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  unlink(draft.c_str());
  return false;
}

TemporaryFolder::TemporaryFolder(const std::string& parent, const std::string& name) {
  const std::string usual = environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR");
  for (const std::string& place : {parent, usual}) {
    path_ = fmt::format("{}/{}-XXXXXX", place, name);
    if (!place.empty() && mkdtemp(path_.data()) != nullptr) return;
  }
  throw Error(fmt::format("cannot create a folder in {}: {}; set TMPDIR to a writable folder", usual,
                          std::strerror(errno)));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!is_kept_) std::filesystem::remove_all(path_, ignored);
}

}  // namespace gemmsmith
