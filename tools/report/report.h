// The report: one self-contained HTML page. Its scripts, under page/, do the sums and the drawing.
#pragma once

#include <string>
#include <string_view>

#include "solutiondb/store.h"

namespace gemmsmith::report {

/// How every page begins.
constexpr std::string_view kMagic = "<!doctype html>\n<!-- gemmsmith report -->";

/// What the selector serves for each problem, as JSON. No stored code is loaded.
/// Throws InputError if nothing has been tuned.
std::string page_data(Store& store);

std::string page_around(std::string_view data);

}  // namespace gemmsmith::report
