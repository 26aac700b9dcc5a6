#!/usr/bin/env bash
# Runs the baselines, the picks and the drop-in against the real rocBLAS and hipBLASLt, with no GPU: the HIP
# runtime is a stand-in that launches nothing. It fetches 450 MB once. Run tools/test.sh first, which makes build/.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_amd_headers
unpack_from_debian_sid amd-libraries librocblas4 libhipblaslt1 libc6 libstdc++6 libgcc-s1
libraries=$cache/amd-libraries/usr/lib/x86_64-linux-gnu

say "Building"
cmake -B build -DGEMMSMITH_TESTS=ON > /dev/null
cmake --build build --target amd_libraries_check
ln -sf libamdhip64.so.6 build/tests/amd_blas/libroctx64.so.4 # The stand-in has its two functions too.

say "Checking"
ROCBLAS_TENSILE_LIBPATH=$(dirname "$(find "$libraries/rocblas" -name '*gfx90a*' -print -quit)")
export ROCBLAS_TENSILE_LIBPATH HIPBLASLT_TENSILE_LIBPATH=$libraries/hipblaslt/library
env -u ROCM_PATH build/bin/amd_libraries_check "$@"
