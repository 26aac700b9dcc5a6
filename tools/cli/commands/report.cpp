#include "tools/report/report.h"

#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

void report_command(Command& command) {
  command.describe("Write one HTML page on what tuning has gained, and where",
                   "gemmsmith report --db app.db -o app.html");
  const std::string& database = command.required("--db", "The database");
  const std::string& output = command.required("-o,--output", "The page to write, or - for standard output");
  command.run = [&] {
    Store store = Store::open_for_reading(database);
    write_text(output, report::page_around(report::page_data(store)), report::kMagic.size());
    if (output != "-") fmt::print("wrote {}; open it in a browser\n", output);
    return 0;
  };
}

}  // namespace gemmsmith::cli
