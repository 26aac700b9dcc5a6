// PyTorch's TunableOp files, tuned or not: "GemmTunableOp_Half_TN,tn_768_1024_768_ld_768_768_768,...".
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/cells.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kConventions{.name = "PyTorch TunableOp"};
constexpr std::string_view kMark = "TunableOp_";

/// Such as "Half", or for a scaled product those of A, B and D: "Float8_e4m3fn_Float8_e5m2_BFloat16".
void read_types(std::string_view names, Record& record) {
  std::vector<std::string> types;
  for (const auto part : split(names, '_')) {
    const bool continues = !types.empty() && (part.starts_with('e') || part == "x2");
    (continues ? types.back() : types.emplace_back()) += part;
  }
  if (types.size() != 3) return record.set(Field::type, names);
  record.set(Field::a_type, types[0]);
  record.set(Field::b_type, types[1]);
  record.set(Field::d_type, types[2]);
}

/// <ta><tb>_m_n_k[_B_batch][_ld_lda_ldb_ldc][_rw_ROWWISE_bias_TYPE]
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
    if (label == "b") {
      take({Field::batch});
    } else if (label == "ld") {
      take({Field::lda, Field::ldb, Field::ldc});
    } else if (label == "rw") {
      take({Field::scale_a});
      for (const Field field : {Field::scale_b, Field::scale_a})
        record.set(field, parts[next - 1] == "0" ? "tensor" : "vector");
    } else if (label == "bias") {
      take({Field::bias_type});
      record.set(Field::bias, lower(parts[next - 1]) == "none" ? "false" : "true");
    } else {
      record.remarks.unknown(label);
    }
  }
}

/// PYTORCH_TUNABLEOP_BLAS_LOG=1 adds the call as a profile line, which has what the signature lacks. Its FP8
/// types and its scales are vaguer than the signature's, and a batch's output type stands in c_type alone.
void read_blas_params(const Cells& cells, Record& record) {
  const auto first =
      std::ranges::find_if(cells, [](const auto& cell) { return contains(cell, "BLAS_PARAMS"); });
  if (first == cells.end()) return;
  const std::string line = join({first, cells.end()}, ", ");
  Record call(kConventions);
  if (!contains(line, "{") || !read_flow_mapping(line.substr(line.find('{')), call))
    throw BadRecord("BLAS_PARAMS is not a plain mapping");
  using enum Field;
  for (const Field field :
       {lda, ldb, ldc, stride_a, stride_b, stride_c, alpha, beta, compute_type, bias_type}) {
    if (!record.has(field)) record.set(field, call.text(field), call.name(field));
  }
  record.set(lt_activation, call.text(activation));
  if (record.has(batch)) record.set(d_type, call.text(c_type));
  for (const Remark& remark : call.remarks.all())
    record.remarks.add(remark.kind, remark.text, remark.example);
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
  Record record(kConventions);
  if (!is_among(kind, "Gemm GemmAndBias GemmStridedBatched ScaledGemm")) {
    record.set(Field::function, op.substr(0, mark + kMark.size() - 1));
    return take(std::move(record));
  }
  read_types(rest.substr(0, rest.rfind('_')), record);
  record.set(Field::bias, kind == "GemmAndBias" ? "true" : "");
  if (kind == "ScaledGemm") {
    record.guess(Field::scale_a, "tensor");
    record.guess(Field::scale_b, "tensor");
  }
  read_signature(cells.size() > 1 ? cells[1] : std::string(), record);
  read_blas_params(cells, record);
  take(std::move(record));
}

}  // namespace

const LineFormat kTunableOp = {find, read};

}  // namespace gemmsmith::logs
