// The test suites of rocBLAS, hipBLAS and hipBLASLt, in which every list and range multiplies the cases.

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_set>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/formats/suite_aliases.h"
#include "problems/logs/limits.h"
#include "problems/logs/range.h"
#include "problems/logs/yaml.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kTests{.name = "test suite",
                             .size = 128,
                             .raises = Conventions::Raises::output_strides,
                             .rocblas_functions = true};
constexpr std::string_view kScanValue = "-999";

struct Setting {
  std::string key, value;
  int depth = 0;  ///< A mapping inside a test overrides the test's own keys.
};
using Case = std::vector<const Setting*>;
using Cases = std::vector<Case>;

/// Expands tests. One limit on its work covers them all, as aliases let a small file describe a vast one.
class Expander {
 public:
  /// Passes on each case of `test` that was not seen before.
  void expand(const YAML::Node& test, const Conventions& conventions, const RecordSink& take) {
    if (!test.IsMap()) throw BadRecord("a test must be a mapping");
    for (const Case& settings : cases_of_mapping(test, 0)) {
      std::map<std::string_view, const Setting*> chosen;
      for (const Setting* setting : settings) {
        const Setting*& slot = chosen[setting->key];
        if (slot == nullptr || setting->depth >= slot->depth) slot = setting;
      }
      const auto scan = chosen.find("scan");
      Record record(conventions);
      std::string identity;
      for (const auto& [key, setting] : chosen) {
        const std::string& value =
            setting->value == kScanValue && scan != chosen.end() ? scan->second->value : setting->value;
        record.set_named(key, value);
        identity.append(key).append("=").append(value).append("\n");
      }
      if (&conventions == &kBenchYaml || seen_.insert(std::hash<std::string>()(identity)).second)
        take(std::move(record));
    }
  }

 private:
  void spend(double work, int depth) {
    constexpr double kMostWork = 40.0 * kMostCases;
    if (depth > kMostNesting) throw TooLarge(kTooDeep);
    work_ += work;
    if (work_ > kMostWork) throw TooLarge(kTooManyCases);
  }

  const Setting* setting(std::string_view key, std::string_view value, int depth) {
    spend(static_cast<double>(key.size() + value.size()) / 8 + 30, depth);
    return &settings_.emplace_back(Setting{std::string(key), std::string(value), depth});
  }

  static void append(Cases& cases, Cases more) {
    if (std::ssize(cases) + std::ssize(more) > kMostCases) throw TooLarge(kTooManyCases);
    std::ranges::move(more, std::back_inserter(cases));
  }

  Cases product(const std::vector<Cases>& axes) {
    double count = 1;
    double width = 1;
    for (const Cases& axis : axes) {
      count *= static_cast<double>(axis.size());
      if (count > kMostCases) throw TooLarge(kTooManyCases);
      if (!axis.empty())
        width += static_cast<double>(std::ranges::max_element(axis, {}, &Case::size)->size());
    }
    spend(count * width, 0);
    Cases cases(static_cast<size_t>(count));
    for (size_t i = 0; i < cases.size(); ++i) {
      size_t digits = i;
      for (const Cases& axis : axes) {
        const Case& part = axis[digits % axis.size()];
        cases[i].insert(cases[i].end(), part.begin(), part.end());
        digits /= axis.size();
      }
    }
    return cases;
  }

  /// Adds the keys of `node` and then of its merge keys, which yield to those before them.
  void collect(const YAML::Node& node, std::map<std::string, YAML::Node>& values, int depth) {
    spend(kWorkPerNode * static_cast<double>(node.size() + 1), depth);
    if (node.IsScalar()) values.emplace("arguments", node);
    for (const YAML::Node& item : items_of(node)) collect(item, values, depth + 1);
    if (!node.IsMap()) return;
    for (const auto& pair : node) {
      if (pair.first.Scalar() != "<<") values.emplace(pair.first.Scalar(), pair.second);
    }
    if (const YAML::Node merged = child(node, "<<"); !merged.IsNull()) collect(merged, values, depth + 1);
  }

