"""Geometry and calibration."""

import ctypes
import functools
import json
import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, _files, _library, _writing
from ._convert import as_numbers, as_table
from ._errors import ArgumentError, DataError
from ._files import PathLike
from ._handles import Gate, Handle

_F32 = np.dtype("f4")
_PER_ROW = ("pads_per_row", "row_x_cm", "pad_width_cm", "pad_length_cm")
_TPC = ("sectors", "rows", *_PER_ROW, "drift_length_cm", "drift_cm_per_bin")
_SILICON = ("layers", "layer_thickness_x0")
_FOR_PEOPLE = ("name", "description", "comment")
_KEYS = (*_TPC, *_SILICON, "field_map", *_FOR_PEOPLE)


def _numbers(value: object, dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    return np.asarray(as_numbers(value, dtype, name))


def _count(value: object, name: str) -> int:
    count = _numbers(value, np.dtype("u2"), name)
    if count.ndim or not count:
        raise ArgumentError(f"{name} is {value}, not a number above 0")
    return int(count)


def _real(value: object, name: str) -> float:
    real = _numbers(0 if value is None else value, _F32, name)
    if real.ndim:
        raise ArgumentError(f"{name} is {value}, not one number")
    return float(real)


def _put_lists(geometry: _abi.Struct, counter: str, count: int | None, **lists: object) -> None:
    """Each is a list, or one number for all."""
    arrays = {
        name: _numbers(value, np.dtype("u2") if name == "pads_per_row" else _F32, name)
        for name, value in lists.items()
        if value is not None
    }
    if count is None:
        count = next((len(array) for array in arrays.values() if array.ndim), None)
    if count is None:
        if arrays:
            raise ArgumentError(f"{counter} is needed, since no list gives their number")
        return
    setattr(geometry, counter, _count(count, counter))
    for name, array in arrays.items():
        if array.shape not in ((), (count,)):
            raise ArgumentError(f"{name} has the shape {array.shape} for {count} {counter}")
        setattr(geometry, name, np.ctypeslib.as_ctypes(np.full(count, array)))


def _check_complete(part: str, needed: str, **given: object) -> None:
    if given[needed] is None and (names := [name for name in given if given[name] is not None]):
        raise ArgumentError(
            f"{names[0]} describes another {part}, which also needs {needed}: it takes nothing "
            f"from ALICE's, whose values are the attributes of Detector()"
        )


def _is_numbers(value: object) -> bool:
    return all(map(_is_numbers, value)) if isinstance(value, list) else type(value) in (int, float)


def _parse(text: bytes) -> dict[str, Any]:
    """As in the command, keys have any letter case and a null counts as absent."""
    pairs = json.loads(text, object_pairs_hook=tuple)
    if not isinstance(pairs, tuple):
        raise ValueError("is not a JSON object")
    keys: dict[str, Any] = {}
    for spelling, value in pairs:
        key = spelling.lower()
        if key not in _KEYS:
            raise ValueError(f"has the unknown key {spelling!r}; the keys are {', '.join(_KEYS)}")
        if key in keys:
            raise ValueError(f"has the key {key} twice")
        keys[key] = None if key in _FOR_PEOPLE else value
        if keys[key] is not None and not _is_numbers(value):
            raise ValueError(f"{key} must be a number or a list of numbers, without quotes")
    return {key: value for key, value in keys.items() if value is not None}


def _read_list(pointer: "ctypes._Pointer[Any]", length: int) -> NDArray[Any] | None:
    if not pointer:
        return None
    dtype = np.dtype(pointer._type_._type_)
    return np.frombuffer(ctypes.string_at(pointer, length * dtype.itemsize), dtype)


class Detector:
    """A TPC and a silicon tracker. A part that is left out is ALICE's.

    The arguments are the keys of the command's detector file, and are read back as attributes. A
    value per row or layer is a list, or one number for all. Processors see a new gain, field or
    channel map from their next call on.
    """

    sectors: int
    rows: int
    pads_per_row: NDArray[np.uint16]
    row_x_cm: NDArray[np.float32] | None
    pad_width_cm: NDArray[np.float32] | None
    pad_length_cm: NDArray[np.float32] | None
    drift_length_cm: float
    drift_cm_per_bin: float
    layers: int
    layer_thickness_x0: NDArray[np.float32]

    def __init__(
        self,
        *,
        sectors: int | None = None,
        rows: int | None = None,
        pads_per_row: ArrayLike | None = None,
        row_x_cm: ArrayLike | None = None,
        pad_width_cm: ArrayLike | None = None,
        pad_length_cm: ArrayLike | None = None,
        drift_length_cm: float | None = None,
        drift_cm_per_bin: float | None = None,
        layers: int | None = None,
        layer_thickness_x0: ArrayLike | None = None,
        gain: ArrayLike | PathLike | None = None,
        field_map: ArrayLike | PathLike | None = None,
        channel_map: ArrayLike | PathLike | None = None,
    ) -> None:
        lists = (pads_per_row, row_x_cm, pad_width_cm, pad_length_cm)
        per_row = dict(zip(_PER_ROW, lists, strict=True))
        drift = {"drift_length_cm": drift_length_cm, "drift_cm_per_bin": drift_cm_per_bin}
        _check_complete("TPC", "pads_per_row", sectors=sectors, rows=rows, **per_row, **drift)
        silicon = {"layers": layers, "layer_thickness_x0": layer_thickness_x0}
        _check_complete("silicon tracker", "layer_thickness_x0", **silicon)
        geometry = _abi.Geometry(**{name: _real(value, name) for name, value in drift.items()})
        _put_lists(geometry, "rows", rows, **per_row)
        _put_lists(geometry, "layers", layers, layer_thickness_x0=layer_thickness_x0)
        geometry.sectors = min(geometry.rows, 1) if sectors is None else _count(sectors, "sectors")
        self._adopt(Handle(Gate(), "detector", "detector_create", geometry))
        self.set_gain(gain)
        self.set_field_map(field_map)
        self.set_channel_map(channel_map)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a detector file."""
        _files.check_settled(Path(path))
        try:
            return cls(**_parse(Path(path).read_bytes()))
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path}: {error}") from None

    def save(self, path: PathLike) -> None:
        """Writes a detector file, which has no place for gains or the channel map."""
        _writing.write({Path(path): self._json()})

    def set_gain(self, gain: ArrayLike | PathLike | None) -> None:
        """Factors by sector and pad of a sector, or their .npy file. None restores unit gain."""
        self._set_map("gain", gain, _F32, (self.sectors, int(self.pads_per_row.sum())))

    def set_field_map(self, field_map: ArrayLike | PathLike | None) -> None:
        """Ten coefficients for each of Bx, By and Bz. None restores a uniform field."""
        self._set_map("field_map", field_map, _F32, (3, _abi.FIELD_TERMS))

    def set_channel_map(self, channel_map: ArrayLike | PathLike | None) -> None:
        """Row and pad by region, card and channel, for raw pages of versions 3 and 4."""
        shape = (_abi.REGIONS, _abi.REGION_CARDS, _abi.CARD_CHANNELS, 2)
        self._set_map("channel_map", channel_map, _abi.BYTE, shape)

    def __repr__(self) -> str:
        return f"<Detector of {self.sectors} sectors, {self.rows} rows and {self.layers} layers>"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Detector, **self._geometry | self._maps), ()

    def _adopt(self, handle: Handle) -> Self:
        self._handle = handle
        self._maps: dict[str, Any] = {}
        geometry = _abi.Geometry()
        _library.call("detector_describe", handle, geometry)
        for name in (*_TPC, *_SILICON):
            value: Any = getattr(geometry, name)
            if isinstance(value, ctypes._Pointer):
                value = _read_list(value, geometry.rows if name in _PER_ROW else geometry.layers)
            setattr(self, name, value)
        return self

    def _set_map(
        self, name: str, source: object, dtype: np.dtype[Any], shape: tuple[int, ...]
    ) -> None:
        if source is None:
            _library.call(f"detector_set_{name}", self._handle, None, 0)
            self._maps.pop(name, None)
            return
        what = name
        if isinstance(source, str | os.PathLike):
            what, source = f"{source}: {name}", _files.read_array(Path(source))
        values = _numbers(source, dtype, what)
        if name == "gain":
            values = np.asarray(as_table(values, shape))
        if values.shape != shape:
            raise DataError(f"{what} has the shape {values.shape}, not {shape}")
        _library.call(f"detector_set_{name}", self._handle, values.ctypes.data, values.size)
        self._maps[name] = values.copy()

    @functools.cached_property
    def _geometry(self) -> dict[str, Any]:
        values = {name: np.asarray(getattr(self, name)).tolist() for name in (*_TPC, *_SILICON)}
        return {name: value for name, value in values.items() if value}

    @functools.cached_property
    def _is_alice(self) -> bool:
        return self._geometry == Detector()._geometry

    def _json(self) -> bytes:
        keys = dict(self._geometry)
        if "field_map" in self._maps:
            keys["field_map"] = self._maps["field_map"].tolist()
        return json.dumps(keys).encode() + b"\n"
