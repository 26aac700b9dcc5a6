#!/usr/bin/env bash
# Fuzzes the log readers, then the parser of exported databases, under ASan and UBSan. Each starts from the test
# samples and runs for SECONDS.
# Usage: [CXX=clang++-22] tools/scripts/fuzz_logs.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/../.."

build=build/fuzz
cmake -B "$build" -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_COMPILER="${CXX:-clang++}" \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
cmake --build "$build" --target logs_fuzzer export_fuzzer
mkdir -p "$build"/{logs,export}_corpus
cp tests/problems/samples/* "$build/logs_corpus"
cp tests/release1/databases/*.txt "$build/export_corpus"
for name in logs export; do
  "$build/bin/${name}_fuzzer" -max_total_time="${1:-600}" -max_len=4096 -timeout=60 \
    -artifact_prefix="$build/$name-" "$build/${name}_corpus"
done
