#!/usr/bin/env python3
"""Times and checks PyTorch's INT8, FP8 and grouped products beside gemmsmith's. Needs a GPU and the package.

Each flag selects a part, and names a database that was tuned on that part's list in problems/workloads.
`torch._int_mm` and `torch._scaled_mm` run unmodified, with and without `gemmsmith run`. No preload sees
`torch._grouped_mm`, so it takes turns with `Database.linear`. Times are of graph replays on rotating buffers, in
which successive calls overlap as they would in a program. Errors are norm-wise, against FP64.
"""

import argparse
import csv
import itertools
import math
import random
import statistics
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
import workers
from timing import Step, Tensor, error_of

import gemmsmith

ROOT = Path(__file__).resolve().parents[2]
LISTS = {"int8": "llama-int8.csv", "fp8": "llama-fp8.csv", "experts": "experts.csv"}
ROTATED_BYTES = 128 << 20  # Over twice an H100's L2.
GRAPH_SECONDS, MOST_CALLS, SAMPLES = 2e-3, 64, 7
BF16_ERROR = 4e-3  # Rounding the output alone gives 1.7e-3.
CHUNK = 128


@dataclass(frozen=True)
class Shape:
    """m features for each of n tokens, from k inputs."""

    m: int
    n: int
    k: int
    scale: str
    groups: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k} {self.scale or (f'groups {self.groups}' if self.groups else '')}"


class Result(NamedTuple):
    us: float
    error: float


def shapes_of(part: str) -> list[Shape]:
    with open(ROOT / "problems/workloads" / LISTS[part], newline="") as file:
        shapes = [
            Shape(
                int(row["m"]), int(row["n"]), int(row["k"]), row.get("scale_a", ""), int(row.get("groups", 0))
            )
            for row in csv.DictReader(file)
        ]
    return [shape for shape in shapes if part != "fp8" or shape.m == shapes[0].m]  # One layer is enough.


def group_ends(shape: Shape) -> list[int]:
    draws = random.Random(0)
    totals = list(itertools.accumulate(draws.random() ** 2 + 0.1 for _ in range(shape.groups)))
    return [round(shape.n * total / totals[-1]) for total in totals]


def sets_for(shape: Shape, size: int) -> range:
    inputs = (max(shape.groups, 1) * shape.m + shape.n) * shape.k * size
    return range(max(2, math.ceil(ROTATED_BYTES / inputs)))


def timed(shape: Shape, exact: Tensor, *ways: list[Step]) -> list[Result]:
    """Each way has a product for each set of buffers. `exact` is that of the first set."""
    sets = len(ways[0])
    rough_seconds = 2 * shape.m * shape.n * shape.k / 7e14 + max(shape.groups, 1) * shape.m * shape.k / 2e12
    calls = sets * math.ceil(min(GRAPH_SECONDS / rough_seconds, MOST_CALLS) / sets)
    graphs, outputs = [], []
    for products in ways:
        products[0]().zero_()  # So that only a replay can leave the right answer.
        graph = torch.cuda.CUDAGraph()
        kept: list[Tensor] = [None] * sets
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            for call in range(calls):
                kept[call % sets] = products[call % sets]()
        graphs.append(graph)
        outputs.append(kept[0])
    marks = [torch.cuda.Event(enable_timing=True) for _ in range((SAMPLES + 1) * len(ways) + 1)]
    marks[0].record()
    for graph, mark in zip(itertools.cycle(graphs), marks[1:]):
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    us = [1e3 * start.elapsed_time(end) / calls for start, end in itertools.pairwise(marks)]
    # The first round warms up.
    return [
        Result(statistics.median(us[way :: len(ways)][1:]), error_of(output, exact))
        for way, output in enumerate(outputs)
    ]


