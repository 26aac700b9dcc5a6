#!/usr/bin/env bash
# Fuzzes the log readers under ASan and UBSan, starting from the test samples.
# Usage: [CXX=clang++-22] tools/scripts/fuzz_logs.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/../.."

build=build/fuzz
cmake -B "$build" -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_COMPILER="${CXX:-clang++}" \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
cmake --build "$build" --target logs_fuzzer
mkdir -p "$build/corpus"
"$build/bin/logs_fuzzer" -max_total_time="${1:-600}" -max_len=4096 -timeout=60 \
  -artifact_prefix="$build/" "$build/corpus" tests/problems/samples
