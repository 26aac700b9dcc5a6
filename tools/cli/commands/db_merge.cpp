#include <CLI/App.hpp>

#include "solutiondb/contents.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {

void db_merge_command(Command& command) {
  command.describe("Combine databases: measured beats predicted, then newer beats older",
                   "gemmsmith db merge all.db h100.db mi300x.db");
  const std::string& output = command.required("OUT", "The result; what it already holds takes part too");
  auto& inputs = command.make<std::vector<std::string>>();
  command.app.add_option("IN", inputs, "The databases to add, in any order")->required();
  command.run = [&] {
    Contents merged;
    for (const std::string& path : inputs) merge_into(merged, contents_of(path, Extent::everything));

    Store store = Store::open_for_writing(output);
    store.transaction([&] {
      merge_into(merged, contents_of(store, Extent::everything));
      put_contents(store, merged);
    });
    announce_database(output, merged);
    return 0;
  };
}

}  // namespace gemmsmith::cli
