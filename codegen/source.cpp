// Splices kernel files into one translation unit.
#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "codegen/generator.h"

namespace gemmsmith {

using Files = std::map<std::string_view, std::string_view>;
const Files& kernel_files();  // Embedded by the build.

namespace {

/// Appends a file, with its includes in place. Its text is taken out of `files`, so each goes in once.
void splice(std::string_view file, Files& files, std::string& source) {
  constexpr std::string_view kInclude = "#include \"";
  const auto found = files.find(file);
  if (found == files.end()) throw Error(fmt::format("the kernel file {} is not part of this build", file));
  for (std::string_view text = std::exchange(found->second, ""); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.starts_with(kInclude)) {
      const std::string_view rest = line.substr(kInclude.size());
      splice(rest.substr(0, rest.find('"')), files, source);
    } else if (line != "#pragma once") {
      source.append(line).push_back('\n');
    }
  }
}

}  // namespace

std::string assemble_source(const std::string& prologue, std::string_view file, const Architecture& arch,
                            const Files& more_files) {
  const auto version_on = [&arch](Platform platform) { return arch.platform == platform ? arch.version : 0; };
  std::string source = fmt::format(
      "#define TARGET_SM {}\n#define TARGET_GFX {:#x}\n#define TARGET_CPU {}\n#define WAVE_SIZE {}\n{}\n",
      version_on(Platform::cuda), version_on(Platform::hip), version_on(Platform::cpu), arch.wave, prologue);
  Files files = more_files;
  files.insert(kernel_files().begin(), kernel_files().end());
  splice(file, files, source);
  return source;
}

}  // namespace gemmsmith
