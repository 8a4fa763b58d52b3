"""What the kinds of data have in common: arrays that travel together, and their files."""

import copy
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from . import _files
from ._buffer import Array, move
from ._context import Context, Memory
from ._detector import Detector
from ._errors import DataError
from ._files import PathLike

DETECTOR_FILE = "detector.json"


class Arrays:
    """Arrays that travel as one argument. The first gives the length and the place."""

    _ARRAYS: ClassVar[tuple[str, ...]]
    detector: Detector | None = None

    def to(self, memory: Memory, context: Context | None = None) -> Self:
        """The same in "host", "pinned" or "device" memory. What is there already is shared."""
        moved = copy.copy(self)
        for name, array in self._arrays().items():
            setattr(moved, name, move(array, memory, context))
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

    def _first(self) -> Array:
        first: Array = getattr(self, self._ARRAYS[0])
        return first

    def _arrays(self) -> dict[str, Array]:
        return {name: array for name in self._ARRAYS if (array := getattr(self, name)) is not None}


class DataSet(Arrays):
    """Arrays that have files in the command's directories."""

    _FILES: ClassVar[Mapping[str, str]]  # by attribute
    _NEEDED: ClassVar[int]  # of the first files

    def __init_subclass__(cls) -> None:
        cls._ARRAYS = tuple(cls._FILES)

    @classmethod
    def load(cls, path: PathLike, detector: Detector | None = None) -> Self:
        """Maps the files of a directory. Without `detector` it takes a detector.json there."""
        directory = Path(path)
        for file in cls._FILES.values():
            if (left := _files.pending(directory / file)).exists():
                raise DataError(f"{left} is from a run that was killed midway: repeat that run")
        parts: dict[str, Any] = {
            name: _files.read_array(directory / file)
            for index, (name, file) in enumerate(cls._FILES.items())
            if index < cls._NEEDED or (directory / file).exists()
        }
        return cls(**parts, detector=detector or detector_in(directory))  # type: ignore[call-arg]

    def save(self, path: PathLike) -> None:
        """Writes the files to a directory, with detector.json unless that would be ALICE's."""
        directory = Path(path)
        files: dict[Path, Any] = {directory / file: array for file, array in self._stored().items()}
        detector = self.detector
        if detector and (not detector._is_alice or "field_map" in detector._maps):
            files[directory / DETECTOR_FILE] = detector._json()
        _files.write(files)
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


def detector_in(directory: Path) -> Detector | None:
    file = directory / DETECTOR_FILE
    return Detector.load(file) if file.exists() else None
