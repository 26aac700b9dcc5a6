#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

namespace gemmsmith::cli {

/// From here on, standard output and standard error show control characters as '?', so that no path or name
/// from outside can drive the terminal. Tabs, line ends and the escapes of this file pass.
void keep_output_printable();

/// Whether it is a terminal that can redraw a line.
bool is_terminal(int descriptor);

/// `text` in bold if standard output is a terminal and NO_COLOR is unset or empty, else as it is.
std::string bold(const std::string& text);

/// Progress goes to standard error, now and then, from any thread. A terminal shows only the latest line,
/// until it is cleared.
void show_progress(std::string_view line);
void clear_progress();

}  // namespace gemmsmith::cli
