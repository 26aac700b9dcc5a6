#include "solutiondb/text/text_form.h"
#include "tools/cli/command.h"
#include "tools/cli/db/output_files.h"

namespace gemmsmith::cli {
namespace {

class DbExport : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"db export", "Write winners and workloads as sorted text, for review and version control",
            "gemmsmith db export app.db app.txt"};
  }

  std::vector<Flag> flags() override {
    return {{"IN", &input_, "The database", true},
            {"TEXT", &output_, "The file to write, or - for standard output", true}};
  }

  int run() override {
    write_text(output_, text::export_text(contents_of(input_, Extent::workloads)), text::kMagic.size());
    return 0;
  }

 private:
  std::string input_, output_;
};

}  // namespace

std::unique_ptr<Command> db_export_command() { return std::make_unique<DbExport>(); }

}  // namespace gemmsmith::cli
