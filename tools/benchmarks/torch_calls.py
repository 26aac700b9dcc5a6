#!/usr/bin/env python3
"""Times and checks PyTorch's INT8, FP8 and grouped products beside gemmsmith's. Needs a GPU and torch.

Each flag selects a part, and names a database that was tuned on that part's list in problems/workloads.
`torch._int_mm` and `torch._scaled_mm` run unmodified, with and without the drop-in. No preload sees
`torch._grouped_mm`, so it takes turns with the C API. Times are of graph replays on rotating buffers, in which
successive calls overlap as they would in a program. Errors are norm-wise, against FP64.
"""

import argparse
import csv
import ctypes
import itertools
import json
import math
import os
import random
import select
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LISTS = {"int8": "llama-int8.csv", "fp8": "llama-fp8.csv", "experts": "experts.csv"}
ROTATED_BYTES = 128 << 20  # Over twice an H100's L2.
GRAPH_SECONDS, MOST_CALLS, SAMPLES = 2e-3, 64, 7
BF16_ERROR = 4e-3  # Rounding the output alone gives 1.7e-3.
CHUNK = 128

Tensor = Any
Product = Callable[[], Tensor]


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


@dataclass
class Result:
    us: float
    error: float
    note: str = ""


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


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Problem(ctypes.Structure):
    _fields_ = (
        fields(ctypes.c_size_t, "size")
        + fields(ctypes.c_int64, "batch m n k lda ldb ldc ldd stride_a stride_b stride_c stride_d")
        + fields(ctypes.c_int32, "op type out_type trans_a trans_b side uplo diag batch_kind bias beta_zero")
        + fields(ctypes.c_int32, "reserved")
        + fields(ctypes.c_int64, "groups")
        + fields(ctypes.c_int32, "type_b compute scale_a scale_b activation aux")
    )


class Selection(ctypes.Structure):
    _fields_ = (
        fields(ctypes.c_size_t, "size")
        + fields(ctypes.c_void_p, "solution")
        + fields(ctypes.c_char_p, "kernel")
        + fields(ctypes.c_size_t, "workspace_bytes")
        + fields(ctypes.c_double, "time_us speedup")
        + fields(ctypes.c_int32, "match reserved")
    )


class Call(ctypes.Structure):
    _fields_ = (
        fields(ctypes.c_size_t, "size")
        + fields(ctypes.c_void_p, "a b c d bias alpha beta workspace")
        + fields(ctypes.c_size_t, "workspace_bytes")
        + fields(ctypes.c_void_p, "stream")
        + fields(ctypes.c_int32, "scalars_on_device member_alignment")
        + fields(ctypes.c_void_p, "scale_a scale_b aux group_ends")
    )


class Database:
    """gemmsmith.h, as far as grouped BF16 products need it."""

    BF16, TRANSPOSED, EXACT = 2, 1, 2

    def __init__(self, build: Path, path: Path, device: str) -> None:
        self.library = ctypes.CDLL(str(build / "lib/libgemmsmith.so"))
        self.library.gemmsmith_last_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.require(self.library.gemmsmith_open(bytes(path), device.encode(), ctypes.byref(self.handle)))

    def require(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.gemmsmith_last_error().decode())

    def select(self, shape: Shape) -> Selection:
        m, n, k = shape.m, shape.n, shape.k
        problem = Problem(
            size=ctypes.sizeof(Problem), batch=1, m=m, n=n, k=k, lda=k, ldb=k, ldc=m, beta_zero=1
        )
        problem.type, problem.trans_a = self.BF16, self.TRANSPOSED
        problem.groups, problem.stride_a = shape.groups, m * k
        selection = Selection(size=ctypes.sizeof(Selection))
        any_workspace = ctypes.c_size_t(-1)
        self.require(
            self.library.gemmsmith_select(
                self.handle, ctypes.byref(problem), 0, any_workspace, ctypes.byref(selection)
            )
        )
        return selection

    def run(self, selection: Selection, **pointers: int) -> None:
        one, zero = ctypes.c_float(1), ctypes.c_float(0)
        call = Call(size=ctypes.sizeof(Call), workspace_bytes=selection.workspace_bytes, **pointers)
        call.alpha, call.beta = ctypes.addressof(one), ctypes.addressof(zero)
        self.require(self.library.gemmsmith_run(ctypes.c_void_p(selection.solution), ctypes.byref(call)))


def fate_of(product: Product) -> str:
    """What the drop-in, if it is loaded, says of a problem as it first sees it."""
    with tempfile.TemporaryFile() as file:
        usual = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            product()
        finally:
            os.dup2(usual, 2)
            os.close(usual)
        file.seek(0)
        lines = file.read().decode(errors="replace").splitlines()
    return " | ".join(line.split(": ", 2 if "Matmul" in line else 1)[-1] for line in lines)


