"""Works with each array in its own library, so that results are of the caller's kind and on the caller's stream."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native


class DLPack(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...


ArrayT = TypeVar("ArrayT", bound=DLPack)
REALS = ("float32", "float64")
_CPU = -1  # in the place of a GPU's index
_IS_ON_GPU = {1: False, 2: True, 3: False, 13: True}  # by DLPack's kinds; 3 is pinned memory, and 13 managed


class _Libraries(dict[type, str | None]):
    """Which of these two a type of array is from. Each call asks that several times."""

    def __missing__(self, kind: type) -> str | None:
        for library, name in (("torch", "Tensor"), ("cupy", "ndarray")):
            if issubclass(kind, getattr(sys.modules.get(library), name, ())):
                return self.setdefault(kind, library)
        return self.setdefault(kind, None)


_LIBRARY_OF = _Libraries()


def _device_of(array: Any, name: str) -> int:
    # Their own attributes take a tenth of the time of DLPack's method.
    library = _LIBRARY_OF[type(array)]
    if library == "cupy":
        return int(array.data.device_id)
    if library == "torch" and (array.is_cuda or array.is_cpu):
        return int(array.get_device())
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"{name} is a {type(array).__name__}. Give an array with DLPack, such as NumPy's.")
    kind, index = array.__dlpack_device__()
    if kind not in _IS_ON_GPU:
        raise ValueError(f"{name} is neither on the CPU nor on a CUDA device. Move it to one.")
    return int(index) if _IS_ON_GPU[kind] else _CPU


def _name_of(device: int) -> str:
    return "cpu" if device == _CPU else f"cuda:{device}"


@functools.cache
def _gpu(index: int) -> _native.Gpu:
    return _native.Gpu.open(index)


def torch_ops(*arrays: object) -> Any:
    """The module of our PyTorch operators if PyTorch has to see this call, and otherwise None.

    It has to while it compiles or traces, and for a gradient. Other calls are quicker without its dispatcher.
    """
    torch = sys.modules.get("torch")
    if torch is None or not hasattr(torch.library, "custom_op"):
        return None
    if torch.compiler.is_dynamo_compiling() or _is_any_watched(torch, arrays):
        from . import _ops

        return _ops
    return None


def _is_any_watched(torch: Any, arrays: Sequence[Any]) -> bool:
    has_tensor = False
    for array in arrays:
        if _LIBRARY_OF[type(array)] == "torch":
            has_tensor = True
            is_stand_in = array.is_meta or (type(array) is not torch.Tensor and torch.compiler.is_compiling())
            if is_stand_in or (array.requires_grad and torch.is_grad_enabled()):
                return True
    return has_tensor and bool(torch.jit.is_tracing())


@functools.cache
def _type_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def dtype_of(array: Any) -> str:
    return _type_name(array.dtype)


def to_host(values: Any, name: str) -> NDArray[np.float64]:
    """A few numbers from anywhere. For an array on a GPU, this waits."""
    library = _LIBRARY_OF[type(values)]
    if library == "torch":
        values = values.detach().cpu().double().numpy()
    elif library == "cupy":
        values = values.get()
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} is not an array of numbers: {error}") from None


class Space:
    """The library and device of a call's first array. This base is NumPy's."""

    def __init__(self, library: Any, device: int, first: object) -> None:
        self._library = library
        self._device = device
        self._first = first

    @staticmethod
    def of(array: object, name: str) -> "Space":
        if own := _LIBRARY_OF[type(array)]:
            return _SPACES[own](sys.modules[own], _device_of(array, name), array)
        device = _CPU if isinstance(array, list | tuple) else _device_of(array, name)
        if device == _CPU:
            return Space(np, device, array)
        # Other libraries' arrays cannot be written, so one of these two makes the result.
        for library, space in _SPACES.items():
            if library in sys.modules or importlib.util.find_spec(library):
                return space(importlib.import_module(library), device, array)
        raise TypeError(f"{name} is on a GPU, and is neither PyTorch's nor CuPy's. Install one of them to take it.")

    def take(self, array: Any, name: str, dtypes: Sequence[str]) -> Any:
        """The same memory, as one of this library's arrays. A list becomes one of the last type."""
        if isinstance(array, (list, tuple)):
            if dtypes[-1] not in REALS and len(array) > 0 and np.asarray(array).dtype.kind not in "iub":
                raise TypeError(f"{name} holds other things than whole numbers. Give {dtypes[-1]}.")
            return self.from_list(array, dtypes[-1])
        if array is not self._first and (device := _device_of(array, name)) != self._device:
            theirs, ours = _name_of(device), _name_of(self._device)
            raise ValueError(f"{name} is on {theirs}, and the first array on {ours}. Move them to one device.")
        array = self._adopt(array)
        if _type_name(array.dtype) not in dtypes:
            raise TypeError(f"{name} is of type {dtype_of(array)}. Convert it to {' or '.join(dtypes)}.")
        return array

    def give(self, result: Any) -> Any:
        """The result, in the kind of the first array."""
        if self._owns(self._first) or not hasattr(self._first, "__array_namespace__"):
            return result
        return self._first.__array_namespace__().from_dlpack(result)

    def gpu(self) -> int:
        """The GPU's index, or -1 for the CPU."""
        return self._device

    def queue(self) -> _native.Queue:
        if self._device == _CPU:
            return _native.Queue.cpu()
        return _gpu(self._device).on_stream(self._stream())

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        return np.empty(shape, dtype)

    def from_list(self, values: Sequence[Any], dtype: str) -> Any:
        return np.array(values, dtype)

    def packed(self, array: Any, dtype: str | None = None) -> Any:
        """Copies only an array that has gaps or another type."""
        return np.ascontiguousarray(array, dtype)

    def is_packed(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous)

    def export(self, array: Any) -> object:
        """What the compiled half reads, without a wait for any stream."""
        return array

    def _stream(self) -> int:
        raise NotImplementedError

    def _owns(self, array: object) -> bool:
        return isinstance(array, self._library.ndarray)

    def _adopt(self, array: Any) -> Any:
        return np.require(np.asarray(array) if self._owns(array) else np.from_dlpack(array), requirements=["A"])


