// gemmsmith bench: fresh timings of what a database serves, beside the vendor's library.

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/evaluating.h"
#include "tools/cli/input.h"
#include "tools/cli/scoreboard.h"
#include "tools/cli/supported.h"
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
      : path_(std::move(path)),
        labels_(std::move(labels)),
        file_(std::fopen(path_.c_str(), "w"), &std::fclose) {
    if (file_ == nullptr) throw InputError(failure());
    std::string header =
        "op,type,trans_a,trans_b,m,n,k,batch,calls,match,kernel,time_us,vendor_us,vendor_best_us,error,"
        "vendor_error,redone,spread,gflops,vendor_gflops,floor_us,math,out_type,side,uplo,diag,lda,ldb,ldc,"
        "ldd,stride_a,stride_b,stride_c,stride_d,batch_kind,bias,beta,workload,type_b,compute,"
        "scale_a,scale_b,activation,aux,gram,groups,ratio_spread,dropin,dropin_us";
    for (const std::string& label : labels_) header += "," + csv_cell("recorded_gflops " + label);
    write(header);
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
        csv_cell(workload),
        fmt::format("{},{},{},{},{},{:d},{:d},{}", name_of(p.type_b.value_or(p.type)), name_of(p.compute),
                    name_of(p.scale_a), name_of(p.scale_b), name_of(p.activation), p.aux, p.gram, p.groups),
        if_timed(score.spread),
        result.fate ? std::string(name_of(*result.fate)) : "",
        number(result.dropin_us)};
    std::ranges::move(recorded_cells(score.recorded, labels_), std::back_inserter(cells));
    write(join(cells, ","));
  }

 private:
  [[nodiscard]] std::string failure() const {
    return fmt::format("{}: cannot write it: {}", path_, std::strerror(errno));
  }
  void write(const std::string& line) {
    if (std::fprintf(file_.get(), "%s\n", line.c_str()) < 0 || std::fflush(file_.get()) != 0)
      throw Error(failure());
  }

  std::string path_;
  std::vector<std::string> labels_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

struct LargestErrors {
  double error = 0, vendor_error = 0, redone = 0;

  void add(const Evaluation& result) {
    error = std::max(error, result.verdict.error);
    vendor_error = std::max(vendor_error, result.vendor_error.value_or(0));
    redone = std::max(redone, result.verdict.redone);
  }
  void print(Math math) const {
    fmt::print("Largest error against FP64: {:.1e}", error);
    if (vendor_error > 0) fmt::print(" (the vendor's: {:.1e})", vendor_error);
    if (math != Math::ieee) fmt::print(". Largest share redone exactly: {:.2f}%", 100 * redone);
    fmt::print(".\n");
  }
};

class Bench final : public Command {
 public:
  explicit Bench(CLI::App& app)
      : Command(app, "Time a database's kernels beside the vendor's library",
                "gemmsmith bench app.log --db app.db --csv app.csv") {
    flags_.add_to(app, "How FP32 and FP64 may be multiplied; by default ieee");
    app.add_option("--csv", csv_path_, "Write a row for each problem to this file");
    app.add_option("--kernel", kernel_,
                   "Run this kernel in place of the winners, on the problems that it can");
    app.add_option("--effort", effort_, "How long to time; quick also leaves out the vendor's best of eight")
        ->check(CLI::IsMember({"quick", "normal", "thorough"}))
        ->capture_default_str();
    app.add_flag("--overlap", overlap_,
                 "Let successive calls overlap where they ask to, ours and the vendor's");
    app.add_option("--sustain", sustain_, "Time each kernel under steady load for this long, such as 2s");
    input_.add_to(app);
  }

  int run() override {
    const BenchEffort effort = chosen_effort();
    const std::vector<Workload> workloads = only_supported(input_.workloads());
    std::vector<WorkloadEntry> entries;
    for (const Workload& workload : workloads) {
      entries.insert(entries.end(), workload.entries.begin(), workload.entries.end());
    }
    OpenDatabase database(flags_);
    math_ = from_name<Math>(flags_.math).value_or(Math::ieee);
    if (!kernel_.empty()) force_kernel(entries, database);
    if (!csv_path_.empty()) open_csv(entries);
    Evaluator evaluator(database.catalogs, database.device, *database.compiler, flags_.distribution());
    const DeviceInfo& device = database.device->info();
    fmt::print("{}, math {}, {} data{}, against {}\n", device.model, name_of(math_), flags_.data,
               overlap_ ? ", calls overlapping" : "",
               evaluator.vendor() == nullptr ? "nothing: no vendor library is installed"
                                             : evaluator.vendor()->version());
    if (const Vendor* vendor = evaluator.vendor(); vendor != nullptr && !vendor->handicap().empty()) {
      fmt::print("Warning: {}\n", vendor->handicap());
    }
    int status = 0;
    for (const Workload& workload : workloads) status |= bench(workload, device, effort, evaluator);
    return status;
  }

