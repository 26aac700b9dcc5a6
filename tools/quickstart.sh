#!/usr/bin/env bash
# Installs what is missing, builds gemmsmith, tunes a bundled workload for a minute, and shows the result.
# It takes the first GPU, else the CPU. Usage: tools/quickstart.sh
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

install_packages build
say "Building"
[[ -f build/CMakeCache.txt ]] || cmake -B build -DGEMMSMITH_TESTS=OFF
cmake --build build --target gemmsmith_cli gemmsmith gemmsmith_preload

run() {
  say "gemmsmith $*"
  build/bin/gemmsmith "$@"
}

workload=problems/workloads/cnn.csv
database=build/quickstart.db
run devices
run inspect $workload --top 5
run tune $workload --db $database --budget 60s
run query $workload --top 5 --db $database
run bench $workload --top 5 --db $database
run report --db $database -o build/quickstart.html
say "Done. The winners are in $database; open build/quickstart.html in a browser."