@functools.cache
def _torch_device(device: int) -> object:
    return sys.modules["torch"].device(_name_of(device))


@functools.cache
def _torch_stream_reader() -> Callable[[int], int]:
    """The code that PyTorch compiles uses the first, which makes no Stream object and so saves microseconds."""
    torch = sys.modules["torch"]
    return getattr(torch._C, "_cuda_getCurrentRawStream", lambda index: torch.cuda.current_stream(index).cuda_stream)


class _Torch(Space):
    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        return self._library.empty(
            tuple(shape), dtype=getattr(self._library, dtype), device=_torch_device(self._device)
        )

    def packed(self, array: Any, dtype: str | None = None) -> Any:
        return (array.to(getattr(self._library, dtype)) if dtype and dtype != dtype_of(array) else array).contiguous()

    def is_packed(self, array: Any) -> bool:
        return bool(array.is_contiguous())

    def export(self, array: Any) -> object:
        return self._library.utils.dlpack.to_dlpack(array)

    def _stream(self) -> int:
        return _torch_stream_reader()(self._device)

    def _owns(self, array: object) -> bool:
        return _LIBRARY_OF[type(array)] == "torch"

    def _adopt(self, array: Any) -> Any:
        if _LIBRARY_OF[type(array)] == "torch":
            return array.detach().resolve_neg() if array.requires_grad or array.is_neg() else array
        if isinstance(array, np.ndarray):
            array = np.require(array, requirements=["C", "A", "W"])  # PyTorch aborts on negative strides
        return self._library.from_dlpack(array)

    def from_list(self, values: Sequence[Any], dtype: str) -> Any:
        return self._library.tensor(values, dtype=getattr(self._library, dtype), device=_torch_device(self._device))


class _CuPy(Space):
    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        return self._on_device(self._library.empty, tuple(shape), dtype)

    def packed(self, array: Any, dtype: str | None = None) -> Any:
        if array.flags.c_contiguous and dtype in (None, dtype_of(array)):
            return array
        return self._on_device(self._library.ascontiguousarray, array, dtype)

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def _on_device(self, function: Callable[..., Any], *arguments: object) -> Any:
        if self._library.cuda.runtime.getDevice() == self._device:
            return function(*arguments)
        with self._library.cuda.Device(self._device):
            return function(*arguments)

    def _stream(self) -> int:
        return int(self._on_device(self._library.cuda.get_current_stream).ptr)

    def _adopt(self, array: Any) -> Any:
        return array if self._owns(array) else self._on_device(self._library.from_dlpack, array)

    def from_list(self, values: Sequence[Any], dtype: str) -> Any:
        return self._on_device(self._library.array, values, dtype)


_SPACES = {"cupy": _CuPy, "torch": _Torch}
