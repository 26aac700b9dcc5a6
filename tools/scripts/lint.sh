#!/usr/bin/env bash
# Checks layering, formatting, shell, Python and C++. Any finding fails. Usage: tools/scripts/lint.sh
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

folders=(base problems solutiondb codegen runtime dropin tuner tools python examples tests)

# files PATTERN...: our own files of those names.
files() {
  local pattern
  for pattern; do find "${folders[@]}" -name samples -prune -o -type f -name "$pattern" -print; done
}

# forbid FOLDER PATTERN: fails if anything in the folder includes what matches.
forbid() {
  if grep -rnE "^#include [\"<]($2)" "$1"; then
    echo "$1 may not include these: see docs/architecture.md" >&2
    return 1
  fi
}

check_layers() {
  forbid base 'problems|solutiondb|codegen|runtime|dropin|tuner|tools|tests|sqlite3'
  forbid problems 'solutiondb|codegen|runtime|dropin|tuner|tools|tests|sqlite3'
  forbid solutiondb 'problems/logs/|codegen|runtime|dropin|tuner|tools|tests'
  forbid codegen 'problems/logs/|runtime|dropin|tuner|tools|tests|sqlite3'
  forbid runtime 'problems/logs/|codegen|dropin|tuner|tools|tests|sqlite3'
  forbid dropin 'problems/logs/|codegen|tuner|tools|tests|sqlite3'
  forbid tuner 'dropin|tools|tests|sqlite3'
  forbid tools 'tests|sqlite3'
  forbid examples 'base|problems|solutiondb|codegen|runtime|dropin|tuner|tools|tests'
}

check_python() {
  local scripts typed
  mapfile -t scripts < <(files '*.py')
  mapfile -t typed < <(files '*.py' | grep -v ^tests/)
  if [[ ! -x $cache/python/bin/mypy ]]; then
    say "Installing ruff and mypy into $cache/python"
    pip_install 'ruff==0.14.*' 'mypy==1.18.*'
  fi
  "$cache/python/bin/ruff" check --no-cache "${scripts[@]}"
  "$cache/python/bin/ruff" format --no-cache --diff --quiet python tests/python
  "$cache/python/bin/mypy" --strict --ignore-missing-imports --cache-dir build/mypy "${typed[@]}"
}

# tidy FILE: runs clang-tidy, unless it has passed this file, with these headers and settings, before.
tidy() {
  local inputs stamp findings
  mapfile -t inputs < <(c++ -MM -MG -nostdinc -w -I. -Iruntime/include "$1" 2> /dev/null | tr -s ' \\\n' '\n' |
    xargs ls -d "$1" .clang-tidy cmake/settings.cmake 2> /dev/null)
  stamp=$cache/lint/$({ "$clang_tidy" --version && cat "${inputs[@]}"; } | sha256sum | cut -c 1-32)
  [[ ! -e $stamp ]] || return 0
  findings=$("$clang_tidy" -p build --quiet "$1" 2>&1) || { echo "$findings" && return 1; }
  touch "$stamp"
}

install_packages build test lint

say "Layers"
check_layers
say "clang-format"
files '*.cpp' '*.c' '*.h' '*.hip' | xargs "$(first_command clang-format-14 clang-format)" --dry-run --Werror
say "shellcheck"
files '*.sh' | xargs shellcheck --external-sources .ci/run
say "ruff and mypy"
check_python

say "clang-tidy"
cmake -B build -DGEMMSMITH_TESTS=ON > /dev/null
mkdir -p "$cache/lint"
clang_tidy=$(first_command clang-tidy-22 clang-tidy) # 22 skips system headers, which makes it several times quicker.
export cache clang_tidy
export -f tidy
# shellcheck disable=SC2016 # The inner shell expands it.
files '*.cpp' '*.c' | xargs -n 1 -P "$jobs" bash -c 'tidy "$1"' tidy
