#include "tools/cli/terminal.h"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace gemmsmith::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0 && variable("TERM") != "dumb"; }

std::string bold(const std::string& text, std::FILE* stream) {
  return is_terminal(stream) && variable("NO_COLOR").empty() ? "\033[1m" + text + "\033[0m" : text;
}

}  // namespace gemmsmith::cli
