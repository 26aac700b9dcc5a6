MinimumRequiredVersion: 5.0.0
ScheduleName: gfx950
ArchitectureName: gfx950
ProblemType:
  OperationType: GEMM
  DataType: 17
  DestDataType: 7
  ComputeDataType: 0
  HighPrecisionAccumulate: true
  TransposeA: true
  TransposeB: false
  IndexAssignmentsA: [3, 0, 2]
  UseBias: 1
  UseScaleAB: Vector
  Sparse: 0
Solutions:
- DepthU: 64
  SolutionIndex: 0
IndexOrder: [2, 3, 0, 1]
ExactLogic:
- - [96, 40, 1, 64]
  - [0, 0.0]
RangeLogic: null
LibraryType: Equality
