// Tensile's configurations, its library logic, and loose lists of its problem sizes.
#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/formats/tensile_type.h"
#include "problems/logs/limits.h"
#include "problems/logs/range.h"
#include "problems/logs/values.h"
#include "problems/logs/yaml.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kConfiguration{.name = "Tensile configuration"};
constexpr Conventions kLogic{.name = "Tensile library logic"};

using Sizes = std::vector<int64_t>;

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
    if (!strides.empty() && strides[0] > 1) record.remarks.skip(kOtherLayouts);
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
    if (count > kMostCases) throw TooLarge(kTooManyCases);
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

/// The sizes of a convolution or a contraction mean something else.
bool is_gemm(const Record& type) {
  return !type.remarks.skipped() || type.remarks.all()[0].text != kOtherFunctions;
}

/// One item of ProblemSizes.
void read_sizes(Record type, const YAML::Node& item, const RecordSink& take) {
  const YAML::Node exact = child(item, "Exact"), range = child(item, "Range");
  if (is_gemm(type) && !exact.IsNull()) return take(read_exact(type, exact));
  if (is_gemm(type) && !range.IsNull()) return read_range(type, range, take);
  type.remarks.skip("sizes that are neither Exact nor Range");
  take(std::move(type));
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
  const bool is_list = first_content(lines.head()).starts_with('-');
  std::string text;
  bool in_solutions = false;
  for (size_t parts = 0; text.size() <= kMostDocumentBytes;) {
    const auto line = lines.next();
    if (!line) break;
    const bool starts_part =
        is_list ? line->starts_with("- ") || line == "-"
                : !line->empty() && std::isalpha(static_cast<unsigned char>(line->front())) != 0;
    if (starts_part)
      in_solutions = is_list ? parts++ == kSolutionsItem : lower(*line).starts_with("solutions:");
    text.append(!in_solutions ? *line : starts_part && is_list ? "- []" : "").append("\n");
  }
  return text;
}

/// Library logic is a list of its parts or, in TensileLite since 2026, a mapping of them.
void read_logic(Lines& lines, Collector& collector) {
  read_yaml(logic_without_solutions(lines), collector, [&](const YAML::Node& document) {
    const std::vector<YAML::Node> items = items_of(document);
    const auto part = [&](size_t index, std::string_view key) {
      return index < items.size() ? items[index] : child(document, key);
    };
    constexpr size_t kSizeTableItem = 7;
    if (items.size() <= kSizeTableItem && child(document, "IndexOrder").IsNull() &&
        child(document, "ExactLogic").IsNull())
      collector.fail(lines.number(), "the library logic ends before its table of sizes");
    Record type = read_problem_type(part(4, "ProblemType"), kLogic, document.IsMap());
    const YAML::Node arch = part(2, "ArchitectureName");
    type.set(Field::arch, (arch.IsMap() ? child(arch, "Architecture") : arch).Scalar());
    if (part(11, "LibraryType").Scalar() == "Range") type.remarks.skip(kOtherFunctions, "bounds of sizes");
    read_items(
        part(kSizeTableItem, "ExactLogic"), collector, [&](const YAML::Node& entry, const RecordSink& take) {
          const auto parts = items_of(entry);
          take(is_gemm(type) ? with_sizes(type, numbers_of(parts.empty() ? entry : parts[0])) : Record(type));
        });
  });
}

bool is_configuration(std::string_view head) { return has_top_key(head, "BenchmarkProblems"); }

bool is_logic(std::string_view head) {
  const std::string_view first = trim(first_content(head), "-{ \t");
  const std::string key = key_of(first.substr(0, first.find(':')));
  return is_among(key, "minimumrequiredversion schedulename architecturename");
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
