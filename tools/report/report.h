// The report: one self-contained HTML page. Its scripts, under page/, do the sums and the drawing.
#pragma once

#include <string>
#include <string_view>

#include "solutiondb/store.h"

namespace gemmsmith::report {

/// How every page begins.
constexpr std::string_view kMagic = "<!doctype html>\n<!-- gemmsmith report -->";

/// No stored code is loaded. Throws InputError if nothing has been tuned.
std::string page_of(Store& store);

}  // namespace gemmsmith::report
