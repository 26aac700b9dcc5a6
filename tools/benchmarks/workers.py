"""Runs part of a benchmark in another process, such as one under the drop-in."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

FLAG = "--worker"


class Worker:
    """The running script once more, with FLAG, on which it must call `serve`."""

    def __init__(self, prefix: Sequence[str | Path] = ()) -> None:
        self._process = subprocess.Popen(
            [*prefix, sys.executable, *sys.argv, FLAG],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def call(self, method: str, *arguments: Any) -> Any:
        assert self._process.stdout is not None
        print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        if line := self._process.stdout.readline():
            return json.loads(line)
        sys.exit(f"{method}{arguments} ended its process with status {self._process.wait()}")

    def finish(self) -> None:
        self._process.communicate()
        if self._process.returncode != 0:
            sys.exit(f"a worker ended with status {self._process.returncode}")


def serve(server: Any) -> None:
    """Answers each call with that method of `server`. Whatever else is printed goes to standard error."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(server, method)(*arguments)), file=answers)
