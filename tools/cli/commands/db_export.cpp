#include "solutiondb/text/text_form.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

void db_export_command(Command& command) {
  command.describe("Write winners and workloads as sorted text, for review and version control",
                   "gemmsmith db export app.db app.txt");
  const std::string& input = command.required("IN", "The database");
  const std::string& output = command.required("TEXT", "The file to write, or - for standard output");
  command.run = [&] {
    const Contents contents = contents_of(input, Extent::workloads);
    write_text(output, text::export_text(contents), text::kMagic.size());
    warn_of_folding(contents);
    return 0;
  };
}

}  // namespace gemmsmith::cli
