"""Tunes matrix products, and runs the winners on arrays. `gemmsmith.torch` speeds up whole models."""

from gemmsmith._command import tune
from gemmsmith._database import Database
from gemmsmith._errors import Error, NoSolutionError

__all__ = ["Database", "Error", "NoSolutionError", "tune"]
