"""TPC cluster finding, tracking and compression, and silicon track fits, on GPUs and CPUs.

    clusters = tpcgpu.clusterize(digits)
    archive = tpcgpu.compress(clusters)
    tpcgpu.decompress(archive).unpack()

Each job is a function, and for loops a processor that keeps its memory.
"""

from . import _library, records
from ._archive import Archive, ArchiveInfo, ChunkInfo, O2Info
from ._buffer import Buffer
from ._clusters import Clusters
from ._compression import Compressor, Decompressor
from ._context import Context, list_backends
from ._detector import Detector
from ._digits import Digits, Pages, load
from ._errors import (
    ArgumentError,
    BackendError,
    CancelledError,
    DataError,
    DeviceError,
    Error,
    OutOfMemoryError,
    SettingError,
)
from ._finding import Clusterizer, Decoder, PageReport
from ._fitting import ItsFitter, TpcFitter, Tracker
from ._functions import (
    clusterize,
    compress,
    decode,
    decompress,
    fit_its,
    fit_tpc,
    reconstruct,
    track,
)
from ._processor import MemoryBound
from ._reconstructor import Reconstructor
from ._settings import Setting, list_settings
from ._tracks import Roads, Tracks

__version__ = _library.text("version")
__all__ = [
    "Archive",
    "ArchiveInfo",
    "ArgumentError",
    "BackendError",
    "Buffer",
    "CancelledError",
    "ChunkInfo",
    "Clusterizer",
    "Clusters",
    "Compressor",
    "Context",
    "DataError",
    "Decoder",
    "Decompressor",
    "Detector",
    "DeviceError",
    "Digits",
    "Error",
    "ItsFitter",
    "MemoryBound",
    "O2Info",
    "OutOfMemoryError",
    "PageReport",
    "Pages",
    "Reconstructor",
    "Roads",
    "Setting",
    "SettingError",
    "TpcFitter",
    "Tracker",
    "Tracks",
    "clusterize",
    "compress",
    "decode",
    "decompress",
    "fit_its",
    "fit_tpc",
    "list_backends",
    "list_settings",
    "load",
    "reconstruct",
    "records",
    "track",
]