 private:
  [[nodiscard]] BenchEffort chosen_effort() const {
    BenchEffort effort{{.samples = 3, .sample_us = 400}, Effort{.samples = 1, .sample_us = 200}};
    if (effort_ == "quick") effort = {{.samples = 3, .sample_us = 200}};
    if (effort_ == "thorough")
      effort = {{.samples = 9, .sample_us = 1000}, Effort{.samples = 3, .sample_us = 500}};
    if (!sustain_.empty()) {
      // Long enough for the clock to follow each kernel's own power draw.
      constexpr double kLongestSampleUs = 250e3;
      const double total_us = parse_duration(sustain_, "--sustain") * 1e6;
      const double samples = std::clamp(std::ceil(total_us / kLongestSampleUs), 3.0, 1e4);
      effort.timing = {static_cast<int>(samples), total_us / samples};
    }
    effort.timing.overlap = overlap_;
    effort.timing.retake_if_noisy = true;
    if (effort.screening) effort.screening->overlap = overlap_;
    return effort;
  }

  void force_kernel(const std::vector<WorkloadEntry>& entries, OpenDatabase& database) {
    std::vector<Problem> problems(entries.size());
    std::ranges::transform(entries, problems.begin(), &WorkloadEntry::problem);
    const Math needed = pin_kernel(kernel_, problems, database.device->info(), database.catalogs);
    if (needed > math_)
      throw InputError(fmt::format("--kernel: {} multiplies {}; add --math {}", kernel_,
                                   needed == Math::split ? "pieces" : "residues", name_of(needed)));
  }

  void open_csv(const std::vector<WorkloadEntry>& entries) {
    if (is_database(csv_path_)) {
      throw InputError(fmt::format("--csv would overwrite the database {}; name another file", csv_path_));
    }
    for (const std::string& path : input_.paths()) {
      std::error_code absent;
      if (!std::filesystem::equivalent(path, csv_path_, absent)) continue;
      throw InputError(
          fmt::format("--csv would overwrite {}, which this command reads; name another file", path));
    }
    csv_.emplace(csv_path_, recorded_labels(entries));
  }

  int bench(const Workload& workload, const DeviceInfo& device, const BenchEffort& effort,
            Evaluator& evaluator) {
    EvaluationLog log(workload.entries.size());
    std::vector<Score> scores;
    LargestErrors accuracy;
    for (const WorkloadEntry& entry : workload.entries) {
      const Evaluation result = evaluator.bench(entry.problem, math_, effort);
      log.add(entry.problem, result);
      const Score score{entry.problem,
                        entry.calls,
                        result.timing.value_or(Timing{}).time_us,
                        floor_us(entry.problem, math_, device),
                        result.vendor_us,
                        result.vendor_best_us,
                        result.kernel,
                        entry.recorded,
                        result.ratio_spread,
                        result.fate,
                        result.dropin_us};
      if (csv_) csv_->add(workload.name, score, math_, result);
      if (!result.timing) continue;
      scores.push_back(score);
      accuracy.add(result);
    }

    fmt::print("\n{}, {}\n", printable(workload.name), log.text());
    if (!scores.empty()) {
      constexpr size_t kShortList = 40, kHeaviest = 10;
      const bool whole = scores.size() <= kShortList || !recorded_labels(scores).empty();
      print_heaviest(scores, whole ? scores.size() : kHeaviest);
      fmt::print("\n");
      print_summary(scores);
      accuracy.print(math_);
      if (const std::string warning = noise_warning(scores); !warning.empty()) fmt::print("{}\n", warning);
    }
    std::fflush(stdout);
    return log.exit_status();
  }

  Input input_;
  EvaluationFlags flags_;
  std::string csv_path_, kernel_, effort_ = "normal", sustain_;
  bool overlap_ = false;
  Math math_ = Math::ieee;
  std::optional<CsvFile> csv_;
};

}  // namespace

std::unique_ptr<Command> bench_command(CLI::App& app) { return std::make_unique<Bench>(app); }

}  // namespace gemmsmith::cli
