#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <sstream>
#include <system_error>

#include "base/text.h"
#include "solutiondb/text/text_form.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"
#include "tools/cli/db/recompile.h"

namespace gemmsmith::cli {
namespace {

std::string read_all(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!file)
    throw InputError(
        fmt::format("{}: cannot be read ({}); check the name", path, std::generic_category().message(errno)));
  std::ostringstream text;
  text << (path == "-" ? std::cin.rdbuf() : file.rdbuf());
  return text.str();
}

class DbImport : public Command {
 public:
  explicit DbImport(CLI::App& app)
      : Command(app, "Make a database of an export by compiling its kernels; no GPU is needed",
                "gemmsmith db import solutiondb/tuned/h100.txt h100.db") {
    app.add_option("TEXT", input_, "What `db export` wrote, or - for standard input")->required();
    app.add_option("OUT", output_, "The database to make")->required();
  }

  int run() override {
    Contents contents = text::parse_text(read_all(input_), input_);
    require_replaceable_database(output_);

    bool complete = true;
    for (Contents::OfDevice& part : contents.devices) {
      fmt::print(stderr, "compiling {} for {}\n", counted(std::ssize(kernels_of(part.catalog)), "kernel"),
                 printable(part.catalog.device.arch));
      Recompiled result = recompile(part.catalog);
      if (result.demoted > 0) {
        fmt::print(stderr,
                   "{} became predicted, as the compiler or the kernels have changed; `gemmsmith tune` "
                   "measures them again\n",
                   counted(result.demoted, "winner"));
      }
      for (const auto& [reason, rows] : result.lost)
        fmt::print(stderr, "left out {}: {}\n", counted(rows, "row"), printable(reason));
      complete = complete && result.lost.empty();
      part.catalog = std::move(result.catalog);
    }
    write_database(output_, contents);
    fmt::print("{}\n", summary_of(output_, contents));
    return complete ? 0 : 1;
  }

 private:
  std::string input_, output_;
};

}  // namespace

std::unique_ptr<Command> db_import_command(CLI::App& app) { return std::make_unique<DbImport>(app); }

}  // namespace gemmsmith::cli
