// gemmsmith run: runs a program on a database's winners.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <limits>

#include "base/host.h"
#include "solutiondb/store.h"
#include "tools/cli/flags.h"
#include "tools/cli/program/preloaded_run.h"
#include "tools/cli/units.h"

namespace gemmsmith::cli {
namespace {

Variables variables_of(const Flags& flags) {
  Variables variables{{"GEMMSMITH_DB", std::filesystem::absolute(flags.database)}};
  if (!flags.math.empty()) variables["GEMMSMITH_MATH"] = flags.math;
  return variables;
}

/// Ours runs first, so cold caches count against us, and never pass for a gain.
Ending compare(const Flags& flags) {
  double tuned = std::numeric_limits<double>::infinity(), plain = tuned;
  int64_t served = 0;
  const auto run_tuned = [&] {
    PreloadedRun run(flags.database);
    const Ending ending = run.run(flags.program, variables_of(flags));
    served += run.served();
    return ending;
  };
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (input_start < 0 && errno == ESPIPE && isatty(STDIN_FILENO) == 0) {
    say("standard input is a pipe, which only the first run can read; if the program reads it, the "
        "comparison is false, so redirect it from a file");
  }
  for (int pair = 0; pair < flags.repeat; ++pair) {
    for (const bool is_tuned : {true, false}) {
      if (!is_tuned) say("running it again, without gemmsmith");
      if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
      const Ending ending =
          is_tuned ? run_tuned() : run_program(flags.program, {{"LD_PRELOAD", other_preloads()}});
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
                  flags.repeat == 1 ? "one run each; --repeat 3 evens out cold caches and noise"
                                    : fmt::format("the fastest of {} runs each", flags.repeat)));
  if (served == 0) say("no call was served, so any gain is noise");
  return {};
}

}  // namespace

int run_command(const Flags& flags) {
  require_program(flags.program);
  // The drop-in would only warn of a bad database, and let the program run on without it.
  Store::open_for_reading(flags.database);
  if (flags.compare) return compare(flags).pass_on();
  const Ending ending = PreloadedRun(flags.database).run(flags.program, variables_of(flags));
  return ending.pass_on();
}

}  // namespace gemmsmith::cli
