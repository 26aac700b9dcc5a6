#!/usr/bin/env python3
"""Speeds up whole PyTorch programs with `gemmsmith tune` and `gemmsmith run` alone, which must be on the PATH.

One process runs the programs plainly, one on the winners, and one with the opt-in math too. They take turns.
Errors are norm-wise, of the worst output, against the plain process's run in FP64.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import models
import torch
import workers
from timing import Step, Tensor, error_of, in_turns, seconds_of

# At the power limit the clock swings, and shorter rounds differ by over 10%.
ROUNDS, ROUND_SECONDS, MOST_STEPS = 5, 0.4, 25
SAMPLE = 1 << 16
FP64_DIFFERENCE = 1e-13  # In FP64 the plain run is the reference, and has no error to compare with.


class Program(NamedTuple):
    model: Callable[[models.Maker], Step]
    dtype: Any
    tf32: bool = False
    captured: bool = False

    def has_opt_in(self) -> bool:
        return self.dtype in (torch.float32, torch.float64) and not self.tf32


PROGRAMS = {
    "bert": Program(models.bert, torch.float32),
    "bert-graph": Program(models.bert, torch.float32, captured=True),
    "bert-tf32": Program(models.bert, torch.float32, tf32=True),
    "gpt2": Program(models.gpt2, torch.bfloat16),
    "vit": Program(models.vit, torch.float16),
    "prefill": Program(models.prefill, torch.bfloat16),
    "decode": Program(models.decode, torch.bfloat16, captured=True),
    "muon": Program(models.muon, torch.bfloat16),
    "exponential": Program(models.exponential, torch.float64),
    "solve": Program(models.solve, torch.float64),
}


class Running:
    """A program that has taken its first step."""

    def __init__(self, program: Program, new: models.Maker) -> None:
        torch.manual_seed(0)
        torch.set_float32_matmul_precision("high" if program.tf32 else "highest")
        self.step = self.eager = program.model(new)  # A graph does not keep the weights alive.
        self.output = self.step()
        if program.captured and not new.widened and models.DEVICE == "cuda":
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                self.output = self.step()
            self.step = graph.replay
            self.step()

    def samples(self) -> list[Tensor]:
        """Of each output."""
        outputs = self.output if isinstance(self.output, tuple) else [self.output]
        return [output.flatten()[:: (output.numel() // SAMPLE) | 1].clone() for output in outputs]


class Runner:
    """Holds one program at a time."""

    def __init__(self, tiny: bool) -> None:
        self.tiny = tiny
        torch.set_grad_enabled(False)
        if models.DEVICE == "cuda":
            torch.cuda.set_stream(torch.cuda.Stream())  # The default stream cannot be captured.

    def load(self, name: str, widened: bool = False) -> None:
        self.running = Running(PROGRAMS[name], models.Maker(PROGRAMS[name].dtype, self.tiny, widened))

    def unload(self) -> None:
        del self.running
        torch.cuda.empty_cache()

    def save_reference(self, name: str, path: str) -> None:
        self.load(name, widened=True)
        torch.save(self.running.samples(), path)
        self.unload()

    def error(self, path: str) -> float:
        errors = map(error_of, self.running.samples(), torch.load(path))
        return float(torch.tensor(list(errors), dtype=torch.float64).max())  # Python's max may skip a NaN.

    def seconds(self, calls: int) -> float:
        return seconds_of(self.running.step, calls)


def compare(name: str, runners: list[workers.Worker], reference: str) -> bool:
    """The first runner is the plain one. Returns whether the others' outputs are about as accurate."""
    runners[0].call("save_reference", name, reference)
    for runner in runners:
        runner.call("load", name)
    errors = [runner.call("error", reference) for runner in runners]
    calls = min(math.ceil(ROUND_SECONDS / runners[0].call("seconds", 1)), MOST_STEPS)
    plain, *ours = in_turns([partial(runner.call, "seconds", calls) for runner in runners], ROUNDS)
    for runner in runners:
        runner.call("unload")

    correct = all(error <= max(2 * errors[0], FP64_DIFFERENCE) for error in errors)
    gains = "".join(f"{plain / time:9.3f}x{error:9.1e}" for time, error in zip(ours, errors[1:]))
    print(f"{name:<12}{1e3 * plain:9.2f}{errors[0]:9.1e}{gains}{'' if correct else '  WRONG'}", flush=True)
    return correct


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True, help="the database, which is created or added to")
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--once", action="store_true", help="only run each program once, as tune does")
    parser.add_argument("--tiny", action="store_true", help="tiny programs and no tuning, which need no GPU")
    parser.add_argument(workers.FLAG, action="store_true", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if models.DEVICE == "cpu" and not flags.tiny:
        parser.error("there is no GPU; --tiny runs on the CPU")
    if flags.worker:
        workers.serve(Runner(flags.tiny))
        return 0
    if flags.once:
        runner = Runner(flags.tiny)
        for name in flags.programs:
            runner.load(name)
            runner.unload()
        return 0

    if not flags.tiny:
        tune = ["gemmsmith", "tune", "--db", flags.db, "--math", "emulate", "--"]
        subprocess.run([*tune, sys.executable, *sys.argv, "--once"], check=True)
    runners = [workers.Worker()]
    for math_mode in ("ieee", "emulate"):
        runners.append(workers.Worker(["gemmsmith", "run", "--db", flags.db, "--math", math_mode, "--"]))
    print("program      plain ms    error      gain    error    opt-in    error")
    with tempfile.TemporaryDirectory() as folder:
        correct = [
            compare(
                name, runners[: 3 if PROGRAMS[name].has_opt_in() else 2], str(Path(folder, "reference.pt"))
            )
            for name in flags.programs
        ]
    for worker in runners:
        worker.finish()
    return 0 if all(correct) else 1


if __name__ == "__main__":
    sys.exit(main())
