// Recognises a database, and brings it to this build's format.
#pragma once

#include "solutiondb/sql/connection.h"

namespace gemmsmith::sql {

/// Makes a fresh connection ready for use, or throws BadDatabase with the cause. A writer gives an empty file
/// its tables.
void adopt(Connection& connection);

/// Upgrades a file of format 1, in one transaction. Readers need not: format 2 only adds columns whose
/// absence means what null does.
void upgrade(Connection& connection);

}  // namespace gemmsmith::sql
