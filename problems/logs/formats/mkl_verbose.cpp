// What MKL prints under MKL_VERBOSE=1: "MKL_VERBOSE DGEMM(N,T,96,40,64,0x7ffc,0x55d0,96,...) 12.0us CNR:OFF".
// Row-major CBLAS calls are printed in their column-major form, and alpha and beta as addresses.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/cells.h"
#include "problems/logs/formats.h"
#include "problems/logs/functions.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kConventions{.name = "MKL_VERBOSE"};
constexpr std::string_view kMark = "MKL_VERBOSE";

/// Up to the time, which differs from call to call.
std::string_view find(std::string_view line) {
  const size_t mark = line.find(kMark);
  if (mark == line.npos) return {};
  const std::string_view call = trim(line.substr(mark + kMark.size()));
  const size_t opening = call.find_first_of(" \t(");
  if (opening == call.npos || call[opening] != '(' || call.starts_with("Intel("))
    return {};  // The line that gives MKL's version.
  size_t closing = line.find(')', mark);
  while (closing != line.npos && line.substr(0, closing).ends_with("(nil"))
    closing = line.find(')', closing + 1);
  return line.substr(mark, std::min(closing, line.size()) + 1 - mark);
}

/// xGEMM_BATCH takes groups of pointer arrays, and ends in their number and the size of the first.
void read_groups(std::span<const std::string> last_two, Record& record) {
  if (last_two.size() != 2) throw BadRecord("the call lacks its count of groups or their size");
  if (last_two[0] != "1") record.remarks.skip(kGroupedProducts);
  record.set(Field::batch, last_two[1]);
}

void read(std::string_view text, const RecordSink& take) {
  const size_t opening = text.find('(');
  if (!text.ends_with(')')) throw BadRecord("the call has no closing parenthesis");
  const std::string name = lower(trim(text.substr(kMark.size(), opening - kMark.size())));
  const Cells arguments = split_cells(text.substr(opening + 1, text.size() - opening - 2), ',');
  Record record(kConventions);
  record.set(Field::function, name);
  for (const std::string type : {"bf16", "f16"}) {
    if (!name.starts_with(fmt::format("gemm_{0}{0}f32", type))) continue;
    record.set(Field::function, "gemm" + name.substr(2 * type.size() + 8));
    record.set(Field::a_type, type);
    record.set(Field::d_type, "f32");
  }
  if (name.starts_with("gemm_s")) record.remarks.skip("integer products with offsets", name);
  if (const auto function = function_named(record.text(Field::function))) {
    const size_t used = read_arguments(*function, arguments, record);
    if (function->other == nullptr && function->batching == BatchKind::pointers)
      read_groups(std::span(arguments).subspan(used - 1), record);
  }
  record.set(Field::alpha, "");
  record.set(Field::beta, "");
  take(std::move(record));
}

}  // namespace

const LineFormat kMklVerbose = {find, read};

}  // namespace gemmsmith::logs
