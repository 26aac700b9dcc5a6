#include "problems/logs/reading.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/entries.h"

namespace gemmsmith::logs {

std::string place_of(const std::string& source, int64_t line) {
  return line == 0 ? printable(source) : fmt::format("{}:{}", printable(source), line);
}

std::string summary_of(const Note& note) {
  const std::string records = counted(note.records, "record");
  const std::array heads = {std::string("warning"), "skipped " + records, "changed " + records,
                            "assumed for " + records, "ignored in " + records};
  const std::string examples = join({note.examples.begin(), note.examples.end()}, "; ");
  return fmt::format("{}: {}{}", heads[static_cast<size_t>(note.kind)], note.text,
                     examples.empty() ? "" : " (" + examples + ")");
}

std::string describe(const Note& note) {
  return place_of(note.source, note.first_line) + ": " + summary_of(note);
}

Reading merge(std::vector<Reading> readings) {
  if (readings.size() == 1) return std::move(readings[0]);
  Reading all;
  Entries entries;
  std::vector<std::string> names;
  for (const Reading& reading : readings) {
    for (const WorkloadEntry& entry : reading.workload.entries) entries.add(entry);
    if (std::ranges::count(names, reading.workload.name) == 0) names.push_back(reading.workload.name);
    all.formats.insert(reading.formats.begin(), reading.formats.end());
    all.records += reading.records;
    all.other_lines += reading.other_lines;
    all.work.flops += reading.work.flops;
    all.work.roofline_us += reading.work.roofline_us;
    all.work.unsupported_flops += reading.work.unsupported_flops;
    all.work.skipped_flops += reading.work.skipped_flops;
    all.notes.insert(all.notes.end(), reading.notes.begin(), reading.notes.end());
  }
  all.workload = {join(names, "+"), entries.heaviest_first()};
  return all;
}

}  // namespace gemmsmith::logs
