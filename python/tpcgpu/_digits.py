"""What the read-out gives: digits and raw pages."""

import os
from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, _files
from ._buffer import Array, Buffer, move, view
from ._context import Context, Memory
from ._convert import as_array, as_list, as_numbers, as_records, check_values
from ._data_set import DataSet, detector_in, read_as
from ._detector import Detector
from ._errors import DataError
from ._files import PAGE_BYTES, PathLike
from .records import DIGIT, PAGE

_FAST_ORDER = ("sector", "time", "row", "pad")


def as_labels(labels: object, offsets: object, what: str) -> tuple[Array | None, Array | None]:
    if labels is None and offsets is None:
        return None, None
    if labels is None or offsets is None:
        raise DataError(f"{what}: labels and label_offsets come together, and one is missing")
    return as_list(labels, _abi.U64, "labels"), as_list(offsets, _abi.U64, "label_offsets")


def _in_fast_order(array: NDArray[Any], axes: Sequence[str]) -> NDArray[Any]:
    if "sector" not in axes:
        array, axes = array[np.newaxis], ["sector", *axes]
    return array.transpose([axes.index(name) for name in _FAST_ORDER])


class Digits(DataSet):
    """The digits of one time frame, in any order.

    `records` has the columns sector, row, pad, time and charge: a record array, a mapping, or a
    data frame. Digit i has `labels[label_offsets[i]:label_offsets[i + 1]]`.
    """

    _FILES = MappingProxyType(
        {
            "records": "digits.npy",
            "labels": "digit_labels.npy",
            "label_offsets": "digit_label_offsets.npy",
        }
    )
    _TYPES = (DIGIT, _abi.U64, _abi.U64)
    _NEEDED = 1

    def __init__(
        self,
        records: object,
        *,
        labels: object = None,
        label_offsets: object = None,
        detector: Detector | None = None,
    ) -> None:
        self.records = as_records(records, DIGIT, "digits")
        self.labels, self.label_offsets = as_labels(labels, label_offsets, "digits")
        self.detector = detector

    @classmethod
    def load(cls, path: PathLike, *, detector: Detector | None = None) -> Self:
        """Maps the files of a directory, or the file of digits itself."""
        if Path(path).is_dir():
            return super().load(path, detector=detector)
        return cls(read_as(Path(path), DIGIT), detector=detector)

    @classmethod
    def from_dense(
        cls,
        samples: ArrayLike,
        *,
        axes: Sequence[str],
        pedestal: ArrayLike = 0,
        threshold: float = 0,
        detector: Detector | None = None,
    ) -> Self:
        """The cells of a dense frame that exceed `pedestal` by more than `threshold`.

        `axes` names the dimensions in their order: "row", "pad", "time" and, if there are several,
        "sector". `pedestal` is a number, or has the same dimensions, each whole or of length 1.
        Without `detector` the frame's shape gives one.
        """
        cells = np.asarray(as_array(samples, "samples"))
        if len(axes) != cells.ndim or sorted({*axes, "sector"}) != sorted(_FAST_ORDER):
            raise DataError(
                f"axes is {axes!r} for samples of the shape {cells.shape}: name each dimension, "
                "with row, pad, time and perhaps sector"
            )
        if len(set(axes)) != len(axes):
            raise DataError(f"axes is {axes!r}, which names a dimension twice")
        if not threshold >= 0:
            raise DataError(f"threshold is {threshold}, but no charge may be negative")
        check_values(cells, DIGIT["charge"], "samples", "the value")
        levels = np.asarray(as_numbers(pedestal, DIGIT["charge"], "pedestal"))
        lengths = zip(levels.shape, cells.shape, strict=False)
        if levels.ndim not in (0, cells.ndim) or any(n not in (1, whole) for n, whole in lengths):
            raise DataError(
                f"pedestal has the shape {levels.shape}, which is ambiguous for samples of the "
                f"shape {cells.shape}: give each dimension, whole or of length 1"
            )
        levels = _in_fast_order(np.broadcast_to(levels, cells.shape), axes)
        cells = _in_fast_order(cells, axes)
        sectors, _, rows, pads = cells.shape
        detector = detector or Detector(sectors=sectors, rows=rows, pads_per_row=pads)
        pieces = []
        for sector in range(sectors):
            charges = np.subtract(cells[sector], levels[sector], dtype="f4", order="C")
            kept = np.nonzero(~(charges <= threshold))  # with NaN, which the library reports
            columns = zip((*_FAST_ORDER, "charge"), (sector, *kept, charges[kept]), strict=True)
            pieces.append(np.asarray(as_records(dict(columns), DIGIT, "samples")))
        return cls(np.concatenate(pieces), detector=detector)


