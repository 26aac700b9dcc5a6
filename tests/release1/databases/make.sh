#!/usr/bin/env bash
# make.sh GEMMSMITH: how the files of this folder were made, by the first release's command (commit 09c5397).
# They stand for users' files, so never make them anew. Each NAME.txt is that release's export of NAME.db.
set -euo pipefail
gemmsmith=$(realpath "$1")
cd "$(dirname "$0")"

cat > app.csv <<'END'
op,type,trans,m,n,k,beta,batch,calls
gemm,f32,NN,64,96,64,0,1,10
gemm,f32,NN,33,31,257,1,3,2
END
solve=(-f trsm -r f64_r -m 48 -n 16 --side L --uplo L)
deep=(-f gemm -r f16_r --transposeA T -m 128 -n 16 -k 16384)

"$gemmsmith" tune app.csv --db tuned.db --device cpu --budget 60s --param tile_k=256
"$gemmsmith" tune "${solve[@]}" --name solves --db tuned.db --device cpu --budget 40s
kernel=$("$gemmsmith" db export tuned.db - | awk '$1 == "kernel" && $3 == "gemm" && $2 ~ /^cpu_f32_nn/ { name = $2 } END { print name }')
"$gemmsmith" db pin tuned.db --kernel "$kernel" -f gemm -r f32_r -m 500 -n 96 -k 64
"$gemmsmith" db pin tuned.db --kernel vendor -f gemm -r f32_r -m 8 -n 8 -k 8
"$gemmsmith" compile "${deep[@]}" --name deep --db hopper.db --arch sm_90
"$gemmsmith" db merge merged.db tuned.db hopper.db
"$gemmsmith" db ship merged.db shipped.db

for name in tuned merged shipped; do
  "$gemmsmith" db export $name.db $name.txt
  xz -9 $name.db
done
rm app.csv hopper.db
