// A database as sorted text, for review and version control. See docs/database.md.
#pragma once

#include <string>
#include <string_view>

#include "solutiondb/contents.h"

namespace gemmsmith::text {

/// How every export begins, in every version of the format.
constexpr std::string_view kMagic = "gemmsmith-export\t";
constexpr int kFormatVersion = 2;  ///< Version 1 is read too: it only lacks some words.

/// Workloads and catalogs, without code. Equal contents give equal text.
std::string export_text(const Contents& contents);

/// The kernels have only their name, role, architecture and id. Throws InputError, naming `path` and the
/// line.
Contents parse_text(std::string_view text, const std::string& path);

}  // namespace gemmsmith::text
