#include "tools/cli/evaluating.h"

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/library.h"
#include "solutiondb/store.h"
#include "tools/cli/terminal.h"

namespace gemmsmith::cli {
namespace {

std::optional<std::string> why_beyond_first_release(const Problem& p) {
  const bool is_new =
      p.op > Op::trsm || size_of(p.type) == 1 || p.activation != Activation::none || p.aux || p.groups != 0;
  if (!is_new) return std::nullopt;
  return "the first release, which wrote the database, had no such kernels; tune it again";
}

}  // namespace

OpenDatabase::OpenDatabase(const Flags& flags) : distribution(*from_name<Distribution>(flags.data)) {
  const Store store = Store::open_for_reading(flags.database);
  format = store.format();
  device = open_device(flags.device);
  try {
    catalogs = read_catalogs(store, device->info());
  } catch (const NothingTuned& error) {
    throw InputError(error.what());
  }
  compiler = std::make_unique<Compiler>(architecture(device->info().arch));
}

std::vector<Workload> OpenDatabase::within_reach(std::vector<Workload> workloads) const {
  return format == 1 ? only_supported(std::move(workloads), why_beyond_first_release) : workloads;
}

void EvaluationLog::add(const Problem& problem, const Evaluation& evaluation) {
  ++done_;
  if (evaluation.left_to_vendor) {
    ++left_out_;
  } else if (evaluation.verdict.passed) {
    ++(evaluation.match == Match::exact ? exact_ : predicted_);
  } else {
    ++failed_;
    clear_progress();
    fmt::print(stderr, "failed: {}{}: {}\n", describe(problem),
               evaluation.kernel.empty() ? "" : ", by " + printable(evaluation.kernel),
               evaluation.verdict.detail);
  }
  if (done_ == total_) return clear_progress();
  show_progress(fmt::format("{} of {} problems done", done_, total_));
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
