// The level-3 test programs of the reference BLAS (Debian's libblas-test) judge our routines.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "base/processes/process.h"
#include "runtime/api/internals.h"
#include "tests/blas/routines.h"
#include "tests/library/databases.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {
namespace {

struct Routine {
  std::string name;
  gemmsmith_op op;
  gemmsmith_type type;

  /// As the programs spell it.
  [[nodiscard]] std::string padded_name() const {
    std::string upper = name;
    std::ranges::transform(upper, upper.begin(), [](unsigned char c) { return std::toupper(c); });
    return fmt::format("{:<6}", upper);
  }
};

std::vector<Routine> routines_of(char letter) {
#define LIST(name, form, op, type) {#name, GEMMSMITH_OP_##op, GEMMSMITH_##type},
  std::vector<Routine> routines{GEMMSMITH_FORTRAN_ROUTINES(LIST)};
  std::erase_if(routines, [letter](const Routine& routine) { return routine.name[0] != letter; });
  return routines;
}

Catalog catalog_for(const std::vector<Routine>& routines) {
  Catalog catalog{open_device("cpu")->info()};
  for (const Routine& routine : routines) {
    const Problem problem =
        packed(from_c({.batch = 1, .m = 64, .n = 64, .k = 64, .op = routine.op, .type = routine.type}));
    std::ranges::copy(fallbacks_for(problem, catalog.device), std::back_inserter(catalog.fallbacks));
  }
  return catalog;
}

/// The programs' own settings, with an order that spans several tiles in place of 3. Error exits are left
/// out: they test Fortran's XERBLA, where the C API has statuses.
std::string input_for(const std::vector<Routine>& routines, bool complex) {
  std::string input = "'summary'\n6\n'snapshot'\n-1\nF\nF\nF\n16.0\n6\n0 1 2 5 9 35\n";
  input += complex ? "3\n(0.0,0.0) (1.0,0.0) (0.7,-0.9)\n3\n(0.0,0.0) (1.0,0.0) (1.3,-1.1)\n"
                   : "3\n0.0 1.0 0.7\n3\n0.0 1.0 1.3\n";
  for (const Routine& routine : routines) input += routine.padded_name() + " T\n";
  return input;
}

TEST_CASE("every routine passes the reference BLAS's computational tests") {
  const char letter = GENERATE('s', 'd', 'c', 'z');
  const std::string program = fmt::format("{}/xblat3{}", REFERENCE_BLAS_FOLDER, letter);
  if (!std::filesystem::exists(program)) return report_skip(program + " is absent; install libblas-test");

  const std::vector<Routine> routines = routines_of(letter);
  const ScratchFolder folder;
  write_database(folder / "blas.db", catalog_for(routines));
  std::ofstream(folder / "input") << input_for(routines, letter == 'c' || letter == 'z');
  Process process({"sh", "-c", R"(cd "$0" && GEMMSMITH_DB=blas.db LD_PRELOAD="$1" "$2" < input)",
                   folder.path(), GEMMSMITH_SHIM, program});
  const bool succeeded = process.wait();
  const std::string summary = file_bytes(folder / "summary");
  INFO(process.output() << summary);
  REQUIRE(succeeded);
  for (const Routine& routine : routines) {
    CHECK_THAT(process.output(), holds("gemmsmith runs " + routine.name + "\n"));
    CHECK_THAT(summary, holds(routine.padded_name() + " PASSED THE COMPUTATIONAL TESTS"));
  }
}

}  // namespace
}  // namespace gemmsmith::test
