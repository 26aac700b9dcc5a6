// What a GEMM does beside its product: scales, bias, activation and a second output.
#include <fmt/core.h>

#include "base/text.h"
#include "problems/logs/interpret.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

/// In our words, hipBLASLt's letters and numbers, or cuBLASLt's modes.
Scale scale_in(const Record& record, Field field, Interpretation& result) {
  if (!record.has(field)) return Scale::none;
  const std::string key = key_of(record.text(field));
  if (is_among(key, "none 0 false")) return Scale::none;
  if (is_among(key, "tensor 1 s true scalar scalar32f f32r")) return Scale::tensor;
  if (is_among(key, "vector 2 v outervec32f")) return Scale::vector;
  if (is_among(key, "vector128 vec12832f")) return Scale::vector128;
  if (is_among(key, "block128 blk128x12832f")) return Scale::block128;
  if (key.find_first_of("0123456789") == key.npos && key != "block") record.refuse(field, list_of<Scale>());
  result.remarks.skip(kOtherScales, fmt::format("{} {}", record.name(field), record.text(field)));
  return Scale::none;
}

Activation activation_in(const Record& record, Interpretation& result) {
  const Field field = record.has(Field::lt_activation) ? Field::lt_activation : Field::activation;
  const std::string key = key_of(record.text(field));
  if (!record.has(field) || is_among(key, "0 false no")) return Activation::none;
  // The GELU of cuBLASLt and hipBLASLt is the approximation by tanh.
  const bool is_lt = field == Field::lt_activation || lower(record.text(Field::function)) == "matmul";
  if (is_among(key, "gelutanh gelunew gelupytorchtanh") || (is_lt && key == "gelu"))
    return Activation::gelu_tanh;
  if (key == "geluerf") return Activation::gelu;
  if (const auto activation = from_name<Activation>(key == "swish" ? "silu" : key)) return *activation;
  result.remarks.changed("activation left out", record.text(field));
  return Activation::none;
}

void note_other_type(const Record& record, Field field, std::string_view text, Interpretation& result) {
  const Type out = result.problem.out_type;
  if (type_named(record.text(field)).value_or(out) != out) result.remarks.changed(text, record.text(field));
}

}  // namespace

void read_epilogue(const Record& record, Interpretation& result) {
  Problem p = result.problem;
  p.bias = switch_in(record, Field::bias);
  const bool sums_an_input = p.bias && is_among(lower(record.text(Field::bias_source)), "a b");
  if (sums_an_input || switch_in(record, Field::gradient))
    result.remarks.skip(p.bias ? "bias gradients" : "gradients of activations");
  p.scale_a = scale_in(record, Field::scale_a, result);
  p.scale_b = scale_in(record, Field::scale_b, result);
  p.activation = activation_in(record, result);
  p.aux = switch_in(record, Field::aux);
  p.gram = switch_in(record, Field::gram);
  p.groups = integer_in(record, Field::groups).value_or(0);
  if (p.op != Op::gemm) {
    if (p != result.problem) result.remarks.changed("options that only gemm has left out", name_of(p.op));
    return;
  }
  result.problem = p;
  if (p.bias) note_other_type(record, Field::bias_type, "bias taken to have the output's type", result);
  if (p.aux) note_other_type(record, Field::aux_type, "second output taken to have the first's type", result);
}

}  // namespace gemmsmith::logs
