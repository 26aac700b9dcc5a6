#!/usr/bin/env bash
# Builds and runs an application that takes the checkout's last commit by FetchContent.
set -euo pipefail
# shellcheck source=tests/package/outside.sh
source "$(dirname "$0")/outside.sh"

say "FetchContent"
CCACHE_BASEDIR=$outside
cmake -S consumer -B fetched -DURL="file://$checkout" -DCOMMIT="$(git -C "$checkout" rev-parse HEAD)" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$(first_command ccache)" > /dev/null
cmake --build fetched
tune_example "$checkout/build/bin/gemmsmith"
fetched/multiply example.db
