"""How an array lies in memory, and whether BLAS can read it there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Shape = tuple[int, ...]


class Layout(NamedTuple):
    type: str
    shape: Shape
    strides: Shape  # In elements.


class Matrix(NamedTuple):
    row_major: bool
    ld: int


def dense(type: str, shape: Shape) -> Layout:
    """Row-major, with no gaps."""
    return Layout(type, shape, tuple(max(math.prod(shape[i + 1 :]), 1) for i in range(len(shape))))


def same_places(one: Layout, other: Layout) -> bool:
    """Whether two arrays of one shape have each element at the same offset."""
    return all(size == 1 or a == b for size, a, b in zip(one.shape, one.strides, other.strides))


def broadcast(layout: Layout, shape: Shape) -> Layout:
    added = len(shape) - len(layout.shape)
    strides = (0 if size == 1 else stride for size, stride in zip(layout.shape, layout.strides))
    return Layout(layout.type, shape, (0,) * added + tuple(strides))


def merged_stride(shape: Sequence[int], strides: Sequence[int]) -> int | None:
    """The one stride that walks all these dimensions in order, if there is such a one and it goes forward."""
    steps = [(size, stride) for size, stride in zip(shape, strides) if size != 1]
    if any(outer != size * inner for (_, outer), (size, inner) in zip(steps, steps[1:])):
        return None
    stride = steps[-1][1] if steps else 0
    return stride if stride >= 0 else None


def as_matrix(shape: Shape, strides: Shape) -> Matrix | None:
    """The array as one matrix, whose rows are all its dimensions but the last."""
    rows, columns = math.prod(shape[:-1]), shape[-1]
    if rows == 0 or columns == 0:
        return Matrix(True, max(columns, 1))
    row_stride = columns if rows == 1 else merged_stride(shape[:-1], strides[:-1])
    column_stride = 1 if columns == 1 else strides[-1]
    if row_stride is not None and column_stride == 1 and row_stride >= columns:
        return Matrix(True, row_stride)
    if (row_stride == 1 or rows == 1) and column_stride >= rows:
        return Matrix(False, column_stride)
    return None


def as_stack(layout: Layout) -> tuple[Matrix, int] | None:
    """The array as matrices of its last two dimensions, and the stride between them."""
    matrix = as_matrix(layout.shape[-2:], layout.strides[-2:])
    stride = merged_stride(layout.shape[:-2], layout.strides[:-2])
    return None if matrix is None or stride is None else (matrix, stride)
