"""What the kinds of data have in common: arrays that travel together, and their files."""

import copy
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from . import _files, _writing
from ._buffer import Array, move
from ._context import Context, Memory, choose_context, memory_number
from ._convert import as_numbers, as_records
from ._detector import Detector
from ._files import PathLike

DETECTOR_FILE = "detector.json"


class Arrays:
    """Arrays that travel as one argument. The first gives the length and the place."""

    _ARRAYS: ClassVar[tuple[str, ...]]

    def to(
        self, memory: Memory, *, context: Context | None = None, backend: str | None = None
    ) -> Self:
        """The same in "host", "pinned" or "device" memory. What is there already is shared."""
        memory_number(memory)
        moved = copy.copy(self)
        moved._move(memory, choose_context(context, backend))
        return moved

    def __len__(self) -> int:
        return len(self._first())

    def __repr__(self) -> str:
        shapes = (f"{name} {array.shape}" for name, array in self._arrays().items())
        return f"<{type(self).__name__}: {', '.join(shapes)}>"

    @classmethod
    def _of(cls, **attributes: object) -> Self:
        """A result of the library's, which needs no checks."""
        result = cls.__new__(cls)
        vars(result).update(dict.fromkeys(cls._ARRAYS), **attributes)
        return result

    def _move(self, memory: Memory, context: Context | None) -> None:
        for name, array in self._arrays().items():
            setattr(self, name, move(array, memory, context))

    def _first(self) -> Array:
        first: Array = getattr(self, self._ARRAYS[0])
        return first

    def _arrays(self) -> dict[str, Array]:
        return {name: array for name in self._ARRAYS if (array := getattr(self, name)) is not None}


class DataSet(Arrays):
    """Arrays that have files in the command's directories."""

    _FILES: ClassVar[Mapping[str, str]]  # by attribute
    _TYPES: ClassVar[tuple[np.dtype[Any], ...]]  # of their records
    _NEEDED: ClassVar[int]  # of the first files
    detector: Detector | None

    def __init_subclass__(cls) -> None:
        cls._ARRAYS = tuple(cls._FILES)

    @classmethod
    def load(cls, path: PathLike, *, detector: Detector | None = None) -> Self:
        """Maps the files of a directory. Without `detector` it takes a detector.json there."""
        directory = Path(path)
        parts: dict[str, Any] = {
            name: read_as(directory / file, cls._TYPES[index])
            for index, (name, file) in enumerate(cls._FILES.items())
            if index < cls._NEEDED or _files.is_there(directory / file)
        }
        parts["detector"] = detector or detector_in(directory)
        with _files.naming(directory):
            return cls(**parts)

    def save(self, path: PathLike) -> None:
        """Writes the files to a directory, with detector.json unless that would be ALICE's."""
        directory = Path(path)
        files: dict[Path, Any] = {directory / file: array for file, array in self._stored().items()}
        detector = self.detector
        if detector and (not detector._is_alice or "field_map" in detector._maps):
            files[directory / DETECTOR_FILE] = detector._json()
        _writing.write(files)
        for file in (*self._FILES.values(), DETECTOR_FILE):
            if directory / file not in files and (directory / file).exists():
                warnings.warn(f"{directory / file} stays, and may no longer match", stacklevel=2)

    def _stored(self) -> dict[str, NDArray[Any]]:
        stored = {}
        for name, array in self._arrays().items():
            values = np.asarray(array)
            is_narrow = name == "label_offsets" and values.max(initial=0) < 2**32
            stored[self._FILES[name]] = values.astype("u4") if is_narrow else values
        return stored


def read_as(path: Path, dtype: np.dtype[Any]) -> Array:
    array = _files.read_array(path)
    if array.dtype.names and array.shape[1:] in ((), (1,)):  # one record, or a column of them
        array = array.reshape(-1)
    return (as_records if dtype.names else as_numbers)(array, dtype, str(path))


def detector_in(directory: Path) -> Detector | None:
    file = directory / DETECTOR_FILE
    return Detector.load(file) if _files.is_there(file) else None
