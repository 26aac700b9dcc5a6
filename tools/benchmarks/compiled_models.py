#!/usr/bin/env python3
"""Times models under torch.compile(backend="gemmsmith") beside plain torch.compile, and checks their outputs.

Needs a GPU, PyTorch and the gemmsmith package. Each model is tuned into the database during its warm-up. The
two versions then take turns. Errors are norm-wise, against the eager model. `host` is the time that one call
of our op takes on the host, beside torch.mm's.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

import gemmsmith.torch

Tensor = Any
Step = Callable[[], Tensor]
Compile = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]
Model = Callable[[Compile], Step]  # Its steps differ only in how they are compiled.

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROUNDS, STEPS = 7, 5
HOST_CALLS = 200  # Too few to fill the GPU's queue, which would make the host wait.


def random(dtype: Any, *shape: int, std: float = 0.02) -> Tensor:
    values = torch.empty(shape, dtype=dtype, device=DEVICE).normal_(0, std)
    torch._dynamo.mark_static_address(values)  # As a parameter is, or a CUDA graph would copy it at each call.
    return values


def swiglu(values: Tensor) -> Tensor:
    gate, up = values.chunk(2, -1)
    return F.silu(gate) * up


def vit(tiny: bool) -> Model:
    """ViT-B/16 on 64 images in FP16."""
    images, depth, width, heads = (1, 1, 48, 2) if tiny else (64, 12, 768, 12)
    new = partial(random, torch.float16)

    def layer(features: int, inputs: int) -> tuple[Tensor, Tensor]:
        return new(features, inputs), new(features)

    def norm() -> tuple[Tensor, Tensor]:
        return 1 + new(width), new(width)

    pixels, patches = new(images, 3, 224, 224, std=1), (new(width, 3, 16, 16), new(width))
    first, positions, last_norm, head = new(1, 1, width), new(197, width), norm(), layer(1000, width)
    blocks = [
        (
            norm(),
            layer(3 * width, width),
            layer(width, width),
            norm(),
            layer(4 * width, width),
            layer(width, 4 * width),
        )
        for _ in range(depth)
    ]

    def forward(x: Tensor) -> Tensor:
        x = F.conv2d(x, *patches, stride=16).flatten(2).mT
        x = torch.cat([first.expand(images, 1, width), x], 1) + positions
        for norm1, qkv, out, norm2, up, down in blocks:
            parts = F.linear(F.layer_norm(x, (width,), *norm1), *qkv).view(images, 197, 3, heads, -1)
            mixed = F.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4))
            x = x + F.linear(mixed.transpose(1, 2).flatten(2), *out)
            x = x + F.linear(F.gelu(F.linear(F.layer_norm(x, (width,), *norm2), *up)), *down)
        return F.linear(F.layer_norm(x, (width,), *last_norm)[:, 0], *head)

    return lambda compile: partial(compile(forward), pixels)


def llama(tiny: bool) -> Model:
    """Llama-3-8B's prefill of 2048 tokens in BF16, with QKV fused and gate and up fused, as servers have them.

    Four layers are compiled as one graph, which runs eight times.
    """
    tokens, head_width, hidden, vocabulary = (8, 8, 96, 500) if tiny else (2048, 128, 14336, 128256)
    heads, kv_heads = 32, 8
    width, new = heads * head_width, partial(random, torch.bfloat16)
    embedding, gain = new(vocabulary, width), 1 + new(width)
    ids = torch.randint(vocabulary, (1, tokens), device=DEVICE)
    layers = [
        (
            new((heads + 2 * kv_heads) * head_width, width),
            new(width, width, std=0.0025),
            new(2 * hidden, width),
            new(width, hidden, std=0.0025),
        )
        for _ in range(1 if tiny else 4)
    ]

    def norm(x: Tensor) -> Tensor:
        return F.rms_norm(x, (width,), gain, 1e-5)

    def stack(x: Tensor) -> Tensor:
        for qkv, out, up, down in layers:
            parts = F.linear(norm(x), qkv).view(1, tokens, -1, head_width).transpose(1, 2)
            q, k, v = parts.split([heads, kv_heads, kv_heads], 1)
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
            x = x + F.linear(mixed.transpose(1, 2).flatten(2), out)
            x = x + F.linear(swiglu(F.linear(norm(x), up)), down)
        return x

    def step(run_stack: Callable[..., Tensor]) -> Tensor:
        x = 50 * F.embedding(ids, embedding)
        for _ in range(8):
            x = run_stack(x).clone()  # A CUDA graph's next call overwrites its output.
        return F.linear(norm(x[:, -1]), embedding)

    return lambda compile: partial(step, compile(stack))


def experts(tiny: bool) -> Model:
    """Mixtral's layer on 2048 tokens in BF16: 2 of 8 experts for each. The router's logits are given."""
    tokens, width, hidden = (64, 32, 64) if tiny else (2048, 4096, 14336)
    new = partial(random, torch.bfloat16)
    inputs, up, down = new(tokens, width, std=1), new(8, 2 * hidden, width), new(8, width, hidden)
    routing = random(torch.float32, tokens, 8, std=1) + random(torch.float32, 8, std=0.3)

    def forward(x: Tensor, logits: Tensor) -> Tensor:
        shares, chosen = logits.softmax(-1).topk(2)
        order = chosen.flatten().argsort(stable=True)
        ends = F.one_hot(chosen.flatten(), 8).sum(0).cumsum(0).int()
        rows = swiglu(torch._grouped_mm(x[order // 2], up.mT, offs=ends))
        rows = torch._grouped_mm(rows, down.mT, offs=ends)
        return (rows[order.argsort()].view(tokens, 2, width) * shares[..., None]).sum(1)

    return lambda compile: partial(compile(forward), inputs, routing)


MODELS = {"vit": vit, "llama": llama, "experts": experts}


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def seconds_of(step: Step, calls: int, *, until_done: bool) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    if until_done:
        wait()
    return (time.perf_counter() - start) / calls


def in_turns(steps: list[Step], calls: int, *, until_done: bool) -> list[float]:
    """The median seconds of each. The order alternates, and the first round only warms up."""
    times: dict[Step, list[float]] = {step: [] for step in steps}
    for turn in range(ROUNDS + 1):
        for step in steps[:: 1 if turn % 2 else -1]:
            times[step].append(seconds_of(step, calls, until_done=until_done))
    return [statistics.median(times[step][1:]) for step in steps]


def error_of(result: Tensor, wanted: Tensor) -> float:
    return float((result.double() - wanted.double()).norm() / wanted.double().norm())


def calls_of_our_op(step: Step) -> int:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        step()
    return sum(event.name == "gemmsmith::linear" for event in profile.events())


def compare(name: str, flags: argparse.Namespace) -> bool:
    """Whether our output is about as near to the eager one as plain torch.compile's."""
    model = MODELS[name](flags.tiny)
    ours = model(partial(torch.compile, backend="gemmsmith", mode=flags.mode))
    plain = model(partial(torch.compile, mode=flags.mode))
    wanted = model(lambda function: function)()

    start = time.perf_counter()
    with gemmsmith.torch.tuning(flags.db, budget=flags.budget, min_speedup=flags.min_speedup):
        ours()
    tuned = time.perf_counter()
    our_error = error_of(ours(), wanted)
    compiled = time.perf_counter()
    calls, plain_error = calls_of_our_op(ours), error_of(plain(), wanted)
    our_time, plain_time = in_turns([ours, plain], STEPS, until_done=True)

    correct = math.isfinite(our_error) and our_error <= max(2 * plain_error, 2**-7)
    print(
        f"{name}: {plain_time / our_time:.3f}x, {1e3 * our_time:.3f} ms against {1e3 * plain_time:.3f}; "
        f"{calls} calls of our op; error {our_error:.1e} against {plain_error:.1e}{'' if correct else ', WRONG'}; "
        f"{tuned - start:.0f} s to record and tune, {compiled - tuned:.0f} s to compile",
        flush=True,
    )
    return correct


