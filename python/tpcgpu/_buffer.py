"""Arrays in each kind of memory, and their way into and out of the library."""

import math
import weakref
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi, _dlpack
from ._context import Context, Memory, memory_number, shared_context
from ._errors import ArgumentError
from ._handles import Handle

Shape: TypeAlias = tuple[int, ...]


class Span:
    """Memory at an address, as NumPy wants it described. It keeps the memory's owner alive."""

    def __init__(self, owner: object, memory: Memory, address: int, size: int) -> None:
        self.owner, self.memory = owner, memory
        self.__array_interface__ = {"data": (address, False), "shape": (size,), "typestr": "u1"}

    def view(self, dtype: np.dtype[Any], shape: Shape) -> NDArray[Any]:
        if not math.prod(shape):
            return np.empty(shape, dtype)
        return np.ndarray(shape, dtype, np.asarray(self))


class Buffer:
    """An array in a GPU's memory.

    `numpy.asarray` copies it to the host. The `from_dlpack` of CuPy or PyTorch shares it, with
    records as rows of bytes. Only the package makes them.
    """

    def __init__(
        self, context: Context, owner: object, address: int, shape: Shape, dtype: np.dtype[Any]
    ) -> None:
        self.context, self.shape, self.dtype = context, shape, dtype
        self._owner, self._address = owner, address

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<Buffer of {self.shape} x {self.dtype.itemsize} bytes in {self.context}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return np.asarray(self).__reduce__()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("an array on a GPU comes to NumPy only as a copy")
        array = np.empty(self.shape, self.dtype)
        source = wrap(self.context, self._as(_abi.BYTE, (self.nbytes,)))
        self.context._call("buffer_read", source, 0, self.nbytes, array.ctypes.data)
        return np.asarray(array, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.GPU.get(self.context.backend, _dlpack.CPU), self.context.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a Buffer is shared where it is; numpy.asarray copies it to the host")
        # A result is complete, so no stream has to wait. But another stream may still be reading
        # when the array is dropped, and the next result must not overwrite it then.
        backend = self.context.backend
        own = _dlpack.stream_number(backend, self.context.stream)
        if isinstance(self._owner, Output) and _dlpack.stream_number(backend, stream or 0) != own:
            self._owner.is_reusable = False
        if isinstance(self._owner, Lender):
            self._owner.order_before(stream)
        plain = (
            self._as(_abi.BYTE, (*self.shape, self.dtype.itemsize)) if self.dtype.names else self
        )
        outline = Span(self, "device", self._address, self.nbytes).view(plain.dtype, plain.shape)
        return _dlpack.write(outline, self.__dlpack_device__())

    def _as(self, dtype: np.dtype[Any], shape: Shape) -> "Buffer":
        return Buffer(self.context, self._owner, self._address, shape, dtype)


Array: TypeAlias = NDArray[Any] | Buffer


class Spares:
    """Buffers whose results have been dropped. A loop takes them again, and allocates nothing."""

    MOST = 2

    def __init__(self) -> None:
        self.free: list[Handle] = []
        self.lent: set[Handle] = set()  # or they would be finalized with a result in a cycle


class Output:
    """A buffer of the library's, for one result."""

    is_reusable = True
    _spares: weakref.ref[Spares] | None = None

    def __init__(
        self, context: Context, dtype: np.dtype[Any], memory: Memory, spares: Spares | None = None
    ) -> None:
        self._context, self._dtype, self._memory = context, dtype, memory
        if spares and spares.free:
            self.handle = spares.free.pop()
        else:
            kinds = _abi.RECORD[dtype], memory_number(memory)
            self.handle = context._create("buffer", "create", *kinds)
        self.pointer = self.handle._as_parameter_
        if spares:
            spares.lent.add(self.handle)
            self._spares = weakref.ref(spares)

    def __del__(self) -> None:
        if self._spares and (spares := self._spares()):
            spares.lent.remove(self.handle)
            if self.is_reusable and len(spares.free) < spares.MOST:
                spares.free.append(self.handle)

    def array(self, shape: Shape | None = None) -> Array:
        info = _abi.BufferInfo()
        self._context._call("buffer_describe", self.handle, info)
        shape, address = shape or (info.length,), info.data or 0
        memory = "host" if self._context.backend == "cpu" else self._memory
        if memory == "device":
            return Buffer(self._context, self, address, shape, self._dtype)
        return Span(self, memory, address, info.length * info.record_bytes).view(self._dtype, shape)


def memory_of(array: Array) -> Memory:
    if isinstance(array, Buffer):
        return "device"
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    return base.memory if isinstance(base, Span) else "host"


def view(array: Array, dtype: np.dtype[Any], shape: Shape) -> Array:
    """The same bytes with another type and shape."""
    if isinstance(array, Buffer):
        return array._as(dtype, shape)
    return np.ndarray(shape, dtype, np.require(array, requirements="C"))


class Lender:
    """The owner of a Buffer that is an array of CuPy or PyTorch."""

    def __init__(self, source: Any, capsule: object) -> None:
        self._source, self._capsule = source, capsule

    def order_before(self, stream: int | None) -> None:
        """Makes a stream wait for what the lender's current stream has queued."""
        self._source.__dlpack__(stream=stream)


def borrow(source: Any, what: str) -> Array:
    """Any array with DLPack, without a copy."""
    kind, device = source.__dlpack_device__()
    for backend, gpu in _dlpack.GPU.items():
        if kind == gpu:
            capsule = source.__dlpack__(stream=-1)  # the order is settled at each use
            context = shared_context(f"{backend}:{device}")
            return Buffer(context, Lender(source, capsule), *_dlpack.read(capsule, what))
    array = np.from_dlpack(source)
    if kind in _dlpack.PINNED and array.flags.c_contiguous:
        return Span(array, "pinned", array.ctypes.data, array.nbytes).view(array.dtype, array.shape)
    return array


def wrap(context: Context, array: Array) -> Handle:
    """An input over an array's own memory, for as long as the array lives."""
    # The caller may have assigned anything to a data set's attribute.
    if not isinstance(array, (np.ndarray, Buffer)) or array.dtype not in _abi.RECORD:
        raise ArgumentError(
            f"an array was replaced by one of the type {getattr(array, 'dtype', type(array))}: "
            "pass it to the class, which converts it"
        )
    if isinstance(array, Buffer):
        owner = array._owner
        if isinstance(owner, Output) and owner._context is context and owner._dtype is array.dtype:
            return owner.handle
        if (array.context.backend, array.context.device) != (context.backend, context.device):
            raise ArgumentError(
                f"the input is in the memory of {array.context}, and the call runs on {context}: "
                'move it with .to("host")'
            )
        if isinstance(owner, Lender):
            owner.order_before(_dlpack.stream_number(context.backend, context.stream))
        address = array._address
    else:
        array = np.ascontiguousarray(array)
        address = array.ctypes.data
    record, memory, length = _abi.RECORD[array.dtype], _abi.MEMORY[memory_of(array)], array.size
    return context._create("buffer", "wrap_const", record, memory, address, length, borrowed=array)


def move(array: Array, memory: Memory, context: Context | None) -> Array:
    """The array itself if it is there, or else a copy."""
    if isinstance(array, Buffer):
        context = context or array.context
        place = (array.context.backend, array.context.device)
        if memory == "host" or place != (context.backend, context.device):
            array = np.asarray(array)
    if memory == memory_of(array):
        return array
    if memory == "host":
        return np.array(array)
    context = context or shared_context()
    output = Output(context, array.dtype, memory)
    context._call("buffer_copy", output.handle, wrap(context, array))
    return output.array(array.shape)
