#!/usr/bin/env bash
# Has pip install the checkout's last commit from a git URL, into a new environment with no PyTorch, and uses it.
set -euo pipefail
# shellcheck source=tests/package/outside.sh
source "$(dirname "$0")/outside.sh"

say "pip install git+file://"
python3 -m venv environment
PATH=$outside/environment/bin:$PATH
# The toolkit that other tests use is of another release.
TMPDIR=$outside CCACHE_BASEDIR=$outside pip_like_build "$checkout/build" python install "git+file://$checkout" \
  numpy 'nvidia-cuda-nvrtc-cu12==12.8.*'

say "It compiles with the environment's NVRTC"
gemmsmith --version | grep "NVRTC 12.8"
gemmsmith compile "${problem[@]}" --arch sm_80 --db gpu.db

say "It tunes and multiplies"
tune_example gemmsmith
python - << 'END'
import gemmsmith, numpy

a, b = numpy.random.default_rng(0).integers(-8, 9, (2, 96, 96)).astype("float32")
assert (gemmsmith.Database("example.db").matmul(a, b) == a @ b).all()
END
