// gemmsmith record: writes the log of a program's calls.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "problems/logs/export.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"
#include "tools/cli/program/preloaded_run.h"

namespace gemmsmith::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLogStart = "rocblas-bench";

/// Before the program runs, which may take hours.
void require_replaceable_log(const std::string& path) {
  if (path == "-") return;
  if (fs::is_directory(path) || access(fs::absolute(path).parent_path().c_str(), W_OK) != 0)
    throw InputError(fmt::format("{}: cannot write there; give -o a file in a writable folder", path));
  std::string first_word;
  if (fs::is_regular_file(path) && std::ifstream(path) >> first_word && first_word != kLogStart)
    throw InputError(
        fmt::format("{}: it exists, and is not a recorded log; remove it, or give -o another name", path));
}

class Record final : public Command, public TakesProgram {
 public:
  explicit Record(CLI::App& app)
      : Command(app, "Run the program after --, and log the BLAS calls of all its processes",
                "gemmsmith record -o app.log -- python train.py") {
    app.add_option("-o,--output", output_, "The log to write")->required();
  }

  int run() override {
    require_program();
    if (const auto rank = own_rank(); rank && output_ != "-") {
      const std::string extension = fs::path(output_).extension();
      output_.insert(output_.size() - extension.size(), fmt::format(".{}", *rank));
    }
    require_replaceable_log(output_);
    Workload workload;
    const Ending ending = PreloadedRun(output_).record(program, workload);
    if (workload.entries.empty()) {
      say(fmt::format("there is nothing to tune, so {} was not written", output_));
    } else {
      write_text(output_, logs::export_workload(workload, logs::ExportFormat::rocblas_bench),
                 kLogStart.size());
      say(fmt::format("recorded {} in {}", counted(std::ssize(workload.entries), "problem"), output_));
    }
    return ending.pass_on();
  }

 private:
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> record_command(CLI::App& app) { return std::make_unique<Record>(app); }

}  // namespace gemmsmith::cli
