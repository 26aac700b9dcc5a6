// gemmsmith bench: fresh timings of what a database serves, beside the vendor's library.

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "tools/cli/evaluating.h"
#include "tools/cli/flags.h"
#include "tools/cli/scoreboard.h"
#include "tools/cli/units.h"
#include "tuner/measure/floor.h"
#include "tuner/upkeep/pinning.h"

namespace gemmsmith::cli {
namespace {

bool is_database(const std::string& path) {
  std::error_code absent;
  std::string start;
  if (std::filesystem::is_regular_file(path, absent)) std::getline(std::ifstream(path), start, '\0');
  return start == "SQLite format 3";
}

/// Rows go out as they come, so an interrupted run keeps what it measured.
class CsvFile {
 public:
  CsvFile(std::string path, std::vector<std::string> labels)
      : path_(std::move(path)), labels_(std::move(labels)), file_(path_) {
    if (!file_) throw InputError(failure());
    std::string header =
        "op,type,trans_a,trans_b,m,n,k,batch,calls,match,kernel,time_us,vendor_us,vendor_best_us,error,"
        "vendor_error,redone,spread,gflops,vendor_gflops,floor_us,math,out_type,side,uplo,diag,lda,ldb,ldc,"
        "ldd,stride_a,stride_b,stride_c,stride_d,batch_kind,bias,beta,workload";
    for (const std::string& label : labels_) header += "," + csv_cell("recorded_gflops " + label);
    // New columns go last, for readers that count.
    write(header +
          ",type_b,compute,scale_a,scale_b,activation,aux,gram,groups,ratio_spread,dropin,dropin_us");
  }

  void add(const std::string& workload, const Score& score, Math math, const Evaluation& result) {
    const Problem& p = score.problem;
    const OpInfo& op = info_of(p.op);
    const auto number = [](std::optional<double> value) {
      return value ? fmt::format("{:.6g}", *value) : "";
    };
    const auto if_timed = [&](double value) { return result.timing ? number(value) : ""; };
    const auto word = [](bool applies, auto value) { return applies ? name_of(value) : ""; };
    std::vector<std::string> cells{
        fmt::format("{},{},{},{},{},{},{},{},{},{}", name_of(p.op), name_of(p.type), name_of(p.trans_a),
                    name_of(p.trans_b), p.m, p.n, p.k, p.batch, score.calls, name_of(result.match)),
        csv_cell(result.kernel),
        if_timed(score.time_us),
        number(result.vendor_us),
        number(result.vendor_best_us),
        if_timed(result.verdict.error),
        number(result.vendor_error),
        if_timed(result.verdict.redone),
        if_timed(result.timing.value_or(Timing{}).spread),
        if_timed(gflops(p, score.time_us)),
        result.vendor_us ? number(gflops(p, *result.vendor_us)) : "",
        number(score.floor_us),
        fmt::format("{},{},{},{},{},{},{},{}", name_of(math), name_of(p.out_type),
                    word(op.uses_side(), p.side), word(op.uses_uplo(), p.uplo), word(op.uses_diag(), p.diag),
                    p.lda, p.ldb, p.ldc),
        fmt::format("{},{},{},{},{},{},{:d},{:d}", p.ldd, p.stride_a, p.stride_b, p.stride_c, p.stride_d,
                    name_of(p.batch_kind), p.bias, !p.beta_zero),
        csv_cell(workload)};
    std::ranges::move(recorded_cells(score.recorded, labels_), std::back_inserter(cells));
    cells.insert(cells.end(), {fmt::format("{},{},{},{},{},{:d},{:d},{}", name_of(p.type_b.value_or(p.type)),
                                           name_of(p.compute), name_of(p.scale_a), name_of(p.scale_b),
                                           name_of(p.activation), p.aux, p.gram, p.groups),
                               if_timed(score.spread), result.fate ? std::string(name_of(*result.fate)) : "",
                               number(result.dropin_us)});
    write(join(cells, ","));
  }

 private:
  [[nodiscard]] std::string failure() const {
    return fmt::format("{}: cannot write it: {}", path_, std::strerror(errno));
  }
  void write(const std::string& line) {
    if (!(file_ << line << '\n').flush()) throw Error(failure());
  }

