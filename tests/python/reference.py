"""What a linear layer must give, in FP64 and with no code of the package's."""

import torch
import torch.nn.functional as F

ACTIVATIONS = {
    "none": lambda z: z,
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_tanh": lambda z: F.gelu(z, approximate="tanh"),
    "silu": F.silu,
    "swiglu": lambda z: F.silu(z[..., : z.shape[-1] // 2]) * z[..., z.shape[-1] // 2 :],
}


def linear(x, weight, bias=None, *, activation="none", residual=None, group_ends=None):
    """With groups, only the rows up to the last end."""
    if group_ends is not None:
        ends = group_ends.tolist()
        parts = [
            linear(x[start:end], weight[group], None if bias is None else bias[group], activation=activation)
            for group, (start, end) in enumerate(zip([0, *ends], ends))
        ]
        return torch.cat(parts)
    values = x.double() @ weight.double().T
    for addend in (bias, residual):
        values = values if addend is None else values + addend.double()
    return ACTIVATIONS[activation](values)


def assert_near(result, wanted):
    """To within a few roundings of the largest value."""
    tolerance = {torch.bfloat16: 2**-7, torch.float32: 2**-19, torch.float64: 2**-48}[result.dtype]
    limit = tolerance * wanted.abs().max().item()
    torch.testing.assert_close(result.double(), wanted.double(), rtol=0, atol=limit)


def scaled_cases(device):
    """Arguments of a linear layer with each kind of scale, and its result. Small integers keep sums exact."""

    def integers(*shape, dtype=torch.float8_e4m3fn):
        return torch.randint(-3, 4, shape, device=device).float().to(dtype)

    def scales(*shape):
        return torch.rand(shape, device=device) + 0.5

    def spread(scale, rows):
        return scale.repeat_interleave(rows, 0).repeat_interleave(128, 1)[:, :304]

    weight = integers(200, 304)
    for x in (integers(1, 304), integers(2, 6, 304)):
        of_x, of_weight = scales(*x.shape[:-1], 1), scales(200, 1)
        wanted = linear(x.double() * of_x, weight.double() * of_weight)
        yield dict(x=x, weight=weight, scale_x=of_x, scale_weight=of_weight), wanted

    x, of_x, of_weight = integers(12, 304), scales(12, 3), scales(2, 3)
    wanted = linear(x.double() * spread(of_x, 1), weight.double() * spread(of_weight, 128)[:200])
    yield dict(x=x, weight=weight, scale_x=of_x, scale_weight=of_weight), wanted

    x, weight = integers(12, 32, dtype=torch.int8), integers(3, 16, 32, dtype=torch.int8)
    of_x, of_weight, ends = scales(), scales(3), torch.tensor([5, 5, 12], dtype=torch.int32, device=device)
    wanted = linear(x.double() * of_x, weight.double() * of_weight[:, None, None], group_ends=ends)
    yield dict(x=x, weight=weight, scale_x=of_x, scale_weight=of_weight, group_ends=ends), wanted

    # For one token, a scale for the tensor looks like one for each row, which has no kernel here.
    x, of_x, ends = x[:1], of_x.reshape(1, 1), ends // 12
    wanted = linear(x.double() * of_x, weight.double() * of_weight[:, None, None], group_ends=ends)
    yield dict(x=x, weight=weight, scale_x=of_x, scale_weight=of_weight, group_ends=ends), wanted
