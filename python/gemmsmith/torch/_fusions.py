"""Finds what one call of the op could replace in a graph of ATen ops."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch.fx import Node

from gemmsmith.torch._activations import activation_after, surely_equal, value

aten = torch.ops.aten
VIEWS = (aten.view.default, aten.reshape.default, aten._unsafe_view.default)
DTYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


class Fusion(NamedTuple):
    """activation(x @ matrix + bias + residual), viewed in the shape of `last`."""

    last: Node  # The node whose value this is.
    x: Node
    matrix: Node
    bias: Node | None = None
    residual: Node | None = None
    group_ends: Node | None = None
    activation: str = "none"
    leading_sizes: list[Any] | None = None  # What a view has made of the rows of x, as the graph states it.


def with_addend(fusion: Fusion, addend: Any, last: Node) -> Fusion | None:
    """As a bias or a residual, if it can be one."""
    if not isinstance(addend, Node) or not isinstance(value(addend), torch.Tensor):
        return None
    added, result = value(addend), value(fusion.last)
    if added.dtype != result.dtype or not added.is_contiguous() or not value(last).is_contiguous():
        return None
    if fusion.residual is None and surely_equal(added.shape, result.shape):
        return fusion._replace(last=last, residual=addend)
    if fusion.bias is None and fusion.group_ends is None and surely_equal(added.shape, result.shape[-1:]):
        return fusion._replace(last=last, bias=addend)
    return None


def product_at(node: Node) -> Fusion | None:
    if node.target not in (aten.mm.default, aten.addmm.default, aten._grouped_mm.default) or node.kwargs:
        return None
    if value(node).dtype not in DTYPES or value(node).device.type not in ("cpu", "cuda"):
        return None
    if node.target is aten.mm.default:
        return Fusion(node, *node.args)
    if node.target is aten.addmm.default:
        return with_addend(Fusion(node, *node.args[1:]), node.args[0], node)
    if len(node.args) != 3 or node.args[2] is None or not value(node).is_contiguous():
        return None
    x, matrix, ends = node.args
    return Fusion(node, x, matrix, group_ends=ends) if (value(x).ndim, value(matrix).ndim) == (2, 3) else None


def extended(fusion: Fusion) -> Fusion | None:
    """By the only user of its result, if that is a view of the rows, a copy or a sum."""
    if len(fusion.last.users) != 1:
        return None
    (user,) = fusion.last.users
    if user.target in VIEWS and surely_equal(value(user).shape[-1:], value(fusion.last).shape[-1:]):
        return fusion._replace(last=user, leading_sizes=user.args[1][:-1])
    if user.target is aten.clone.default and value(user).is_contiguous():  # What is left of a dropout.
        return fusion._replace(last=user)
    if user.target is aten.add.Tensor and not user.kwargs and user.args[0] is not user.args[1]:
        return with_addend(fusion, user.args[1] if user.args[0] is fusion.last else user.args[0], user)
    return None


def fusions_at(node: Node) -> Iterator[Fusion]:
    """If it is a product: that alone, and then with more and more of what follows."""
    fusion = product_at(node)
    if fusion is None:
        return
    yield fusion
    while longer := extended(fusion):
        yield (fusion := longer)
    # The kernels have no FP64 activations.
    if value(node).dtype != torch.float64 and (found := activation_after(fusion.last)):
        activation, last = found
        if activation != "swiglu" or fusion.residual is None:
            yield fusion._replace(last=last, activation=activation)
