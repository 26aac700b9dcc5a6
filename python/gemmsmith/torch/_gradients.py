"""The op's backward pass. Its products are calls of the op too, so they are recorded and tuned like any other."""

from typing import Any

import torch
from torch import Tensor

from gemmsmith._product import result_shape
from gemmsmith.torch._unfused import activate, group_of_rows, rows_of_groups

LIBRARY = torch.library.Library("gemmsmith", "FRAGMENT")
# An op, so that tracers do not see it read group_ends on the host.
LIBRARY.define(
    "_group_gradients(Tensor gradient, Tensor x, Tensor group_ends) -> Tensor",
    tags=(torch.Tag.cudagraph_unsafe,),
)


def group_gradients(gradient: Tensor, x: Tensor, group_ends: Tensor) -> Tensor:
    """gradient.T @ x, over each group's rows. Our kernels have no groups along k."""
    with torch.autocast(x.device.type, enabled=False):
        return torch.stack([gradient[rows].T @ x[rows] for rows in rows_of_groups(group_ends, len(x))])


def group_gradients_like(gradient: Tensor, x: Tensor, group_ends: Tensor) -> Tensor:
    return x.new_empty(group_ends.shape[0], gradient.shape[1], x.shape[1])


LIBRARY.impl("_group_gradients", group_gradients, "CompositeExplicitAutograd")
torch.library.register_fake("gemmsmith::_group_gradients", group_gradients_like, lib=LIBRARY)


class Linear(torch.autograd.Function):  # type: ignore[misc]
    """With no activation."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Any, residual: Any, ends: Any, out_dtype: Any
    ) -> Tensor:
        ctx.save_for_backward(x, weight, ends)
        return torch.ops.gemmsmith.linear(
            x, weight, bias, residual=residual, group_ends=ends, out_dtype=out_dtype
        )

    @staticmethod
    def backward(ctx: Any, of_result: Tensor) -> tuple[Tensor | None, ...]:
        ops = torch.ops.gemmsmith
        x, weight, ends = ctx.saved_tensors
        wants_x, wants_weight, wants_bias, wants_residual, _, _ = ctx.needs_input_grad
        rows, gradient = x.conj().reshape(-1, x.shape[-1]), of_result.reshape(-1, of_result.shape[-1])
        narrow = gradient.to(x.dtype)
        of_x = of_weight = of_bias = None
        if wants_x:
            of_x = ops.linear(narrow, weight.mH, group_ends=ends)
            if ends is not None:
                in_a_group = group_of_rows(ends, rows.shape[0]) < ends.shape[0]
                of_x = torch.where(in_a_group[:, None], of_x, 0)
            of_x = of_x.view(x.shape)
        if wants_weight:
            of_weight = (
                ops.linear(narrow.T, rows.T) if ends is None else ops._group_gradients(narrow, rows, ends)
            )
        if wants_bias and ends is None:
            of_bias = gradient.sum(0)
        elif wants_bias:
            of_bias = ops._group_gradients(gradient, gradient.new_ones(rows.shape[0], 1), ends).squeeze(-1)
        return of_x, of_weight, of_bias, of_result if wants_residual else None, None, None


def differentiable_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, **options: Any) -> Tensor:
    """The activation runs apart, as its gradient needs the values before it."""
    if x.element_size() == 1 or options.get("scale_x") is not None or options.get("scale_weight") is not None:
        raise ValueError("gemmsmith has no gradients for 8-bit operands or scales; use torch.no_grad()")
    activation = options.get("activation", "none")
    result_shape(tuple(x.shape), tuple(weight.shape), activation, options.get("group_ends") is not None)
    if activation == "swiglu" and options.get("residual") is not None:
        raise ValueError("swiglu takes no residual")
    values = Linear.apply(x, weight, bias, *map(options.get, ("residual", "group_ends", "out_dtype")))
    return activate(values, activation)
