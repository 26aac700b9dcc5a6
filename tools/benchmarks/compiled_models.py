#!/usr/bin/env python3
"""Times models under torch.compile(backend="gemmsmith") beside plain torch.compile, and checks their outputs.

Needs a GPU, PyTorch and the gemmsmith package. Each model is tuned into the database during its warm-up. The
two versions then take turns. Errors are norm-wise, against the eager model. `host` is the time that one call
of our op takes on the host, beside torch.mm's.
"""

import argparse
import math
import sys
import time
from functools import partial
from typing import Any

import models
import torch
from timing import Step, error_of, in_turns, seconds_of

import gemmsmith.torch

MODELS = {
    "vit": (models.vit, torch.float16),
    "prefill": (models.prefill, torch.bfloat16),
    "experts": (models.experts, torch.bfloat16),
}
ROUNDS, ROUND_SECONDS = 9, 0.15  # Long enough for the power limit to set the clock.
HOST_CALLS = 200  # Too few to fill the GPU's queue, which would make the host wait.


def calls_of_our_op(step: Step) -> int:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        step()
    return sum(event.name == "gemmsmith::linear" for event in profile.events())


def compare(name: str, flags: argparse.Namespace) -> bool:
    """Whether our output is about as near to the eager one as plain torch.compile's."""
    model, dtype = MODELS[name]

    def build(**options: Any) -> Step:
        torch.manual_seed(0)
        return model(models.Maker(dtype, flags.tiny, **options))

    ours, plain = build(compile=partial(torch.compile, backend="gemmsmith")), build(compile=torch.compile)
    wanted = build()()

    start = time.perf_counter()
    with gemmsmith.torch.tuning(flags.db, budget=flags.budget, min_speedup=flags.min_speedup):
        ours()
    tuned = time.perf_counter()
    our_error = error_of(ours(), wanted)
    compiled = time.perf_counter()
    calls, plain_error = calls_of_our_op(ours), error_of(plain(), wanted)
    steps = 1 if flags.tiny else math.ceil(ROUND_SECONDS / seconds_of(plain, 1))
    our_time, plain_time = in_turns([partial(seconds_of, step, steps) for step in (ours, plain)], ROUNDS)

    correct = math.isfinite(our_error) and our_error <= max(2 * plain_error, 2**-7)
    print(
        f"{name}: {plain_time / our_time:.3f}x, {1e3 * our_time:.3f} ms against {1e3 * plain_time:.3f}; "
        f"{calls} calls of our op; error {our_error:.1e} against {plain_error:.1e}{'' if correct else ', WRONG'}; "
        f"{tuned - start:.0f} s to record and tune, {compiled - tuned:.0f} s to compile",
        flush=True,
    )
    return correct


def compare_host_times(flags: argparse.Namespace) -> None:
    new = models.Maker(torch.float32 if flags.tiny else torch.float16, flags.tiny)
    x, weight = new(8, 64), new(64, 64)
    ours = partial(torch.ops.gemmsmith.linear, x, weight)
    with gemmsmith.torch.tuning(flags.db, budget=flags.budget, min_speedup=0):
        ours()
    timers = [
        partial(seconds_of, step, HOST_CALLS, until_done=False)
        for step in (ours, partial(torch.mm, x, weight.T))
    ]
    our_time, mm_time = in_turns(timers, ROUNDS)
    print(f"host: {1e6 * our_time:.1f} us for a call of our op, {1e6 * mm_time:.1f} for torch.mm", flush=True)


def main() -> int:
    parts = [*MODELS, "host"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True, help="the database, which is created or added to")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--budget", type=float, help="seconds of tuning for each part")
    parser.add_argument("--min-speedup", type=float, default=1.01, help="0 takes every product")
    parser.add_argument(
        "--tiny", action="store_true", help="tiny models, which check this script with no GPU"
    )
    flags = parser.parse_args()
    if models.DEVICE == "cpu" and not flags.tiny:
        parser.error("there is no GPU; --tiny runs on the CPU")

    torch.set_grad_enabled(False)
    if "host" in flags.parts:  # Before the profiler has run, which may slow every later launch.
        compare_host_times(flags)
    correct = [compare(name, flags) for name in flags.parts if name != "host"]
    return 0 if all(correct) else 1


if __name__ == "__main__":
    sys.exit(main())
