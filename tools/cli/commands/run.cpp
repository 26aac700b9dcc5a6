// gemmsmith run: runs a program on a database's winners.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <limits>

#include "base/text.h"
#include "solutiondb/store.h"
#include "tools/cli/command.h"
#include "tools/cli/program/preloaded_run.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

class Run final : public Command, public TakesProgram {
 public:
  explicit Run(CLI::App& app)
      : Command(app, "Run the program after -- on a database's winners",
                "gemmsmith run --db app.db --compare -- python train.py") {
    app.add_option("--db", database_, "The database")->required();
    app.add_option("--math", math_,
                   "With split, FP32 may run on tensor cores, and with emulate FP64 on INT8 ones too; by "
                   "default GEMMSMITH_MATH, else ieee")
        ->check(one_of<Math>());
    CLI::Option* compare =
        app.add_flag("--compare", compare_, "Then run it without gemmsmith, and compare the times");
    app.add_option("--repeat", repeat_, "Run this many such pairs, and compare the fastest of each kind")
        ->check(CLI::Range(1, 1000))
        ->needs(compare);
  }

  int run() override {
    require_program();
    // The drop-in would only warn of a bad database, and let the program run on without it.
    Store::open_for_reading(database_);
    return (compare_ ? compare() : run_tuned()).pass_on();
  }

 private:
  [[nodiscard]] Ending run_tuned() const {
    Variables variables{{"GEMMSMITH_DB", std::filesystem::absolute(database_)}};
    if (!math_.empty()) variables["GEMMSMITH_MATH"] = math_;
    return PreloadedRun(database_).run(program, variables);
  }

  /// Ours runs first, so cold caches count against us, and never pass for a gain.
  [[nodiscard]] Ending compare() const {
    double tuned = std::numeric_limits<double>::infinity(), plain = tuned;
    const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (input_start < 0 && errno == ESPIPE && isatty(STDIN_FILENO) == 0) {
      say("standard input is a pipe, which only the first run can read; if the program reads it, the "
          "comparison is false, so redirect it from a file");
    }
    for (int pair = 0; pair < repeat_; ++pair) {
      for (const bool is_tuned : {true, false}) {
        if (!is_tuned) say("running it again, without gemmsmith");
        if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
        const Ending ending =
            is_tuned ? run_tuned() : run_program(program, {{"LD_PRELOAD", other_preloads()}});
        if (ending.status != 0 || ending.told_to_stop || ending.interrupted) {
          say(fmt::format("the run {} gemmsmith failed or was stopped, so there is no comparison",
                          is_tuned ? "with" : "without"));
          return ending;
        }
        double& fastest = is_tuned ? tuned : plain;
        fastest = std::min(fastest, ending.seconds);
      }
    }
    say(fmt::format("{} without gemmsmith and {} with it: a speed-up of {:.2f}x, start-up included ({})",
                    human_duration(plain), human_duration(tuned), plain / tuned,
                    repeat_ == 1 ? "one run each; --repeat 3 evens out cold caches and noise"
                                 : fmt::format("the fastest of {} runs each", repeat_)));
    return {};
  }

  std::string database_, math_;
  bool compare_ = false;
  int repeat_ = 1;
};

}  // namespace

std::unique_ptr<Command> run_command(CLI::App& app) { return std::make_unique<Run>(app); }

}  // namespace gemmsmith::cli
