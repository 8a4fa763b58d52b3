"""Each job as one call.

Without `context` or `backend` a call runs on the device that has its input, or else on the default
back end. Without `detector` it takes its input's, or else ALICE. The keywords are the processor's.
"""

import os
from typing import Any

from ._archive import Archive, Format
from ._arguments import expect
from ._buffer import Array
from ._clusters import Clusters
from ._compression import Compressor, Decompressor
from ._context import Context, Memory, choose_context
from ._data_set import DataSet
from ._detector import Detector
from ._digits import Digits, Pages, as_frame
from ._files import PathLike
from ._finding import Clusterizer, Decoder
from ._fitting import ItsFitter, TpcFitter, Tracker
from ._processor import context_of
from ._reconstructor import Reconstructor
from ._tracks import Roads, Tracks


def _keywords(
    data: DataSet,
    context: Context | None,
    backend: str | None,
    detector: Detector | None,
    settings: dict[str, float],
) -> dict[str, Any]:
    context = choose_context(context, backend) or context_of(data)
    return {"context": context, "detector": detector or data.detector, **settings}


def decode(
    pages: Pages,
    *,
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Digits:
    """Turns raw pages into sorted digits."""
    keywords = _keywords(expect(pages, Pages), context, backend, detector, settings)
    return Decoder(memory=memory, **keywords).run(pages)


def clusterize(
    frame: object,
    *,
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Clusters:
    """Finds the clusters of Digits or what they take, of Pages, or of the path of either."""
    frame = as_frame(frame)
    keywords = _keywords(frame, context, backend, detector, settings)
    return Clusterizer(memory=memory, **keywords).run(frame)


def track(
    clusters: Clusters,
    *,
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Tracks:
    """Finds the tracks among clusters, and fits them."""
    keywords = _keywords(expect(clusters, Clusters), context, backend, detector, settings)
    return Tracker(memory=memory, **keywords).run(clusters)


def fit_tpc(
    clusters: Clusters,
    candidates: Tracks,
    *,
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Tracks:
    """Fits the caller's own lists of clusters."""
    keywords = _keywords(expect(clusters, Clusters), context, backend, detector, settings)
    return TpcFitter(memory=memory, **keywords).run(clusters, candidates)


def fit_its(
    roads: Roads,
    *,
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Array:
    """Fits silicon roads. The result has a records.ITS_TRACK for each."""
    keywords = _keywords(expect(roads, Roads), context, backend, detector, settings)
    return ItsFitter(memory=memory, **keywords).run(roads)


def compress(
    clusters: Clusters,
    tracks: Tracks | None = None,
    *,
    format: Format = "archive",
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Archive:
    """Writes an archive, or with format="o2" O2's flat buffer. By default it is lossless."""
    keywords = _keywords(expect(clusters, Clusters), context, backend, detector, settings)
    return Compressor(format=format, memory=memory, **keywords).run(clusters, tracks)


def decompress(
    archive: Archive | bytes | PathLike,
    *,
    format: Format | None = None,
    context: Context | None = None,
    backend: str | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Clusters:
    """Reads an Archive, or the bytes or the file of one. O2's need format="o2"."""
    if isinstance(archive, str | os.PathLike):
        archive = Archive.load(archive, format=format or "archive")
    elif not isinstance(archive, Archive):
        archive = Archive(archive, format=format or "archive")
    context = choose_context(context, backend) or context_of(archive)
    keywords: dict[str, Any] = {"context": context, "memory": memory, **settings}
    return Decompressor(format=format or archive.format, **keywords).run(archive)


def reconstruct(
    frame: object,
    *,
    track: bool = False,
    context: Context | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Archive:
    """Turns what `clusterize` takes into an archive. The clusters stay on the device."""
    frame = as_frame(frame)
    keywords = _keywords(frame, context, backend, detector, settings)
    return Reconstructor(track=track, memory=memory, **keywords).run(frame)
