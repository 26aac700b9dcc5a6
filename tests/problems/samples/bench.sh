#!/bin/bash
bench=./rocblas-bench
# ./rocblas-bench -f gemm -r f32_r -m 9 -n 9 -k 9
/opt/rocm/bin/rocblas-bench -f gemm -r d --transposeA T --transposeB N -m 200 -n 30 -k 400 \
  --alpha -1 --lda 1 --ldb 416 --beta 1 --ldc 200 -i 7 2>&1 | tee gemm.txt
${bench} -f gemm_strided_batched -r f32_r -m 20 -n 10 -k 5 --lda 20 --ldb 5 --ldc 20 --stride_a 0 --stride_b 50 --stride_c 0 --batch 3
for size in 64 128; do
  ${bench} -f gemm -r f32_r -m "${size}" -n 64 -k 64
done
hipblas-bench -f trsm -r z --side R --uplo L --transposeA C --diag U -m 16 -n 8 --lda 8 --ldb 16
hipblaslt-bench --api_method c -m 64 -n 8 -k 32  --transA T --transB N --bias_vector --cold_iters 0 --iters 0
