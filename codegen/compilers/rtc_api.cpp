#include "codegen/compilers/rtc_api.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace gemmsmith::rtc {

Compiled compile(const Calls& calls, const std::string& source, const std::vector<std::string>& options) {
  Program program = nullptr;
  if (const int status = calls.create(&program, source.c_str(), "kernel.hip", 0, nullptr, nullptr);
      status != 0) {
    return {.log = fmt::format("the source was refused with error {}", status)};
  }
  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    if (get_size(program, &size) != 0 || size == 0) return std::string();
    std::string bytes(size, '\0');
    return get(program, bytes.data()) == 0 ? bytes : std::string();
  };

  std::vector<const char*> words;
  words.reserve(options.size());
  for (const auto& option : options) words.push_back(option.c_str());
  Compiled result;
  if (calls.compile(program, static_cast<int>(words.size()), words.data()) == 0) {
    result.code = fetch(calls.code_size, calls.code);
  }
  result.log = fetch(calls.log_size, calls.log);
  std::erase(result.log, '\0');
  calls.destroy(&program);
  return result;
}

void require_among(const std::vector<std::string>& known, const std::string& arch,
                   const std::string& compiler) {
  if (std::ranges::find(known, arch) != known.end()) return;
  throw InputError(fmt::format("{} cannot compile for {}; install a version that can, or choose one of {}",
                               compiler, arch, join(known, ", ")));
}

}  // namespace gemmsmith::rtc
