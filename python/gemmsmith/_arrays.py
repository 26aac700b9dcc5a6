"""What we need of NumPy, CuPy and PyTorch. None of them is imported until the caller has done so."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from gemmsmith._layout import Layout, Shape, dense
from gemmsmith._problem import TYPE_OF_DTYPE


@functools.cache
def type_of(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    if name not in TYPE_OF_DTYPE:
        raise TypeError(f"gemmsmith has no kernels for {name}; it takes {', '.join(TYPE_OF_DTYPE)}")
    return TYPE_OF_DTYPE[name]


def span(layout: Layout) -> int:
    """In elements, with any padding at the end."""
    return max((size * stride for size, stride in zip(layout.shape, layout.strides)), default=1)


class NumpyArrays:
    def __init__(self) -> None:
        self.module = sys.modules["numpy"]
        self.device = "cpu"  # As the C API names it.

    def dtype(self, given: Any) -> Any:
        """From a name, or whatever else the library takes for one."""
        return self.module.dtype(given)

    def readable(self, array: Any) -> Any:
        """The array, or a copy if its memory does not simply hold its values."""
        aligned = not any(offset % array.itemsize for offset in (self.address(array), *array.strides))
        return array if aligned else array.copy()

    def layout(self, array: Any) -> Layout:
        return Layout(type_of(array.dtype), array.shape, tuple(s // array.itemsize for s in array.strides))

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def allocator(self, shape: Shape, dtype: str) -> Callable[[], Any]:
        return functools.partial(self.module.empty, shape, dtype)

    def copy(self, array: Any, layout: Layout) -> Any:
        memory = self.allocator((span(layout),), array.dtype)()
        strides = [stride * array.itemsize for stride in layout.strides]
        copy = self.module.lib.stride_tricks.as_strided(memory, layout.shape, strides)
        copy[...] = array
        return copy

    def stream(self) -> int:
        return 0


class CupyArrays(NumpyArrays):
    """On CuPy's current device."""

    def __init__(self, ordinal: int) -> None:
        self.module = sys.modules["cupy"]
        self.device = f"{'hip' if self.module.cuda.runtime.is_hip else 'cuda'}:{ordinal}"

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)


class TorchArrays:
    def __init__(self, device: Any) -> None:
        self.module = torch = sys.modules["torch"]
        self.torch_device = device
        if device.type not in ("cpu", "cuda"):
            raise ValueError(f"gemmsmith has no kernels for the device {device}")
        self.device = (
            "cpu" if device.type == "cpu" else f"{'hip' if torch.version.hip else 'cuda'}:{device.index}"
        )
        # These two run on every call, so they are PyTorch's own functions with no wrapper of ours.
        self.address: Callable[[Any], int] = torch.Tensor.data_ptr
        self.stream: Callable[[], int] = (
            int
            if device.type == "cpu"
            else functools.partial(torch._C._cuda_getCurrentRawStream, device.index)
        )

    def dtype(self, given: Any) -> Any:
        return given

    def readable(self, array: Any) -> Any:
        if array.requires_grad and self.module.is_grad_enabled():
            raise ValueError(
                "a tensor requires a gradient; use torch.no_grad(), or torch.ops.gemmsmith.linear"
            )
        return array.resolve_conj().resolve_neg()

    def layout(self, array: Any) -> Layout:
        return Layout(type_of(array.dtype), tuple(array.shape), array.stride())

    def allocator(self, shape: Shape, dtype: str) -> Callable[[], Any]:
        options = {"dtype": getattr(self.module, dtype), "device": self.torch_device}
        # torch.empty takes a microsecond longer.
        return functools.partial(self.module.empty_strided, shape, dense(dtype, shape).strides, **options)

    def copy(self, array: Any, layout: Layout) -> Any:
        return array.new_empty(span(layout)).as_strided(layout.shape, layout.strides).copy_(array)


# One library's arrays on one device. All have the methods of NumpyArrays.
Arrays = NumpyArrays | TorchArrays
numpy_arrays = functools.cache(NumpyArrays)
cupy_arrays = functools.cache(CupyArrays)
torch_arrays = functools.cache(TorchArrays)


def arrays_of(name: str, array: Any) -> Arrays:
    """The same object for all arrays of one library and device."""
    numpy, cupy, torch = map(sys.modules.get, ("numpy", "cupy", "torch"))
    if torch and isinstance(array, torch.Tensor):
        return torch_arrays(array.device)
    if cupy and isinstance(array, cupy.ndarray):
        if array.device.id != cupy.cuda.runtime.getDevice():
            raise ValueError(f"{name} is on device {array.device.id}, which is not CuPy's current one")
        return cupy_arrays(array.device.id)
    if numpy and isinstance(array, numpy.ndarray):
        return numpy_arrays()
    raise TypeError(f"{name} is a {type(array).__name__}, but must be an array of NumPy, PyTorch or CuPy")


def common_arrays(named: dict[str, Any]) -> Arrays:
    """Of the first, which the others must share unless they are None."""
    (first, array), *others = named.items()
    common = arrays_of(first, array)
    for name, other in others:
        if other is not None and (own := arrays_of(name, other)) is not common:
            raise ValueError(
                f"{first} is a {type(array).__name__} on {common.device}, but {name} is a "
                f"{type(other).__name__} on {own.device}; all must have one library and one device"
            )
    return common


def layouts_of(arrays: Arrays, named: dict[str, Any]) -> list[Any]:
    """With None for None."""
    layouts = []
    for name, array in named.items():
        try:
            layouts.append(None if array is None else arrays.layout(array))
        except TypeError:
            if name != "group_ends":  # As a cumulative sum, it often comes as int64.
                raise
            raise TypeError(f"group_ends has the type {array.dtype}, but must have int32") from None
    return layouts