def _as_pages(source: object) -> Array:
    array = as_array(source, "pages")
    if array.dtype == PAGE and len(array.shape) == 1:
        array = view(array, _abi.BYTE, (len(array), PAGE_BYTES))
    is_whole = array.shape[1:] in ((), (PAGE_BYTES,)) and array.size % PAGE_BYTES == 0
    if array.dtype != _abi.BYTE or not is_whole:
        raise DataError(
            f"pages: {array.dtype} with the shape {array.shape} is not uint8 in whole pages of "
            f"{PAGE_BYTES} bytes"
        )
    array = view(array, _abi.BYTE, (array.size // PAGE_BYTES, PAGE_BYTES))
    return array if isinstance(array, Buffer) or array.ctypes.data % 4 == 0 else array.copy()


class Pages(DataSet):
    """The raw pages of one time frame: any number of `buffers`, each of whole pages of bytes."""

    _FILES = MappingProxyType({"buffers": "zs_pages.npy"})

    def __init__(self, *buffers: object, detector: Detector | None = None) -> None:
        self.buffers = tuple(map(_as_pages, buffers or (b"",)))
        self.detector = detector

    @classmethod
    def load(cls, path: PathLike, *, detector: Detector | None = None) -> Self:
        """Reads a directory with zs_pages.npy, that file itself, or a plain file of pages."""
        file = Path(path)
        if file.is_dir():
            file, detector = file / cls._FILES["buffers"], detector or detector_in(file)
        is_npy = _files.is_npy(file) or file.suffix == ".npy"
        pages = _files.read_array(file) if is_npy else _files.read_plain_pages(file)
        if not pages.dtype.names:
            pages = np.asarray(as_numbers(pages, _abi.BYTE, str(file)))
        with _files.naming(file):
            return cls(pages, detector=detector)

    def __len__(self) -> int:
        return sum(map(len, self.buffers))

    def __repr__(self) -> str:
        return f"<Pages: {len(self)} in {len(self.buffers)} buffers>"

    def _move(self, memory: Memory, context: Context | None) -> None:
        self.buffers = tuple(move(buffer, memory, context) for buffer in self.buffers)

    def _first(self) -> Array:
        return self.buffers[0]

    def _stored(self) -> dict[str, NDArray[Any]]:
        return {self._FILES["buffers"]: np.concatenate([np.asarray(b) for b in self.buffers])}


def load(path: PathLike, *, detector: Detector | None = None) -> Digits | Pages:
    """Reads a time frame as the command's `clusterize` does: its digits, or else its raw pages."""
    file = Path(path)
    if file.is_dir():
        digits, pages = Digits._FILES["records"], Pages._FILES["buffers"]
        is_digits = _files.is_there(file / digits)
        if not is_digits and not _files.is_there(file / pages):
            raise FileNotFoundError(f"{file}: has neither {digits} nor {pages}")
    elif is_digits := _files.is_npy(file):
        array = _files.read_array(file)
        is_digits = array.dtype not in (_abi.BYTE, PAGE) and array.shape[1:] != (PAGE_BYTES,)
    return (Digits if is_digits else Pages).load(path, detector=detector)


def as_frame(source: object) -> Digits | Pages:
    if isinstance(source, (Digits, Pages)):
        return source
    return load(source) if isinstance(source, str | os.PathLike) else Digits(source)
