#include "solutiondb/contents.h"
#include "tools/cli/arguments.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

int db_merge_command(const Arguments& args) {
  Contents merged;
  for (const std::string& path : args.databases) merge_into(merged, contents_of(path, Extent::everything));

  Store store = Store::open_for_writing(args.output);
  store.transaction([&] {
    merge_into(merged, contents_of(store, Extent::everything));
    put_contents(store, merged);
  });
  announce_database(args.output, merged);
  return 0;
}

}  // namespace gemmsmith::cli