  Cases cases_of_mapping(const YAML::Node& mapping, int depth) {
    std::map<std::string, YAML::Node> values;
    collect(mapping, values, depth);
    std::vector<Cases> axes;
    for (const auto& [key, value] : values) {
      if (const auto field = field_named(key); value.IsNull() && field && !may_be_blank(*field))
        throw BadRecord(printable(key) + " has no value");
      if (!value.IsNull()) axes.push_back(cases_of(key, value, depth + 1));
    }
    return product(axes);
  }

  Cases cases_of(const std::string& key, const YAML::Node& value, int depth) {
    spend(kWorkPerNode, depth);
    if (value.IsScalar()) return cases_of_scalar(key, value.Scalar(), depth);
    if (value.IsMap() && field_named(key) != Field::function) return cases_of_mapping(value, depth + 1);
    Cases cases;
    for (const auto& item : value) {
      if (value.IsSequence()) {
        if (++list_depth_ > kMostNesting) throw TooLarge(kTooDeep);
        append(cases, cases_of(key, item, depth));
        --list_depth_;
      } else {  // A function's name with its precisions.
        append(cases, product({cases_of(key, item.first, depth + 1),
                               cases_of("precision", item.second, depth + 1)}));
      }
    }
    return cases;
  }

  Cases cases_of_scalar(const std::string& key, std::string_view text, int depth) {
    if (text.starts_with(kOutsideAlias)) return cases_of_alias(key, text.substr(1), depth);
    const bool is_range = contains(text, "..") && text.find_first_not_of("0123456789.- ") == text.npos;
    if (!is_range) return {{setting(key, text, depth)}};
    Cases cases;
    for (const int64_t value : expand_range(text, key))
      cases.push_back({setting(key, std::to_string(value), depth)});
    return cases;
  }

  Cases cases_of_alias(const std::string& key, std::string_view name, int depth) {
    if (name == "c_scan_value") return {{setting(key, kScanValue, depth)}};
    if (field_named(key) != Field::type && !contains(name, "precision")) {
      const bool shapes_problem =
          field_named(key) || contains_any(key, {"size", "trans", "beta"}) || key == "arguments";
      if (!shapes_problem) return {{setting(key, name, depth)}};
      throw BadRecord(fmt::format("{} is *{}, which this file does not define; copy its definition in",
                                  printable(key), printable(name)));
    }
    Cases cases;
    for (const Precision& precision : precisions_of_alias(name)) {
      cases.push_back({setting("a_type", precision.a, depth + 1), setting("b_type", precision.b, depth + 1),
                       setting("c_type", precision.output, depth + 1),
                       setting("compute_type", precision.compute, depth + 1)});
    }
    return cases.empty() ? Cases{{setting("a_type", name, depth + 1)}} : cases;
  }

  static constexpr double kWorkPerNode = 10;
  std::deque<Setting> settings_;
  std::unordered_set<size_t> seen_;
  double work_ = 0;
  int list_depth_ = 0;
};

/// A suite, or the flat form written as nested blocks.
bool recognises(std::string_view head) {
  const std::string_view first = first_content(head);
  // A program's output may say "Tests:" too, but does not start with a key.
  if (has_top_key(head, "Tests") && contains(lower(head), "function"))
    return contains(first, ":") && first.find(' ') > first.find(':');
  return first.starts_with("- ") && !contains(first, "{") && contains(first, ":") &&
         std::ranges::any_of(split(head, '\n'), [](std::string_view line) {
           return contains(line, ":") && field_named(line.substr(0, line.find(':'))) == Field::function &&
                  !contains(line, "{");
         });
}

void read(Lines& lines, Collector& collector) {
  Expander expander;
  const std::string text = with_outside_aliases_as_scalars(lines.rest(kMostDocumentBytes));
  read_yaml(text, collector, [&](const YAML::Node& document) {
    const bool is_suite = document.IsMap();
    read_items(is_suite ? child(document, "Tests") : document, collector,
               [&](const YAML::Node& test, const RecordSink& take) {
                 expander.expand(test, is_suite ? kTests : kBenchYaml, take);
               });
  });
}

}  // namespace

void expand_test_line(std::string_view mapping, const RecordSink& take) {
  Expander().expand(parse_yaml_line(with_outside_aliases_as_scalars(mapping)), kBenchYaml, take);
}

const DocumentFormat kSuite = {recognises, read};

}  // namespace gemmsmith::logs
