#include "tools/report/report.h"

#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {
namespace {

class Report : public Command {
 public:
  explicit Report(CLI::App& app)
      : Command(app, "Write one HTML page on what tuning has gained, and where",
                "gemmsmith report --db app.db -o app.html") {
    app.add_option("--db", database_, "The database")->required();
    app.add_option("-o,--output", output_, "The page to write, or - for standard output")->required();
  }

  int run() override {
    Store store = Store::open_for_reading(database_);
    write_text(output_, report::page_around(report::page_data(store)), report::kMagic.size());
    if (output_ != "-") fmt::print("wrote {}; open it in a browser\n", output_);
    return 0;
  }

 private:
  std::string database_, output_;
};

}  // namespace

std::unique_ptr<Command> report_command(CLI::App& app) { return std::make_unique<Report>(app); }

}  // namespace gemmsmith::cli