class Bench:
    """All that runs on the GPU."""

    def __init__(self, build: Path, database: Path) -> None:
        import torch

        self.torch, self.build, self.path = torch, build, database
        self.database: Database | None = None
        torch.set_default_device("cuda")
        torch.cuda.set_stream(torch.cuda.Stream())  # The default stream cannot be captured.

    def timed(self, shape: Shape, *ways: list[Product]) -> list[tuple[float, Tensor]]:
        """Each way has a product for each set of buffers. Gives its time in us, and its first set's output."""
        torch, sets = self.torch, len(ways[0])
        rough_seconds = (
            2 * shape.m * shape.n * shape.k / 7e14 + max(shape.groups, 1) * shape.m * shape.k / 2e12
        )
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
            outputs.append(kept)
        marks = [torch.cuda.Event(enable_timing=True) for _ in range((SAMPLES + 1) * len(ways) + 1)]
        marks[0].record()
        for graph, mark in zip(itertools.cycle(graphs), marks[1:]):
            graph.replay()
            mark.record()
        torch.cuda.synchronize()
        us = [1e3 * start.elapsed_time(end) / calls for start, end in itertools.pairwise(marks)]
        # The first round warms up.
        return [(statistics.median(us[way :: len(ways)][1:]), kept[0]) for way, kept in enumerate(outputs)]

    @staticmethod
    def sets_for(shape: Shape, size: int) -> range:
        inputs = (max(shape.groups, 1) * shape.m + shape.n) * shape.k * size
        return range(max(2, math.ceil(ROTATED_BYTES / inputs)))

    def through_blas(
        self, shape: Shape, products: list[Product], exact: Callable[[], Tensor]
    ) -> list[Result]:
        fate = fate_of(products[0])
        ((us, output),) = self.timed(shape, products)
        expected = exact()
        return [Result(us, ((output.double() - expected).norm() / expected.norm()).item(), fate)]

    def int8(self, shape: Shape) -> list[Result]:
        torch = self.torch
        sets = [
            [torch.randint(-128, 128, (rows, shape.k), dtype=torch.int8) for rows in (shape.n, shape.m)]
            for _ in self.sets_for(shape, 1)
        ]
        products: list[Product] = [partial(torch._int_mm, x, w.t()) for x, w in sets]
        return self.through_blas(shape, products, lambda: sets[0][0].double() @ sets[0][1].double().t())

    def scales(self, shape: Shape) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Of the tokens and of the weights, as torch takes them, and then as factors of their elements."""
        m, n, chunks = shape.m, shape.n, shape.k // CHUNK
        if shape.scale == "tensor":
            x, w = self.torch.rand(()) + 0.5, self.torch.rand(()) + 0.5
            return x, w, x, w
        if shape.scale == "vector":
            x, w = self.torch.rand(n, 1) + 0.5, self.torch.rand(1, m) + 0.5
            return x, w, x, w.t()
        x, w = (self.torch.rand(chunks, n) + 0.5).t(), self.torch.rand(m // CHUNK, chunks) + 0.5
        return (
            x,
            w.t(),
            x.repeat_interleave(CHUNK, 1),
            w.repeat_interleave(CHUNK, 0).repeat_interleave(CHUNK, 1),
        )

    def fp8(self, shape: Shape) -> list[Result]:
        torch = self.torch
        sets = [
            [torch.randn(rows, shape.k).to(torch.float8_e4m3fn) for rows in (shape.n, shape.m)]
            for _ in self.sets_for(shape, 1)
        ]
        scale_x, scale_w, of_x, of_w = self.scales(shape)
        products: list[Product] = [
            partial(torch._scaled_mm, x, w.t(), scale_x, scale_w, out_dtype=torch.bfloat16) for x, w in sets
        ]
        x, w = (matrix.float().double() for matrix in sets[0])
        return self.through_blas(shape, products, lambda: (x * of_x) @ (w * of_w).t())

    def experts(self, shape: Shape) -> list[Result]:
        """PyTorch's, then ours."""
        torch, bf16 = self.torch, self.torch.bfloat16
        database = self.database = self.database or Database(self.build, self.path, "cuda:0")
        selection = database.select(shape)
        workspace = torch.empty(max(selection.workspace_bytes, 1), dtype=torch.uint8)
        ends = group_ends(shape)
        offsets = torch.tensor(ends, dtype=torch.int32)
        sets = [
            (
                torch.randn(shape.n, shape.k, dtype=bf16),
                torch.randn(shape.groups, shape.m, shape.k, dtype=bf16),
            )
            for _ in self.sets_for(shape, 2)
        ]

        def ours(x: Tensor, w: Tensor, out: Tensor) -> Tensor:
            tensors = {"a": w, "b": x, "d": out, "workspace": workspace, "group_ends": offsets}
            pointers = {name: tensor.data_ptr() for name, tensor in tensors.items()}
            database.run(selection, stream=torch.cuda.current_stream().cuda_stream, **pointers)
            return out

        def error_of(output: Tensor) -> float:
            x, w = sets[0]
            wrong = whole = torch.zeros((), dtype=torch.float64)
            for group, (start, end) in enumerate(itertools.pairwise([0, *ends])):
                expected = x[start:end].double() @ w[group].double().t()
                wrong = wrong + (output[start:end].double() - expected).square().sum()
                whole = whole + expected.square().sum()
            return math.sqrt((wrong / whole).item())

        times = self.timed(
            shape,
            [partial(torch._grouped_mm, x, w.transpose(1, 2), offs=offsets) for x, w in sets],
            [partial(ours, x, w, torch.full((shape.n, shape.m), math.nan, dtype=bf16)) for x, w in sets],
        )
        note = f"{'exact' if selection.match == Database.EXACT else 'predicted'}; {selection.kernel.decode()}"
        return [Result(us, error_of(output), note) for us, output in times]


