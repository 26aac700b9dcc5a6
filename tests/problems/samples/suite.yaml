---
include: rocblas_common.yaml

Definitions:
  - &squares
    - { scan: [ 32..64..32 ], M: *c_scan_value, N: *c_scan_value, K: *c_scan_value }
  - &common { transA: T, transB: N, beta: 1, iters: 50 }

Tests:
  - name: squares
    <<: *common
    function:
      gemm: *single_double_precisions
    matrix_size: *squares
  - name: tall
    function: gemm_ex
    precision: *hpa_half_precision
    transA: N
    transB: [ N, T, T ]
    M: 500
    N: 8
    K: 16
...
