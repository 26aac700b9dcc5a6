// PyTorch's TunableOp files, tuned or not: "GemmTunableOp_Half_TN,tn_768_1024_768_ld_768_768_768,...".
#include <fmt/core.h>

#include "base/text.h"
#include "problems/logs/cells.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Dialect kDialect{.name = "PyTorch TunableOp"};
constexpr std::string_view kMark = "TunableOp_";

/// The signature is <ta><tb>_m_n_k[_B_batch][_ld_lda_ldb_ldc], and perhaps more that does not shape the
/// product.
void read_signature(std::string_view signature, Record& record) {
  const auto parts = split(signature, '_');
  size_t next = 0;
  const auto take = [&](std::initializer_list<Field> fields) {
    for (const Field field : fields) {
      if (next == parts.size() || parts[next].empty() || parts[0].size() != 2) {
        throw BadRecord(fmt::format("the signature {} is not like tn_768_1024_768", in_quotes(signature)));
      }
      record.set(field, parts[next++]);
    }
  };
  take({Field::trans, Field::m, Field::n, Field::k});
  while (next < parts.size()) {
    const std::string label = lower(parts[next++]);
    if (label == "b") take({Field::batch});
    if (label == "ld") take({Field::lda, Field::ldb, Field::ldc});
  }
}

std::string_view find(std::string_view line) {
  const size_t mark = line.find(kMark);
  if (mark == line.npos || line.find_first_of(",;\t", mark) == line.npos) return {};
  return line.substr(line.find_last_of(" \t\":]>", mark) + 1);
}

void read(std::string_view text, const RecordSink& take) {
  const Cells cells = split_cells(text, first_separator(text));
  const std::string_view op = cells.empty() ? "" : trim(cells[0], "\"");
  const size_t mark = op.find(kMark);
  if (mark == op.npos || contains(op, " ") || contains(op, "("))
    return;  // PyTorch's own messages name ops too.
  const std::string_view kind = op.substr(0, mark);
  const std::string_view rest = op.substr(mark + kMark.size());
  Record record(kDialect);
  if (kind != "Gemm" && kind != "GemmAndBias" && kind != "GemmStridedBatched" && kind != "ScaledGemm") {
    record.set(Field::function, op.substr(0, mark + kMark.size() - 1));
    return take(std::move(record));
  }
  record.set(Field::type, rest.substr(0, rest.rfind('_')));
  record.set(Field::compute_type, rest.starts_with("tf32") ? "tf32" : "");
  record.set(Field::bias, kind == "GemmAndBias" ? "true" : "");
  read_signature(cells.size() > 1 ? cells[1] : std::string(), record);
  take(std::move(record));
}

}  // namespace

const LineFormat kTunableOp = {find, read};

}  // namespace gemmsmith::logs
