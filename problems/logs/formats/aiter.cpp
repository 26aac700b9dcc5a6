// AMD's aiter: its lists of shapes, and the lines that it adds to the logs of vLLM and SGLang. Both describe
// a linear layer in row-major terms, X(M x K) times the transpose of W(N x K), and M counts tokens.
#include <algorithm>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kList{.name = "aiter list", .type = Type::bf16, .plain_by_rule = true};
constexpr Conventions kLog{.name = "aiter log", .type = Type::bf16, .plain_by_rule = true};
constexpr std::string_view kMark = "shape ";

std::string file_name(std::string_view path) { return lower(path.substr(path.rfind('/') + 1)); }

/// Many lists have no types. The name of their file, or else of their kernel, tells the kind of product:
/// "a8w8_blockscale" has 8-bit activations and weights, with a scale for each block.
void read_kind(std::string_view kind, std::string_view scale_ab, Record& record) {
  const auto type = type_named(record.text(Field::type));
  if (type && size_of(*type) > 1) kind = "";
  if (contains_any(kind, {"a4w", "a6w", "a8w4", "a8w6", "a16w4", "fp4", "fp6"}))
    record.remarks.skip(kSubByteTypes);
  if (contains_any(kind, {"mxfp8", "mxscale", "group32"})) record.remarks.skip(kOtherScales);
  if (contains(kind, "a16w8")) record.remarks.skip(kOtherCombinations, "a16w8");
  const bool in_blocks = contains(kind, "blockscale"), preshuffled = contains(kind, "preshuffle");
  if (preshuffled) record.set_named("bpreshuffle", "true");
  const bool is_quantized = type ? size_of(*type) == 1 : in_blocks || contains(kind, "a8w8");
  if (truth_of(scale_ab) == true) {
    record.guess(Field::scale_a, "tensor");
    record.guess(Field::scale_b, "tensor");
  } else if (is_quantized && scale_ab.empty()) {
    record.guess(Field::scale_a, in_blocks ? "block128" : "vector");
    record.guess(Field::scale_b, in_blocks ? "vector128" : "vector");
  }
  if (!is_quantized) return;
  record.guess(Field::type, in_blocks || preshuffled ? "fp8" : "i8");
  record.guess(Field::d_type, "bf16");
}

void complete_layer(std::string_view kind, std::string_view units, std::string_view scale_ab,
                    Record& record) {
  record.swap(Field::m, Field::n);  // In BLAS's terms the weights are A, transposed.
  record.set(Field::trans, "TN");
  if (!record.has(Field::arch) && is_among(units, "80 228 304")) record.set(Field::arch, "gfx942");
  if (!record.has(Field::arch) && units == "256") record.set(Field::arch, "gfx950");
  read_kind(kind, scale_ab, record);
}

bool has_any(const Row& row, std::string_view names) {
  return std::ranges::any_of(split(names, ' '), [&](auto name) { return !row(key_of(name)).empty(); });
}

bool has_own_columns(const Row& row) {
  return has_any(row, "cunum qdtypew scaleab bpreshuffle libtype") ||
         (has_any(row, "kernelid outdtype") && has_any(row, "splitk"));
}

bool is_list(const Row& header, std::string_view path) {
  if (header("m").empty() || header("k").empty()) return false;
  for (const Field field :
       {Field::function, Field::trans, Field::trans_a, Field::trans_b, Field::lda, Field::order}) {
    if (has_any(header, names_of(field))) return false;
  }
  return has_own_columns(header) ||
         (header("m") == "M" &&
          (contains(lower(path), "aiter/configs/") ||
           contains_any(file_name(path), {"aiter", "tuned_gemm", "tuned_batched_gemm", "a8w8", "a4w4"})));
}

void complete_row(const Row& row, std::string_view path, Record& record) {
  if (!has_own_columns(row))
    record.remarks.assumed("aiter's layout, as the file's name suggests, so M counts tokens");
  if (!row("qdtypew").empty()) record.set(Field::type, row("qdtypew"), "q_dtype_w");
  const std::string file = file_name(path);
  const bool file_tells = contains_any(file, {"a4w", "a6w", "a8w", "a16w", "bf16"});
  complete_layer(file_tells ? file : file + " " + lower(row("kernelname")), row("cunum"), row("scaleab"),
                 record);
}

std::string_view find(std::string_view line) {
  const size_t mark = line.find(kMark);
  if (mark == line.npos) return {};
  const std::string_view fields = line.substr(mark + kMark.size());
  const bool is_shape = fields.starts_with("is M:") ||
                        (fields.starts_with("is B:") && contains(fields, " M:")) ||
                        (fields.starts_with("M:") && contains(fields, "is tuned"));
  return is_shape ? line.substr(mark) : "";
}

/// "shape is M:16, N:384, K:512 dtype='torch.bfloat16' bias=False, not found tuned config in PATH, will
/// use...", or "..., found padded_M: 16, N:384, K:512 is tuned on cu_num = 304 in PATH, kernel name is...".
/// Some lines lack the first "is".
void read(std::string_view text, const RecordSink& take) {
  const size_t end = std::min(text.find("found"), text.find("is tuned"));
  if (end == text.npos) throw BadRecord("the line ends before it says whether the shape is tuned");
  std::string fields(text.substr(kMark.size(), end - kMark.size()));
  for (size_t at = fields.find(": "); at != fields.npos; at = fields.find(": ", at)) fields.erase(at + 1, 1);
  std::ranges::replace(fields, ',', ' ');
  Record record(kLog);
  std::string_view scale_ab;
  for (const auto word : split(fields, ' ')) {
    const size_t equals = word.find_first_of(":=");
    if (equals == word.npos) continue;
    const std::string_view name = word.substr(0, equals), value = trim(word.substr(equals + 1), "'\"");
    if (name == "scaleAB") {
      scale_ab = value;
    } else {
      record.set_named(name == "B" ? "batch" : name == "q_dtype_w" ? "type" : name, value);
    }
  }
  const auto word_after = [tail = text.substr(end)](std::string_view mark) {
    const size_t start = tail.find(mark);
    const std::string_view rest = start == tail.npos ? "" : tail.substr(start + mark.size());
    return rest.substr(0, rest.find_first_of(" ,"));
  };
  complete_layer(file_name(word_after(" in ")) + " " + lower(word_after("kernel name is ")),
                 word_after("cu_num = "), scale_ab, record);
  take(std::move(record));
}

}  // namespace

const TableFormat kAiterList = {&kList, "cunum qdtypew scaleab", is_list, complete_row};
const LineFormat kAiterLine = {find, read};

}  // namespace gemmsmith::logs
