// A compressed copy of a database, kept inside it. Decoding thousands of rows takes milliseconds, and so does
// filling fresh memory with the whole file; a reader that takes the small copy can put off both.
#pragma once

#include <optional>
#include <string>

#include "solutiondb/sql/connection.h"

namespace gemmsmith::sql {

/// Adds a snapshot to a file that has none, and seals the file with a hash. Call it outside transactions.
void add_snapshot(Connection& connection);

/// The snapshot, if there is one and the file is still as it was sealed. Call it in a transaction.
std::optional<std::string> current_snapshot(Connection& connection);

/// Throws BadDatabase if there is a snapshot and it fails its checksum.
void check_snapshot(Connection& connection);

/// The bytes of the database that the snapshot was taken of.
std::string expanded(const std::string& snapshot);

}  // namespace gemmsmith::sql
