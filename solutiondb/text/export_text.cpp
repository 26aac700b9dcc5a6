#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "solutiondb/documents.h"
#include "solutiondb/text/text_form.h"
#include "solutiondb/text/words.h"

namespace gemmsmith::text {
namespace {

std::string line(const std::vector<std::string>& fields) { return join(fields, "\t") + "\n"; }

std::string device_text(const Catalog& catalog) {
  std::string text = "\n" + line({"device", document_of(catalog.device)});

  std::map<Versions, std::string> labels;
  for (const auto* rows : {&catalog.winners, &catalog.runners_up}) {
    for (const Winner& winner : *rows) labels[winner.evidence.versions];
  }
  int count = 0;
  for (auto& [versions, label] : labels) {
    label = fmt::format("v{}", ++count);
    text += line({"versions", label, document_of(versions)});
  }

  const KernelWords kernels = words_for(kernels_of(catalog));
  for (const auto& [word, kernel] : kernels) {
    text += line({"kernel", word, std::string(name_of(kernel->info.role)), kernel->id});
  }
  for (const Solution& fallback : catalog.fallbacks) text += line({"fallback", spell(fallback, kernels)});
  for (const Pin& pin : catalog.pins) {
    text +=
        line({"pin", spell(pin.problem), pin.solution ? spell(*pin.solution, kernels) : "vendor", pin.date});
  }
  text += "# problem, math, solution, (time_us spread samples vendor_us error date search), versions\n";
  const auto winner_line = [&](const Winner& winner) {
    std::vector<std::string> fields{
        winner.measured ? "exact" : "predicted", spell(winner.problem),  std::string(name_of(winner.math)),
        spell(winner.solution, kernels),         spell(winner.evidence), labels.at(winner.evidence.versions)};
    if (std::string extra = extra_of(winner); !extra.empty()) fields.push_back(std::move(extra));
    return line(fields);
  };
  for (const Winner& winner : catalog.winners) text += winner_line(winner);
  for (const Winner& runner_up : catalog.runners_up) text += "runner-up\t" + winner_line(runner_up);
  return text;
}

std::string workload_text(const Workload& workload) {
  std::map<Problem, const WorkloadEntry*> sorted;
  for (const WorkloadEntry& entry : workload.entries) sorted[entry.problem] = &entry;

  std::string text = "\n" + line({"workload", document_of(workload.name), workload.date});
  text += "# problem, calls, records, speeds that the log recorded\n";
  for (const auto& [problem, entry] : sorted) {
    std::vector<std::string> fields{"call", spell(problem), std::to_string(entry->calls),
                                    std::to_string(entry->records)};
    if (!entry->recorded.empty()) fields.push_back(document_of(entry->recorded));
    text += line(fields);
  }
  return text;
}

}  // namespace

std::string export_text(const Contents& contents) {
  std::string text =
      fmt::format("{}{}\n# `gemmsmith db import` makes a database of this file.\n", kMagic, kFormatVersion);
  for (const Contents::OfDevice& part : contents.devices) text += device_text(part.catalog);
  for (const Workload& workload : contents.workloads) text += workload_text(workload);
  return text + "\nend\n";
}

}  // namespace gemmsmith::text
