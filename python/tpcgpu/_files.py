"""Reads the command's files: .npy arrays and plain files of pages."""

import contextlib
import logging
import os
import re
import struct
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import records
from ._errors import DataError

PathLike: TypeAlias = str | os.PathLike[str]
PAGE_BYTES = records.PAGE.itemsize
_ARCHIVE_MAGIC = b"\x89TPC\r\n\x1a\n"
_ZIP_MAGIC = b"PK\x03\x04"
_MOST_NPY_HEADER_BYTES = 2**20
_PARSE_RETRIES = 10
_PARSE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    EOFError,
    SyntaxError,
    RecursionError,
    MemoryError,
    tokenize.TokenError,
)
_HEADER_BYTES = 64
_TEXT = re.compile(rb"[\s -\xff]+")
_DISTANCE_AND_SIZE = struct.Struct("<8xHH")


def pending(path: Path) -> Path:
    """Where one of several files waits until it replaces the old one, as in the command."""
    return path.with_name(f"{path.name}.pending")


def is_there(path: Path) -> bool:
    return path.exists() or pending(path).exists()


def check_settled(path: Path) -> None:
    if pending(path).exists():
        raise DataError(
            f"{pending(path)} is from a run that was killed as it replaced its files, so old and "
            "new ones may be mixed: repeat that run"
        )


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the path before a DataError's message."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def is_npy(path: Path) -> bool:
    """For a file of a frame. Other files that people mistake for one are an error."""
    check_settled(path)
    with path.open("rb") as file:
        start = file.read(len(_ARCHIVE_MAGIC))
    if start == _ARCHIVE_MAGIC:
        raise DataError(f"{path}: is an archive, not a frame: tpcgpu.decompress reads it")
    if start.startswith(_ZIP_MAGIC):
        raise DataError(f"{path}: is a .npz or .zip file: pass the arrays that numpy.load finds")
    return start.startswith(np.lib.format.MAGIC_PREFIX)


def _map(path: Path) -> "np.memmap[Any, Any]":
    # NumPy parses the header with `ast`, which early releases of Python 3.11 and 3.12 fail if
    # another thread parses meanwhile.
    for _ in range(_PARSE_RETRIES):
        with contextlib.suppress(SystemError):
            return np.lib.format.open_memmap(path, "c", max_header_size=_MOST_NPY_HEADER_BYTES)
    return np.lib.format.open_memmap(path, "c", max_header_size=_MOST_NPY_HEADER_BYTES)


def read_array(path: Path) -> NDArray[Any]:
    """Maps the file. Writing to the array does not change it."""
    check_settled(path)
    try:
        with np.errstate(over="ignore"):
            array = _map(path)
    except _PARSE_ERRORS as error:
        raise DataError(f"{path}: is not a whole .npy file of numbers: {error}") from None
    if (excess := path.stat().st_size - array.offset - array.nbytes) > 0:
        raise DataError(f"{path}: has {excess} bytes after the array that its header describes")
    return np.asarray(array)


def read_plain_pages(path: Path) -> NDArray[np.uint8]:
    """Each page's header gives the distance to the next, where 0 means a whole page."""
    data = np.fromfile(path, np.uint8)
    if not len(data):
        logging.getLogger("tpcgpu").warning("%s is empty: a frame without pages", path)
    if _TEXT.fullmatch(data[:_HEADER_BYTES].tobytes()):
        raise DataError(f"{path}: is text, not raw pages: pass digits as records or a data frame")
    starts = [0]
    while (start := starts[-1]) < len(data):
        where = f"{path}: page {len(starts) - 1} at byte {start}"
        if len(data) - start < _HEADER_BYTES:
            raise DataError(f"{where}: the file ends within its header")
        distance, used = _DISTANCE_AND_SIZE.unpack_from(data.data, start)
        distance = distance or PAGE_BYTES
        if distance < max(used, _HEADER_BYTES):
            raise DataError(f"{where}: the next is {distance} bytes on, within this one")
        if start + used > len(data):
            raise DataError(f"{where}: the file ends within it")
        starts.append(start + distance)
    if starts == list(range(0, len(data) + 1, PAGE_BYTES)):
        return data.reshape(-1, PAGE_BYTES)
    pages = np.zeros((len(starts) - 1, PAGE_BYTES), np.uint8)
    for page, start, end in zip(pages, starts, starts[1:], strict=False):
        content = data[start:end][:PAGE_BYTES]
        page[: len(content)] = content
    return pages
