"""One column-major GEMM, in the words of the command's CSV."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

# All are in the order of the C API's codes. The dtypes have the names that PyTorch, NumPy and ml_dtypes share.
TYPE_OF_DTYPE = {
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "c32",
    "complex128": "c64",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
    "float8_e4m3fnuz": "f8e4m3fnuz",
    "float8_e5m2fnuz": "f8e5m2fnuz",
    "int8": "i8",
    "int32": "i32",
}
DTYPE_OF_TYPE = {type: dtype for dtype, type in TYPE_OF_DTYPE.items()}
Math = Literal["ieee", "split", "emulate"]
Compute = Literal["default", "tf32", "f16", "fast"]
Activation = Literal["none", "relu", "gelu", "gelu_tanh", "silu", "swiglu"]
SCALES = ("none", "tensor", "vector", "vector128", "block128")
TYPES = tuple(DTYPE_OF_TYPE)
MATHS, COMPUTES, ACTIVATIONS = get_args(Math), get_args(Compute), get_args(Activation)


class Problem(NamedTuple):
    m: int
    n: int
    k: int
    type: str
    type_b: str
    out_type: str
    trans_a: str
    trans_b: str
    lda: int
    ldb: int
    ldc: int
    ldd: int
    batch: int = 1
    stride_a: int = 0
    stride_b: int = 0
    stride_c: int = 0
    stride_d: int = 0
    beta: int = 0
    bias: int = 0
    activation: str = "none"
    groups: int = 0
    scale_a: str = "none"
    scale_b: str = "none"
    compute: str = "default"


def as_csv(calls: Mapping[Problem, int]) -> str:
    rows = [(*Problem._fields, "calls"), *((*problem, count) for problem, count in calls.items())]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)
