"""torch.ops.gemmsmith.linear. It selects at each call, so that one compiled graph serves any count of tokens."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from gemmsmith import _product
from gemmsmith._arrays import common_arrays, layouts_of, type_of
from gemmsmith._launch import Launch, launch_of
from gemmsmith._problem import DTYPE_OF_TYPE
from gemmsmith._product import OPERANDS
from gemmsmith.torch import _gradients, _policy, _unfused

LIBRARY = torch.library.Library("gemmsmith", "FRAGMENT")
LIBRARY.define(
    "linear(Tensor x, Tensor weight, Tensor? bias=None, *, str activation='none', Tensor? residual=None, "
    "Tensor? group_ends=None, Tensor? scale_x=None, Tensor? scale_weight=None, ScalarType? out_dtype=None) "
    "-> Tensor",
    # Any strides would work, but Inductor must keep those that were tuned.
    tags=(torch.Tag.needs_fixed_stride_order, torch.Tag.pt2_compliant_tag),
)
linear = torch.ops.gemmsmith.linear.default


def prepare(policy: _policy.Policy, operands: tuple[Any, ...], activation: str, out_dtype: Any) -> Launch:
    named = dict(zip(OPERANDS, operands))
    arrays = common_arrays(named)
    product = _product.linear(
        *layouts_of(arrays, named),
        activation=activation,
        out_type=None if out_dtype is None else type_of(out_dtype),
        compute=_policy.compute_for(operands[0]),
    )
    if selection := policy.select(product.problem, arrays.device):
        return launch_of(product, selection, arrays)

    def in_pytorch(*operands: Any) -> Tensor:
        if isinstance(policy, _policy.Recording):
            policy.count(product.problem, arrays.device)
        return _unfused.linear(product.problem, *operands)

    return in_pytorch


def traits(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.shape, tensor.stride(), tensor.dtype, tensor.device


def run(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str = "none",
    residual: Tensor | None = None,
    group_ends: Tensor | None = None,
    scale_x: Tensor | None = None,
    scale_weight: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    # Spelt out, as a loop would cost a microsecond.
    key = (
        traits(x),
        traits(weight),
        bias is None or traits(bias),
        residual is None or traits(residual),
        group_ends is None or traits(group_ends),
        scale_x is None or traits(scale_x),
        scale_weight is None or traits(scale_weight),
        activation,
        out_dtype,
        _policy.compute_for(x),
    )
    operands = (x, weight, bias, residual, group_ends, scale_x, scale_weight)
    policy = _policy.current
    launch = policy.launches.get(key)
    if launch is None:
        launch = policy.launches[key] = prepare(policy, operands, activation, out_dtype)
    return launch(*operands)


def result_like(x: Tensor, weight: Tensor, bias: Tensor | None = None, **options: Any) -> Tensor:
    grouped = options.get("group_ends") is not None
    scaled = options.get("scale_x") is not None or options.get("scale_weight") is not None
    shape = _product.result_shape(
        tuple(x.shape), tuple(weight.shape), options.get("activation", "none"), grouped
    )
    usual = getattr(torch, DTYPE_OF_TYPE[_product.default_out_type(type_of(x.dtype), scaled)])
    return x.new_empty(shape, dtype=options.get("out_dtype") or usual)


@functools.cache
def leads_straight_to_kernel(raw_keys: int) -> bool:
    """Whether nothing, such as a tracer or a tensor's subclass, waits between autograd and the device."""
    keys = torch.DispatchKeySet.from_raw_repr(raw_keys) & torch._C._after_autograd_keyset
    return keys.highestPriorityTypeId() in (torch.DispatchKey.CPU, torch.DispatchKey.CUDA)


def run_with_autograd(keys: Any, *arguments: Any, **options: Any) -> Tensor:
    if forward_ad._current_level >= 0:
        raise NotImplementedError("gemmsmith's op has no forward-mode derivatives")
    if torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments, **options):
        return _gradients.differentiable_linear(*arguments, **options)
    # A second trip through the dispatcher and back into Python would double the host's time.
    if leads_straight_to_kernel(keys.raw_repr()):
        return run(*arguments, **options)
    with torch._C._AutoDispatchBelowAutograd():
        return linear.redispatch(keys & torch._C._after_autograd_keyset, *arguments, **options)


# Called from a frame that Dynamo has skipped, the kernels would themselves be traced.
LIBRARY.impl("linear", torch.compiler.disable(run), "CPU")
LIBRARY.impl("linear", torch.compiler.disable(run), "CUDA")
LIBRARY.impl("linear", torch.compiler.disable(run_with_autograd), "Autograd", with_keyset=True)
torch.library.register_fake("gemmsmith::linear", result_like, lib=LIBRARY)
