"""Which products are ours. One policy holds for the whole process."""

import functools
import os
import warnings
from collections import Counter
from collections.abc import Hashable
from typing import Any

import torch

from gemmsmith._c_api import Selection
from gemmsmith._database import Database
from gemmsmith._errors import NoSolutionError
from gemmsmith._launch import Launch
from gemmsmith._problem import Problem

MIN_SPEEDUP = 1.01  # A smaller lead is within the noise of any timing.
# The baseline of groups knows their sizes on the host. torch._grouped_mm does not, and takes longer.
LEAD_OF_GROUPS = 1.05


def database_of_environment() -> Database | None:
    """The drop-in's. To have none is no error, as `gemmsmith run --compare` runs a program both ways."""
    if path := os.environ.get("GEMMSMITH_DB"):
        math: Any = os.environ.get("GEMMSMITH_MATH") or "ieee"
        return Database(path, math=math)
    warnings.warn(
        "gemmsmith has no database, so PyTorch runs every product; call gemmsmith.torch.use(path), warm the "
        "model up in gemmsmith.torch.tuning(path), or set GEMMSMITH_DB"
    )
    return None


class Policy:
    """Serves from a database; by default, from the environment's."""

    def __init__(self, database: Database | None = None, min_speedup: float = MIN_SPEEDUP) -> None:
        self._database = functools.cache(lambda: database or database_of_environment())
        self._min_speedup = min_speedup
        self.launches: dict[Hashable, Launch] = {}  # The op's, by all that it needs to know of its arguments.

    def select(self, problem: Problem, device: str) -> Selection | None:
        """None leaves it to PyTorch."""
        if (database := self._database()) is None:
            return None
        try:
            selection = database._select(problem, device)
        except NoSolutionError:
            return None
        # PyTorch's way for 8-bit operands is to widen them, which any kernel beats.
        narrow = problem.type == "i8" or problem.type.startswith("f8")
        speedup = selection.speedup * (LEAD_OF_GROUPS if problem.groups else 1)
        return selection if narrow or speedup >= self._min_speedup else None


class Recording(Policy):
    """Leaves all to PyTorch, while the op counts its problems on each device."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: dict[str, Counter[Problem]] = {}

    def select(self, problem: Problem, device: str) -> None:
        return None

    def count(self, problem: Problem, device: str) -> None:
        if problem.m and problem.n and problem.k:
            self.calls.setdefault(device, Counter())[problem] += 1


current = Policy()
has_compiled = False  # Whether compiled code rests on the current policy.


def replace(policy: Policy) -> None:
    global current, has_compiled
    if has_compiled:
        torch.compiler.reset()
    current, has_compiled = policy, False


def compute_for(x: torch.Tensor) -> str:
    """Follows PyTorch's own switch for TF32."""
    allowed = x.dtype is torch.float32 and x.is_cuda and torch.backends.cuda.matmul.fp32_precision == "tf32"
    return "tf32" if allowed else "default"
