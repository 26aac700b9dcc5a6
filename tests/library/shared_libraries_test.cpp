// What our shared libraries bring into an application's process.
#include <regex>

#include "base/processes/process.h"
#include "base/text.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

std::string output_of(const std::vector<std::string>& command) {
  Process process(command);
  REQUIRE(process.wait());
  return process.output();
}

TEST_CASE("the shared libraries export only their own names") {
  const auto check = [](const char* library, const char* one, const char* pattern) {
    const std::string listing = output_of({"nm", "--dynamic", "--defined-only", "--format=posix", library});
    CHECK_THAT(listing, holds(one));
    const std::regex own(pattern);
    for (const std::string_view line : split(trim(listing), '\n')) {
      CAPTURE(line);
      CHECK(std::regex_search(lower(line), own));
    }
  };
  check(GEMMSMITH_LIBRARY, "gemmsmith_run@@GEMMSMITH_0", "^gemmsmith_");
  check(GEMMSMITH_PRELOAD, "cublasGemmEx T", "^(cublas|rocblas_|hipblaslt|hipdevicereset |dlsym )");
}

TEST_CASE("the shared libraries need only glibc") {
  if (GEMMSMITH_SANITIZED) return report_skip("a sanitizer needs the shared C++ runtime");
  const std::string listing =
      output_of({"readelf", "--dynamic", GENERATE(GEMMSMITH_LIBRARY, GEMMSMITH_PRELOAD)});
  CHECK_THAT(listing, holds("[libc.so."));
  const std::regex glibc(R"(\[(lib(c|m|dl|rt|pthread)\.so|ld-linux))");
  for (const std::string_view line : split(listing, '\n')) {
    CAPTURE(line);
    if (contains(line, "(NEEDED)")) CHECK(std::regex_search(std::string(line), glibc));
  }
}

}  // namespace
}  // namespace gemmsmith::test
