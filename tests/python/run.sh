#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout, and tests it there. Run tools/test.sh first, which makes build/.
# Usage: tests/python/run.sh [PYTEST OPTION...]
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/../../tools/scripts/setup.sh"

install_pytorch
python=$cache/pytorch/bin/python
checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

say "Building the wheel"
pip_like_build build "$python" wheel --wheel-dir "$outside" .
cd "$outside"
wheel=$(ls gemmsmith-*-py3-none-*.whl)
tag=$(basename "${wheel##*-}" .whl)

say "It needs only glibc, auditwheel agrees on which, and the manual gives Debian 12's tag: $tag"
[[ $tag == manylinux_* ]] || {
  readelf --dynamic "$checkout"/build-wheel/{bin/gemmsmith,lib/*.so} | grep -E 'File|NEEDED'
  echo "Link the other library statically; for fmt, add the missing function to cmake/static_fmt.cpp." >&2
  exit 1
}
"$python" -m auditwheel show "$wheel" | tr -s '\n ' ' ' | grep -o "consistent with the following platform tag: \"$tag\""
[[ $(getconf GNU_LIBC_VERSION) != "glibc 2.36" || $(uname -m) != x86_64 ]] || grep -o "$tag" "$checkout/docs/python.md"

say "Testing it"
"$python" -m pip install --quiet --disable-pip-version-check --target site "$wheel"
export PYTHONPATH=$outside/site PATH=$outside/site/bin:$PATH TORCHINDUCTOR_CACHE_DIR=$outside/inductor
"$python" -m pytest "$checkout/tests/python" "$@"
(($# == 0)) || exit 0

say "The PyTorch benchmarks, on tiny models"
"$python" "$checkout/tools/benchmarks/compiled_models.py" --tiny --parts experts host --db tiny.db --budget 0.001 \
  --min-speedup 0
"$python" "$checkout/tools/benchmarks/applications.py" --tiny --db tiny.db
