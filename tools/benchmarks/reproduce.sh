#!/usr/bin/env bash
# Measures the figures of docs/performance.md, and leaves logs, databases and CSV files in FOLDER.
# The last four sections need no GPU; sustained, torch_calls, untuned, library and export use the databases of
# those before them. torch_calls, applications and compiled need PyTorch and the Python package.
# Usage: tools/benchmarks/reproduce.sh FOLDER [SECTION...]
# BUILD names the build folder, and SEED the draw. SHIPPED names an import of the shipped winners, which are then
# measured in place of tuning their lists again.
# shellcheck disable=SC2317  # The sections are called by name.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=${BUILD:-$root/build}
lists=$root/problems/workloads
sections=(transformer sustained fp32 language_model symm clblas corners tiny decode level3 gram fp64 layers fp8 int8
  tf32 fused experts torch_calls untuned cliffs accuracy library applications compiled export cpu replay logs)
shipped=(transformer fp32 symm clblas language-model corners tiny decode level3 gram fp64 layers fp8 int8 tf32 fused
  experts)
imported=${SHIPPED:+$(realpath -e "$SHIPPED")}
if (($# == 0)); then
  echo "usage: $0 FOLDER [SECTION...]; the sections are: ${sections[*]}" >&2
  exit 2
fi
mkdir -p "$1"
cd "$1"
shift
if (($# > 0)); then sections=("$@"); fi
PATH=$build/bin:$PATH
status=0

# measure NAME COMMAND...: keeps the output in NAME.log, and shows its end.
measure() {
  local name=$1 start=$SECONDS
  shift
  "$@" > "$name.log" 2>&1 || { status=1 && echo "FAILED: $*"; }
  echo "== $name: $((SECONDS - start)) s"
  tail -n 4 "$name.log"
}

# tune_cold NAME ARGUMENT...: makes NAME.db from nothing, with an empty compile cache, and verifies it.
tune_cold() {
  local name=$1
  shift
  rm -f "$name.db"
  if [[ -n $imported && " ${shipped[*]} " == *" $name "* ]]; then
    ln -s "$imported" "$name.db"
    return
  fi
  export GEMMSMITH_CACHE=$PWD/cache
  rm -rf "$GEMMSMITH_CACHE/kernels"
  measure "$name-tune" gemmsmith tune "$@" --db "$name.db"
  measure "$name-verify" gemmsmith verify --db "$name.db"
}

# bench NAME DATABASE ARGUMENT...
bench() { measure "$1" gemmsmith bench "${@:3}" --db "$2.db" --csv "$1.csv"; }

# tune_and_bench NAME LIST [BENCH FLAG...]
tune_and_bench() {
  tune_cold "$1" "$2"
  bench "$1" "$1" "${@:2}"
}

section_transformer() {
  tune_and_bench transformer "$lists/transformer.csv" --effort quick
  awk -F, 'NR == 1 || $6 <= 256' "$lists/transformer.csv" > narrow-shapes.csv
  bench narrow transformer narrow-shapes.csv --effort quick
  bench narrow-overlap transformer narrow-shapes.csv --overlap --effort quick
}

section_sustained() {
  bench heaviest transformer "$lists/transformer.csv" --top 5 --effort quick
  bench heaviest-overlap transformer "$lists/transformer.csv" --top 5 --overlap --effort quick
  bench heaviest-sustained transformer "$lists/transformer.csv" --top 5 --sustain 2s --effort quick
}

section_fp32() {
  tune_cold fp32 "$lists/bert.csv" "$lists/cnn.csv" --math split
  for name in bert cnn; do
    for math in ieee split; do bench "$name-$math" fp32 "$lists/$name.csv" --math "$math"; done
    for data in gaussian relu; do
      bench "$name-$data" fp32 "$lists/$name.csv" --math split --data "$data" --effort quick
    done
  done
  bench bert-softmax fp32 "$lists/bert.csv" --math split --data softmax --effort quick
}

section_language_model() { tune_and_bench language-model "$lists/language-model.csv"; }

section_symm() {
  tune_cold symm "$lists/symm.csv" --math emulate
  bench symm-ieee symm "$lists/symm.csv"
  bench symm-split symm "$lists/symm.csv" --math split --type f32,c32
  bench symm-emulate symm "$lists/symm.csv" --math emulate --type f64,c64
}

section_clblas() {
  tune_cold clblas "$lists/clblas.csv" --math split
  bench clblas-ieee clblas "$lists/clblas.csv"
  bench clblas-split clblas "$lists/clblas.csv" --math split --op gemm
}

section_corners() { tune_and_bench corners "$lists/corners.csv"; }

section_tiny() { tune_and_bench tiny "$lists/tiny-batches.csv"; }

section_decode() {
  tune_and_bench decode "$lists/decode.csv"
  bench decode-overlap decode "$lists/decode.csv" --overlap
}

section_level3() {
  tune_cold level3 "$lists/level3.csv" --math split
  bench level3-ieee level3 "$lists/level3.csv"
  bench level3-split level3 "$lists/level3.csv" --math split --type f32,c32
}

section_gram() { tune_and_bench gram "$lists/gram.csv"; }

section_fp64() {
  tune_cold fp64 "$lists/fp64.csv" --math emulate
  for math in ieee emulate; do bench "fp64-$math" fp64 "$lists/fp64.csv" --math "$math"; done
  awk -F, 'NR == 1 || $6 == 8192' "$lists/fp64.csv" > fp64-largest.csv
  bench fp64-sustained fp64 fp64-largest.csv --math emulate --sustain 2s --effort quick
}

section_layers() { tune_cold layers "$lists/linear-layers.csv"; }

section_fp8() { tune_and_bench fp8 "$lists/llama-fp8.csv"; }

section_int8() { tune_and_bench int8 "$lists/llama-int8.csv"; }

section_tf32() {
  tune_and_bench tf32 "$lists/bert-tf32.csv"
  bench tf32-gaussian tf32 "$lists/bert-tf32.csv" --data gaussian --effort quick
}

section_fused() { tune_and_bench fused "$lists/fused.csv"; }

section_experts() { tune_and_bench experts "$lists/experts.csv"; }

section_torch_calls() {
  measure torch-calls python3 "$root/tools/benchmarks/torch_calls.py" --int8 int8.db --fp8 fp8.db --experts experts.db
}

# Merges the databases that ship, as far as they have been made.
merge_shipped() {
  local name databases=()
  for name in "${shipped[@]}"; do
    [[ ! -f $name.db || -L $name.db ]] || databases+=("$name.db")
  done
  rm -f all.db
  measure merge gemmsmith db merge all.db ${imported:+"$imported"} "${databases[@]}"
}

section_untuned() {
  merge_shipped
  "$root/tools/benchmarks/draw_calls.py" untuned 240 --seed "${SEED:-1}" > untuned-shapes.csv
  bench untuned all untuned-shapes.csv
  measure untuned-classes "$root/tools/benchmarks/worst_classes.py" untuned.csv
}

section_cliffs() {
  "$root/tools/benchmarks/draw_calls.py" cliffs 100 --seed "${SEED:-1}" > cliffs-calls.csv
  tune_and_bench cliffs cliffs-calls.csv
  "$root/tools/benchmarks/worst_classes.py" cliffs.csv | tee cliffs-classes.log
}

section_accuracy() { GEMMSMITH_TEST_DEVICE=cuda:0 measure accuracy kernels_test '[accuracy]'; }

section_library() {
  measure holdout gemmsmith-library-bench holdout transformer.db
  rm -f shipped.db
  measure ship gemmsmith db ship transformer.db shipped.db
  measure overhead gemmsmith-library-bench overhead shipped.db
  measure forwarding gemmsmith-library-bench forwarding shipped.db
}

section_applications() { measure applications python3 "$root/tools/benchmarks/applications.py" --db applications.db; }

section_compiled() { measure compiled python3 "$root/tools/benchmarks/compiled_models.py" --db compiled.db; }

section_export() {
  merge_shipped
  rm -f h100.txt
  measure export gemmsmith db export all.db h100.txt
}

section_cpu() {
  tune_cold cpu "$lists/cnn.csv" --device cpu --budget 60s
  bench cpu cpu "$lists/cnn.csv" --device cpu
}

section_replay() { GEMMSMITH_SOURCE_DIR=$root measure replay tuner_test '[replay]'; }

section_logs() { GEMMSMITH=$build/bin/gemmsmith measure logs "$root/tools/benchmarks/bench_logs.sh"; }

for section in "${sections[@]}"; do "section_$section"; done
exit $status
