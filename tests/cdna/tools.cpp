#include "tests/cdna/tools.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/host.h"
#include "base/processes/process.h"
#include "base/text.h"

namespace gemmsmith::cdna {

std::string llvm_tool(const std::string& name, int oldest) {
  constexpr int kNewestTried = 22;
  const std::string path = environment("PATH");
  for (int release = kNewestTried; release >= oldest; --release) {
    for (const std::string_view folder : split(path, ':')) {
      std::string file = fmt::format("{}/{}-{}", folder, name, release);
      if (std::filesystem::exists(file)) return file;
    }
  }
  return "";
}

void run_tool(const std::vector<std::string>& command) {
  Process process(command);
  if (!process.wait())
    throw Error(fmt::format("{} {}:\n{}", join(command, " "), process.ending(), process.output()));
}

}  // namespace gemmsmith::cdna
