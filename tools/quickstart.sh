#!/usr/bin/env bash
# Installs what is missing, builds gemmsmith, tunes for a minute, and shows the result.
# With a GPU it speeds up a program: yours, or else a sample. Without one it tunes a bundled workload for the CPU.
# Usage: tools/quickstart.sh [PROGRAM [ARGUMENT...]]
set -euo pipefail
callers_folder=$PWD
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

install_packages build
say "Building"
[[ -f build/CMakeCache.txt ]] || cmake -B build -DGEMMSMITH_TESTS=OFF
cmake --build build --target gemmsmith_cli gemmsmith gemmsmith_preload gemmsmith_sample_app

build=$PWD/build
database=$build/quickstart.db

run() {
  say "gemmsmith $*"
  "$build/bin/gemmsmith" "$@"
}

speed_up() {
  cd "$callers_folder"
  run tune --db "$database" --budget 60s -- "$@"
  run run --db "$database" --compare -- "$@"
}

run devices
if (($# > 0)); then
  speed_up "$@"
elif grep -qE '^(cuda|hip):[0-9]' <<< "$("$build/bin/gemmsmith" devices)"; then
  speed_up "$build/bin/gemmsmith-sample-app"
else
  workload=problems/workloads/cnn.csv
  run inspect $workload --top 5
  run tune $workload --db "$database" --budget 60s
  run query $workload --top 5 --db "$database"
  run bench $workload --top 5 --db "$database"
fi
run report --db "$database" -o "$build/quickstart.html"
say "Done. The winners are in build/quickstart.db; open build/quickstart.html in a browser."
