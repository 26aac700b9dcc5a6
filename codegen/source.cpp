// Splices kernel files into one translation unit.
#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "codegen/generator.h"

namespace gemmsmith {

using Files = std::map<std::string_view, std::string_view>;
const Files& kernel_files();  // Embedded by the build.

namespace {

class Splicer {
 public:
  explicit Splicer(const Files& more_files) : more_files_(more_files) {}

  void append(std::string_view file, std::string& source) {
    if (!included_.insert(file).second) return;
    constexpr std::string_view kInclude = "#include \"";
    for (std::string_view text = text_of(file); !text.empty();) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      if (line.starts_with(kInclude)) {
        const std::string_view rest = line.substr(kInclude.size());
        append(rest.substr(0, rest.find('"')), source);
      } else if (line != "#pragma once") {
        source.append(line).push_back('\n');
      }
    }
  }

 private:
  [[nodiscard]] std::string_view text_of(std::string_view file) const {
    for (const Files* files : {&more_files_, &kernel_files()}) {
      if (const auto found = files->find(file); found != files->end()) return found->second;
    }
    throw Error(fmt::format("the kernel file {} is not part of this build", file));
  }

  const Files& more_files_;
  std::set<std::string_view> included_;
};

}  // namespace

std::string assemble_source(const std::string& prologue, std::string_view file, const Architecture& arch,
                            const Files& more_files) {
  const auto version_on = [&arch](Platform platform) { return arch.platform == platform ? arch.version : 0; };
  std::string source = fmt::format(
      "#define TARGET_SM {}\n#define TARGET_GFX {:#x}\n#define TARGET_CPU {}\n#define WAVE_SIZE {}\n{}\n",
      version_on(Platform::cuda), version_on(Platform::hip), version_on(Platform::cpu), arch.wave, prologue);
  Splicer(more_files).append(file, source);
  return source;
}

}  // namespace gemmsmith
