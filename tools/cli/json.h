// What the commands that take --json share.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "problems/problem.h"

namespace gemmsmith::cli {

using Json = nlohmann::ordered_json;

inline Json problem_to_json(const Problem& problem) {
  Json json;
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

/// Bytes that are not UTF-8 are replaced.
inline void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace gemmsmith::cli
