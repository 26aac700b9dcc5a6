// Vendors' libraries, loaded at run time so that one build serves every machine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gemmsmith {

/// Where to look for a library. An installation is a folder with `lib` or `lib64` in it.
struct LibrarySearch {
  std::vector<std::string> names;      ///< File names, best first.
  std::vector<std::string> variables;  ///< Environment variables naming an installation, which comes first.
  std::vector<std::string> installations;  ///< Tried for each name that the system's loader does not find.
  /// If set, and the process has loaded a library whose file name starts so, that one comes before all
  /// others.
  std::string loaded_prefix;
  /// Those of Python's wheels, which come before `variables`, as PyTorch ignores these too. Here a file may
  /// also lack the version in its name.
  std::vector<std::string> wheel_folders;
};

/// How a command tells its workers which libraries the user's program had loaded: a path on each line. They
/// come next after a process's own, for `loaded_prefix`.
constexpr const char* kProgramLibrariesVariable = "_GEMMSMITH_PROGRAM_LIBRARIES";
/// How the Python package tells the command where its environment keeps GPU libraries: a folder on each line.
constexpr const char* kWheelFoldersVariable = "_GEMMSMITH_WHEEL_FOLDERS";

/// The paths of the libraries that this process has loaded, in that order.
std::vector<std::string> loaded_libraries();

LibrarySearch in_cuda(std::vector<std::string> names);
LibrarySearch in_rocm(std::vector<std::string> names);

/// Never unloaded: vendors' libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// The first candidate that loads and has `symbol`. Throws Error, saying what was tried.
  SharedLibrary(const LibrarySearch& search, const char* symbol);

  /// Null if absent.
  [[nodiscard]] void* find(const char* symbol) const;
  /// Throws Error if absent.
  [[nodiscard]] void* require(const char* symbol) const;
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(require(symbol));
  }

  /// With links resolved, so that it usually ends in the full version.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Tells apart builds whose names are alike. 0 if it is unknown.
  [[nodiscard]] int64_t file_size() const;
  /// What follows ".so." in the path.
  [[nodiscard]] std::string file_version() const;
  /// A search for companions, which prefers those installed beside this library.
  [[nodiscard]] LibrarySearch beside(const std::vector<std::string>& names) const;
  /// Loads a library from the same folder, if it is there.
  void preload_neighbour(const std::string& name) const;

 private:
  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace gemmsmith

// A table of entry points is a macro that calls its argument with (symbol, result type, parameter types...)
// for each. These make the table's members, and fill them from a SharedLibrary named `library`.
#define GEMMSMITH_DECLARE_ENTRY(symbol, Result, ...) Result (*symbol)(__VA_ARGS__) = nullptr;
#define GEMMSMITH_BIND_ENTRY(symbol, ...) library.bind(symbol, #symbol);
