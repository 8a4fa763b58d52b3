"""Data sets as the structs that the library's calls take."""

import ctypes
from collections.abc import Callable
from typing import TypeVar

from . import _abi, records
from ._buffer import view
from ._clusters import Clusters
from ._data_set import Arrays
from ._detector import Detector
from ._digits import Digits, Pages
from ._errors import ArgumentError
from ._processor import Job
from ._tracks import Tracks

Kind = TypeVar("Kind", bound=Arrays)


def expect(data: object, kind: type[Kind]) -> Kind:
    if not isinstance(data, kind):
        raise ArgumentError(f"expected tpcgpu.{kind.__name__}, not {type(data).__name__}")
    return data


def digits_input(job: Job, digits: Digits) -> _abi.Struct:
    return _abi.Digits(
        digits=job.input(digits.records),
        labels=job.input(digits.labels),
        label_offsets=job.input(digits.label_offsets),
    )


def pages_input(job: Job, pages: Pages) -> _abi.Struct:
    buffers = [job.input(view(b, records.PAGE, (len(b),))) for b in pages.buffers]
    pointers = (ctypes.c_void_p * len(buffers))(*buffers)
    return _abi.Pages(buffers=pointers, buffer_count=len(buffers))


def clusters_input(job: Job, clusters: Clusters, detector: Detector) -> _abi.Struct:
    clusters._check_shape(detector)
    return _abi.Clusters(clusters=job.input(clusters.records), counts=job.input(clusters.counts))


def tracks_input(job: Job, tracks: Tracks, with_attachment: bool) -> _abi.Struct:
    attachment = job.input(tracks.attachment) if with_attachment else None
    return _abi.Tracks(
        tracks=job.input(tracks.records), hits=job.input(tracks.hits), attachment=attachment
    )


def clusters_output(
    job: Job, detector: Detector, with_labels: bool = False
) -> tuple[_abi.Struct, Callable[[], Clusters]]:
    """The argument, and what makes the result of it after the wait."""
    clusters, counts = job.output("clusters", records.CLUSTER), job.output("counts", _abi.U32)
    names = ("labels", "label_offsets") if with_labels else ()
    labels = {name: job.output(name, _abi.U64) for name in names}
    pointers = {name: output.pointer for name, output in labels.items()}
    struct = _abi.Clusters(clusters=clusters.pointer, counts=counts.pointer, **pointers)
    return struct, lambda: Clusters._of(
        records=clusters.array(),
        counts=counts.array((detector.sectors, detector.rows)),
        detector=detector,
        **{name: output.array() for name, output in labels.items()},
    )


def tracks_output(
    job: Job, detector: Detector, with_attachment: bool
) -> tuple[_abi.Struct, Callable[[], Tracks]]:
    tracks = job.output("tracks", records.TRACK)
    others = {"hits": job.output("hits", records.TRACK_HIT)}
    if with_attachment:
        others["attachment"] = job.output("attachment", _abi.U32)
    others["extras"] = job.output("extras", records.TRACK_EXTRA)
    pointers = {name: output.pointer for name, output in others.items()}
    return _abi.Tracks(tracks=tracks.pointer, **pointers), lambda: Tracks._of(
        records=tracks.array(),
        detector=detector,
        **{name: output.array() for name, output in others.items()},
    )
