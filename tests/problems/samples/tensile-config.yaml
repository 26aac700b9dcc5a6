GlobalParameters:
  PrintLevel: 1
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      HighPrecisionAccumulate: True
      TransposeA: True
      Batched: True
    - BenchmarkCommonParameters:
        - ProblemSizes:
          - Exact: [ 999, 999, 1, 999 ]
      BenchmarkFinalParameters:
        - ProblemSizes:
          - Exact: [ 100, 50, 1, 20, 104, 112, 24, 56 ]
          - Exact: { sizes: [ 30, 10, 2, 5 ], stridesA: [ 1, 8, 0 ], count: 4 }
          - Range: [ [ 8, 8, 8, 40 ], 0, [ 1 ], [ 3 ] ]