def work(part: str, build: Path, database: Path) -> None:
    """Answers each number of a shape on standard input with a line of JSON."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    bench, shapes = Bench(build, database), shapes_of(part)
    print("null", file=answers)
    for line in sys.stdin:
        try:
            answer: Any = [vars(result) for result in getattr(bench, part)(shapes[int(line)])]
        except (RuntimeError, ValueError) as error:
            answer = f"{type(error).__name__}: {error}"
        print(json.dumps(answer), file=answers)


class Worker:
    """A process that runs `work`, so that a fault loses one part only."""

    def __init__(self, part: str, build: Path, database: Path, preloaded: bool) -> None:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GEMMSMITH_")}
        if preloaded:
            library = build / "lib/libgemmsmith-preload.so"
            variables |= {"LD_PRELOAD": str(library), "GEMMSMITH_DB": str(database), "GEMMSMITH_LOG": "2"}
        self.process = subprocess.Popen(
            [sys.executable, __file__, "--worker", "--build", str(build), f"--{part}", str(database)],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def answer(self, seconds: float) -> Any:
        assert self.process.stdout is not None
        if not select.select([self.process.stdout], [], [], seconds)[0]:
            raise TimeoutError(f"no answer within {seconds} s")
        line = self.process.stdout.readline()
        if not line:
            raise ChildProcessError(f"its process ended with status {self.process.wait()}")
        return json.loads(line)

    def results(self, shape: int) -> list[Result]:
        print(shape, file=self.process.stdin, flush=True)
        answer = self.answer(60 if shape == 0 else 15)  # The first loads the libraries' kernels.
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return [Result(**result) for result in answer]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def compare(part: str, workers: list[Worker]) -> bool:
    """Prints the part's table. Returns whether every shape ran, and was right."""
    print(f"\n{part:<32} torch us  ours us  speed-up  torch error  our error", flush=True)
    for worker in workers:
        worker.answer(90)  # Importing torch.
    shapes, speedups, right = shapes_of(part), [], 0
    for number, shape in enumerate(shapes):
        try:
            theirs, ours = (result for worker in workers for result in worker.results(number))
        except RuntimeError as error:
            print(f"{shape!s:<32} FAILED: {error}", flush=True)
            continue
        passed = ours.error <= (0 if part == "int8" else BF16_ERROR)
        right += passed
        speedups.append(theirs.us / ours.us)
        print(
            f"{shape!s:<32}{theirs.us:9.1f}{ours.us:9.1f}{speedups[-1]:9.2f}x{theirs.error:13.1e}"
            f"{ours.error:11.1e}  {'' if passed else 'WRONG; '}{ours.note or 'not seen by the drop-in'}",
            flush=True,
        )
    if speedups:
        mean = statistics.geometric_mean(speedups)
        print(
            f"{part}: {right} of {len(shapes)} right; geometric mean {mean:.3f}x, worst {min(speedups):.3f}x"
        )
    return right == len(shapes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    for part, name in LISTS.items():
        parser.add_argument(f"--{part}", type=Path, metavar="DB", help=f"tuned on {name}")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    build = options.build.resolve()
    databases = {part: path.resolve() for part in LISTS if (path := getattr(options, part))}
    if not databases:
        parser.error("name a database for at least one part")
    if options.worker:
        ((part, database),) = databases.items()
        work(part, build, database)
        return
    for library in ("libgemmsmith.so", "libgemmsmith-preload.so"):
        if not (build / "lib" / library).exists():
            sys.exit(f"{build / 'lib' / library} does not exist; build the project, or pass --build")

    # All start together, as importing takes longer than running.
    workers = {
        part: [
            Worker(part, build, path, preloaded)
            for preloaded in ([False] if part == "experts" else [False, True])
        ]
        for part, path in databases.items()
    }
    passed = True
    for part, own in workers.items():
        try:
            passed &= compare(part, own)
        except OSError as error:
            print(f"{part}: FAILED: {error}", flush=True)
            passed = False
        finally:
            for worker in own:
                worker.stop()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
