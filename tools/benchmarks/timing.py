"""How the PyTorch benchmarks time a step, and judge its output."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

Tensor = Any
Step = Callable[[], Tensor]


def wait() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def seconds_of(step: Step, calls: int, *, until_done: bool = True) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    if until_done:
        wait()
    return (time.perf_counter() - start) / calls


def in_turns(timers: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """The median of each. The order alternates, and a first round only warms up."""
    times: list[list[float]] = [[] for _ in timers]
    for turn in range(rounds + 1):
        for timer, own in list(zip(timers, times))[:: 1 if turn % 2 else -1]:
            own.append(timer())
    return [statistics.median(own[1:]) for own in times]


def error_of(result: Tensor, wanted: Tensor) -> float:
    """Norm-wise."""
    return float((result.double() - wanted.double()).norm() / wanted.double().norm())
