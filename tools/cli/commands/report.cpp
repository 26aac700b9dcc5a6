#include "tools/report/report.h"

#include <fmt/core.h>

#include "tools/cli/arguments.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

int report_command(const Arguments& args) {
  Store store = Store::open_for_reading(args.database);
  write_text(args.output, report::page_around(report::page_data(store)), report::kMagic.size());
  if (args.output != "-") fmt::print("wrote {}; open it in a browser\n", args.output);
  return 0;
}

}  // namespace gemmsmith::cli
