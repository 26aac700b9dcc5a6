#!/usr/bin/env python3
"""Speeds up an unmodified PyTorch FP32 training step of BERT-large with the drop-in library.

Records the step's BLAS calls, tunes them, and reruns the step in both math modes. Prints each run's step
time, eager and replayed from a CUDA graph, and how far its gradients are from those of an FP64 run. Needs a GPU,
torch and transformers; the weights are random, so nothing is downloaded.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BATCH, TOKENS = 32, 128
WARM_UP_STEPS, TIMED_STEPS = 3, 9
MATH_MODES = ("ieee", "split")


class Training:
    """The application. It knows nothing of gemmsmith."""

    def __init__(self, attention: str) -> None:
        import torch
        from transformers import BertConfig, BertForMaskedLM

        self.torch = torch
        torch.set_float32_matmul_precision("highest")  # TF32 off.
        torch.manual_seed(0)
        config = BertConfig(
            hidden_size=1024,
            num_hidden_layers=24,
            num_attention_heads=16,
            intermediate_size=4096,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation=attention,
        )
        with torch.device("cuda"):
            self.model = BertForMaskedLM(config).train()
            self.tokens = torch.randint(config.vocab_size, (BATCH, TOKENS))
            self.mask = torch.zeros(BATCH, 1, 1, TOKENS)  # Building one from the host cannot be captured.
        torch.cuda.synchronize()
        torch.cuda.set_stream(torch.cuda.Stream())  # Nor can the default stream.

    def step(self) -> None:
        """Forward and backward."""
        self.model.zero_grad()
        self.model(input_ids=self.tokens, attention_mask=self.mask, labels=self.tokens).loss.backward()

    def captured_step(self) -> Callable[[], None]:
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=self.torch.cuda.current_stream()):
            self.step()
        replay: Callable[[], None] = graph.replay
        return replay

    def milliseconds(self, step: Callable[[], None]) -> float:
        times = []
        for _ in range(WARM_UP_STEPS + TIMED_STEPS):
            start = time.perf_counter()
            step()
            self.torch.cuda.synchronize()
            times.append(1e3 * (time.perf_counter() - start))
        return statistics.median(times[WARM_UP_STEPS:])

    def gradients(self) -> list[Any]:
        return [parameter.grad for parameter in self.model.parameters() if parameter.grad is not None]

    def save_fp64_gradients(self, path: Path) -> None:
        self.model.double()
        self.step()
        self.torch.save(self.gradients(), path)
        self.model.zero_grad()
        self.model.float()
        self.torch.cuda.empty_cache()

    def gradient_errors(self, path: Path) -> dict[str, float]:
        """Norm-wise, over all gradients and for the worst weight matrix."""
        squared_error = squared_norm = worst = 0.0
        for ours, stored in zip(self.gradients(), self.torch.load(path, map_location="cpu", mmap=True)):
            exact = stored.cuda()
            error, norm = (ours.double() - exact).norm().item(), exact.norm().item()
            squared_error += error**2
            squared_norm += norm**2
            if ours.dim() == 2 and norm > 0:
                worst = max(worst, error / norm)
        return {"error": (squared_error / squared_norm) ** 0.5, "worst": worst}


def work(role: str, folder: Path, attention: str) -> None:
    """Builds the model, and waits for its turn on the GPU."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    training = Training(attention)
    print("ready", file=answers)
    if not sys.stdin.readline():
        return
    if role == "record":
        training.step()
        print("{}", file=answers)
        return
    reference = folder / "fp64-gradients.pt"
    if role == "vendor":
        training.save_fp64_gradients(reference)
    result = {"eager": training.milliseconds(training.step)}
    result["graph"] = training.milliseconds(training.captured_step())
    result |= training.gradient_errors(reference)
    print(json.dumps(result), file=answers)


class Worker:
    """A process that runs `work`. All start together, as importing takes longer than running."""

    def __init__(self, role: str, folder: Path, attention: str, variables: dict[str, str]) -> None:
        self.role = role
        clean = {name: value for name, value in os.environ.items() if not name.startswith("GEMMSMITH_")}
        self.process = subprocess.Popen(
            [sys.executable, __file__, "--attention", attention, "--worker", role, str(folder)],
            env=clean | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def await_ready(self) -> None:
        assert self.process.stdout is not None
        if not self.process.stdout.readline():
            sys.exit(f"the {self.role} run did not start")

    def run(self) -> dict[str, float]:
        print(f"== {self.role}", file=sys.stderr, flush=True)
        answer, _ = self.process.communicate("go\n")
        if self.process.returncode != 0:
            sys.exit(f"the {self.role} run failed with status {self.process.returncode}")
        result: dict[str, float] = json.loads(answer)
        return result


def compare(options: argparse.Namespace, folder: Path) -> dict[str, dict[str, float]]:
    library = (options.build / "lib/libgemmsmith-preload.so").resolve()
    program = options.build / "bin/gemmsmith"
    for path in (library, program):
        if not path.exists():
            sys.exit(f"{path} does not exist; build the project, or pass --build")
    log, database = folder / "bert-large.log", (options.db or folder / "bert-large.db").resolve()
    preload = {"LD_PRELOAD": str(library), "GEMMSMITH_LOG": os.environ.get("GEMMSMITH_LOG", "1")}
    variables = {"record": preload | {"GEMMSMITH_RECORD": str(log)}, "vendor": {}}
    for math in MATH_MODES:
        variables[math] = preload | {"GEMMSMITH_DB": str(database), "GEMMSMITH_MATH": math}

    workers = {role: Worker(role, folder, options.attention, own) for role, own in variables.items()}
    for worker in workers.values():
        worker.await_ready()
    workers.pop("record").run()
    print("== tune", file=sys.stderr, flush=True)
    tune = [program, "tune", log, "--db", database, "--math", "split", "--budget", options.budget]
    if subprocess.run(tune, check=False).returncode != 0:
        sys.exit("tuning failed")
    return {role: worker.run() for role, worker in workers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--db", type=Path, help="keep the database here; a second run resumes from it")
    parser.add_argument("--budget", default="35s", help="for tuning (default: %(default)s)")
    parser.add_argument("--attention", choices=("eager", "sdpa"), default="eager")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        work(options.worker[0], Path(options.worker[1]), options.attention)
        return

    with tempfile.TemporaryDirectory() as folder:
        results = compare(options, Path(folder))
    vendor = results["vendor"]
    print(f"\nBERT-large, FP32, {BATCH} x {TOKENS} tokens, {options.attention} attention")
    print("run     eager ms  speed-up graph ms  speed-up  gradient error  over the vendor's  worst matrix")
    for role, result in results.items():
        times = "".join(f" {result[way]:8.1f} {vendor[way] / result[way]:8.2f}x" for way in ("eager", "graph"))
        print(
            f"{role:<7}{times} {result['error']:15.2e}"
            f" {result['error'] / vendor['error']:17.2f}x {result['worst']:13.2e}"
        )


if __name__ == "__main__":
    main()
