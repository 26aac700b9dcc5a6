# shellcheck shell=bash
# Source this to work in a fresh folder outside the checkout, which holds an application's project.
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/scripts/setup.sh"
install_packages build ci

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside" || exit
mkdir consumer
cp "$checkout/tests/package/consumer/CMakeLists.txt" "$checkout/examples/multiply.c" consumer

# The problem that multiply.c runs.
problem=(-f gemm -r f32_r -m 256 -n 96 -k 64)

# tune_example GEMMSMITH: makes example.db.
tune_example() { "$1" tune "${problem[@]}" --device cpu --budget 10s --db example.db; }
