#!/usr/bin/env bash
# Builds and tests a sanitizer preset. It takes clang and Catch2 3, so that they are tried beside g++ and the
# distribution's Catch2. Usage: tools/scripts/sanitize.sh asan|tsan
set -euo pipefail
preset=${1:?usage: tools/scripts/sanitize.sh asan|tsan}
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build test ci
options=(-DCMAKE_CXX_COMPILER="$(first_command clang++-22 clang++)" -DCMAKE_C_COMPILER="$(first_command clang-22 clang)")
if conda_install catch2 catch2=3.4.0; then
  options+=(-DCatch2_DIR="$cache/catch2/lib/cmake/Catch2")
else
  say "Catch2 3 could not be fetched, so this uses the distribution's"
fi

say "Building and testing the $preset preset"
cmake --preset "$preset" "${options[@]}" > /dev/null
cmake --build --preset "$preset"
ctest --preset "$preset" --parallel "$jobs"