  std::string path_;
  std::vector<std::string> labels_;
  std::ofstream file_;
};

BenchEffort chosen_effort(const Flags& flags) {
  BenchEffort effort{{.samples = 3, .sample_us = 400}, Effort{.samples = 1, .sample_us = 200}};
  if (flags.effort == "quick") effort = {{.samples = 3, .sample_us = 200}};
  if (flags.effort == "thorough")
    effort = {{.samples = 9, .sample_us = 1000}, Effort{.samples = 3, .sample_us = 500}};
  if (!flags.sustain.empty()) {
    // Long enough for the clock to follow each kernel's own power draw.
    constexpr double kLongestSampleUs = 250e3;
    const double total_us = parse_duration(flags.sustain, "--sustain") * 1e6;
    const double samples = std::clamp(std::ceil(total_us / kLongestSampleUs), 3.0, 1e4);
    effort.timing = {static_cast<int>(samples), total_us / samples};
  }
  effort.timing.overlap = flags.overlap;
  effort.timing.retake_if_noisy = true;
  if (effort.screening) effort.screening->overlap = flags.overlap;
  return effort;
}

CsvFile open_csv(const Flags& flags, const std::vector<WorkloadEntry>& entries) {
  if (is_database(flags.csv))
    throw InputError(fmt::format("--csv would overwrite the database {}; name another file", flags.csv));
  for (const std::string& path : flags.input.paths) {
    std::error_code absent;
    if (!std::filesystem::equivalent(path, flags.csv, absent)) continue;
    throw InputError(
        fmt::format("--csv would overwrite {}, which this command reads; name another file", path));
  }
  return {flags.csv, recorded_labels(entries)};
}

int bench_workload(const Workload& workload, Math math, const DeviceInfo& device, const BenchEffort& effort,
                   Evaluator& evaluator, std::optional<CsvFile>& csv) {
  EvaluationLog log(workload.entries.size());
  std::vector<Score> scores;
  double error = 0, vendor_error = 0, redone = 0;  // The largest of each.
  for (const WorkloadEntry& entry : workload.entries) {
    const Evaluation result = evaluator.bench(entry.problem, math, effort);
    log.add(entry.problem, result);
    const Score score{entry.problem,
                      entry.calls,
                      result.timing.value_or(Timing{}).time_us,
                      floor_us(entry.problem, math, device),
                      result.vendor_us,
                      result.vendor_best_us,
                      result.kernel,
                      entry.recorded,
                      result.ratio_spread,
                      result.fate,
                      result.dropin_us};
    if (csv) csv->add(workload.name, score, math, result);
    if (!result.timing) continue;
    scores.push_back(score);
    error = std::max(error, result.verdict.error);
    vendor_error = std::max(vendor_error, result.vendor_error.value_or(0));
    redone = std::max(redone, result.verdict.redone);
  }

  fmt::print("\n{}, {}\n", printable(workload.name), log.text());
  if (scores.empty()) return log.exit_status();
  constexpr size_t kShortList = 40, kHeaviest = 10;
  const bool whole = scores.size() <= kShortList || !recorded_labels(scores).empty();
  print_scores(scores, whole ? scores.size() : kHeaviest);
  fmt::print("Largest error against FP64: {:.1e}", error);
  if (vendor_error > 0) fmt::print(" (the vendor's: {:.1e})", vendor_error);
  if (math != Math::ieee) fmt::print(". Largest share redone exactly: {:.2f}%", 100 * redone);
  fmt::print(".\n");
  if (const std::string warning = noise_warning(scores); !warning.empty()) fmt::print("{}\n", warning);
  return log.exit_status();
}

}  // namespace

int bench_command(const Flags& flags) {
  const BenchEffort effort = chosen_effort(flags);
  const Math math = from_name<Math>(flags.math).value_or(Math::ieee);
  std::vector<Workload> workloads = only_supported(flags.input.workloads());
  OpenDatabase database(flags);
  if (flags.kernel.empty()) workloads = database.within_reach(workloads);
  std::vector<WorkloadEntry> entries;
  for (const Workload& workload : workloads)
    entries.insert(entries.end(), workload.entries.begin(), workload.entries.end());
  const DeviceInfo& device = database.device->info();
  if (!flags.kernel.empty()) pin_kernel(flags.kernel, math, entries, device, database.catalogs);
  std::optional<CsvFile> csv;
  if (!flags.csv.empty()) csv = open_csv(flags, entries);
  Evaluator evaluator = database.evaluator();
  const Vendor* vendor = evaluator.vendor();
  fmt::print("{}, math {}, {} data{}, against {}\n", device.model, name_of(math), flags.data,
             flags.overlap ? ", calls overlapping" : "",
             vendor == nullptr ? "nothing: no vendor library is installed" : vendor->version());
  if (vendor != nullptr && !vendor->handicap().empty()) fmt::print("Warning: {}\n", vendor->handicap());
  int status = 0;
  for (const Workload& workload : workloads)
    status |= bench_workload(workload, math, device, effort, evaluator, csv);
  return status;
}

}  // namespace gemmsmith::cli
