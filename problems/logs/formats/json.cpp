// Our own JSON: what `inspect --json` and `query --json` print, or a plain list of problems.
#include "problems/logs/formats/json.h"

#include "base/text.h"
#include "problems/logs/limits.h"

namespace gemmsmith::logs {
namespace {

using Json = nlohmann::json;

constexpr Conventions kConventions{.name = "JSON", .any_order = true};

bool recognises(std::string_view head) {
  head = trim(head);
  if (head.starts_with('[')) return trim(head.substr(1)).starts_with('{');
  return head.starts_with('{') && contains(lower(head), "\"problems\"");
}

void read_fields(const Json& object, Record& record) {
  for (const auto& [key, value] : object.items()) {
    const auto meaning = meaning_of(key);
    if (!meaning || meaning->field || meaning->feature != nullptr)
      record.set_named(key, text_of(value), meaning);
  }
}

Record read_problem(const Json& item) {
  Record record(kConventions);
  if (!item.is_object()) return record;
  read_fields(item, record);
  if (const Json problem = item.value("problem", Json()); problem.is_object()) read_fields(problem, record);
  const Json recorded = item.value("recorded_gflops", Json::object());
  for (const auto& [label, gflops] : recorded.items()) {
    record.add_speed(label, text_of(gflops));
  }
  return record;
}

/// The line on which each problem starts, which the parser does not tell. It also bounds the nesting.
std::vector<int64_t> find_problem_lines(const std::string& text, const Collector& collector) {
  std::vector<int64_t> problem_lines;
  int64_t line = 1;
  int depth = 0;
  bool in_string = false;
  size_t string_start = 0;
  const int problem_depth = trim(text).starts_with('[') ? 2 : 3;
  bool in_problems = problem_depth == 2;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\n') ++line;
    if (letter == '\\') ++i;
    if (letter == '"' && !in_string) string_start = i + 1;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == '"' && depth == 1)
      in_problems = lower(text.substr(string_start, i - string_start)) == "problems";
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kMostNesting) collector.fail(line, kTooDeep);
    if (letter == '{' && in_problems && depth == problem_depth) problem_lines.push_back(line);
  }
  return problem_lines;
}

void read(Lines& lines, Collector& collector) {
  const auto [document, problem_lines] = read_json(lines, collector);
  const Json* problems = &document;
  for (const auto& [key, value] : document.items()) {
    if (lower(key) == "problems") problems = &value;
  }
  if (!problems->is_array()) collector.fail(0, "the JSON has no list of problems");
  size_t index = 0;
  for (const Json& item : *problems) {
    collector.add(read_problem(item),
                  item.is_object() && index < problem_lines.size() ? problem_lines[index++] : 0);
  }
}

}  // namespace

std::string text_of(const Json& value) {
  return value.is_null() ? "" : value.is_string() ? value.get<std::string>() : value.dump();
}

JsonDocument read_json(Lines& lines, const Collector& collector) {
  const std::string text = lines.rest(kMostDocumentBytes);
  if (text.size() > kMostDocumentBytes) collector.fail(0, kTooLong);
  std::vector<int64_t> problem_lines = find_problem_lines(text, collector);
  try {
    return {Json::parse(text), std::move(problem_lines)};
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    collector.fail(0, "this is not valid JSON: " + printable(message.substr(message.find(' ') + 1, 200)));
  }
}

const DocumentFormat kJson = {recognises, read};

}  // namespace gemmsmith::logs
