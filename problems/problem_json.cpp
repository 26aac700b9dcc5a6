#include "problems/problem_json.h"

#include <nlohmann/json.hpp>

#include "problems/fields.h"

namespace gemmsmith {

nlohmann::ordered_json problem_to_json(const Problem& problem) {
  nlohmann::ordered_json json;
  each_field(problem, [&json]<class Value>(std::string_view name, Value value) {
    if constexpr (std::is_enum_v<Value>) {
      json[std::string(name)] = name_of(value);
    } else {
      json[std::string(name)] = value;
    }
  });
  if (problem.op != Op::trsm) json.erase("diag");
  if (problem.op == Op::gemm) {
    json.erase("side");
    json.erase("uplo");
  }
  return json;
}

}  // namespace gemmsmith
