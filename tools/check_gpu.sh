#!/usr/bin/env bash
# Tests gemmsmith on your GPU for about ten minutes after its build, and writes build/gpu-check.txt for you to read and send us.
# The file holds versions, the device's name and figures, test results and speeds. Usage: tools/check_gpu.sh [DEVICE]
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

device=${1:-hip:0}
result=build/gpu-check.txt
folder=build/gpu-check
failures=0

# A step that fails is the most useful result of all, so the rest still run.
step() {
  say "$*" 2>&1 | tee -a $result
  "$@" 2>&1 | tee -a $result && return
  echo "FAILED" | tee -a $result
  failures=$((failures + 1))
}

# kernel_tests TAGS: those that finish in two minutes. Most of that is compiling, which few cores make slow.
kernel_tests() {
  local log=$folder/tests.log status=0
  GEMMSMITH_TEST_DEVICE=$device timeout -s KILL 120 stdbuf -oL build/bin/kernels_test --durations yes "$1" > $log 2>&1 ||
    status=$?
  cat $log
  ((status == 137)) || return $status
  echo "Out of time"
  ! grep -q 'FAILED:' $log
}

# measure NAME BUDGET WORKLOAD [--math MODE | TUNE OPTION...]: tunes its heaviest shapes, then checks and times them
# beside the vendor's library. The CSV has each shape's kernel, error and times.
measure() {
  local name=$1 budget=$2 common=("$3" --top 8 --device "$device" --db "$folder/$1.db")
  shift 3
  [[ ${1:-} != --math ]] || { common+=("$1" "$2") && shift 2; }
  step build/bin/gemmsmith tune "${common[@]}" --budget "$budget" "$@"
  step build/bin/gemmsmith bench "${common[@]}" --effort quick --csv "$folder/$name.csv.out"
  cat "$folder/$name.csv.out" >> $result || true
}

install_packages build test
say "Building"
cmake -B build -DGEMMSMITH_TESTS=ON > /dev/null
cmake --build build --target gemmsmith_cli kernels_test

rm -rf $result $folder
mkdir $folder
step uname -srm
step build/bin/gemmsmith --version
step build/bin/gemmsmith devices
if ! grep -q "^$device " $result; then
  say "There is no device $device; the list above says why. If that is wrong, please send us $result."
  exit 2
fi
if command -v rocminfo > /dev/null; then
  rocminfo | grep -E 'Name: +gfx|Compute Unit|Num XCC|Max Clock|L[123]:' >> $result || true
fi

step kernel_tests "[accuracy],[edges]"
step kernel_tests "[sample],[plans]"
step kernel_tests "[narrow],[tf32],[fused],[groups]"

printf '%s\n' op,type,trans_a,trans_b,m,n,k gemm,bf16,{T\,N,N\,N,N\,T},8192,8192,8192 gemm,bf16,T,N,4096,4096,4096 \
  gemm,bf16,T,N,8192,{1,64},8192 gemm,{f32,f64},N,N,4096,4096,4096 > $folder/linear.csv
if [[ $device == hip:* ]] && build/bin/gemmsmith devices | grep "^$device " | grep -qE 'gfx9(0a|42|50)'; then
  # The two main loops for CDNA, which we have never been able to race.
  measure cdna 45s $folder/linear.csv --param family=cdna
  measure mma 30s $folder/linear.csv --param family=mma
else
  measure linear 60s $folder/linear.csv
fi
measure bert 45s problems/workloads/bert.csv --math split
measure transformer 25s problems/workloads/transformer.csv
printf '%s\n' op,type,m,n,k {symm,trsm,trmm,syrk},{f32,f64},2048,2048,2048 > $folder/level3.csv
measure level3 60s $folder/level3.csv
say "Failed steps: $failures. Please send us $result." 2>&1 | tee -a $result
((failures == 0))
