- {MinimumRequiredVersion: 4.33.0}
- aldebaran
- gfx90a
- [Device 7400]
- DataType: 3
  OperationType: GEMM
  TransposeA: true
  ComplexConjugateA: true
  TransposeB: false
- - DepthU: 16
    SolutionIndex: 0
- [2, 3, 0, 1]
- - - [64, 32, 2, 16]
    - [0, 100.0]
  - - - 7
      - 5
      - 1
      - 3
    - - 0
      - 1.0
- null
