#include "solutiondb/text/text_form.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {
namespace {

class DbExport : public Command {
 public:
  explicit DbExport(CLI::App& app)
      : Command(app, "Write winners and workloads as sorted text, for review and version control",
                "gemmsmith db export app.db app.txt") {
    app.add_option("IN", input_, "The database")->required();
    app.add_option("TEXT", output_, "The file to write, or - for standard output")->required();
  }

  int run() override {
    const Contents contents = contents_of(input_, Extent::workloads);
    write_text(output_, text::export_text(contents), text::kMagic.size());
    warn_of_folding(contents);
    return 0;
  }

 private:
  std::string input_, output_;
};

}  // namespace

std::unique_ptr<Command> db_export_command(CLI::App& app) { return std::make_unique<DbExport>(app); }

}  // namespace gemmsmith::cli
