// One flow mapping a line: the profile logs of rocBLAS and hipBLASLt, and flat input for their bench
// programs. These are read by hand, as they can be long, mixed with other output, and not quite YAML.
#include <fmt/core.h>

#include "base/text.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kRocblasProfile{
    .name = "rocBLAS profile", .layer = {"rocBLAS", 3}, .size = 128, .rocblas_functions = true};
constexpr Conventions kHipblasLtProfile{
    .name = "hipBLASLt profile", .layer = {"hipBLASLt", 3}, .type = Type::f16, .size = 128};

std::string_view find(std::string_view line) {
  const size_t brace = line.find('{');
  if (brace == line.npos) return {};
  const std::string_view mapping = line.substr(brace);
  const std::string text = lower(mapping);
  const bool is_item = brace == 0 || trim(line.substr(0, brace)).ends_with('-');
  const bool has_function = contains_any(text, {"function:", "function\":", "function':", "function :"});
  return contains(text, "blas_function") || (is_item && has_function) ? mapping : "";
}

/// Takes a scalar, quoted or bare, from the start of `text`, and leaves the character of `ends` after it.
std::string_view take_scalar(std::string_view& text, std::string_view ends) {
  text = trim(text);
  const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
  const size_t close = is_quoted ? text.find(text[0], 1) : text.starts_with('(') ? text.find(')') : 0;
  const size_t end = text.find_first_of(ends, close);
  if (end == text.npos) throw BadRecord("the record has no closing brace");
  const std::string_view scalar = is_quoted ? text.substr(1, close - 1) : trim(text.substr(0, end));
  text.remove_prefix(end);
  return scalar;
}

void read(std::string_view mapping, const RecordSink& take) {
  Record record(kBenchYaml);
  if (!read_flow_mapping(mapping, record)) return expand_test_line(mapping, take);
  if (!record.has(Field::function)) return;
  if (record.has(Field::calls)) {
    record.conventions =
        lower(record.text(Field::function)) == "matmul" ? &kHipblasLtProfile : &kRocblasProfile;
  }
  take(std::move(record));
}

}  // namespace

bool read_flow_mapping(std::string_view mapping, Record& record) {
  for (std::string_view rest = mapping; !rest.starts_with('}');) {
    rest.remove_prefix(1);
    const std::string_view key = take_scalar(rest, ":,}");
    if (!rest.starts_with(':')) {
      if (key.empty()) continue;
      throw BadRecord(fmt::format("{} has no colon and value", in_quotes(key)));
    }
    rest.remove_prefix(1);
    const std::string_view value = take_scalar(rest, ",}");
    if (contains(key, "{")) throw BadRecord("another record starts inside this one");
    const auto meaning = meaning_of(key);
    const auto field = meaning.value_or(Meaning{}).field;
    if (value.find_first_of("[{*") == 0 || (field && contains(value, ".."))) return false;
    if (field && value.empty() && !may_be_blank(*field)) throw BadRecord(printable(key) + " has no value");
    if ((!field || may_be_blank(*field)) && contains(value, ": ") && !contains(lower(key), "name")) {
      throw BadRecord(fmt::format("a comma is missing in {}", in_quotes(value)));
    }
    record.set_named(key, value, meaning);
  }
  return true;
}

const LineFormat kProfileLine = {find, read};

}  // namespace gemmsmith::logs
