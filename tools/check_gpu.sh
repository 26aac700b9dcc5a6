#!/usr/bin/env bash
# Tests gemmsmith on your GPU for some minutes, and writes build/gpu-check.txt for you to read and send us.
# The file holds versions, the device's name, test results and speeds. Usage: tools/check_gpu.sh [DEVICE]
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

device=${1:-hip:0}
result=build/gpu-check.txt
database=build/gpu-check.db
failures=0

# A step that fails is the most useful result of all, so the rest still run.
step() {
  say "$*" 2>&1 | tee -a $result
  "$@" 2>&1 | tee -a $result && return
  echo "FAILED" | tee -a $result
  failures=$((failures + 1))
}

install_packages build test
say "Building"
cmake -B build -DGEMMSMITH_TESTS=ON > /dev/null
cmake --build build --target gemmsmith_cli kernels_test

rm -f $result $database
step uname -srm
step build/bin/gemmsmith --version
step build/bin/gemmsmith devices
if ! grep -q "^$device " $result; then
  say "There is no device $device; the list above says why. If that is wrong, please send us $result."
  exit 2
fi
step env GEMMSMITH_TEST_DEVICE="$device" build/bin/kernels_test
for workload in problems/workloads/{transformer,bert,symm,clblas}.csv; do
  step build/bin/gemmsmith tune "$workload" --top 4 --budget 60s --device "$device" --db $database
  step build/bin/gemmsmith bench "$workload" --top 4 --effort quick --device "$device" --db $database
done
step build/bin/gemmsmith verify --device "$device" --db $database
say "Failed steps: $failures. Please send us $result." 2>&1 | tee -a $result
((failures == 0))
