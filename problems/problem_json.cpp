#include "problems/problem_json.h"

#include <nlohmann/json.hpp>

namespace gemmsmith {

nlohmann::ordered_json problem_to_json(const Problem& problem) {
  nlohmann::ordered_json json;
  each_field(problem, [&]<class Value>(std::string_view name, Value value) {
    if constexpr (std::is_enum_v<Value>) {
      json[std::string(name)] = name_of(value);
    } else if constexpr (std::is_integral_v<Value>) {
      json[std::string(name)] = value;
    } else {
      json[std::string(name)] = name_of(value.value_or(problem.type));
    }
  });
  const OpInfo& op = info_of(problem.op);
  if (!op.uses_side()) json.erase("side");
  if (!op.uses_uplo()) json.erase("uplo");
  if (!op.uses_diag()) json.erase("diag");
  return json;
}

}  // namespace gemmsmith
