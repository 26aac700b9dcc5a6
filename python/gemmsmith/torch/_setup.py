import contextlib
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import torch

from gemmsmith._command import FilePath, tune
from gemmsmith._database import Database
from gemmsmith._problem import MATHS, Math, as_csv
from gemmsmith._product import require_among
from gemmsmith.torch import _policy
from gemmsmith.torch._policy import MIN_SPEEDUP, Policy, Recording


def use(database: FilePath, *, math: Math = "ieee", min_speedup: float = MIN_SPEEDUP) -> None:
    """Serves this process's products from the database, in place of GEMMSMITH_DB.

    A product is ours if the database has it at least `min_speedup` times as fast as the vendor's library; a
    grouped one needs 5% less. With 0, all that have a kernel are. If the backend has compiled anything, this
    calls torch.compiler.reset().
    """
    _policy.replace(Policy(Database(database, math=math), min_speedup))


@contextlib.contextmanager
def tuning(
    database: FilePath, *, budget: float | None = None, math: Math = "ieee", min_speedup: float = MIN_SPEEDUP
) -> Iterator[None]:
    """Records the products that the backend and the op meet in the block, tunes them, and calls `use`.

    In the block, models run on PyTorch's own kernels, with no code generated. Capture graphs after it.
    The database is created or added to, within `budget` seconds for each device.
    """
    require_among("math", math, MATHS)
    path = Path(database).absolute()
    earlier, recording = _policy.current, Recording()
    _policy.replace(recording)
    try:
        yield
    finally:
        _policy.replace(earlier)

    if not recording.calls:
        advice = 'run a model that is compiled with backend="gemmsmith" in the block'
        warnings.warn(f"gemmsmith saw no product to tune; {advice}", stacklevel=3)
    for device, calls in recording.calls.items():
        if device != "cpu":  # The tuner is another process, and needs the GPU idle and some of its memory.
            torch.cuda.synchronize(int(device.partition(":")[2]))
            torch.cuda.empty_cache()
        with tempfile.TemporaryDirectory() as folder:
            shapes = Path(folder, "torch.csv")  # A workload is named after its file.
            shapes.write_text(as_csv(calls))
            print(tune(shapes, path, device=device, budget=budget, math=math), end="", file=sys.stderr)
    if path.exists():
        use(path, math=math, min_speedup=min_speedup)
