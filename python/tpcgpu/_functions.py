"""Each job as one call.

Without `context` a call runs on the device that has its input, or else on the default back end.
Without `detector` it takes its input's, or else ALICE. The other keywords are the processor's.
"""

import os

from ._archive import Archive, Format
from ._arguments import expect
from ._buffer import Array
from ._clusters import Clusters
from ._compression import Compressor, Decompressor
from ._context import Context, Memory
from ._data_set import DataSet
from ._detector import Detector
from ._digits import Digits, Pages, as_frame
from ._files import PathLike
from ._finding import Clusterizer, Decoder
from ._fitting import ItsFitter, TpcFitter, Tracker
from ._processor import context_of
from ._reconstructor import Reconstructor
from ._tracks import Roads, Tracks


def _place(
    data: DataSet, context: Context | None, detector: Detector | None
) -> tuple[Context, Detector | None]:
    return context or context_of(data), detector or data.detector


def decode(
    pages: Pages,
    *,
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Digits:
    """Turns raw pages into sorted digits."""
    context, detector = _place(expect(pages, Pages), context, detector)
    return Decoder(context, detector, memory=memory, **settings).run(pages)


def clusterize(
    frame: object,
    *,
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Clusters:
    """Finds the clusters of Digits or what they take, of Pages, or of the path of either."""
    frame = as_frame(frame)
    context, detector = _place(frame, context, detector)
    return Clusterizer(context, detector, memory=memory, **settings).run(frame)


def track(
    clusters: Clusters,
    *,
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Tracks:
    """Finds the tracks among clusters, and fits them."""
    context, detector = _place(expect(clusters, Clusters), context, detector)
    return Tracker(context, detector, memory=memory, **settings).run(clusters)


def fit_tpc(
    clusters: Clusters,
    candidates: Tracks,
    *,
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Tracks:
    """Fits the caller's own lists of clusters."""
    context, detector = _place(expect(clusters, Clusters), context, detector)
    return TpcFitter(context, detector, memory=memory, **settings).run(clusters, candidates)


def fit_its(
    roads: Roads,
    *,
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Array:
    """Fits silicon roads. The result has a records.ITS_TRACK for each."""
    context, detector = _place(expect(roads, Roads), context, detector)
    return ItsFitter(context, detector, memory=memory, **settings).run(roads)


def compress(
    clusters: Clusters,
    tracks: Tracks | None = None,
    *,
    format: Format = "archive",
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Archive:
    """Writes an archive, or with format="o2" O2's flat buffer. By default it is lossless."""
    context, detector = _place(expect(clusters, Clusters), context, detector)
    return Compressor(context, detector, format=format, memory=memory, **settings).run(
        clusters, tracks
    )


def decompress(
    archive: Archive | bytes | PathLike,
    *,
    context: Context | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Clusters:
    """Reads an Archive of either format, or the bytes or the file of an archive."""
    if isinstance(archive, str | os.PathLike):
        archive = Archive.load(archive)
    elif not isinstance(archive, Archive):
        archive = Archive(archive)
    context = context or context_of(archive)
    return Decompressor(context, None, format=archive.format, memory=memory, **settings).run(
        archive
    )


def reconstruct(
    frame: object,
    *,
    track: bool = False,
    context: Context | None = None,
    detector: Detector | None = None,
    memory: Memory | None = None,
    **settings: float,
) -> Archive:
    """Turns what `clusterize` takes into an archive. The clusters stay on the device."""
    frame = as_frame(frame)
    context, detector = _place(frame, context, detector)
    return Reconstructor(context, detector, track=track, memory=memory, **settings).run(frame)
