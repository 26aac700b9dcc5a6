#pragma once

#include <cstdio>
#include <string>

namespace gemmsmith::cli {

/// From here on, standard output and standard error show control characters as '?', so that no path or name
/// from outside can drive the terminal. Tabs, line ends and the escapes of this file pass.
void keep_output_printable();

/// Whether `stream`, which is stdout or stderr, is a terminal that can redraw a line.
bool is_terminal(std::FILE* stream);

/// `text` in bold if `stream` is a terminal and NO_COLOR is unset or empty, else as it is.
std::string bold(const std::string& text, std::FILE* stream = stdout);

}  // namespace gemmsmith::cli
