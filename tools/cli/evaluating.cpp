#include "tools/cli/evaluating.h"

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/library.h"
#include "solutiondb/store.h"
#include "tools/cli/terminal.h"

namespace gemmsmith::cli {

void EvaluationFlags::add_to(CLI::App& app, const std::string& math_help) {
  app.add_option("--db", path, "The database")->required();
  app.add_option("--device", device, "cpu, cuda:N or hip:N; by default the first GPU, else the CPU");
  app.add_option("--math", math, math_help)->check(one_of<Math>());
  app.add_option("--data", data, "The random operands; softmax gives batches attention probabilities")
      ->check(one_of<Distribution>())
      ->capture_default_str();
}

OpenDatabase::OpenDatabase(const EvaluationFlags& flags) {
  const Store store = Store::open_for_reading(flags.path);
  device = open_device(flags.device);
  try {
    catalogs = read_catalogs(store, device->info());
  } catch (const NothingTuned& error) {
    throw InputError(error.what());
  }
  compiler = std::make_unique<Compiler>(architecture(device->info().arch));
}

void EvaluationLog::add(const Problem& problem, const Evaluation& evaluation) {
  const bool redraws = is_terminal(stderr);
  const char* const erase_line = redraws ? "\r\x1b[K" : "";
  ++done_;
  if (evaluation.left_to_vendor) {
    ++left_out_;
  } else if (evaluation.verdict.passed) {
    ++(evaluation.match == Match::exact ? exact_ : predicted_);
  } else {
    ++failed_;
    fmt::print(stderr, "{}failed: {}{}: {}\n", erase_line, describe(problem),
               evaluation.kernel.empty() ? "" : ", by " + printable(evaluation.kernel),
               evaluation.verdict.detail);
  }
  if (done_ == total_) {
    fmt::print(stderr, "{}", erase_line);
  } else if (since_shown_.seconds() > (redraws ? 0.2 : 10)) {
    fmt::print(stderr, "{}{} of {} problems done{}", erase_line, done_, total_, redraws ? "" : "\n");
    since_shown_ = {};
  }
}

std::string EvaluationLog::text() const {
  std::vector<std::string> parts;
  for (const auto& [count, what] : {std::pair{exact_, "exact"},
                                    {predicted_, "predicted"},
                                    {left_out_, "left to the vendor library"},
                                    {failed_, "failed"}}) {
    if (count != 0) parts.push_back(fmt::format("{} {}", count, what));
  }
  return fmt::format("{}: {}", counted(static_cast<int64_t>(done_), "problem"), join(parts, ", "));
}

}  // namespace gemmsmith::cli
