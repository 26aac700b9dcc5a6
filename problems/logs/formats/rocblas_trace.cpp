// rocBLAS's trace layer: the function's name, then its arguments by position.
#include <algorithm>

#include "base/text.h"
#include "problems/logs/cells.h"
#include "problems/logs/formats.h"
#include "problems/logs/functions.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kTrace{.name = "rocBLAS trace", .layer = {"rocBLAS", 1}, .rocblas_functions = true};

std::string_view find(std::string_view line) {
  const size_t start = line.find("rocblas_");
  if (start == line.npos) return {};
  const std::string_view text = line.substr(start);
  const size_t end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_"), text.size());
  const bool is_call =
      end == text.size() ? start == 0 : trim(text.substr(end), "\" ").find_first_of(",;\t") == 0;
  return is_call && !field_named(text.substr(0, end)) ? text : "";
}

void read(std::string_view text, const RecordSink& take) {
  const Cells cells = split_cells(text, first_separator(text));
  const std::string_view name = trim(cells[0], "\"");
  const bool is_prose = cells.size() > 1 && contains(cells[1], " ");
  if (is_prose || name.starts_with("rocblas_status")) return;
  Record record(kTrace);
  record.set(Field::function, name);
  if (const auto function = function_named(name))
    read_arguments(*function, std::span(cells).subspan(1), record);
  take(std::move(record));
}

}  // namespace

const LineFormat kRocblasTrace = {find, read};

}  // namespace gemmsmith::logs
