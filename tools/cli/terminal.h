#pragma once

#include <cstdio>
#include <string>

namespace gemmsmith::cli {

/// Whether `stream` is a terminal that can redraw a line.
bool is_terminal(std::FILE* stream);

/// `text` in bold if `stream` is a terminal and NO_COLOR is unset or empty, else as it is.
std::string bold(const std::string& text, std::FILE* stream = stdout);

}  // namespace gemmsmith::cli
