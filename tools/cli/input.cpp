#include "tools/cli/input.h"

namespace gemmsmith::cli {

std::vector<Flag> Input::flags() { return {{"INPUT", &paths_, "Logs in any format; - is standard input"}}; }

}  // namespace gemmsmith::cli
