// Whole files and temporary folders.
#pragma once

#include <string>
#include <string_view>

namespace gemmsmith {

/// "" if it cannot be read.
std::string file_bytes(const std::string& path);
/// Creates missing folders, and publishes by rename, so that readers see all of it or nothing. False on
/// failure.
bool publish_file(const std::string& path, std::string_view bytes);

/// A private folder in `parent` or, where that fails, in TMPDIR. It is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent = "", const std::string& name = "gemmsmith");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  [[nodiscard]] const std::string& path() const { return path_; }
  void keep() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

}  // namespace gemmsmith
