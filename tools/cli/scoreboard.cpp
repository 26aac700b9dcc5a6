#include "tools/cli/scoreboard.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <map>

#include "base/text.h"
#include "tools/cli/table.h"
#include "tools/cli/units.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::cli {
namespace {

/// Of calls x `each`.
double total(const std::vector<Score>& scores, auto each) {
  double sum = 0;
  for (const Score& score : scores) sum += static_cast<double>(score.calls) * std::invoke(each, score);
  return sum;
}

bool is_noisy(const Score& score) { return score.spread > kNoisySpread; }
double weight_of(const Score& score) { return static_cast<double>(score.calls) * score.time_us; }
std::string ratio(double value) { return fmt::format("{:.3f}x", value); }
std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

void add_summary(const std::string& name, const std::vector<Score>& scores, Table& table) {
  const double time_us = total(scores, &Score::time_us);
  const double work = total(scores, [](const Score& score) { return flops(score.problem); });
  std::vector<std::string> row{name, std::to_string(scores.size()), human_time(time_us),
                               human_amount(work / time_us * 1e6, "FLOP/s"),
                               percent(total(scores, &Score::floor_us) / time_us)};
  const size_t own_cells = row.size();
  for (const auto& [label, baseline] :
       {std::pair{"default", &Score::vendor_us}, {"best of 8", &Score::vendor_best_us}}) {
    const std::optional<Speedup> speedup = speedup_over(baseline, scores);
    if (!speedup) continue;
    row.insert(row.end(), {label, ratio(speedup->weighted_total), ratio(speedup->geometric_mean),
                           ratio(speedup->worst), describe(speedup->worst_score->problem)});
    table.add(row);
    row.assign(own_cells, "");
  }
  if (!row.front().empty()) table.add(row);
}

void print_heaviest(std::vector<Score> scores, size_t count) {
  const double all_us = total(scores, &Score::time_us);
  std::ranges::stable_sort(scores, std::greater(), weight_of);
  scores.resize(std::min(count, scores.size()));

  const std::vector<std::string> labels = recorded_labels(scores);
  std::vector<std::string> headings{">share", "problem",    ">calls",  ">time",
                                    ">floor", ">vs vendor", ">GFLOP/s"};
  for (const std::string& label : labels) headings.push_back(">logged: " + printable(label));
  headings.emplace_back("kernel");
  Table table(headings);
  for (const Score& score : scores) {
    std::vector<std::string> row{
        percent(weight_of(score) / all_us),
        describe(score.problem),
        std::to_string(score.calls),
        human_time(score.time_us),
        human_time(score.floor_us),
        score.vendor_us ? ratio(*score.vendor_us / score.time_us) + (is_noisy(score) ? "?" : "") : "",
        fmt::format("{:.1f}", gflops(score.problem, score.time_us))};
    std::ranges::move(recorded_cells(score.recorded, labels), std::back_inserter(row));
    row.push_back(score.kernel);
    table.add(row);
  }
  table.print();
}

/// Apart from the table, as a pick's time or a forwarded call's is not our kernel's.
void print_dropin(std::vector<Score> scores) {
  std::erase_if(scores, [](const Score& score) { return !score.dropin_us; });
  for (Score& score : scores) score.time_us = score.dropin_us.value_or(0);
  const std::optional<Speedup> usual = speedup_over(&Score::vendor_us, scores);
  if (!usual) return;
  const auto count = [&scores](Fate fate) {
    return std::ranges::count(scores, std::optional(fate), &Score::fate);
  };
  fmt::print(
      "The drop-in serves {}, picks one of the vendor's algorithms for {} and forwards {}: over the default, "
      "{} in weighted total and {} in geometric mean.\n",
      count(Fate::serves), count(Fate::picks), count(Fate::forwards), ratio(usual->weighted_total),
      ratio(usual->geometric_mean));
  if (const std::optional<Speedup> best = speedup_over(&Score::vendor_best_us, scores)) {
    fmt::print("Over the best of 8 it gives {} in weighted total, and {} at worst, on {}.\n",
               ratio(best->weighted_total), ratio(best->worst), describe(best->worst_score->problem));
  }
}

}  // namespace

std::optional<Speedup> speedup_over(std::optional<double> Score::*baseline,
                                    const std::vector<Score>& scores) {
  Speedup speedup;
  double theirs = 0, ours = 0, logarithms = 0;
  int count = 0;
  for (const Score& score : scores) {
    if (!(score.*baseline) || *(score.*baseline) <= 0 || score.time_us <= 0) continue;
    const double each = *(score.*baseline) / score.time_us;
    theirs += each * weight_of(score);
    ours += weight_of(score);
    logarithms += std::log(each);
    if (count++ == 0 || each < speedup.worst)
      std::tie(speedup.worst, speedup.worst_score) = std::pair{each, &score};
  }
  if (count == 0) return std::nullopt;
  speedup.weighted_total = theirs / ours;
  speedup.geometric_mean = std::exp(logarithms / count);
  return speedup;
}

std::vector<std::string> recorded_cells(const std::vector<RecordedSpeed>& speeds,
                                        const std::vector<std::string>& labels) {
  std::vector<std::string> cells;
  for (const std::string& label : labels) {
    const auto speed = std::ranges::find(speeds, label, &RecordedSpeed::label);
    cells.push_back(speed == speeds.end() ? "" : fmt::format("{:.1f}", speed->gflops));
  }
  return cells;
}

std::string kind_of(const Problem& p) {
  std::string text = fmt::format("{} {}", name_of(p.op), name_of(p.type));
  if (p.type_b) text += fmt::format("*{}", name_of(*p.type_b));
  if (p.compute != Compute::standard) text += fmt::format(" {}", name_of(p.compute));
  if (p.scale_a != Scale::none || p.scale_b != Scale::none)
    text += fmt::format(" {},{}", name_of(p.scale_a), name_of(p.scale_b));
  if (p.groups != 0) text += " groups";
  if (p.activation != Activation::none) text += fmt::format(" +{}", name_of(p.activation));
  return p.aux ? text + " +aux" : text;
}

double gflops(const Problem& problem, double time_us) {
  return time_us > 0 ? flops(problem) / time_us / 1000 : 0;
}

void print_scores(const std::vector<Score>& scores, size_t shown) {
  print_heaviest(scores, shown);
  fmt::print("\n");
  std::map<std::string, std::vector<Score>> groups;
  for (const Score& score : scores) groups[kind_of(score.problem)].push_back(score);
  Table table({"", ">problems", ">total time", ">speed", ">floor/time", "vs vendor", ">weighted total",
               ">geometric mean", ">worst", "worst shape"});
  for (const auto& [name, group] : groups) add_summary(name, group, table);
  if (groups.size() > 1) add_summary("all", scores, table);
  table.print();
  print_dropin(scores);
}

std::string noise_warning(const std::vector<Score>& scores) {
  const auto noisy = std::ranges::count_if(scores, is_noisy);
  if (noisy == 0) return "";
  const Score& worst = *std::ranges::max_element(scores, {}, &Score::spread);
  return fmt::format("Warning: {} of {} {} noisy (marked ?), by up to {:.0f}% on {}. Is the machine busy?",
                     noisy, counted(std::ssize(scores), "timing"), noisy == 1 ? "is" : "are",
                     100 * worst.spread, describe(worst.problem));
}

}  // namespace gemmsmith::cli
