// The trace lines of cuBLASLt and hipBLASLt, which describe each matrix and leave the sizes to be derived.
#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Dialect kCublasLt{.name = "cuBLASLt log", .layer = {"cuBLAS", 2}};
constexpr Dialect kHipblasLt{.name = "hipBLASLt trace", .layer = {"hipBLASLt", 1}};

/// The `name=value` words of some text. Default attributes are not printed.
class Attributes {
 public:
  explicit Attributes(std::string_view text) {
    for (const auto word : split(text, ' ')) {
      const size_t equals = word.find('=');
      if (equals != word.npos) values_[key_of(word.substr(0, equals))] = word.substr(equals + 1);
    }
  }

  [[nodiscard]] std::string_view get(const std::string& key, std::string_view otherwise = {}) const {
    const auto found = values_.find(key);
    return found == values_.end() ? otherwise : found->second;
  }

 private:
  std::map<std::string, std::string_view> values_;
};

/// `line` is in lower case.
Attributes descriptor(std::string_view line, const std::string& name) {
  const std::string opening = " " + lower(name) + "=[";
  const size_t start = line.find(opening);
  const size_t end = line.find(']', start);
  if (end == line.npos) throw BadRecord(name + " is missing or has no closing bracket");
  return Attributes(line.substr(start + opening.size(), end - start - opening.size()));
}

std::string_view order_of(const Attributes& matrix) { return matrix.get("order", "order_col"); }

void read_matrix(const Attributes& matrix, char letter, Record& record) {
  for (const char* key : {"type", "rows", "cols", "ld"}) {
    if (matrix.get(key).empty()) throw BadRecord(fmt::format("{}desc has no {}", letter, key));
  }
  record.set_named(fmt::format("{}_type", letter), matrix.get("type"));
  record.set_named(fmt::format("ld{}", letter), matrix.get("ld"));
  record.set_named(fmt::format("stride_{}", letter),
                   matrix.get("stridedbatchoffset", matrix.get("batchstride", "0")));
  if (order_of(matrix) != "order_col" && order_of(matrix) != "order_row") {
    record.skip = kOtherLayouts;
    record.skip_example = order_of(matrix);
  }
}

/// A matrix in the other order than D's is its own transpose in D's order.
void read_transpose(std::string_view written, bool in_other_order, Field field, Record& record) {
  if (in_other_order && written == "op_c") record.skip = kOtherLayouts;
  record.set(field, !in_other_order ? written : written == "op_n" ? "T" : "N");
}

void read_epilogue(std::string_view epilogue, Record& record) {
  if (epilogue.ends_with("bias")) record.set(Field::bias, "true");
  if (epilogue != "epilogue_default" && epilogue != "epilogue_bias") record.set(Field::activation, epilogue);
}

std::string_view find(std::string_view line) {
  const size_t start = line.find("[Trace][");
  if (start == line.npos) return {};
  const std::string_view text = line.substr(start);
  return lower(text.substr(0, text.find(']', 8))).ends_with("matmul") ? text : "";
}

void read(std::string_view text, const RecordSink& take) {
  const std::string line = lower(text);
  Record record(line.starts_with("[trace][cublas") ? kCublasLt : kHipblasLt);
  const std::array matrices = {descriptor(line, "Adesc"), descriptor(line, "Bdesc"),
                               descriptor(line, "Cdesc"), descriptor(line, "Ddesc")};
  const Attributes compute = descriptor(line, "computeDesc");
  for (size_t i = 0; i < matrices.size(); ++i) read_matrix(matrices[i], "ABCD"[i], record);
  const auto& [a, b, c, d] = matrices;
  record.set(Field::function, "matmul");
  record.set(Field::m, d.get("rows"), "Ddesc's rows");
  record.set(Field::n, d.get("cols"), "Ddesc's cols");
  const std::string k_key = compute.get("transa", "op_n") == "op_n" ? "cols" : "rows";
  record.set(Field::k, a.get(k_key), "Adesc's " + k_key);
  record.set(Field::batch, d.get("batchcount"), "batchCount");
  if (contains(d.get("batchmode"), "pointer")) record.set(Field::batch_kind, "pointers");
  if (order_of(d) == "order_row") record.set(Field::order, "row");
  if (order_of(c) != order_of(d)) record.skip = kOtherLayouts;
  read_transpose(compute.get("transa", "op_n"), order_of(a) != order_of(d), Field::trans_a, record);
  read_transpose(compute.get("transb", "op_n"), order_of(b) != order_of(d), Field::trans_b, record);
  record.set(Field::compute_type, compute.get("computetype"));
  read_epilogue(compute.get("epilogue", "epilogue_default"), record);
  const Attributes scalars(line);
  record.set(Field::alpha, scalars.get("alpha"));
  record.set(Field::beta, scalars.get("beta"));
  take(std::move(record));
}

}  // namespace

const LineFormat kLtTrace = {find, read};

}  // namespace gemmsmith::logs
