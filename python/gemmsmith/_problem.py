"""One column-major GEMM, in the words of the command's CSV."""

from collections.abc import Mapping
from typing import NamedTuple

# In the order of the C API's codes.
TYPES = (
    "f16",
    "bf16",
    "f32",
    "f64",
    "c32",
    "c64",
    "f8e4m3",
    "f8e5m2",
    "f8e4m3fnuz",
    "f8e5m2fnuz",
    "i8",
    "i32",
)
COMPUTES = ("default", "tf32", "f16", "fast")
SCALES = ("none", "tensor", "vector", "vector128", "block128")
ACTIVATIONS = ("none", "relu", "gelu", "gelu_tanh", "silu", "swiglu")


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
