"""Turns row-major products into column-major problems.

The row-major Y = X W' is the column-major Y' = W X'. So A holds the weights, m counts the output's features,
and n the rows of X, and no array has to move.
"""

import math
from itertools import zip_longest
from typing import NamedTuple

from gemmsmith._layout import Layout, Matrix, Shape, as_matrix, as_stack, broadcast, dense, same_places
from gemmsmith._problem import ACTIVATIONS, COMPUTES, Problem

CHUNK = 128  # Of block scales.

# The arrays of a product, in the order in which they are always passed.
OPERANDS = ("x", "weight", "bias", "residual", "group_ends", "scale_x", "scale_weight")


class Product(NamedTuple):
    problem: Problem
    shape: Shape  # Of the result, which is dense.
    copies: dict[str, Layout]  # For the operands that no kernel can read as they lie.


def default_out_type(type: str, scaled: bool) -> str:
    if type == "i8" and not scaled:
        return "i32"
    return "f32" if type == "i8" or type.startswith("f8") else type


def require_among(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")


def require_type(name: str, layout: Layout, type: str) -> None:
    if layout.type != type:
        raise TypeError(f"{name} has the type {layout.type}, but must have {type}")


def require_like(name: str, layout: Layout, wanted: Layout) -> None:
    require_type(name, layout, wanted.type)
    if layout.shape != wanted.shape:
        raise ValueError(f"{name} has the shape {layout.shape}, but must have {wanted.shape}")


class Copies(dict[str, Layout]):
    """Each method says how a kernel will find an operand, and notes if it must be copied for that."""

    def exactly(self, name: str, layout: Layout, wanted: Layout) -> None:
        require_like(name, layout, wanted)
        if not same_places(layout, wanted):
            self[name] = wanted

    def matrix(self, name: str, layout: Layout, *, row_major: bool = False) -> Matrix:
        matrix = as_matrix(layout.shape, layout.strides)
        if matrix is not None and (matrix.row_major or not row_major):
            return matrix
        self[name] = dense(layout.type, layout.shape)
        return Matrix(True, layout.shape[-1])

    def stack(self, name: str, layout: Layout) -> tuple[Matrix, int]:
        if (stack := as_stack(layout)) is not None:
            return stack
        self[name] = dense(layout.type, layout.shape)
        return Matrix(True, max(layout.shape[-1], 1)), math.prod(layout.shape[-2:])

    def scale(self, name: str, scale: Layout | None, groups: Shape, rows: Shape, k: int) -> str:
        """Also returns its kind, which its shape tells. With one row, those for each row come first."""
        if scale is None:
            return "none"
        lines, chunks = math.prod(rows), -(-k // CHUNK)
        blocks, padded = -(-lines // CHUNK), -(-chunks // 4) * 4
        by_line = dense("f32", rows).strides
        kinds = [
            ("vector", dense("f32", (*groups, *rows, 1))),
            ("tensor", dense("f32", groups)),
            ("tensor", dense("f32", (*groups, 1))),
            ("tensor", dense("f32", (*groups, 1, 1))),
            (
                "vector128",
                Layout("f32", (*groups, *rows, chunks), (lines * chunks,) * len(groups) + (*by_line, lines)),
            ),
            (
                "block128",
                Layout("f32", (*groups, blocks, chunks), (blocks * padded,) * len(groups) + (padded, 1)),
            ),
        ]
        for kind, wanted in kinds:
            if scale.shape == wanted.shape:
                self.exactly(name, scale, wanted)
                return kind
        shapes = ", ".join(dict.fromkeys(str(wanted.shape) for _, wanted in kinds))
        raise ValueError(f"{name} has the shape {scale.shape}, but must have one of {shapes}")


def readings(problem: Problem) -> list[Problem]:
    """A scale for the only row of x has the shape of one for all rows, and that kind may be what was tuned."""
    for_all_rows = {"vector": "tensor", "vector128": "block128"}.get(problem.scale_b)
    return [problem, problem._replace(scale_b=for_all_rows)] if problem.n == 1 and for_all_rows else [problem]


def plain(x: Layout, weight: Layout, b: Matrix, a: Matrix, n: int, out_type: str, compute: str) -> Problem:
    require_among("compute", compute, COMPUTES)
    if x.type != weight.type and not (x.type.startswith("f8") and weight.type.startswith("f8")):
        raise TypeError(f"the factors have the types {x.type} and {weight.type}, but only FP8 types mix")
    m, k = weight.shape[-2:]
    return Problem(
        m=m,
        n=n,
        k=k,
        type=weight.type,
        type_b=x.type,
        out_type=out_type,
        trans_a="T" if a.row_major else "N",
        trans_b="N" if b.row_major else "T",
        lda=a.ld,
        ldb=b.ld,
        ldc=max(m, 1),
        ldd=max(m, 1),
        compute=compute,
    )


def result_shape(x: Shape, weight: Shape, activation: str, grouped: bool) -> Shape:
    """Of a linear layer. Sizes may be PyTorch's symbols."""
    require_among("activation", activation, ACTIVATIONS)
    if len(weight) != (3 if grouped else 2):
        wanted = "(groups, features, k) with" if grouped else "(features, k) without"
        raise ValueError(f"weight has the shape {weight}, but must have {wanted} group_ends")
    if len(x) == 0 or x[-1] != weight[-1]:
        raise ValueError(f"x has the shape {x} and weight {weight}, but their last sizes must be equal")
    if activation != "swiglu":
        return (*x[:-1], weight[-2])
    if weight[-2] % 2 != 0:
        raise ValueError(f"weight has {weight[-2]} rows, but swiglu needs as many for up as for the gate")
    return (*x[:-1], weight[-2] // 2)


def linear(
    x: Layout,
    weight: Layout,
    bias: Layout | None = None,
    residual: Layout | None = None,
    group_ends: Layout | None = None,
    scale_x: Layout | None = None,
    scale_weight: Layout | None = None,
    *,
    activation: str = "none",
    out_type: str | None = None,
    compute: str = "default",
) -> Product:
    shape = result_shape(x.shape, weight.shape, activation, group_ends is not None)
    out_type = out_type or default_out_type(x.type, scale_x is not None or scale_weight is not None)
    groups, (m, k) = weight.shape[:-2], weight.shape[-2:]
    if groups == (0,):
        raise ValueError("weight has no groups")

    copies = Copies()
    a, stride_a = copies.stack("weight", weight)
    ldc = ldd = max(shape[-1], 1)
    if bias is not None:
        copies.exactly("bias", bias, dense(out_type, (*groups, m)))
    if group_ends is not None:
        copies.exactly("group_ends", group_ends, dense("i32", groups))
    if residual is not None:
        if activation == "swiglu":
            raise ValueError("swiglu takes no residual")
        require_like("residual", residual, dense(out_type, shape))
        ldc = copies.matrix("residual", residual, row_major=True).ld
    problem = plain(x, weight, copies.matrix("x", x), a, math.prod(shape[:-1]), out_type, compute)._replace(
        ldc=ldc,
        ldd=ldd,
        stride_a=stride_a,
        beta=int(residual is not None),
        bias=int(bias is not None),
        activation=activation,
        groups=groups[0] if groups else 0,
        scale_a=copies.scale("scale_weight", scale_weight, groups, (m,), k),
        scale_b=copies.scale("scale_x", scale_x, (), x.shape[:-1], k),
    )
    return Product(problem, shape, copies)


def batched(x: Layout, weight: Layout, *, out_type: str | None, compute: str) -> Product:
    """X W' for each pair of matrices. The dimensions before the last two broadcast."""
    pairs = list(zip_longest(reversed(x.shape[:-2]), reversed(weight.shape[:-2]), fillvalue=1))[::-1]
    if any(one != other and 1 not in (one, other) for one, other in pairs):
        raise ValueError(f"batches of {x.shape[:-2]} and of {weight.shape[:-2]} do not broadcast")
    batch = tuple(other if one == 1 else one for one, other in pairs)
    n, m = x.shape[-2], weight.shape[-2]

    copies = Copies()
    a, stride_a = copies.stack("weight", broadcast(weight, batch + weight.shape[-2:]))
    b, stride_b = copies.stack("x", broadcast(x, batch + x.shape[-2:]))
    problem = plain(x, weight, b, a, n, out_type or default_out_type(x.type, False), compute)._replace(
        batch=math.prod(batch), stride_a=stride_a, stride_b=stride_b, stride_c=m * n, stride_d=m * n
    )
    return Product(problem, (*batch, n, m), copies)
