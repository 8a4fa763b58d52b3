"""Compressed clusters, and what they say of themselves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np

from . import _abi, _files, _library, _writing
from ._buffer import Buffer, wrap
from ._context import Context, shared_context
from ._convert import as_array, as_list
from ._data_set import Arrays
from ._detector import Detector
from ._errors import ArgumentError, DataError
from ._files import PathLike
from ._handles import Handle
from ._settings import settings_of

Format = Literal["archive", "o2"]


def check_format(format: Format) -> Format:
    if format not in get_args(Format):
        raise ArgumentError(f"format is {format!r}, not one of {', '.join(get_args(Format))}")
    return format


@dataclass(frozen=True, kw_only=True)
class ChunkInfo:
    """A sector's part of an archive. `fault` is "whole", "unread", or the cause of its loss."""

    sector: int
    offset_bytes: int
    size_bytes: int
    clusters: int
    fault: str


@dataclass(frozen=True, kw_only=True)
class ArchiveInfo:
    """An archive's head. archive.h explains the fields; `settings` are the compressor's."""

    version: int
    archive_bytes: int
    head_bytes: int
    model_bytes: int
    clusters: int
    rejected_clusters: int
    chains: int
    chained_clusters: int
    had_tracks: bool
    settings: dict[str, float]
    chunks: tuple[ChunkInfo, ...]
    detector: Detector


@dataclass(frozen=True, kw_only=True)
class O2Info:
    """The header of O2's flat buffer. o2.h explains the fields."""

    tracks: int
    attached_clusters: int
    unattached_clusters: int
    mask: int
    last_time_bin: int
    bz_kilogauss: float


def read_chunk(context: Context, function: str, handle: Handle, index: int) -> ChunkInfo:
    info = _abi.ChunkInfo()
    context._call(function, handle, index, info)
    fault = _library.text("chunk_fault_name", info.fault)
    return ChunkInfo(**info.members(ChunkInfo, fault=fault))


def read_detector(context: Context, archive: Handle) -> Detector:
    handle = Handle(context._gate, "detector", "archive_create_detector", archive)
    return Detector.__new__(Detector)._adopt(handle)


class Archive(Arrays):
    """Compressed clusters: the bytes of an archive, or with format="o2" of O2's flat buffer."""

    _ARRAYS = ("data",)

    def __init__(self, data: object, *, format: Format = "archive") -> None:
        array = as_array(data, "archive")
        if array.dtype != _abi.BYTE:
            raise DataError(f"archive: has the type {array.dtype}, and is not bytes")
        self.data = as_list(array, _abi.BYTE, "archive")
        self.format = check_format(format)

    @classmethod
    def load(cls, path: PathLike, *, format: Format = "archive") -> Self:
        """Maps a file, so that only what is used is read."""
        _files.check_settled(Path(path))
        is_empty = Path(path).stat().st_size == 0
        return cls(b"" if is_empty else np.memmap(path, _abi.BYTE, "c"), format=format)

    def save(self, path: PathLike) -> None:
        """Writes a file, which gets its name only when it is complete. It follows a link."""
        _writing.write({Path(path).resolve(): np.asarray(self.data).data})

    def describe(self) -> ArchiveInfo:
        """Reads and checks the head of an archive."""
        context, handle = self._wrap()
        info = _abi.ArchiveInfo()
        context._call("archive_describe", handle, info)
        recorded = [name for name in settings_of("compressor") if hasattr(info, name)]
        chunks = [
            read_chunk(context, "archive_describe_chunk", handle, i) for i in range(info.chunks)
        ]
        return ArchiveInfo(
            **info.members(ArchiveInfo, chunks=tuple(chunks), had_tracks=bool(info.had_tracks)),
            settings={name: getattr(info, name) for name in recorded},
            detector=read_detector(context, handle),
        )

    def estimate_bits(self) -> dict[str, float]:
        """An archive's bits by what they hold, estimated from its head. archive.h has the parts."""
        context, handle = self._wrap()
        bits = _abi.ArchiveBits()
        context._call("archive_estimate_bits", handle, bits)
        return {part: getattr(bits, part) for part in _abi.ARCHIVE_PARTS.split()}

    def describe_o2(self) -> O2Info:
        """Reads and checks the header of O2's flat buffer."""
        context, handle = self._wrap()
        info = _abi.O2Info()
        context._call("o2_describe", handle, info)
        return O2Info(**info.members(O2Info))

    def __bytes__(self) -> bytes:
        return np.asarray(self.data).tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Archive) and np.array_equal(self.data, other.data)

    def _wrap(self) -> tuple[Context, Handle]:
        context = self.data.context if isinstance(self.data, Buffer) else shared_context("cpu")
        return context, wrap(context, self.data)
