// rocBLAS's trace layer: the function's name, then its arguments by position.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/cells.h"
#include "problems/logs/formats.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

constexpr Dialect kTrace{.name = "rocBLAS trace", .layer = {"rocBLAS", 1}, .rocblas_functions = true};

/// The names of the arguments after the function's. Pointers are "*".
std::string arguments_of(const Function& function) {
  const auto matrix = [&](char letter) {
    return fmt::format("* {}ld{}{}", function.general ? fmt::format("{}_type ", letter) : "", letter,
                       function.batching == BatchKind::strided ? fmt::format(" stride_{}", letter) : "");
  };
  const OpInfo& op = info_of(function.op);
  std::string names = !op.uses_side()  ? "transA transB m n k"
                      : op.uses_diag() ? "side uplo transA diag m n"
                                       : "side uplo m n";
  names += fmt::format(" alpha {} {}", matrix('a'), matrix('b'));
  if (op.has_beta) names += " beta " + matrix('c');
  if (function.general) names += " " + matrix('d');
  if (function.batching) names += " batch_count";
  if (function.general) names += " compute_type";
  return names;
}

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
  const auto function = function_named(name);
  if (!function) return take(std::move(record));
  const std::string arguments = arguments_of(*function);
  const auto names = split(arguments, ' ');
  for (size_t i = 0; i < names.size(); ++i) {
    if (i + 1 >= cells.size() || cells[i + 1].empty()) {
      throw BadRecord(fmt::format("{} lacks argument {} of {} ({})", name, i + 1, names.size(),
                                  names[i] == "*" ? "a pointer" : names[i]));
    }
    record.set_named(names[i], cells[i + 1]);
  }
  take(std::move(record));
}

}  // namespace

const LineFormat kRocblasTrace = {find, read};

}  // namespace gemmsmith::logs
