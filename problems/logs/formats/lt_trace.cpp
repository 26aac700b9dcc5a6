// The trace lines of cuBLASLt and hipBLASLt, which describe each matrix and leave the sizes to be derived.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kCublasLt{.name = "cuBLASLt log", .layer = {"cuBLAS", 2}};
constexpr Conventions kHipblasLt{.name = "hipBLASLt trace", .layer = {"hipBLASLt", 1}};

/// The `name=value` words of some text. Default attributes are not printed.
class Attributes {
 public:
  explicit Attributes(std::string_view text) {
    for (const auto word : split(text, ' ')) {
      const size_t equals = word.find('=');
      if (equals != word.npos) values_[key_of(word.substr(0, equals))] = {word.substr(equals + 1)};
    }
  }

  /// Marks the attribute as accounted for.
  std::string_view get(const std::string& key, std::string_view otherwise = {}) {
    const auto found = values_.find(key);
    if (found == values_.end()) return otherwise;
    found->second.is_read = true;
    return found->second.text;
  }

  void pass_on_the_rest(Record& record) const {
    for (const auto& [key, value] : values_) {
      if (!value.is_read) record.set_named(key, value.text);
    }
  }

 private:
  struct Value {
    std::string_view text;
    bool is_read = false;
  };
  std::map<std::string, Value> values_;
};

/// `line` is in lower case.
Attributes descriptor(std::string_view line, const std::string& name) {
  const std::string opening = " " + lower(name) + "=[";
  const size_t start = line.find(opening);
  const size_t end = line.find(']', start);
  if (end == line.npos) throw BadRecord(name + " is missing or has no closing bracket");
  return Attributes(line.substr(start + opening.size(), end - start - opening.size()));
}

std::string_view order_of(Attributes& matrix) { return matrix.get("order", "order_col"); }

void read_matrix(Attributes& matrix, char letter, Record& record) {
  for (const char* key : {"type", "rows", "cols", "ld"}) {
    if (matrix.get(key).empty()) throw BadRecord(fmt::format("{}desc has no {}", letter, key));
  }
  record.set_named(fmt::format("{}_type", letter), matrix.get("type"));
  record.set_named(fmt::format("ld{}", letter), matrix.get("ld"));
  record.set_named(fmt::format("stride_{}", letter),
                   matrix.get("stridedbatchoffset", matrix.get("batchstride", "0")));
  if (!is_among(order_of(matrix), "order_col order_row"))
    record.remarks.skip(kOtherLayouts, order_of(matrix));
  if (matrix.get("planeoffsetbytes", "0") != "0") record.remarks.skip(kOtherLayouts, "planar complex");
  // D comes last, so its batch is the one that stays.
  record.set(Field::batch, matrix.get("batchcount"), "batchCount");
  record.set(Field::batch_kind, matrix.get("batchmode"), "batchMode");
  matrix.pass_on_the_rest(record);
}

/// A matrix in the other order than D's is its own transpose in D's order.
void read_transpose(std::string_view written, bool in_other_order, Field field, Record& record) {
  if (in_other_order && written == "op_c") record.remarks.skip(kOtherLayouts);
  record.set(field, !in_other_order ? written : written == "op_n" ? "T" : "N");
}

/// cuBLASLt prints the types of the bias and of the second output as numbers.
std::string_view type_name(std::string_view text) {
  const auto* found = std::ranges::find(kRows<Type>, to_integer(text), &TypeInfo::cuda_code);
  return found == kRows<Type>.end() ? text : found->name;
}

/// An epilogue's name lists its parts, as in "epilogue_gelu_aux_bias".
void read_epilogue(Attributes& compute, Record& record) {
  for (const auto part : split(compute.get("epilogue", "default"), '_')) {
    if (part == "bias" || part.starts_with("bgrad")) record.set(Field::bias, "true");
    if (part.starts_with("bgrad") || part == "drelu" || part == "dgelu") {
      record.set(Field::gradient, "true");
    } else if (part == "aux" && record.conventions == &kCublasLt &&
               record.text(Field::lt_activation) == "relu") {
      record.remarks.changed("ReLU's bit mask left out");
    } else if (part == "aux") {
      record.set(Field::aux, "true");
    } else if (!is_among(part, "rocblaslt epilogue default bias ext")) {
      record.set(Field::lt_activation, part);
    }
  }
  record.set(Field::bias_type, type_name(compute.get("biasdatatype")));
  record.set(Field::aux_type, type_name(compute.get("epilogueauxdatatype")));
}

void read_scales(Attributes& compute, Record& record) {
  for (const auto& [letter, field] :
       {std::pair<std::string, Field>{"a", Field::scale_a}, {"b", Field::scale_b}}) {
    record.set(field, compute.get(letter + "scalemode",
                                  compute.get(letter + "scalepointer").empty() ? "" : "tensor"));
    // hipBLASLt's trace leaves scales out.
    if (record.conventions == &kHipblasLt && contains(record.text(Field::a_type), "8f"))
      record.guess(field, "none");
  }
  const std::string_view mode = compute.get("pointermode");
  if (contains(mode, "vector")) record.set_named("scaleAlpha_vector", "true");
  if (contains(mode, "beta_zero")) record.set(Field::beta, "0");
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
  std::array matrices = {descriptor(line, "Adesc"), descriptor(line, "Bdesc"), descriptor(line, "Cdesc"),
                         descriptor(line, "Ddesc")};
  Attributes compute = descriptor(line, "computeDesc");
  for (size_t i = 0; i < matrices.size(); ++i) read_matrix(matrices[i], "ABCD"[i], record);
  auto& [a, b, c, d] = matrices;
  record.set(Field::function, "matmul");
  record.set(Field::m, d.get("rows"), "Ddesc's rows");
  record.set(Field::n, d.get("cols"), "Ddesc's cols");
  const std::string k_key = compute.get("transa", "op_n") == "op_n" ? "cols" : "rows";
  record.set(Field::k, a.get(k_key), "Adesc's " + k_key);
  if (order_of(d) == "order_row") record.set(Field::order, "row");
  if (order_of(c) != order_of(d) || compute.get("transc", "op_n") != "op_n")
    record.remarks.skip(kOtherLayouts);
  if (!compute.get("fillmode", "full").ends_with("full"))
    record.remarks.skip(kOtherLayouts, "a triangle of D");
  read_transpose(compute.get("transa", "op_n"), order_of(a) != order_of(d), Field::trans_a, record);
  read_transpose(compute.get("transb", "op_n"), order_of(b) != order_of(d), Field::trans_b, record);
  // hipBLASLt prints a scalar's first four bytes as a float, so a double of 1 reads 0.
  const bool zero_tells =
      record.conventions != &kHipblasLt || !contains_any(line, {"scaletype=r_64f", "scaletype=c_"});
  Attributes scalars(line);
  for (const Field field : {Field::alpha, Field::beta}) {
    const std::string_view value = scalars.get(std::string(own_name(field)));
    if (zero_tells || value != "0") record.set(field, value);
  }
  read_epilogue(compute, record);
  read_scales(compute, record);
  compute.pass_on_the_rest(record);
  take(std::move(record));
}

}  // namespace

const LineFormat kLtTrace = {find, read};

}  // namespace gemmsmith::logs
