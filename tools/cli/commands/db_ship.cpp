#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {
namespace {

class DbShip : public Command {
 public:
  explicit DbShip(CLI::App& app)
      : Command(app, "Copy only what selection needs: no measurements, workloads or sources",
                "gemmsmith db ship tuning.db app.db") {
    app.add_option("IN", input_, "The tuned database")->required();
    app.add_option("OUT", output_, "The small copy, which picks the same kernels")->required();
  }

  int run() override {
    const Contents contents = contents_of(input_, Extent::selection);
    write_database(output_, contents, std::filesystem::status(input_).permissions());
    fmt::print("{}\n", summary_of(output_, contents));
    return 0;
  }

 private:
  std::string input_, output_;
};

}  // namespace

std::unique_ptr<Command> db_ship_command(CLI::App& app) { return std::make_unique<DbShip>(app); }

}  // namespace gemmsmith::cli
