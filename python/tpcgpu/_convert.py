"""Turns what people have into the library's arrays. A value that would change is an error."""

import math
import reprlib
import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi, _dlpack, records
from ._buffer import Array, Buffer, borrow, view
from ._errors import DataError

# The fields that the library reads, where that is not all.
_NEEDED = {
    records.TRACK: ("first_hit", "n_hits", "ok", "merged_looper", "q_pt"),
    records.ITS_HIT: ("alpha", "x", "y", "z", "cov"),
}
_STRAY = " \ufeff"  # what a text file leaves around the names of its columns
_BRIEF = reprlib.Repr()
_BRIEF.maxlist = 30


def _from_list(values: Any) -> NDArray[Any]:
    """NumPy makes floats of integers that are partly unsigned, which would round labels."""
    array = np.asarray(values)
    is_rounded = array.dtype.kind == "f" and array.ndim == 1 and len(array)
    if is_rounded and all(isinstance(value, int | np.integer) and value >= 0 for value in values):
        return np.array(values, _abi.U64)
    return array


def as_array(source: object, what: str) -> Array:
    if isinstance(source, np.ma.MaskedArray) and np.ma.flatten_mask(source.mask).any():
        raise DataError(f"{what}: has masked values; fill or drop them")
    if isinstance(source, Buffer):
        return source
    if isinstance(source, bytes | bytearray):
        return np.frombuffer(source, _abi.BYTE)
    if hasattr(source, "__dlpack_device__") and not isinstance(source, np.ndarray):
        return borrow(source, what)
    try:
        array = _from_list(source) if isinstance(source, list | tuple) else np.asarray(source)
        return _from_list(array.tolist()) if array.dtype == object else array
    except ValueError as error:
        raise DataError(f"{what}: {error}") from None


