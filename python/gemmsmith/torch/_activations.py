"""Recognises an activation in a graph of ATen ops.

By then PyTorch has taken it apart, in ways that change between releases, and models such as GPT-2 spell theirs
out. So we do not match a pattern, but evaluate the pointwise ops that follow a product, and compare the values.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq

aten = torch.ops.aten
CONVERT = torch.ops.prims.convert_element_type.default


def exp(x: float) -> float:
    return math.exp(min(x, 700))  # Python raises an error on overflow.


def sigmoid(x: float) -> float:
    return 1 / (1 + exp(-x))


ACTIVATIONS: dict[str, Callable[[float], float]] = {
    "relu": lambda x: max(x, 0),
    "gelu": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x * sigmoid(x),
}
# No clamps or comparisons, which could change a function between the points that we try.
POINTWISE: dict[Any, Callable[..., float]] = {
    aten.add.Tensor: operator.add,
    aten.sub.Tensor: operator.sub,
    aten.mul.Tensor: operator.mul,
    aten.div.Tensor: operator.truediv,
    aten.pow.Tensor_Scalar: math.pow,
    aten.neg.default: operator.neg,
    aten.exp.default: exp,
    aten.erf.default: math.erf,
    aten.tanh.default: math.tanh,
    aten.sigmoid.default: sigmoid,
    aten.relu.default: ACTIVATIONS["relu"],
    CONVERT: lambda x, dtype: x,
}
SIZES = [2 ** (half / 2) for half in range(-20, 20)] + [2.0**power for power in range(10, 128, 9)]
POINTS = [0.0, *SIZES, *(-size for size in SIZES)]
UP_POINTS = [3 * math.cos(i) for i in range(len(POINTS))]  # For the other half of SwiGLU.


def value(node: Node) -> Any:
    """Its fake tensor."""
    return node.meta["val"]


def surely_equal(one: Any, other: Any) -> bool:
    """Of sizes or shapes. It adds no guard."""
    return bool(statically_known_true(sym_eq(one, other)))


def evaluate(node: Node, known: dict[Node, list[float]], dtype: torch.dtype) -> list[float] | None:
    """None unless it is a pointwise function of what is known, in `dtype` or FP32."""
    if node.target not in POINTWISE or node.kwargs or not all(one in known for one in node.all_input_nodes):
        return None
    if value(node).dtype not in (dtype, torch.float32):
        return None
    columns = [known[one] if isinstance(one, Node) else [one] * len(POINTS) for one in node.args]
    try:
        return list(map(POINTWISE[node.target], *columns))
    except (ArithmeticError, TypeError, ValueError):
        return None


def functions_of(inputs: dict[Node, list[float]]) -> Iterator[tuple[Node, list[float]]]:
    """The nodes that depend on `inputs` alone and are their only way to the rest of the graph, with values."""
    known = dict(inputs)
    dtype = value(next(iter(inputs))).dtype

    def waiting(nodes: Any) -> set[Node]:
        return {user for node in nodes for user in node.users if user not in known}

    while users := waiting(known):
        node = min(users)  # The first in the graph.
        # Of anything but the product itself, a ReLU could bend between the points that we try.
        if node.target is aten.relu.default and known[node.all_input_nodes[0]] != POINTS:
            return
        if (values := evaluate(node, known, dtype)) is None:
            return
        known[node] = values
        if not waiting(known.keys() - {node}) and value(node).dtype == dtype and value(node).is_contiguous():
            yield node, values


def agree(values: list[float], wanted: list[float]) -> bool:
    """GELU and its approximation differ by up to 5e-4."""
    return all(
        math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-7 * min(abs(point), 1))
        for one, other, point in zip(values, wanted, POINTS)
    )


def halves(node: Node) -> tuple[Node, Node] | None:
    """The two halves of its last dimension, if it has no other use."""
    parts = list(node.users)
    if len(parts) == 1 and parts[0].target in (aten.split.Tensor, aten.split_with_sizes.default):
        parts = list(parts[0].users)
    if len(parts) != 2 or any(part.target not in (operator.getitem, aten.slice.Tensor) for part in parts):
        return None
    whole = value(node)
    half = whole.shape[-1] // 2

    def is_half(part: Node, start: Any) -> bool:
        view = value(part)
        return surely_equal(
            (*view.shape[:-1], 2 * view.shape[-1], view.stride(-1), view.storage_offset()),
            (*whole.shape, 1, whole.storage_offset() + start),
        )

    for gate, up in (parts, parts[::-1]):
        if is_half(gate, 0) and is_half(up, half):
            return gate, up
    return None


def activation_after(node: Node) -> tuple[str, Node] | None:
    """The activation that is the only use of a contiguous `node`, and where it ends."""
    if pair := halves(node):
        inputs = dict(zip(pair, (POINTS, UP_POINTS)))
        wanted = {"swiglu": [ACTIVATIONS["silu"](gate) * up for gate, up in zip(POINTS, UP_POINTS)]}
    else:
        inputs = {node: POINTS}
        wanted = {name: list(map(function, POINTS)) for name, function in ACTIVATIONS.items()}
    for last, values in functions_of(inputs):
        for name in wanted:
            if agree(values, wanted[name]):
                return name, last
    return None
