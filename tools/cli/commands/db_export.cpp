#include "solutiondb/text/text_form.h"
#include "tools/cli/arguments.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

int db_export_command(const Arguments& args) {
  const Contents contents = contents_of(args.database, Extent::workloads);
  write_text(args.output, text::export_text(contents), text::kMagic.size());
  warn_of_folding(contents);
  return 0;
}

}  // namespace gemmsmith::cli
