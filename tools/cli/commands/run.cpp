// gemmsmith run: runs a program on a database's winners.

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <limits>

#include "base/host.h"
#include "solutiondb/store.h"
#include "tools/cli/command.h"
#include "tools/cli/program/preloaded_run.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

Ending run_tuned(const Program& program, const std::string& database, const std::string& math) {
  Variables variables{{"GEMMSMITH_DB", std::filesystem::absolute(database)}};
  if (!math.empty()) variables["GEMMSMITH_MATH"] = math;
  return PreloadedRun(database).run(program, variables);
}

/// Ours runs first, so cold caches count against us, and never pass for a gain.
Ending compare(const Program& program, const std::string& database, const std::string& math, int pairs) {
  double tuned = std::numeric_limits<double>::infinity(), plain = tuned;
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (input_start < 0 && errno == ESPIPE && isatty(STDIN_FILENO) == 0) {
    say("standard input is a pipe, which only the first run can read; if the program reads it, the "
        "comparison is false, so redirect it from a file");
  }
  for (int pair = 0; pair < pairs; ++pair) {
    for (const bool is_tuned : {true, false}) {
      if (!is_tuned) say("running it again, without gemmsmith");
      if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
      const Ending ending = is_tuned ? run_tuned(program, database, math)
                                     : run_program(program, {{"LD_PRELOAD", other_preloads()}});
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
                  pairs == 1 ? "one run each; --repeat 3 evens out cold caches and noise"
                             : fmt::format("the fastest of {} runs each", pairs)));
  return {};
}

}  // namespace

void run_command(Command& command) {
  command.describe("Run the program after -- on a database's winners",
                   "gemmsmith run --db app.db --compare -- python train.py");
  const std::string& database = command.required("--db", "The database");
  const std::string& math =
      command.choice("--math",
                     "With split, FP32 may run on tensor cores, and with emulate FP64 on INT8 ones too; by "
                     "default GEMMSMITH_MATH, else ieee",
                     kSpellings<Math>);
  const bool& compares = command.flag("--compare", "Then run it without gemmsmith, and compare the times");
  int& pairs = command.make<int>(1);
  command.app.add_option("--repeat", pairs, "Run this many such pairs, and compare the fastest of each kind")
      ->check(CLI::Range(1, 1000))
      ->needs("--compare");
  const Program& program = command.program.emplace();
  command.run = [&] {
    require_program(program);
    // The drop-in would only warn of a bad database, and let the program run on without it.
    Store::open_for_reading(database);
    return (compares ? compare(program, database, math, pairs) : run_tuned(program, database, math))
        .pass_on();
  };
}

}  // namespace gemmsmith::cli
