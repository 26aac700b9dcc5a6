#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {
namespace {

class DbShip : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"db ship", "Copy only what selection needs: no measurements, workloads or sources",
            "gemmsmith db ship tuning.db app.db"};
  }

  std::vector<Flag> flags() override {
    return {{"IN", &input_, "The tuned database", true},
            {"OUT", &output_, "The small copy, which picks the same kernels", true}};
  }

  int run() override {
    const Contents contents = contents_of(input_, Extent::selection);
    write_database(output_, contents);
    fmt::print("{}\n", summary_of(output_, contents));
    return 0;
  }

 private:
  std::string input_, output_;
};

}  // namespace

std::unique_ptr<Command> db_ship_command() { return std::make_unique<DbShip>(); }

}  // namespace gemmsmith::cli
