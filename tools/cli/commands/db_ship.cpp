#include "tools/cli/arguments.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

int db_ship_command(const Arguments& args) {
  const Contents contents = contents_of(args.database, Extent::selection);
  write_database(args.output, contents, std::filesystem::status(args.database).permissions());
  return 0;
}

}  // namespace gemmsmith::cli
