import contextlib
import os
import sys
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from gemmsmith import _product
from gemmsmith._arrays import common_arrays, layouts_of, type_of
from gemmsmith._c_api import Handle, Selection
from gemmsmith._command import FilePath
from gemmsmith._errors import NoSolutionError
from gemmsmith._launch import Launch, launch_of
from gemmsmith._problem import MATHS, Activation, Compute, Math, Problem, as_csv
from gemmsmith._product import OPERANDS, Product, require_among

Array = TypeVar("Array")


class Database:
    """Runs the kernels of a database on NumPy's, PyTorch's or CuPy's arrays, on their device and stream.

    Arrays may have any strides; one that no kernel can read is copied first. Results are new row-major arrays.
    The file holds executable code: trust it as you would a library. Threads may share a Database.
    """

    def __init__(self, path: FilePath, *, math: Math = "ieee") -> None:
        require_among("math", math, MATHS)
        self._path = os.path.abspath(path)
        self._math = math
        self._handles: dict[str, Handle] = {}
        self._launches: dict[Hashable, Launch] = {}
        # A missing or damaged file is reported here, whichever device it is for.
        with contextlib.suppress(NoSolutionError):
            self._handle("cpu")

    def matmul(self, a: Array, b: Array, *, out_dtype: Any = None, compute: Compute = "default") -> Array:
        """a @ b, for matrices and for batches of them, which broadcast."""
        common_arrays({"a": a, "b": b})
        left: Any = a
        right: Any = b
        if left.ndim < 2 or right.ndim < 2 or left.shape[-1] != right.shape[-2]:
            raise ValueError(
                f"a has the shape {tuple(left.shape)} and b {tuple(right.shape)}, but they must end in (n, k) "
                "and (k, m)"
            )
        describe = _product.linear if right.ndim == 2 else _product.batched
        result: Array = self._run(describe, [a, right.swapaxes(-1, -2)], out_dtype, compute=compute)
        return result

    def linear(
        self,
        x: Array,
        weight: Array,
        bias: Array | None = None,
        *,
        activation: Activation = "none",
        residual: Array | None = None,
        group_ends: Array | None = None,
        scale_x: Array | None = None,
        scale_weight: Array | None = None,
        out_dtype: Any = None,
        compute: Compute = "default",
    ) -> Array:
        """activation(x @ weight.T + bias + residual), rounded once.

        With "swiglu", the first half of weight's rows is the gate, and the result has half the features.

        With `group_ends`, weight, bias and scale_weight have a first dimension of groups. Group g takes the rows
        of x from group_ends[g - 1] up to group_ends[g]. Rows of the result past the last end are undefined.

        Scales are float32, and multiply 8-bit operands. For one of shape (rows, k), a scale's shape is (),
        (rows, 1), (rows, ceil(k / 128)) or (ceil(rows / 128), ceil(k / 128)).

        `out_dtype` is by default that of x; for 8-bit operands it is float32, or int32 for int8 with no scales.
        """
        operands = [x, weight, bias, residual, group_ends, scale_x, scale_weight]
        result: Array = self._run(
            _product.linear, operands, out_dtype, activation=activation, compute=compute
        )
        return result

    def _run(
        self, describe: Callable[..., Product], operands: list[Any], out_dtype: Any, **words: str
    ) -> Any:
        torch = sys.modules.get("torch")
        if torch and torch.compiler.is_compiling():  # Dynamo cannot trace a launch.
            return torch.compiler.disable(self._run)(describe, operands, out_dtype, **words)
        arrays = common_arrays(dict(zip(OPERANDS, operands)))
        operands = [None if operand is None else arrays.readable(operand) for operand in operands]
        layouts = layouts_of(arrays, dict(zip(OPERANDS, operands)))
        out_type = None if out_dtype is None else type_of(arrays.dtype(out_dtype))
        key = (describe, arrays, out_type, *layouts, *words.values())
        if key not in self._launches:
            product = describe(*layouts, out_type=out_type, **words)
            self._launches[key] = launch_of(product, self._select(product.problem, arrays.device), arrays)
        return self._launches[key](*operands, *[None] * (len(OPERANDS) - len(operands)))

    def _handle(self, device: str) -> Handle:
        if device not in self._handles:
            self._handles[device] = Handle(self._path, device)
        return self._handles[device]

    def _select(self, problem: Problem, device: str) -> Selection:
        errors = []
        for reading in _product.readings(problem):
            try:
                return self._handle(device).select(reading, self._math)
            except NoSolutionError as error:
                errors.append(error)
        raise NoSolutionError(f"{errors[0]}\nAs input for tune, it is:\n{as_csv({problem: 1})}")
