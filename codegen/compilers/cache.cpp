// An entry is the hash of the rest, the compiler's log, a zero byte, and the code.
#include "codegen/compilers/cache.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/files.h"
#include "base/host.h"

namespace gemmsmith {

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

CompileCache::CompileCache() : folder_(environment("GEMMSMITH_CACHE")) {
  if (folder_.empty()) folder_ = user_cache_folder();
  if (!folder_.empty()) folder_ += "/kernels/";
}

std::optional<Compiled> CompileCache::find(const std::string& id) const {
  constexpr size_t kHashDigits = 32;
  const std::string entry = folder_.empty() ? "" : file_bytes(folder_ + id);
  if (entry.size() <= kHashDigits) return std::nullopt;
  const std::string rest = entry.substr(kHashDigits);
  if (!entry.starts_with(content_hash(rest))) return std::nullopt;
  const size_t log_end = rest.find('\0');
  return Compiled{.code = rest.substr(log_end + 1), .log = rest.substr(0, log_end)};
}

void CompileCache::add(const std::string& id, const Compiled& compiled) const {
  if (folder_.empty()) return;
  const std::string rest = compiled.log.substr(0, compiled.log.find('\0')) + '\0' + compiled.code;
  publish_file(folder_ + id, content_hash(rest) + rest);
}

}  // namespace gemmsmith
