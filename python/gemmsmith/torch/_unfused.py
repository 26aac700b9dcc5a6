"""The op in PyTorch's own kernels, for the products that are not ours."""

import contextlib
from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from gemmsmith._problem import DTYPE_OF_TYPE, Problem
from gemmsmith._product import CHUNK


def activate(values: Tensor, activation: str) -> Tensor:
    if activation == "swiglu":
        gate, up = values.chunk(2, -1)
        return F.silu(gate) * up
    if activation == "gelu_tanh":
        return F.gelu(values, approximate="tanh")
    return values if activation == "none" else getattr(F, activation)(values)


def rows_of(tensor: Tensor) -> Tensor:
    return tensor.reshape(tensor.shape[:-1].numel(), tensor.shape[-1])


def rows_of_groups(group_ends: Tensor, rows: int) -> Iterator[slice]:
    """It waits for the device."""
    start = 0
    for end in group_ends.tolist():
        yield slice(start, start := max(start, min(end, rows)))


def group_of_rows(group_ends: Tensor, rows: int) -> Tensor:
    """For a row past the last end, the number of groups."""
    indices = torch.arange(rows, dtype=group_ends.dtype, device=group_ends.device)
    return torch.searchsorted(group_ends.contiguous(), indices, right=True)


def grouped(x: Tensor, weight: Tensor, bias: Tensor | None, group_ends: Tensor) -> Tensor:
    try:
        result = torch._grouped_mm(x, weight.mT, offs=group_ends)
    except RuntimeError:  # It takes few types and alignments.
        result = x.new_empty(x.shape[0], weight.shape[1])
        for matrix, rows in zip(weight, rows_of_groups(group_ends, x.shape[0])):
            result[rows] = F.linear(x[rows], matrix)
    if bias is not None:
        result += bias[group_of_rows(group_ends, x.shape[0]).clamp(max=len(bias) - 1)]
    return result


def scaled(values: Tensor, scale: Tensor | None, kind: str) -> Tensor:
    """`values` is one matrix, or one for each group."""
    if scale is None:
        return values
    *groups, rows, k = values.shape
    scale = scale.reshape(*groups, -1, 1 if kind in ("tensor", "vector") else scale.shape[-1])
    if kind == "block128":
        scale = scale.repeat_interleave(CHUNK, -2)[..., :rows, :]
    if kind in ("vector128", "block128"):
        scale = scale.repeat_interleave(CHUNK, -1)[..., :k]
    return values * scale


def linear(
    problem: Problem,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    group_ends: Tensor | None,
    scale_x: Tensor | None,
    scale_weight: Tensor | None,
) -> Tensor:
    out_dtype = getattr(torch, DTYPE_OF_TYPE[problem.out_type])
    rows = rows_of(x)
    if x.dtype != out_dtype or scale_x is not None or scale_weight is not None:
        wide = torch.float64 if problem.out_type == "i32" else torch.float32  # So that integers stay exact.
        rows = scaled(rows.to(wide), scale_x, problem.scale_b)
        weight = scaled(weight.to(wide), scale_weight, problem.scale_a)
        bias = None if bias is None else bias.to(wide)

    # The op's types are those of its arguments, whatever autocast says.
    casting = torch.is_autocast_enabled(x.device.type)
    with torch.autocast(x.device.type, enabled=False) if casting else contextlib.nullcontext():
        result = (
            F.linear(rows, weight, bias) if group_ends is None else grouped(rows, weight, bias, group_ends)
        )
        if residual is not None:
            result += rows_of(residual)
        result = activate(result, problem.activation).to(out_dtype).contiguous()
    # Detached, as autograd must not take the op's result for a view.
    return result.view(*x.shape[:-1], result.shape[-1]).detach()
