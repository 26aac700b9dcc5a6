"""Registers torch.ops.gemmsmith.linear, and names the database for it and for the "gemmsmith" backend."""

from gemmsmith.torch import _op  # noqa: F401
from gemmsmith.torch._setup import tuning, use

__all__ = ["tuning", "use"]