def _fits(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[np.bool_]:
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.asarray(np.isfinite(values.astype(dtype)) | ~np.isfinite(values))
    limits = np.iinfo(dtype)
    if values.dtype.kind == "f":
        # The limits are compared as powers of two, which every wide enough float holds exactly.
        least, beyond = np.float64(limits.min), np.float64(limits.max + 1)
        wide = values.astype(np.promote_types(values.dtype, np.float64), copy=False)
        return np.asarray((wide >= least) & (wide < beyond) & (wide == np.floor(wide)))
    own = np.iinfo(values.dtype)
    least, most = (
        values.dtype.type(n) for n in (max(own.min, limits.min), min(own.max, limits.max))
    )
    return np.asarray((values >= least) & (values <= most))


def check_values(values: NDArray[Any], dtype: np.dtype[Any], what: str, field: str) -> None:
    if values.dtype.kind not in "biuf":
        raise DataError(f"{what}: {field} has the type {values.dtype}, which is not a real number")
    if np.can_cast(values.dtype, dtype) or (fits := _fits(values, dtype)).all():
        return
    first = np.unravel_index(fits.argmin(), fits.shape)
    place = f" at index {', '.join(map(str, first))}" if first else ""
    raise DataError(f"{what}: {field}{place} is {values[first]}, which does not fit {dtype}")


def as_numbers(source: object, dtype: np.dtype[Any], what: str) -> Array:
    """An array of any shape, of a plain type."""
    array = as_array(source, what)
    if isinstance(array, Buffer):
        if array.dtype != dtype:
            raise DataError(f"{what}: on a GPU the type must be {dtype}, not {array.dtype}")
        return array
    check_values(array, dtype, what, "the value")
    return np.require(array, dtype, ["C", "A"])


def _column_names(source: object) -> list[Any] | None:
    for attribute in ("column_names", "columns"):  # of Arrow, and of pandas and Polars
        if hasattr(source, attribute) and not isinstance(source, np.ndarray):
            return list(getattr(source, attribute))
    return list(source.keys()) if hasattr(source, "keys") else None


def _find_columns(table: Any, names: list[Any], dtype: np.dtype[Any], what: str) -> dict[str, Any]:
    columns = {}
    for field in dtype.names or ():
        matches = [name for name in names if str(name).strip(_STRAY).lower() == field]
        if len(matches) > 1:
            raise DataError(f"{what}: the columns {matches} could each be {field}")
        if matches:
            columns[field] = table[matches[0]]
        elif field in _NEEDED.get(dtype, (field,)):
            raise DataError(f"{what}: the column {field} is missing among {_BRIEF.repr(names)}")
    return columns


def _gpu_library_of(array: object) -> ModuleType | None:
    name = type(array).__module__.partition(".")[0]
    return sys.modules[name] if name in ("cupy", "torch") else None


def _pack_on_gpu(columns: dict[str, Any], dtype: np.dtype[Any]) -> Any:
    """Rows of bytes, by the operations that CuPy and PyTorch share. None leaves it to the host."""
    first = next(iter(columns.values()))
    if not (xp := _gpu_library_of(first)) or len(columns) != len(dtype.names or ()):
        return None
    if first.__dlpack_device__()[0] not in _dlpack.GPU.values() or not first.ndim:
        return None
    parts = []
    for field, column in columns.items():
        kind = dtype[field].base
        is_alike = type(column) is type(first) and column.device == first.device
        if not is_alike or column.shape != (len(first), *dtype[field].shape):
            return None
        if "complex" in str(column.dtype):
            return None
        wide = xp.asarray(column, dtype=xp.float64).reshape(-1, 1)
        exact = xp.asarray(wide, dtype=xp.float32 if kind.kind == "f" else xp.int64)
        if kind.kind == "f":
            fits = xp.isfinite(exact) | ~xp.isfinite(wide)
        else:
            fits = (wide == exact) & (wide >= np.iinfo(kind).min) & (wide <= np.iinfo(kind).max)
        if not fits.all():
            return None
        low_bytes = exact.view(xp.uint8)[:, : kind.itemsize]
        parts.append(low_bytes.reshape(len(first), dtype[field].itemsize))
    return xp.concatenate(parts, axis=1)


def _on_host(column: Any, what: str) -> NDArray[Any]:
    if (xp := _gpu_library_of(column)) and column.ndim:
        column = xp.concatenate([column.reshape(-1)]).reshape(column.shape)  # to be contiguous
    return np.asarray(as_array(column, what))


def _pack(sources: dict[str, Any], dtype: np.dtype[Any], what: str) -> Array:
    if (rows := _pack_on_gpu(sources, dtype)) is not None:
        return view(borrow(rows, what), dtype, (len(rows),))
    columns = {field: _on_host(source, f"{what}: {field}") for field, source in sources.items()}
    length = max((len(column) for column in columns.values() if column.shape), default=1)
    packed = np.zeros(length, dtype)
    for field, column in columns.items():
        shape = packed[field].shape
        if column.shape not in ((), shape):
            raise DataError(f"{what}: the column {field} has the shape {column.shape}, not {shape}")
        check_values(column, dtype[field].base, what, field)
        packed[field] = column
    return packed


def as_records(source: object, dtype: np.dtype[Any], what: str) -> Array:
    """A list of records. Those that have the library's layout are not copied."""
    if (names := _column_names(source)) is not None:
        return _pack(_find_columns(source, names, dtype, what), dtype, what)
    array = as_array(source, what)
    if array.dtype == _abi.BYTE and array.shape[1:] == (dtype.itemsize,):
        array = view(array, dtype, array.shape[:1])
    if not array.dtype.names or len(array.shape) != 1:
        is_dense = dtype == records.DIGIT and len(array.shape) > 2
        raise DataError(
            f"{what}: the layout of an array of {array.dtype} with the shape {array.shape} is "
            f"ambiguous; give a record array or columns named {', '.join(dtype.names or ())}, "
            f"or uint8 with the shape (n, {dtype.itemsize})"
            + ("; Digits.from_dense takes a dense frame" if is_dense else "")
        )
    if array.dtype != dtype:
        columns = _find_columns(np.asarray(array), list(array.dtype.names), dtype, what)
        return _pack(columns, dtype, what)
    if isinstance(array, Buffer):
        return array
    # NumPy takes any address for a packed record, and the library only its widest member's.
    return array if array.flags.c_contiguous and array.ctypes.data % 4 == 0 else array.copy()


def as_list(source: object, dtype: np.dtype[Any], what: str) -> Array:
    """An array of one dimension, of records or of a plain type."""
    array = (as_records if dtype.names else as_numbers)(source, dtype, what)
    if array.shape[1:] not in ((), (1,)) or not array.shape:
        raise DataError(f"{what}: has the shape {array.shape}, not one dimension")
    return array if len(array.shape) == 1 else view(array, dtype, array.shape[:1])


def as_table(array: Array, shape: tuple[int, ...]) -> Array:
    """Gives `shape` to a flat array, or to one whose rows are grouped otherwise, if it fits."""
    has_rows = len(array.shape) == 1 or array.shape[-1:] == shape[-1:]
    fits = array.shape != shape and has_rows and array.size == math.prod(shape)
    return view(array, array.dtype, shape) if fits else array
