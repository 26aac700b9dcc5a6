// Recognises a database, and brings it to this build's schema.
#pragma once

#include <string_view>
#include <vector>

#include "solutiondb/sql/connection.h"

namespace gemmsmith::sql {

/// SQLite's own, at the start of the file.
constexpr size_t kHeaderBytes = 100;

/// Script i takes a database from version i to version i + 1; version 0 is an empty file.
std::vector<std::string_view> schema_steps();

/// Makes a fresh connection ready for use, or throws BadDatabase with the cause. A writer upgrades an older
/// file; a reader upgrades a copy in memory.
void adopt(Connection& connection, const std::vector<std::string_view>& steps = schema_steps());

}  // namespace gemmsmith::sql
