#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "problems/logs/formats.h"

namespace gemmsmith::logs {

struct JsonDocument {
  nlohmann::json root;
  std::vector<int64_t> problem_lines;  ///< Where each object of its list of problems starts.
};

/// A string without its quotes, "" for null, and else the JSON text.
std::string text_of(const nlohmann::json& value);

/// Reads the rest of `lines`, within the limits. Throws InputError.
JsonDocument read_json(Lines& lines, const Collector& collector);

}  // namespace gemmsmith::logs
