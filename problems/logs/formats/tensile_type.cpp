#include "problems/logs/formats/tensile_type.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

/// The others go by the common vocabulary.
constexpr std::string_view kOwnKeys =
    "operationtype datatype datatypea datatypeb macdatatypea macdatatypeb destdatatype computedatatype "
    "f32xdlmathop highprecisionaccumulate transposea transposeb complexconjugatea complexconjugateb "
    "stridedbatched usebeta usebias usescaleab activation activationtype";

class ProblemType {
 public:
  ProblemType(const YAML::Node& node, bool is_lite)
      : node_(node), is_lite_(is_lite || !text("UseBias").empty() || !text("GroupedGemm").empty()) {}

  [[nodiscard]] std::string text(std::string_view key) const { return child(node_, key).Scalar(); }

  [[nodiscard]] bool is_true(std::string_view key, bool otherwise = false) const {
    const auto truth = text(key).empty() ? otherwise : truth_of(text(key));
    if (truth) return *truth;
    throw YAML::Exception(child(node_, key).Mark(),
                          fmt::format("{} is {}, not true or false", key, in_quotes(text(key))));
  }

  /// The name of the first of these types that is given. A mixed one, such as F8B8, names A's and then B's.
  [[nodiscard]] std::string type(std::initializer_list<std::string> keys, bool of_b = false) const {
    const auto* key = std::ranges::find_if(keys, [&](const auto& each) { return !text(each).empty(); });
    std::string name = key == keys.end() ? "" : lower(text(*key));
    if (const auto number = to_integer(name)) {
      // Library logic numbers its types, and from 9 on the two projects differ.
      const std::string list =
          fmt::format("f32 f64 c32 c64 f16 i8x4 i32 bf16 i8 {}tf32 f8n b8n f8b8n b8f8n{}",
                      is_lite_ ? "i64 " : "", is_lite_ ? " e4m3 e5m2 f8b8 b8f8 f6 b6 f4" : "");
      const auto names = split(list, ' ');
      name = *number >= 0 && *number < std::ssize(names) ? std::string(names[*number])
                                                         : "Tensile's type " + name;
    }
    if (name.starts_with("f8b8") || name.starts_with("b8f8")) name.erase(of_b ? 0 : 2, 2);
    return name == "x" ? "tf32" : name;
  }

 private:
  YAML::Node node_;
  bool is_lite_;
};

void read_operand(const ProblemType& type, const std::string& letter, Record& record) {
  const bool is_b = letter == "B";
  record.set(is_b ? Field::b_type : Field::a_type, type.type({"DataType" + letter, "DataType"}, is_b));
  record.set(is_b ? Field::b_compute_type : Field::a_compute_type,
             type.type({"MacDataType" + letter, "DataType"}, is_b));
  const bool transposed = type.is_true("Transpose" + letter, is_b),
             conjugate = type.is_true("ComplexConjugate" + letter);
  record.set(is_b ? Field::trans_b : Field::trans_a, !transposed ? "N" : conjugate ? "C" : "T");
}

void read_epilogue(const ProblemType& type, Record& record) {
  // UseBias is 1 for a bias along m, 2 for one along n, and 3 for either.
  const std::string bias = type.text("UseBias");
  if (bias == "2") record.remarks.changed("bias along n left out");
  if (bias != "2" && (bias == "3" || type.is_true("UseBias"))) record.set(Field::bias, "true");
  for (const Field field : {Field::scale_a, Field::scale_b})
    record.set(field, type.text("UseScaleAB"), "UseScaleAB");
  const std::string activation = type.text("ActivationType");
  if (type.is_true("Activation", !activation.empty()))
    record.set(Field::lt_activation, activation.empty() ? "all" : activation);
}

}  // namespace

Record read_problem_type(const YAML::Node& node, const Conventions& conventions, bool is_lite) {
  const ProblemType type(node, is_lite);
  Record record(conventions);
  const std::string operation = type.text("OperationType");
  if (!operation.empty() && lower(operation) != "gemm") record.remarks.skip(kOtherFunctions, operation);
  for (const auto& pair : node.IsMap() ? node : YAML::Node()) {
    if (is_among(key_of(pair.first.Scalar()), kOwnKeys)) continue;
    record.set_named(pair.first.Scalar(), pair.second.size() > 0 ? "a list" : pair.second.Scalar());
  }
  read_operand(type, "A", record);
  read_operand(type, "B", record);
  record.set(Field::d_type, type.type({"DestDataType", "DataType"}));
  const std::string sums = type.type({"ComputeDataType", "DataType"});
  if (!type.is_true("HighPrecisionAccumulate") && type_named(sums)) record.set(Field::compute_type, sums);
  if (type.type({"F32XdlMathOp"}) == "tf32") record.set(Field::math_mode, "tf32");
  if (!type.is_true("StridedBatched", true)) record.set(Field::batch_kind, "pointers");
  if (!type.is_true("UseBeta", true)) record.set(Field::beta, "0");
  read_epilogue(type, record);
  return record;
}

}  // namespace gemmsmith::logs
