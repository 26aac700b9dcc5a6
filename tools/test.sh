#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. Usage: tools/test.sh [CTEST OPTION...]
# With options it runs only ctest, and not the Python tests.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

install_packages build test
install_hiprtc
install_nvrtc
install_oldest_nvrtc
install_amd_headers

say "Building"
[[ -f build/CMakeCache.txt ]] || cmake -B build -DGEMMSMITH_WERROR="${CI:-OFF}"
cmake -B build -DGEMMSMITH_TESTS=ON > /dev/null
cmake --build build

say "Testing"
ctest --test-dir build --parallel "$jobs" --output-on-failure --no-tests=error "$@"
grep -h '^SKIPPED' build/Testing/Temporary/LastTest.log | sort -u || true

(($# > 0)) || tests/python/run.sh
