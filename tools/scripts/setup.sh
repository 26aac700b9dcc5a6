# shellcheck shell=bash
# Functions that install what the other scripts need. Source this; it changes to the root of the checkout.

cd -P "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
# gemmsmith looks for toolkits here when the system has none.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gemmsmith
jobs=$(nproc)
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs} CCACHE_BASEDIR=$PWD

say() { printf '\n== %s\n' "$*" >&2; }

# first_command NAME...: prints the first that is installed.
first_command() {
  local name
  for name; do command -v "$name" && return; done
  return 1
}

# missing_packages GROUP [optional]: prints those of tools/scripts/packages.txt that are not installed.
missing_packages() {
  local package
  awk -v group="[$1]" -v mark="${2:-}" '/^\[/ { here = $1 == group; next } here && /^[a-z]/ && $2 == mark { print $1 }' \
    tools/scripts/packages.txt | while read -r package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || echo "$package"
  done
}

# Whether we are root, or sudo will make us so: without a password, or with one typed at the terminal.
can_install() {
  ((EUID == 0)) || { command -v sudo > /dev/null && { sudo -n true 2> /dev/null || { [[ -t 0 ]] && sudo -v; }; }; }
}

apt_get() {
  local as_root=(sudo)
  ((EUID != 0)) || as_root=()
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends "$@" > /dev/null
}

# install_packages GROUP...
install_packages() {
  local group package needed wanted
  mapfile -t needed < <(for group; do missing_packages "$group"; done | sort -u)
  mapfile -t wanted < <(for group; do missing_packages "$group" optional; done | sort -u)
  ((${#needed[@]} + ${#wanted[@]} > 0)) || return 0
  if ! command -v apt-get > /dev/null; then
    say "There is no apt here. If a step fails, install your system's equivalents of: ${needed[*]}"
    return
  fi
  say "Installing with apt-get: ${needed[*]} ${wanted[*]}"
  if ! can_install; then
    echo "That needs root. Ask for: apt-get install ${needed[*]} ${wanted[*]}" >&2
    ((${#needed[@]} == 0)) || exit 1
    echo "None of these is essential, so carrying on without them." >&2
    return
  fi
  apt_get update || echo "Carrying on with the package lists at hand." >&2
  ((${#needed[@]} == 0)) || apt_get install "${needed[@]}"
  for package in "${wanted[@]}"; do
    apt_get install "$package" || echo "Carrying on without $package." >&2
  done
}

# pip_install ARGUMENT...: with a Python environment of our own.
pip_install() {
  [[ -x $cache/python/bin/pip ]] || python3 -m venv --clear "$cache/python"
  "$cache/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# conda_install NAME PACKAGE...: into $cache/NAME, unless it is there. Fails if there is no conda client.
conda_install() {
  local folder=$cache/$1 client
  shift
  [[ ! -d $folder/lib ]] || return 0
  client=$(first_command micromamba mamba conda) || return
  say "Installing from conda-forge into $folder: $*"
  "$client" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" ||
    { rm -rf "$folder" && false; }
}

# has_library PATTERN FOLDER...: whether the loader, or one of the installations, has a library.
has_library() {
  local pattern=$1 folder
  shift
  for folder; do compgen -G "$folder/lib*/$pattern*" > /dev/null && return; done
  [[ $(/sbin/ldconfig -p) == *"$pattern"* ]]
}

install_hiprtc() {
  has_library libhiprtc.so. "${ROCM_PATH:-/opt/rocm}" || conda_install rocm hip-runtime-amd=6.3.3 rocm-comgr=6.3.3 ||
    say "No ROCm, and micromamba, mamba or conda could not fetch it. The distribution's hipRTC stands in, if" \
      "there is one: Debian 12's compiles for gfx908 and gfx90a only, which leaves out gfx942 and RDNA 3 and 4."
}

# NVRTC and the CUDA headers.
install_nvrtc() {
  has_library libnvrtc.so.1 "${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}" "$cache/cuda" && return
  say "Installing NVIDIA's wheels of NVRTC and the CUDA headers into $cache/cuda"
  if pip_install --upgrade --target "$cache/wheels" 'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*'; then
    ln -sfn wheels/nvidia/cu13 "$cache/cuda"
  else
    echo "Carrying on without them, which leaves out the tests that compile for NVIDIA GPUs." >&2
  fi
}

# The oldest that we support, only for the test that it compiles our kernels.
install_oldest_nvrtc() {
  [[ -d $cache/nvrtc-12.0 ]] || pip_install --target "$cache/nvrtc-12.0" nvidia-cuda-nvrtc-cu12==12.0.76 ||
    echo "Carrying on without NVRTC 12.0, which leaves out one test." >&2
}

# A Python with PyTorch and all else that tests/python needs, in $cache/pytorch. The conda-forge build has no CUDA,
# and is a fifth of the size of pip's.
install_pytorch() {
  local python=$cache/pytorch/bin/python
  [[ ! -e $cache/pytorch/complete ]] || return 0
  conda_install pytorch python=3.12 pip numpy 'pytorch=2.10.*=cpu_generic*' || python3 -m venv "$cache/pytorch"
  say "Installing with pip into $cache/pytorch: what it lacks of PyTorch, NumPy, Transformers, pytest and auditwheel"
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile \
    'torch>=2.10,<2.12' numpy 'transformers==5.*' pytest auditwheel
  touch "$cache/pytorch/complete"
}

# pip_like_build BUILD PYTHON ARGUMENT...: runs pip so that it compiles exactly as that build folder did. Then
# ccache has every object.
pip_like_build() {
  local settings=$1/CMakeCache.txt python=$2
  shift 2
  CXX=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$settings") \
    SKBUILD_CMAKE_DEFINE=GEMMSMITH_WERROR=$(sed -n 's/^GEMMSMITH_WERROR:[A-Z]*=//p' "$settings") \
    "$python" -m pip --quiet --disable-pip-version-check "$@"
}

# unpack_from_debian_sid NAME PACKAGE...: into $cache/NAME, unless it is there. Apt works on a state of its own, so
# this needs no root and leaves the system as it is. Sid's versions move, and cannot be pinned.
unpack_from_debian_sid() (
  folder=$cache/$1
  shift
  [[ ! -d $folder ]] || return 0
  say "Unpacking from Debian sid into $folder: $*"
  mkdir -p "$cache" && state=$(mktemp -d "$cache/apt.XXXXXX") && cd "$state" || return
  trap 'rm -rf "$state"' EXIT
  mkdir -p lists/partial
  touch status
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian sid main" > sources.list
  apt=(apt-get -qq -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$state/lists"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download "$@" || return
  for package in *.deb; do dpkg-deb -x "$package" unpacked || return; done
  mv unpacked "$folder"
)

# The headers of rocBLAS and hipBLASLt.
install_amd_headers() {
  [[ -f ${ROCM_PATH:-/opt/rocm}/include/hipblaslt/hipblaslt.h ]] ||
    unpack_from_debian_sid amd-headers librocblas-dev libhipblaslt-dev libhipblas-common-dev libamdhip64-dev ||
    echo "Carrying on without them, which leaves out the check of our declarations of rocBLAS and hipBLASLt." >&2
}
