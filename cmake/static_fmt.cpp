// Distributions ship no static fmt, and its header-only form would slow the compile of every file. So this
// one file is compiled header-only, and keeps the functions that <fmt/core.h> leaves to the shared library.
#include <fmt/format.h>

#include <cstdio>
#include <string>

namespace {

[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = &fmt::vformat;
[[gnu::used]] void (*const kPrint)(std::FILE*, fmt::string_view, fmt::format_args) = &fmt::vprint;

}  // namespace
