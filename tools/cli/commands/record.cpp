// gemmsmith record: writes the log of a program's calls.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "problems/logs/export.h"
#include "tools/cli/db/output_files.h"
#include "tools/cli/flags.h"
#include "tools/cli/program/preloaded_run.h"

namespace gemmsmith::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLogStart = "rocblas-bench";

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

/// Such as a pipe or a device. Ranks share it, and it holds nothing to lose.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return is_standard_output(path) || fs::is_other(path, ignored);
}

/// Before the program runs, which may take hours.
void require_replaceable_log(const std::string& path) {
  if (is_stream(path)) return;
  if (fs::is_directory(path) || access(fs::absolute(path).parent_path().c_str(), W_OK) != 0)
    throw InputError(fmt::format("{}: cannot write there; give -o a file in a writable folder", path));
  std::string start(kLogStart.size(), '\0');
  if (std::ifstream(path).read(start.data(), std::ssize(start)).gcount() != 0 && start != kLogStart)
    throw InputError(
        fmt::format("{}: it exists, and is not a recorded log; remove it, or give -o another name", path));
}

/// Under a launcher each rank writes a log of its own, such as app.3.log.
std::string with_rank(std::string path) {
  const auto rank = own_rank();
  if (!rank || is_stream(path)) return path;
  const std::string extension = fs::path(path).extension();
  return path.insert(path.size() - extension.size(), fmt::format(".{}", *rank));
}

}  // namespace

int record_command(const Flags& flags) {
  require_program(flags.program);
  const std::string log = with_rank(flags.output);
  require_replaceable_log(log);
  Workload workload;
  PreloadedRun run(is_stream(log) ? "-" : log);
  const Ending ending = run.record(flags.program, workload);
  if (workload.entries.empty()) {
    say(fmt::format("there is nothing to tune, so {} was not written", log));
    return ending.pass_on();
  }
  try {
    write_text(is_standard_output(log) ? "-" : log,
               logs::export_workload(workload, logs::ExportFormat::rocblas_bench), kLogStart.size());
  } catch (const Error&) {
    run.keep_logs();
    throw;
  }
  say(fmt::format("recorded {} in {}", counted(std::ssize(workload.entries), "problem"), log));
  return ending.pass_on();
}

}  // namespace gemmsmith::cli
