#!/usr/bin/env bash
# Imports a sample of each tuned database that is shipped as text, which compiles the kernels of that sample.
set -euo pipefail
shopt -s nullglob
# shellcheck source=tests/package/outside.sh
source "$(dirname "$0")/outside.sh"

gemmsmith=$checkout/build/bin/gemmsmith
texts=("$checkout"/solutiondb/tuned/*.txt)
((${#texts[@]} > 0)) || echo "SKIPPED: solutiondb/tuned holds no database"
for text in "${texts[@]}"; do
  say "A sample of ${text#"$checkout"/}"
  awk '!/^(exact|predicted|pin|call|fallback)\t/ || rows[$1]++ % 400 == 0' "$text" > sample.txt
  rm -f sample.db
  "$gemmsmith" db import sample.txt sample.db
  "$gemmsmith" query "$checkout"/problems/workloads/*.csv --db sample.db --json | grep -cE '"match": ?"(exact|predicted)"' # Predicted under another compiler.
done
