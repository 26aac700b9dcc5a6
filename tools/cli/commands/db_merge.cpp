#include <fmt/core.h>

#include "solutiondb/contents.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {
namespace {

class DbMerge : public Command {
 public:
  explicit DbMerge(CLI::App& app)
      : Command(app, "Combine databases: measured beats predicted, then newer beats older",
                "gemmsmith db merge all.db h100.db mi300x.db") {
    app.add_option("OUT", output_, "The result; what it already holds takes part too")->required();
    app.add_option("IN", inputs_, "The databases to add, in any order")->required();
  }

  int run() override {
    Contents merged;
    for (const std::string& path : inputs_) merge_into(merged, contents_of(path, Extent::everything));

    Store output = Store::open_for_writing(output_);
    output.transaction([&] {
      merge_into(merged, contents_of(output, Extent::everything));
      put_contents(output, merged);
    });
    warn_of_folding(merged);
    fmt::print("{}\n", summary_of(output_, merged));
    return 0;
  }

 private:
  std::string output_;
  std::vector<std::string> inputs_;
};

}  // namespace

std::unique_ptr<Command> db_merge_command(CLI::App& app) { return std::make_unique<DbMerge>(app); }

}  // namespace gemmsmith::cli
