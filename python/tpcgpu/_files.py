"""The command's files: .npy arrays, plain files of pages, and outputs that are never partial."""

import contextlib
import os
import struct
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import records
from ._errors import DataError

PathLike: TypeAlias = str | os.PathLike[str]
PAGE_BYTES = records.PAGE.itemsize
_PARSE_RETRIES = 10
_HEADER_BYTES = 64
_DISTANCE_AND_SIZE = struct.Struct("<8xHH")


def is_npy(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def read_array(path: Path) -> NDArray[Any]:
    """Maps the file. Writing to the array does not change it."""
    try:
        # NumPy parses the header with `ast`, which early releases of Python 3.11 and 3.12 fail
        # if another thread parses meanwhile.
        for _ in range(_PARSE_RETRIES):
            with contextlib.suppress(SystemError):
                return np.asarray(np.lib.format.open_memmap(path, "c"))
        return np.asarray(np.lib.format.open_memmap(path, "c"))
    except (ValueError, EOFError) as error:
        raise DataError(f"{path}: is not a whole .npy file of numbers: {error}") from None


def read_plain_pages(path: Path) -> NDArray[np.uint8]:
    """Each page's header gives the distance to the next, where 0 means a whole page."""
    data = np.fromfile(path, np.uint8)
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


def pending(path: Path) -> Path:
    """Where one of several new files waits, so that a kill between two of them is noticed."""
    return path.with_name(f"{path.name}.pending")


def write(files: Mapping[Path, NDArray[Any] | memoryview | bytes]) -> None:
    """Arrays become .npy files. The files get their names only when all are complete."""
    for path in files:
        if path.exists() and not path.is_file():
            raise FileExistsError(f"cannot write {path}: it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
    drafts = {path: path.with_name(f".{path.name}.{uuid.uuid4().hex}") for path in files}
    try:
        for path, content in files.items():
            with drafts[path].open("xb") as file:
                if isinstance(content, np.ndarray):
                    np.save(file, content)
                else:
                    file.write(content)
                file.flush()
                os.fsync(file.fileno())
        waiting = drafts
        if len(drafts) > 1:
            waiting = {path: draft.replace(pending(path)) for path, draft in drafts.items()}
        for path, draft in waiting.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
