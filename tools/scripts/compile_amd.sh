#!/usr/bin/env bash
# Compiles the bundled GEMM workloads for gfx942 and gfx90a, with no GPU, and fails unless every shape has an MFMA
# kernel and no kernel spills. It asks for those families: left alone, the model gives some FP32 shapes FMA kernels.
# Usage: tools/scripts/compile_amd.sh [--top N]
set -euo pipefail
cd "$(dirname "$0")/../.."
gemmsmith=${GEMMSMITH:-build/bin/gemmsmith}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

status=0
for arch in gfx942 gfx90a; do
  for workload in transformer bert cnn; do
    database=$folder/$arch-$workload.db
    input=("problems/workloads/$workload.csv" "$@" --arch "$arch" --db "$database")
    "$gemmsmith" compile "${input[@]}" --param family=mma,cdna > /dev/null
    "$gemmsmith" query "${input[@]}" --json > "$folder/answers"
    shapes=$(grep -c '"match":' "$folder/answers")
    on_mfma=$(grep -cE '"kernel": "(mma|cdna)_' "$folder/answers" || true)
    IFS='|' read -r kernels spilling < <(sqlite3 "$database" \
      "SELECT count(*), sum(json_extract(resources, '\$.spill_bytes') > 0) FROM kernels")
    echo "$arch $workload: $shapes shapes, $on_mfma on MFMA; $kernels kernels, $spilling spill"
    ((on_mfma == shapes && spilling == 0)) || status=1
  done
done
exit $status
