#include "base/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>

#include <climits>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"

namespace gemmsmith {
namespace {

struct LibraryFile {
  std::string file;
  bool chosen;  ///< By the user, who would not want another in its place.
};

std::vector<LibraryFile> candidates(const LibrarySearch& search) {
  std::vector<LibraryFile> all;
  const auto add_loaded = [&](std::string_view path, bool chosen) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (!search.loaded_prefix.empty() && name.starts_with(search.loaded_prefix))
      all.push_back({std::string(path), chosen});
  };
  for (const std::string& path : loaded_libraries()) add_loaded(path, true);
  const std::string programs = environment(kProgramLibrariesVariable);
  for (const std::string_view path : split(programs, '\n')) add_loaded(path, false);
  for (const auto& folder : search.wheel_folders) {
    for (const auto& name : search.names) {
      all.push_back({fmt::format("{}/{}", folder, name), false});
      all.push_back({fmt::format("{}/{}.so", folder, name.substr(0, name.find(".so"))), false});
    }
  }
  const auto add = [&](const std::string& installation, const std::string& name, bool chosen) {
    if (installation.empty()) return;
    for (const char* folder : {"lib64", "lib"}) {
      all.push_back({fmt::format("{}/{}/{}", installation, folder, name), chosen});
    }
  };
  for (const auto& variable : search.variables) {
    for (const auto& name : search.names) add(environment(variable.c_str()), name, true);
  }
  for (const auto& name : search.names) {
    all.push_back({name, false});
    for (const auto& installation : search.installations) add(installation, name, false);
  }
  return all;
}

std::string file_holding(void* address) {
  Dl_info info{};
  if (dladdr(address, &info) == 0) return "";
  char resolved[PATH_MAX];
  return realpath(info.dli_fname, resolved) != nullptr ? resolved : info.dli_fname;
}

LibrarySearch in_toolkit(const std::string& toolkit, const std::string& usual_folder,
                         std::vector<std::string> variables, std::vector<std::string> names) {
  LibrarySearch search{std::move(names), std::move(variables), {usual_folder}};
  // This is where tools/test.sh puts a toolkit that it had to fetch.
  if (const std::string cache = user_cache_folder(); !cache.empty())
    search.installations.push_back(cache + "/" + toolkit);
  const std::string wheels = environment(kWheelFoldersVariable);
  for (const std::string_view folder : split(wheels, '\n')) {
    if (!folder.empty()) search.wheel_folders.emplace_back(folder);
  }
  return search;
}

}  // namespace

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, size_t, void* list) {
    if (*library->dlpi_name != '\0') static_cast<decltype(paths)*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

LibrarySearch in_cuda(std::vector<std::string> names) {
  return in_toolkit("cuda", "/usr/local/cuda", {"CUDA_HOME", "CUDA_PATH"}, std::move(names));
}

LibrarySearch in_rocm(std::vector<std::string> names) {
  return in_toolkit("rocm", "/opt/rocm", {"ROCM_PATH"}, std::move(names));
}

SharedLibrary::SharedLibrary(const LibrarySearch& search, const char* symbol) {
  std::string refusal;
  for (const auto& [file, chosen] : candidates(search)) {
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      const std::string why = dlerror();
      if (why.starts_with(file + ": cannot open shared object file")) continue;
      if (refusal.empty()) refusal = fmt::format("{} does not load: {}", file, why);
      if (chosen) break;
    } else if (void* address = find(symbol)) {
      path_ = file_holding(address);
      return;
    }
  }
  if (!refusal.empty()) throw Error(refusal);
  throw Error(fmt::format("{} was not found", join(search.names, " or ")));
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

void* SharedLibrary::require(const char* symbol) const {
  if (void* address = find(symbol)) return address;
  throw Error(fmt::format("{} has no {}; install a newer version", path_, symbol));
}

int64_t SharedLibrary::file_size() const {
  struct stat file {};
  return stat(path_.c_str(), &file) == 0 ? file.st_size : 0;
}

std::string SharedLibrary::file_version() const {
  const size_t suffix = path_.rfind(".so.");
  return suffix == std::string::npos ? "" : path_.substr(suffix + 4);
}

LibrarySearch SharedLibrary::beside(const std::vector<std::string>& names) const {
  const std::string folder = path_.substr(0, path_.rfind('/') + 1);
  LibrarySearch search;
  for (const auto& name : names) search.names.push_back(folder + name);
  search.names.insert(search.names.end(), names.begin(), names.end());
  return search;
}

void SharedLibrary::preload_neighbour(const std::string& name) const {
  dlopen(beside({name}).names[0].c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace gemmsmith
