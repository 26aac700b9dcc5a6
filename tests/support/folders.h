#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace gemmsmith::test {

/// The checkout. ctest sets the variable; by hand, tests run from the checkout's root.
inline std::filesystem::path source_folder() {
  const char* folder = std::getenv("GEMMSMITH_SOURCE_DIR");
  return folder != nullptr ? folder : std::filesystem::current_path();
}

/// Outside data beside the checkout. It may be absent.
inline std::filesystem::path shared_folder() { return source_folder().parent_path() / "shared"; }

/// A fresh folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "gemmsmith-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace gemmsmith::test
