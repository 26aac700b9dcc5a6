#!/usr/bin/env bash
# Times `gemmsmith inspect` beside awk on a bench log of 4282 distinct shapes, at a tenth of a size and at all of it.
# Usage: tools/benchmarks/bench_logs.sh [MEGABYTES]. It needs GNU time (the package "time").
set -euo pipefail
cd "$(dirname "$0")/../.."

gemmsmith=${GEMMSMITH:-build/bin/gemmsmith}
megabytes=${1:-1000}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

measure() {
  /usr/bin/time -f "$1: %e s, %U + %S s of CPU, %M KB of memory" "${@:2}" "$folder/bench.log" >/dev/null
}

"$gemmsmith" export problems/workloads/transformer.csv --format rocblas-bench | sed 's/ -i [0-9]*$//' >"$folder/shapes"
line_bytes=$(($(wc -c <"$folder/shapes") / $(wc -l <"$folder/shapes")))
for size in $((megabytes / 10)) "$megabytes"; do
  shuf --repeat --head-count $((size * 1000000 / line_bytes)) "$folder/shapes" >"$folder/bench.log"
  # shellcheck disable=SC2016 # The dollar sign is awk's.
  measure "$size MB, awk" awk '{c[$0]++}'
  measure "$size MB, gemmsmith" "$gemmsmith" inspect
done