def compare_host_times(flags: argparse.Namespace) -> None:
    dtype = torch.float32 if flags.tiny else torch.float16
    x, weight = random(dtype, 8, 64), random(dtype, 64, 64)
    ours = partial(torch.ops.gemmsmith.linear, x, weight)
    with gemmsmith.torch.tuning(flags.db, budget=flags.budget, min_speedup=0):
        ours()
    our_time, mm_time = in_turns([ours, partial(torch.mm, x, weight.T)], HOST_CALLS, until_done=False)
    print(f"host: {1e6 * our_time:.1f} us for a call of our op, {1e6 * mm_time:.1f} for torch.mm", flush=True)


def main() -> int:
    parts = [*MODELS, "host"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True, help="the database, which is created or added to")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--budget", type=float, help="seconds of tuning for each part")
    parser.add_argument("--min-speedup", type=float, default=1.01, help="0 takes every product")
    parser.add_argument("--mode", help="of torch.compile, such as reduce-overhead")
    parser.add_argument(
        "--tiny", action="store_true", help="tiny models, which check this script with no GPU"
    )
    flags = parser.parse_args()
    if DEVICE == "cpu" and not flags.tiny:
        parser.error("there is no GPU; --tiny runs on the CPU")

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    correct = [compare(name, flags) for name in flags.parts if name != "host"]
    if "host" in flags.parts:
        compare_host_times(flags)
    return 0 if all(correct) else 1


if __name__ == "__main__":
    sys.exit(main())
