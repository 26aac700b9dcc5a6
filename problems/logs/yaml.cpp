#include "problems/logs/yaml.h"

#include <yaml-cpp/depthguard.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "problems/logs/limits.h"

namespace gemmsmith::logs {
namespace {

/// Brackets are counted before parsing, as the parser's time grows with the square of their depth.
void check_nesting(std::string_view text) {
  int depth = 0;
  bool in_comment = false;
  for (const char letter : text) {
    in_comment = letter == '#' || (in_comment && letter != '\n');
    if (in_comment) continue;
    if (letter == ']' || letter == '}') depth = std::max(depth - 1, 0);
    if ((letter == '[' || letter == '{') && ++depth > kMostNesting) throw TooLarge(kTooDeep);
  }
}

/// yaml-cpp's LoadAll never returns from some damaged text, so documents are told apart here.
std::vector<std::string> documents_of(std::string_view text) {
  std::vector<std::string> documents;
  size_t lines_before = 0;
  for (size_t start = 0; start < text.size() && documents.size() < kMostDocuments;) {
    const size_t end = std::min(text.find("\n---", start), text.size() - 1) + 1;
    const std::string_view document = text.substr(start, end - start);
    if (!first_content(document).empty())
      documents.push_back(std::string(lines_before, '\n').append(document));
    lines_before += std::ranges::count(document, '\n');
    start = end;
  }
  if (documents.size() == kMostDocuments) throw TooLarge("the file holds 100 YAML documents or more");
  return documents;
}

}  // namespace

bool has_top_key(std::string_view head, std::string_view key) {
  const std::string line_start = "\n" + lower(key) + ":";
  return contains("\n" + lower(head), line_start);
}

std::string_view first_content(std::string_view head) {
  for (const auto line : split(head, '\n')) {
    if (!line.empty() && !line.starts_with('#') && !line.starts_with('%') && !line.starts_with("---"))
      return line;
  }
  return {};
}

void read_yaml(const std::string& text, Collector& collector,
               const std::function<void(const YAML::Node&)>& read) {
  if (text.size() > kMostDocumentBytes) throw TooLarge(kTooLong);
  check_nesting(text);
  try {
    for (const std::string& document : documents_of(text)) read(YAML::Load(document));
  } catch (const YAML::DeepRecursion& error) {
    collector.fail(error.mark.line + 1, kTooDeep);
  } catch (const YAML::Exception& error) {
    const bool is_syntax = dynamic_cast<const YAML::ParserException*>(&error) != nullptr;
    collector.fail(error.mark.line + 1, (is_syntax ? "this is not valid YAML: " : "") + printable(error.msg));
  }
}

void read_items(const YAML::Node& list, Collector& collector,
                const std::function<void(const YAML::Node&, const RecordSink&)>& read) {
  for (const YAML::Node& item : items_of(list)) {
    collector.expect_cases(1, line_of(item));  // Aliases can repeat a list many times over.
    try {
      bool is_first = true;
      read(item, [&](Record&& record) {
        if (!std::exchange(is_first, false)) collector.expect_cases(1, line_of(item));
        collector.add(std::move(record), line_of(item));
      });
    } catch (const BadRecord& fault) {
      collector.reject(line_of(item), fault);
    }
  }
}

YAML::Node parse_yaml_line(const std::string& text) {
  check_nesting(text);
  try {
    return YAML::Load(text);
  } catch (const YAML::Exception& error) {
    throw BadRecord("this is not valid YAML: " + printable(error.msg));
  }
}

int64_t line_of(const YAML::Node& node) { return node.Mark().line + 1; }

YAML::Node child(const YAML::Node& mapping, std::string_view key) {
  if (!mapping.IsMap()) return {};
  for (const auto& pair : mapping) {
    if (lower(pair.first.Scalar()) == lower(key)) return pair.second;
  }
  return {};
}

std::vector<YAML::Node> items_of(const YAML::Node& node) {
  if (!node.IsSequence()) return {};
  return std::vector<YAML::Node>(node.begin(), node.end());
}

}  // namespace gemmsmith::logs
