// Splices kernel files into one translation unit.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "codegen/generator.h"

namespace gemmsmith {

using Files = std::map<std::string_view, std::string_view>;
const Files& kernel_files();  // Embedded by the build.

namespace {

/// Follows a file's conditionals, and leaves out what is under `#if WITH_FEATURE` unless the prologue defines
/// that macro. A kernel without a feature then neither compiles its code, nor changes its identity with it.
class FeatureFilter {
 public:
  explicit FeatureFilter(std::string_view prologue) : prologue_(prologue) {}

  bool keeps(std::string_view line) {
    if (line.starts_with("#if")) {
      const bool lacked =
          line.starts_with("#if WITH_") && !contains(prologue_, fmt::format("#define {} ", line.substr(4)));
      open_.push_back(lacked ? Branch::left_out : Branch::ordinary);
    }
    const bool is_else = line.starts_with("#else"), is_end = line.starts_with("#endif");
    const bool delimits_feature = (is_else || is_end) && open_.back() != Branch::ordinary;
    const bool kept = !delimits_feature && std::ranges::count(open_, Branch::left_out) == 0;
    if (is_else && delimits_feature) open_.back() = Branch::alternative;
    if (is_end) open_.pop_back();
    return kept;
  }

 private:
  enum class Branch : uint8_t { ordinary, left_out, alternative };

  std::string_view prologue_;
  std::vector<Branch> open_;
};

/// Appends a file, with its includes in place. Its text is taken out of `files`, so each goes in once.
void splice(std::string_view file, std::string_view prologue, Files& files, std::string& source) {
  constexpr std::string_view kInclude = "#include \"";
  const auto found = files.find(file);
  if (found == files.end()) throw Error(fmt::format("the kernel file {} is not part of this build", file));
  FeatureFilter filter(prologue);
  for (std::string_view text = std::exchange(found->second, ""); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!filter.keeps(line) || line == "#pragma once") continue;
    if (line.starts_with(kInclude)) {
      const std::string_view rest = line.substr(kInclude.size());
      splice(rest.substr(0, rest.find('"')), prologue, files, source);
    } else {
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
  splice(file, prologue, files, source);
  return source;
}

}  // namespace gemmsmith
