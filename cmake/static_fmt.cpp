// Distributions ship no static fmt, and its header-only form would slow the compile of every file. So this
// one file is compiled header-only, and keeps the functions that <fmt/core.h> leaves to the shared library.
#include <fmt/format.h>

#include <cstdio>
#include <locale>
#include <string>

namespace {

[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = &fmt::vformat;
[[gnu::used]] void (*const kPrint)(std::FILE*, fmt::string_view, fmt::format_args) = &fmt::vprint;
[[gnu::used]] void (*const kPrintToStdout)(fmt::string_view, fmt::format_args) = &fmt::vprint;
#if FMT_VERSION < 120000  // Later releases have moved it.
[[gnu::used]] const auto kLocale = &fmt::detail::locale_ref::get<std::locale>;
#endif

}  // namespace
