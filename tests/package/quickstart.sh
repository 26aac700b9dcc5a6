#!/usr/bin/env bash
# Usage: quickstart.sh README FILE... The files that tools/quickstart.sh builds must include the command, and
# each library that the README goes on to use.
set -euo pipefail

libraries=$(grep -o 'libgemmsmith[a-z-]*\.so' "$1" | sort -u || true)
shift
for file in gemmsmith $libraries; do
  [[ " $* " == *" $file"[.\ ]* ]] || { echo "the README uses $file, but tools/quickstart.sh builds only: $*"; exit 1; }
done
