"""The C library, through ctypes. gemmsmith.h is the contract."""

import ctypes
import functools
import os
import struct
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from gemmsmith._errors import Error, NoSolutionError
from gemmsmith._problem import ACTIVATIONS, COMPUTES, MATHS, SCALES, TYPES, Problem

WORKSPACE_LIMIT = 1 << 30  # As the drop-in's.
WORKSPACE_ALIGNMENT = 256
NO_SOLUTION, BAD_ARGUMENT = 1, 2

# The C structs. To pack one takes a fraction of the time of filling a ctypes.Structure.
PROBLEM = struct.Struct("N 12q 12i q 6i")
SELECTION = struct.Struct("N 2P N 2d 2i")
CALL = struct.Struct("N 8P N P 2i 4P")

# Each pair of zeros is also a complex 0, or the imaginary part of a 1.
ZERO = (ctypes.c_double * 2)()
ONES: dict[str, Any] = {
    "f32": (ctypes.c_float * 2)(1),
    "f64": (ctypes.c_double * 2)(1),
    "i32": (ctypes.c_int32 * 1)(1),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libgemmsmith.so"))
    pointer = ctypes.c_void_p
    loaded.gemmsmith_open.argtypes = [ctypes.c_char_p, ctypes.c_char_p, pointer]
    loaded.gemmsmith_close.argtypes = [pointer]
    loaded.gemmsmith_close.restype = None
    loaded.gemmsmith_select.argtypes = [pointer, ctypes.c_char_p, ctypes.c_int32, ctypes.c_size_t, pointer]
    loaded.gemmsmith_run.argtypes = [pointer, ctypes.c_char_p]
    loaded.gemmsmith_last_error.restype = ctypes.c_char_p
    return loaded


def failure(status: int) -> Exception:
    """Of this thread's latest call."""
    kinds: dict[int, type[Exception]] = {NO_SOLUTION: NoSolutionError, BAD_ARGUMENT: ValueError}
    return kinds.get(status, Error)(library().gemmsmith_last_error().decode(errors="replace"))


def packed(p: Problem) -> bytes:
    gemm = side = uplo = diag = strided = reserved = aux = 0
    type_a, type_b, out_type = (TYPES.index(name) + 1 for name in (p.type, p.type_b, p.out_type))
    return PROBLEM.pack(
        *(PROBLEM.size, p.batch, p.m, p.n, p.k),
        *(p.lda, p.ldb, p.ldc, p.ldd, p.stride_a, p.stride_b, p.stride_c, p.stride_d),
        *(gemm, type_a, out_type, p.trans_a == "T", p.trans_b == "T", side, uplo, diag, strided),
        *(p.bias, p.beta == 0, reserved, p.groups, type_b, COMPUTES.index(p.compute)),
        *(SCALES.index(p.scale_a), SCALES.index(p.scale_b), ACTIVATIONS.index(p.activation), aux),
    )


def alpha_and_beta(problem: Problem) -> tuple[int, int]:
    """Their addresses. Alpha is always 1."""
    one = ONES[{"f64": "f64", "c64": "f64", "i32": "i32"}.get(problem.out_type, "f32")]
    return ctypes.addressof(one), ctypes.addressof(one if problem.beta else ZERO)


class Selection(NamedTuple):
    handle: "Handle"  # It owns the solution.
    solution: int
    workspace_bytes: int
    speedup: float  # Over the vendor's library; 0 if unknown.


class Handle:
    """A database, as read for one device."""

    def __init__(self, path: str, device: str) -> None:
        self._handle = ctypes.c_void_p()
        if status := library().gemmsmith_open(os.fsencode(path), device.encode(), ctypes.byref(self._handle)):
            raise failure(status)
        # A GPU's is never closed, as a stream or a graph may still hold its kernels.
        if device == "cpu":
            closing: Any = weakref.finalize(self, library().gemmsmith_close, self._handle)
            closing.atexit = False  # Another thread may still be running.

    def select(self, problem: Problem, math: str) -> Selection:
        answer = ctypes.create_string_buffer(SELECTION.pack(SELECTION.size, *[0] * 7))
        select = library().gemmsmith_select
        if status := select(self._handle, packed(problem), MATHS.index(math), WORKSPACE_LIMIT, answer):
            raise failure(status)
        _, solution, _, workspace_bytes, _, speedup, _, _ = SELECTION.unpack_from(answer)
        return Selection(self, solution, workspace_bytes, speedup)
