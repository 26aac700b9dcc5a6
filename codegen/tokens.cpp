#include <cctype>

#include "codegen/generator.h"

namespace gemmsmith {
namespace {

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_operator(char c) { return std::string_view("+-*/%&|^<>=!:.#").find(c) != std::string_view::npos; }

/// The length of the comment, white space or line continuation that `text` starts with; 0 if there is none.
size_t gap_at(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("\\\n")) return 2;
  return std::isspace(static_cast<unsigned char>(text.front())) != 0 ? 1 : 0;
}

/// The length of the string or character literal that `text` starts with.
size_t literal_at(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != text.front()) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

}  // namespace

std::string tokens_of(std::string_view source) {
  std::string tokens = "\n";
  bool in_directive = false, after_gap = false;
  while (!source.empty()) {
    const char next = source.front(), last = tokens.back();
    size_t length = gap_at(source);
    if (in_directive && next == '\n') {
      tokens += '\n';
      in_directive = false;
    } else if (length == 0) {
      // Without the gap, two tokens would run together, or a macro would gain parameters.
      const bool gap_matters = (is_word(last) && (is_word(next) || (in_directive && next == '('))) ||
                               (is_operator(last) && is_operator(next));
      if (after_gap && gap_matters) tokens += ' ';
      in_directive |= next == '#';
      const bool digit_separator = next == '\'' && !after_gap && is_word(last);
      length = (next == '"' || next == '\'') && !digit_separator ? literal_at(source) : 1;
      tokens += source.substr(0, length);
    }
    after_gap = gap_at(source) != 0;
    source.remove_prefix(length);
  }
  return tokens;
}

}  // namespace gemmsmith
