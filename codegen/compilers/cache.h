// Compiled kernels on disk, in GEMMSMITH_CACHE or else the user's cache folder.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codegen/compilers/toolchain.h"

namespace gemmsmith {

/// 128 bits, in hexadecimal.
std::string content_hash(std::string_view bytes);

/// Threads and processes may share it. It only saves time, so nothing here fails: a damaged entry is a miss,
/// and a folder that cannot be written stays empty.
class CompileCache {
 public:
  CompileCache();
  [[nodiscard]] std::optional<Compiled> find(const std::string& id) const;
  void add(const std::string& id, const Compiled& compiled) const;

 private:
  std::string folder_;  ///< Empty for a user with no cache folder.
};

}  // namespace gemmsmith
