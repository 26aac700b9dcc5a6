// The LLVM programs that the tests of AMD code use.
#pragma once

#include <string>
#include <vector>

namespace gemmsmith::cdna {

/// Such as "/usr/bin/clang-22": the newest on the path, from release `oldest` on. Empty if there is none.
std::string llvm_tool(const std::string& name, int oldest);

/// Throws Error, with the program's output, if it fails.
void run_tool(const std::vector<std::string>& command);

}  // namespace gemmsmith::cdna
