// Tensile's configurations, its library logic, and loose lists of its problem sizes.
#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/limits.h"
#include "problems/logs/range.h"
#include "problems/logs/values.h"
#include "problems/logs/yaml.h"

namespace gemmsmith::logs {
namespace {

constexpr Dialect kConfiguration{.name = "Tensile configuration"};
constexpr Dialect kLogic{.name = "Tensile library logic"};
constexpr size_t kProblemTypeItem = 4;
constexpr size_t kSizeTableItem = 7;

using Sizes = std::vector<int64_t>;

bool is_true(const YAML::Node& type, std::string_view key, bool otherwise) {
  const std::string text = lower(child(type, key).Scalar());
  if (text.empty()) return otherwise;
  const auto truth = truth_of(text);
  if (!truth)
    throw YAML::Exception(child(type, key).Mark(),
                          fmt::format("{} is {}, not true or false", key, in_quotes(text)));
  return *truth;
}

/// Library logic numbers its types.
std::string type_of(const YAML::Node& type, std::string_view key) {
  constexpr std::array kNumbered = {"f32", "f64", "c32", "c64", "f16", "i8x4", "i32", "bf16", "i8"};
  std::string text = child(type, key).Scalar();
  const auto number = to_integer(text);
  if (!number) return text;
  return *number >= 0 && *number < std::ssize(kNumbered) ? kNumbered[*number] : "Tensile's type " + text;
}

Record read_problem_type(const YAML::Node& type, const Dialect& dialect) {
  Record record(dialect);
  const std::string operation = child(type, "OperationType").Scalar();
  if (!operation.empty() && lower(operation) != "gemm") {
    record.skip = kOtherFunctions;
    record.skip_example = operation;
  }
  const std::string input = type_of(type, "DataType");
  record.set(Field::a_type, input);
  record.set(Field::d_type, type_of(type, "DestDataType"));
  if (!is_true(type, "HighPrecisionAccumulate", false)) {
    const auto compute =
        type_named(child(type, "ComputeDataType").IsNull() ? input : type_of(type, "ComputeDataType"));
    if (compute) record.set(Field::compute_type, name_of(*compute));
  }
  const auto transpose = [&](const std::string& letter, bool otherwise) {
    if (!is_true(type, "Transpose" + letter, otherwise)) return "N";
    return is_true(type, "ComplexConjugate" + letter, false) ? "C" : "T";
  };
  record.set(Field::trans_a, transpose("A", false));
  record.set(Field::trans_b, transpose("B", true));
  if (!is_true(type, "StridedBatched", true)) record.set(Field::batch_kind, "pointers");
  if (!is_true(type, "UseBeta", true)) record.set(Field::beta, "0");
  return record;
}

Sizes numbers_of(const YAML::Node& list) {
  constexpr size_t kMostNumbers = 16;
  if (!list.IsSequence() || list.size() > kMostNumbers)
    throw BadRecord("a size must be a short list of numbers");
  Sizes numbers;
  for (const YAML::Node& item : items_of(list)) {
    const auto number = whole_number(item.Scalar());
    if (!number)
      throw BadRecord(fmt::format("a size is {}, which is not a whole number", in_quotes(item.Scalar())));
    numbers.push_back(*number);
  }
  return numbers;
}

Record with_sizes(Record record, const Sizes& sizes) {
  std::vector fields = {Field::m,   Field::n,   Field::batch, Field::k,
                        Field::ldd, Field::ldc, Field::lda,   Field::ldb};
  if (sizes.size() == 3 || sizes.size() == 7) std::erase(fields, Field::batch);
  if (sizes.size() != fields.size() && sizes.size() != fields.size() - 4) {
    throw BadRecord(
        fmt::format("a size has {}, but needs m, n, batch and k, and perhaps four leading dimensions",
                    counted(std::ssize(sizes), "number")));
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (fields[i] < Field::lda || sizes[i] > 0) record.set(fields[i], std::to_string(sizes[i]));
  }
  return record;
}

Record read_exact(const Record& type, const YAML::Node& exact) {
  if (!exact.IsMap()) return with_sizes(type, numbers_of(exact));
  Record record = with_sizes(type, numbers_of(child(exact, "sizes")));
  record.set(Field::calls, child(exact, "count").Scalar(), "count");
  for (const std::string letter : {"A", "B", "C", "D"}) {
    const YAML::Node list = child(exact, "strides" + letter);
    const Sizes strides = list.IsNull() ? Sizes() : numbers_of(list);  // -1 leaves a stride packed.
    if (!strides.empty() && strides[0] > 1) record.skip = kOtherLayouts;
    if (strides.size() > 1 && strides[1] > 0) record.set_named("ld" + letter, std::to_string(strides[1]));
    if (strides.size() > 2 && strides[2] >= 0)
      record.set_named("stride" + letter, std::to_string(strides[2]));
  }
  return record;
}

/// [v], [low, high], [low, step, high] or [low, step, growth, high].
Sizes values_of_index(const Sizes& range) {
  if (range.empty() || range.size() > 4) throw BadRecord("an index of a Range needs one to four numbers");
  if (range.size() == 1) return range;
  return expand_range(range[0], range.back(), range[range.size() == 2 ? 0 : 1],
                      range.size() == 4 ? range[2] : 0);
}

void read_range(const Record& type, const YAML::Node& range, const RecordSink& take) {
  constexpr size_t kMostIndices = 8;
  const std::vector<YAML::Node> indices = items_of(range);
  if (indices.size() > kMostIndices) throw BadRecord("a Range has more than eight indices");
  std::vector<Sizes> axes;
  int64_t count = 1;
  for (const YAML::Node& index : indices) {
    axes.push_back(index.IsScalar() ? Sizes{0} : values_of_index(numbers_of(index)));
    count *= std::ssize(axes.back());
    if (count > kMostCases) throw TooLarge(std::string(kTooManyCases));
  }
  for (int64_t number = 0; number < count; ++number) {
    Sizes sizes;
    for (int64_t digits = number; const Sizes& axis : axes) {
      sizes.push_back(axis[digits % std::ssize(axis)]);
      digits /= std::ssize(axis);
    }
    for (size_t i = 0; i < indices.size(); ++i) {
      if (!indices[i].IsScalar()) continue;
      const int64_t same_as = to_integer(indices[i].Scalar()).value_or(-1);
      if (same_as < 0 || same_as >= std::ssize(indices) || indices[same_as].IsScalar()) {
        throw BadRecord(
            fmt::format("a Range has {}, which names no other index", in_quotes(indices[i].Scalar())));
      }
      sizes[i] = sizes[same_as];
    }
    take(with_sizes(type, sizes));
  }
}

/// One item of ProblemSizes.
void read_sizes(Record type, const YAML::Node& item, const RecordSink& take) {
  if (const YAML::Node exact = child(item, "Exact"); type.skip.empty() && !exact.IsNull())
    return take(read_exact(type, exact));
  if (const YAML::Node range = child(item, "Range"); type.skip.empty() && !range.IsNull())
    return read_range(type, range, take);
  if (type.skip.empty()) type.skip = "sizes that are neither Exact nor Range";
  take(std::move(type));
}

/// Runs `read` on each item of `list`, adding its records to the collector.
void read_items(const YAML::Node& list, Collector& collector,
                const std::function<void(const YAML::Node&, const RecordSink&)>& read) {
  for (const YAML::Node& item : items_of(list)) {
    collector.expect_cases(1, line_of(item));  // Aliases can repeat a list many times over.
    try {
      bool is_first = true;
      read(item, [&](Record record) {
        if (!std::exchange(is_first, false)) collector.expect_cases(1, line_of(item));
        collector.add(std::move(record), line_of(item));
      });
    } catch (const BadRecord& fault) {
      collector.reject(line_of(item), fault);
    }
  }
}

void read_benchmark_problem(const YAML::Node& problem, Collector& collector) {
  const std::vector<YAML::Node> groups = items_of(problem);
  if (groups.empty()) return;
  const Record type = read_problem_type(groups[0], kConfiguration);
  for (const YAML::Node& group : groups) {
    const auto parameters = items_of(child(group, "BenchmarkFinalParameters"));
    collector.expect_cases(static_cast<double>(parameters.size() + 1), line_of(group));
    for (const YAML::Node& parameter : parameters) {
      read_items(child(parameter, "ProblemSizes"), collector,
                 [&](const YAML::Node& item, const RecordSink& take) { read_sizes(type, item, take); });
    }
  }
}

void read_configuration(Lines& lines, Collector& collector) {
  read_yaml(lines.rest(kMostDocumentBytes), collector, [&](const YAML::Node& document) {
    for (const YAML::Node& problem : items_of(child(document, "BenchmarkProblems")))
      read_benchmark_problem(problem, collector);
  });
}

/// Nearly all of a logic file is its solutions. They are left out, and the other lines keep their numbers.
std::string logic_without_solutions(Lines& lines) {
  constexpr size_t kSolutionsItem = 5;
  std::string text;
  size_t items = 0;
  while (text.size() <= kMostDocumentBytes) {
    const auto line = lines.next();
    if (!line) break;
    const bool starts_item = line->starts_with("- ") || line == "-";
    if (starts_item) ++items;
    text.append(items != kSolutionsItem + 1 ? *line : starts_item ? "- []" : "").append("\n");
  }
  return text;
}

void read_logic(Lines& lines, Collector& collector) {
  read_yaml(logic_without_solutions(lines), collector, [&](const YAML::Node& document) {
    const std::vector<YAML::Node> items = items_of(document);
    if (items.size() <= kSizeTableItem)
      collector.fail(lines.number(), "the library logic ends before its table of sizes");
    const Record type = read_problem_type(items[kProblemTypeItem], kLogic);
    read_items(items[kSizeTableItem], collector, [&](const YAML::Node& entry, const RecordSink& take) {
      const auto parts = items_of(entry);
      take(type.skip.empty() ? with_sizes(type, numbers_of(parts.empty() ? entry : parts[0])) : type);
    });
  });
}

bool is_configuration(std::string_view head) { return has_top_key(head, "BenchmarkProblems"); }

bool is_logic(std::string_view head) {
  const std::string_view first = first_content(head);
  return first.starts_with('-') && contains(lower(first), "minimumrequiredversion");
}

std::string_view find_sizes(std::string_view line) {
  if (!line.starts_with('-')) return {};
  const std::string_view item = trim(line.substr(1));
  const std::string key = lower(item.substr(0, 6));
  return key == "exact:" || key == "range:" ? item : "";
}

void read_loose_sizes(std::string_view text, const RecordSink& take) {
  read_sizes(Record(kConfiguration), parse_yaml_line(std::string(text)), take);
}

}  // namespace

const DocumentFormat kTensileConfiguration = {is_configuration, read_configuration};
const DocumentFormat kTensileLogic = {is_logic, read_logic};
const LineFormat kTensileSizes = {find_sizes, read_loose_sizes};

}  // namespace gemmsmith::logs
