#include "tools/report/report.h"

#include <fmt/core.h>

#include "tools/cli/db/output_files.h"
#include "tools/cli/flags.h"

namespace gemmsmith::cli {

int report_command(const Flags& flags) {
  Store store = Store::open_for_reading(flags.database);
  write_text(flags.output, report::page_around(report::page_data(store)), report::kMagic.size());
  if (flags.output != "-") fmt::print("wrote {}; open it in a browser\n", flags.output);
  return 0;
}

}  // namespace gemmsmith::cli