def scales(shape: Shape) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Of the tokens and of the weights, as torch takes them, and then as factors of their elements."""
    m, n, chunks = shape.m, shape.n, shape.k // CHUNK
    if shape.scale == "tensor":
        x, w = torch.rand(()) + 0.5, torch.rand(()) + 0.5
        return x, w, x, w
    if shape.scale == "vector":
        x, w = torch.rand(n, 1) + 0.5, torch.rand(1, m) + 0.5
        return x, w, x, w.T
    x, w = (torch.rand(chunks, n) + 0.5).T, torch.rand(m // CHUNK, chunks) + 0.5
    return x, w.T, x.repeat_interleave(CHUNK, 1), w.repeat_interleave(CHUNK, 0).repeat_interleave(CHUNK, 1)


class Bench:
    """Has a method for each part, which takes the number of a shape."""

    def __init__(self, experts: Path | None) -> None:
        self.database = experts and gemmsmith.Database(experts)
        torch.set_default_device("cuda")
        torch.cuda.set_stream(torch.cuda.Stream())  # The default stream cannot be captured.

    def int8(self, number: int) -> list[Result]:
        shape = shapes_of("int8")[number]
        sets = [
            [torch.randint(-128, 128, (rows, shape.k), dtype=torch.int8) for rows in (shape.n, shape.m)]
            for _ in sets_for(shape, 1)
        ]
        exact = sets[0][0].double() @ sets[0][1].double().T
        return timed(shape, exact, [partial(torch._int_mm, x, w.T) for x, w in sets])

    def fp8(self, number: int) -> list[Result]:
        shape = shapes_of("fp8")[number]
        sets = [
            [torch.randn(rows, shape.k).to(torch.float8_e4m3fn) for rows in (shape.n, shape.m)]
            for _ in sets_for(shape, 1)
        ]
        scale_x, scale_w, of_x, of_w = scales(shape)
        exact = (sets[0][0].float().double() * of_x) @ (sets[0][1].float().double() * of_w).T
        product = partial(torch._scaled_mm, scale_a=scale_x, scale_b=scale_w, out_dtype=torch.bfloat16)
        return timed(shape, exact, [partial(product, x, w.T) for x, w in sets])

    def experts(self, number: int) -> list[Result]:
        """PyTorch's, then ours."""
        assert self.database
        shape = shapes_of("experts")[number]
        ends = group_ends(shape)
        offsets, new = torch.tensor(ends, dtype=torch.int32), partial(torch.randn, dtype=torch.bfloat16)
        sets = [(new(shape.n, shape.k), new(shape.groups, shape.m, shape.k)) for _ in sets_for(shape, 2)]
        parts = zip(sets[0][0].tensor_split(ends[:-1]), sets[0][1])
        return timed(
            shape,
            torch.cat([x.double() @ w.double().T for x, w in parts]),
            [partial(torch._grouped_mm, x, w.mT, offs=offsets) for x, w in sets],
            [partial(self.database.linear, x, w, group_ends=offsets) for x, w in sets],
        )


def compare(part: str, benches: list[workers.Worker]) -> bool:
    """Prints the part's table. Returns whether every shape was right."""
    print(f"\n{part:<32} torch us  ours us  speed-up  torch error  our error")
    shapes, speedups, right = shapes_of(part), [], 0
    for number, shape in enumerate(shapes):
        theirs, ours = (Result(*result) for bench in benches for result in bench.call(part, number))
        passed = ours.error <= (0 if part == "int8" else BF16_ERROR)
        right += passed
        speedups.append(theirs.us / ours.us)
        print(
            f"{shape!s:<32}{theirs.us:9.1f}{ours.us:9.1f}{speedups[-1]:9.2f}x{theirs.error:13.1e}"
            f"{ours.error:11.1e}{'' if passed else '  WRONG'}"
        )
    mean = statistics.geometric_mean(speedups)
    print(
        f"{part}: {right} of {len(shapes)} right; geometric mean {mean:.3f}x, worst {min(speedups):.3f}x",
        flush=True,
    )
    return right == len(shapes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for part, name in LISTS.items():
        parser.add_argument(f"--{part}", type=Path, metavar="DB", help=f"tuned on {name}")
    parser.add_argument(workers.FLAG, action="store_true", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    databases = {part: path for part in LISTS if (path := getattr(flags, part))}
    if not databases:
        parser.error("name a database for at least one part")
    if flags.worker:
        workers.serve(Bench(flags.experts))
        return 0

    # All start together, as importing takes longer than running.
    plain = workers.Worker()
    preloaded = {
        part: [] if part == "experts" else [workers.Worker(["gemmsmith", "run", "--db", path, "--"])]
        for part, path in databases.items()
    }
    correct = [compare(part, [plain, *own]) for part, own in preloaded.items()]
    for worker in itertools.chain([plain], *preloaded.values()):
        worker.finish()
    return 0 if all(correct) else 1


if __name__ == "__main__":
    sys.exit(main())
