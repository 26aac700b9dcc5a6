#include "problems/logs/sweep.h"

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/range.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kCommandLine{.name = "command line",
                                   .size = 128,
                                   .raises = Conventions::Raises::output_strides,
                                   .rocblas_functions = true,
                                   .iters_are_calls = true,
                                   .plain_by_rule = true,
                                   .any_order = true,
                                   .wide_sums = true};

/// The values that a field takes: its own if the flags gave one, and otherwise the sweep's, if any.
template <class Enum>
std::vector<std::string> values_of(const Record& flags, Field field, const std::vector<Enum>& swept,
                                   const char* suffix = "") {
  if (flags.has(field) || swept.empty()) return {flags.text(field)};
  std::vector<std::string> values;
  values.reserve(swept.size());
  for (const Enum value : swept) values.push_back(std::string(name_of(value)) + suffix);
  return values;
}

void add_size(Record record, const std::string& size, const Sweep& sweep, Collector& collector) {
  for (const Field field : {Field::m, Field::n, Field::k}) {
    if (!record.has(field)) record.set(field, size, size.empty() ? "" : "--size");
  }
  const auto types = values_of(record, Field::type, sweep.types);
  for (const std::string& function : values_of(record, Field::function, sweep.ops, "_strided_batched")) {
    for (const std::string& type : types) {
      record.set(Field::function, function);
      record.set(Field::type, type);
      collector.expect_cases(1, 0);
      collector.add(Record(record), 0);
    }
  }
}

}  // namespace

Reading read_sweep(const Sweep& sweep, const Options& options) {
  Collector collector("the command line", options);
  const Record flags = read_bench_arguments(sweep.bench_arguments, kCommandLine);
  if (sweep.sizes.empty()) add_size(flags, "", sweep, collector);
  for (const std::string& list : sweep.sizes) {
    for (const auto range : split(list, ',')) {
      for (const int64_t size : expand_range(range, "--size"))
        add_size(flags, std::to_string(size), sweep, collector);
    }
  }
  Reading reading = collector.finish("sweep");
  if (sweep.sizes.empty()) reading.workload.name = describe(reading.workload.entries.front().problem);
  return reading;
}

}  // namespace gemmsmith::logs
