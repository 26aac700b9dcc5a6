#include "tools/cli/version.h"

namespace gemmsmith::cli {

std::string version_text() { return "gemmsmith " GEMMSMITH_VERSION; }

}  // namespace gemmsmith::cli
