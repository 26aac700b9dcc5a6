#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

void db_ship_command(Command& command) {
  command.describe("Copy only what selection needs: no measurements, workloads or sources",
                   "gemmsmith db ship tuning.db app.db");
  const std::string& input = command.required("IN", "The tuned database");
  const std::string& output = command.required("OUT", "The small copy, which picks the same kernels");
  command.run = [&] {
    const Contents contents = contents_of(input, Extent::selection);
    write_database(output, contents, std::filesystem::status(input).permissions());
    return 0;
  };
}

}  // namespace gemmsmith::cli
