#include "tools/cli/terminal.h"

#include <fmt/core.h>

#include <mutex>

#include "base/host.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace gemmsmith::cli {
namespace {

template <int kDescriptor>
ssize_t write_printable(void* /*cookie*/, const char* bytes, size_t size) {
  static const bool kTakesEscapes = is_terminal(kDescriptor);
  std::string shown;
  for (std::string_view rest(bytes, size); !rest.empty();) {
    size_t length = rest[0] == '\n' || rest[0] == '\t' ? 1 : 0;
    for (const std::string_view own : {"\033[1m", "\033[0m", "\r\033[K"}) {
      if (kTakesEscapes && rest.starts_with(own)) length = own.size();
    }
    const std::string_view piece = rest.substr(0, length > 0 ? length : rest.find_first_of("\n\t\r\033", 1));
    shown += length > 0 ? std::string(piece) : printable(piece);
    rest.remove_prefix(piece.size());
  }
  const bool failed = dprintf(kDescriptor, "%s", shown.c_str()) < 0;
  // A message that nobody can read must not stop the work that it is about.
  return failed && kDescriptor != STDERR_FILENO ? 0 : static_cast<ssize_t>(size);
}

}  // namespace

void keep_output_printable() {
  stdout = fopencookie(nullptr, "w", {.write = write_printable<STDOUT_FILENO>});
  stderr = fopencookie(nullptr, "w", {.write = write_printable<STDERR_FILENO>});
  // Unbuffered, so that no character or escape arrives in two parts.
  for (std::FILE* stream : {stdout, stderr}) std::setvbuf(stream, nullptr, _IONBF, 0);
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

std::string bold(const std::string& text) {
  return is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty() ? "\033[1m" + text + "\033[0m" : text;
}

void show_progress(std::string_view line) {
  static const double kPeriodSeconds = is_terminal(STDERR_FILENO) ? 0.1 : 5;
  static std::mutex mutex;
  static Stopwatch since_shown;
  const std::scoped_lock lock(mutex);
  if (since_shown.seconds() < kPeriodSeconds) return;
  since_shown = {};
  clear_progress();
  fmt::print(stderr, "{}{}", line, is_terminal(STDERR_FILENO) ? "" : "\n");
}

void clear_progress() {
  if (is_terminal(STDERR_FILENO)) std::fputs("\r\033[K", stderr);
}

}  // namespace gemmsmith::cli
