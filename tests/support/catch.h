// Catch2 version 2 or 3, whichever is installed.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cstdio>
#include <string>

namespace gemmsmith::test {

/// Matches a string, or an exception's message, that holds `text`.
inline auto holds(const std::string& text) {
#if __has_include(<catch2/catch_test_macros.hpp>)
  return Catch::Matchers::ContainsSubstring(text);
#else
  return Catch::Matchers::Contains(text);
#endif
}

/// Says that a test left something out for want of a device or a file.
inline void report_skip(const std::string& why) { std::printf("SKIPPED: %s\n", why.c_str()); }

}  // namespace gemmsmith::test
