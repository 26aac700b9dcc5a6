#!/usr/bin/env bash
# Runs the README's `sh` blocks in order, as one script. Commands that need a GPU stand in `console` blocks.
set -euo pipefail
# shellcheck source=tests/package/outside.sh
source "$(dirname "$0")/outside.sh"

say "The README's commands"
mkdir checkout
ln -s "$checkout"/* checkout # So that the files which the commands write stay out of the real one.
awk '/^```/ { inside = $0 == "```sh"; next } inside' "$checkout/README.md" > commands.sh
grep -q gemmsmith commands.sh
cd checkout
PATH=$checkout/build/bin:$PATH bash -euxo pipefail ../commands.sh
