#!/usr/bin/env bash
# Installs the finished build outside the checkout, and uses it in each of the ways that the manual offers.
set -euo pipefail
# shellcheck source=tests/package/outside.sh
source "$(dirname "$0")/outside.sh"

say "cmake --install, to a folder that is then moved"
cmake --install "$checkout/build" --prefix "$outside/first" > /dev/null
mv first prefix
tune_example prefix/bin/gemmsmith
prefix/bin/gemmsmith query "${problem[@]}" --db example.db --json | grep -E '"match": ?"exact"' > /dev/null
prefix/bin/gemmsmith inspect prefix/share/gemmsmith/workloads/bert.csv --top 1

say "The library is versioned, and exports only the C API"
library=$(find prefix -name libgemmsmith.so)
readelf --dynamic "$library" | grep -E 'SONAME.*libgemmsmith\.so\.[0-9]+'
diff <(nm --dynamic --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort) \
  <(cc -E -P prefix/include/gemmsmith/gemmsmith.h | grep -oP '\bgemmsmith_\w+(?=\()' | sort -u)

say "find_package"
cmake -S consumer -B found -DCMAKE_PREFIX_PATH="$outside/prefix" > /dev/null
cmake --build found
found/multiply example.db

say "pkg-config"
read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs gemmsmith)
cc consumer/multiply.c "${flags[@]}" -o multiply
LD_LIBRARY_PATH=${library%/*} ./multiply example.db

say "The .deb and the tarball"
cpack --config "$checkout/build/CPackConfig.cmake" -B packages > /dev/null
dpkg-deb --field packages/*.deb Depends | grep libsqlite3
dpkg-deb --extract packages/*.deb deb
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components 1
for root in deb/usr tarball; do
  diff <(cd prefix && find . ! -type d | sort) <(cd $root && find . ! -type d | sort)
  $root/bin/gemmsmith query "${problem[@]}" --db example.db
  $root/bin/gemmsmith record -o none.log -- true 2>&1 | grep "no call was seen" # So it found the drop-in.
done
