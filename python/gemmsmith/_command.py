"""Starts the gemmsmith command that the package holds, on the GPU libraries of this environment."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from gemmsmith._errors import Error
from gemmsmith._problem import Math

FilePath = str | os.PathLike[str]

COMMAND = str(Path(__file__).parent / "bin" / "gemmsmith")
# NVIDIA's wheels; AMD's; and PyTorch's for ROCm, which holds copies of its own.
WHEEL_FOLDERS = ("nvidia/*/lib", "_rocm_sdk_*/lib", "torch/lib")
LOADED_VENDOR_LIBRARY = re.compile(r"/.*/lib(?:cublasLt|rocblas|hipblaslt|amdhip64)\.so[.\d]*$", re.MULTILINE)


def environment() -> dict[str, str]:
    """The command's. base/shared_library.h describes the variables."""
    sites = [Path(site).absolute() for site in sys.path]
    folders = [str(path) for site in sites for name in WHEEL_FOLDERS for path in sorted(site.glob(name))]
    return {**os.environ, "_GEMMSMITH_WHEEL_FOLDERS": "\n".join(folders)}


def main() -> NoReturn:
    # Python ignores these, which the command and the programs that it runs would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(COMMAND, [COMMAND, *sys.argv[1:]], environment())


def tuning_environment() -> dict[str, str]:
    """Makes the baseline the very library that this process uses, with no drop-in before it."""
    loaded = LOADED_VENDOR_LIBRARY.findall(os.fsdecode(Path("/proc/self/maps").read_bytes()))
    preloads = re.split("[: ]", os.environ.get("LD_PRELOAD", ""))
    return environment() | {
        "_GEMMSMITH_PROGRAM_LIBRARIES": "\n".join(dict.fromkeys(loaded)),
        "LD_PRELOAD": ":".join(path for path in preloads if not path.endswith("libgemmsmith-preload.so")),
    }


def tune(
    inputs: FilePath | Iterable[FilePath],
    database: FilePath,
    *,
    device: str | None = None,
    budget: float | None = None,
    math: Math = "ieee",
) -> str:
    """Runs `gemmsmith tune`, which creates the database or adds to it, and returns its summary.

    Each input is a log, a list of shapes or a model's config.json. `device` is "cpu", "cuda:N", "hip:N" or
    "all"; by default the first GPU, else the CPU. `budget` is in seconds. Progress goes to standard error.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not paths:
        raise ValueError("inputs is empty; give a log, a list of shapes or a model's config.json")
    # An absolute path cannot pass for a flag.
    command = [COMMAND, "tune", *(os.path.abspath(path) for path in paths), "--db", os.path.abspath(database)]
    command += ["--math", math]
    if device is not None:
        command += ["--device", device]
    if budget is not None:
        if isinstance(budget, str):
            raise TypeError(f"budget is {budget!r}, but must be a number of seconds")
        command += ["--budget", f"{budget:f}s"]
    return run(command)


def run(command: list[str]) -> str:
    """Returns its standard output, and passes on its standard error, whose last line explains a failure."""
    last_line = ""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, errors="replace", env=tuning_environment()
        ) as process,
    ):
        try:
            for last_line in process.stderr or ():
                print(last_line, end="", file=sys.stderr)
        except BaseException:
            process.terminate()  # A notebook interrupts only Python. What was tuned so far is kept.
            raise
        status = process.wait()
        output.seek(0)
        summary = output.read()
    if status < 0:
        raise Error(f"the tuner was ended by a signal ({signal.strsignal(-status)})")
    if status != 0:
        raise Error(last_line.removeprefix("gemmsmith: ").strip() or summary)
    return summary
