"""What the library is told of CuPy's arrays, with a stand-in for CuPy whose memory is the host's."""

import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import gemmsmith
from gemmsmith import _arrays, _c_api, _database

STREAM_FIELD = 10  # Of gemmsmith_call.


class StandInArray(np.ndarray):
    device = SimpleNamespace(id=3)
    data = property(lambda self: SimpleNamespace(ptr=self.ctypes.data))


@pytest.fixture
def current(monkeypatch):
    """CuPy's current device and stream."""
    state = SimpleNamespace(device=3, stream=0)
    cupy = SimpleNamespace(
        ndarray=StandInArray,
        empty=StandInArray,
        lib=SimpleNamespace(
            stride_tricks=SimpleNamespace(as_strided=partial(np.lib.stride_tricks.as_strided, subok=True))
        ),
        cuda=SimpleNamespace(
            runtime=SimpleNamespace(is_hip=False, getDevice=lambda: state.device),
            get_current_stream=lambda: SimpleNamespace(ptr=state.stream),
        ),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    yield state
    _arrays.cupy_arrays.cache_clear()


def test_each_call_has_the_current_stream_on_the_arrays_device(current, path, monkeypatch):
    database, devices, streams = gemmsmith.Database(path), [], []
    run = _c_api.library().gemmsmith_run

    def open_on_cpu(path, device):
        devices.append(device)
        return _c_api.Handle(path, "cpu")

    def watched_run(solution, call):
        streams.append(_c_api.CALL.unpack(call)[STREAM_FIELD])
        return run(solution, call)

    monkeypatch.setattr(_database, "Handle", open_on_cpu)
    monkeypatch.setattr(_c_api.library(), "gemmsmith_run", watched_run)
    a = np.arange(32, dtype="f4").reshape(4, 8)[:, ::2].view(StandInArray)
    for current.stream in (0x7F00_0000_1000, 0x2000):
        result = database.matmul(a, a)
        assert type(result) is StandInArray and (result == a @ a).all()
    assert (devices, streams) == (["cuda:3"], [0x7F00_0000_1000, 0x2000])

    current.device = 0
    with pytest.raises(ValueError, match="on device 3, which is not CuPy's current one"):
        database.matmul(a, a)
