"""Reads and writes the capsules of DLPack."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DataError

CPU = 1
GPU = {"cuda": 2, "hip": 10}
PINNED = (3, 11)
_KINDS = {0: "i", 1: "u", 2: "f"}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _tensor(capsule: object) -> _Tensor:
    return _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))


def stream_number(backend: str, stream: int) -> int:
    """DLPack calls CUDA's null stream 1."""
    return stream or int(backend == "cuda")


def read(capsule: object, what: str) -> tuple[int, tuple[int, ...], np.dtype[Any]]:
    """The address, shape and type. The capsule is not consumed, so it goes on owning the memory."""
    tensor = _tensor(capsule)
    if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
        raise DataError(f"{what}: the array holds neither integers nor IEEE numbers")
    shape = tuple(tensor.shape[: tensor.ndim])
    packed = 1
    for axis in reversed(range(tensor.ndim)):
        if tensor.strides and all(shape) and shape[axis] > 1 and tensor.strides[axis] != packed:
            raise DataError(f"{what}: an array on a GPU must be contiguous, in C order")
        packed *= shape[axis]
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    return tensor.data + tensor.byte_offset, shape, dtype


def write(outline: NDArray[Any], device: tuple[int, int]) -> object:
    """NumPy's capsule, moved to a device. Its deleter is in C, and so safe at any moment."""
    capsule = outline.__dlpack__()
    tensor = _tensor(capsule)
    tensor.device_type, tensor.device_id = device
    return capsule
