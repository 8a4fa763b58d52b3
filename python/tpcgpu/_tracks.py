"""TPC tracks, and roads through the silicon tracker."""

from pathlib import Path
from types import MappingProxyType

from . import _abi, _files
from ._convert import as_list, as_numbers, as_records
from ._data_set import DataSet
from ._detector import Detector
from ._errors import DataError
from ._files import PathLike
from .records import ITS_HIT, TRACK, TRACK_EXTRA, TRACK_HIT


class Tracks(DataSet):
    """TPC tracks: their `records`, and the `hits` whose field cluster indexes the clusters.

    Track i has `hits[first_hit:first_hit + n_hits]`. `attachment` has a word for each cluster, and
    `extras` each track's dE/dx and outer state. Both may be None.
    """

    _FILES = MappingProxyType(
        {
            "records": "tracks.npy",
            "hits": "track_hits.npy",
            "attachment": "cluster_attachment.npy",
            "extras": "track_extras.npy",
        }
    )
    _TYPES = (TRACK, TRACK_HIT, _abi.U32, TRACK_EXTRA)
    _NEEDED = 2

    def __init__(
        self,
        records: object,
        hits: object,
        *,
        attachment: object = None,
        extras: object = None,
        detector: Detector | None = None,
    ) -> None:
        self.records = as_records(records, TRACK, "tracks")
        self.hits = as_records(hits, TRACK_HIT, "hits")
        self.attachment = (
            None if attachment is None else as_list(attachment, _abi.U32, "attachment")
        )
        self.extras = None if extras is None else as_records(extras, TRACK_EXTRA, "extras")
        self.detector = detector

    def save(self, path: PathLike) -> None:
        file = Path(path) / self._FILES["records"]
        if file.exists() and "fail_layer" in (_files.read_array(file).dtype.names or ()):
            raise FileExistsError(f"{file} holds silicon tracks, which TPC tracks do not replace")
        super().save(path)


class Roads(DataSet):
    """Silicon `hits`, and `roads` with each layer's index among them, or -1."""

    _FILES = MappingProxyType({"roads": "roads.npy", "hits": "hits.npy"})
    _TYPES = (_abi.I32, ITS_HIT)
    _NEEDED = 2

    def __init__(self, hits: object, roads: object, *, detector: Detector | None = None) -> None:
        self.hits = as_records(hits, ITS_HIT, "hits")
        self.roads = as_numbers(roads, _abi.I32, "roads")
        self.detector = detector
        if len(self.roads.shape) != 2:
            raise DataError(f"roads has the shape {self.roads.shape}, not (roads, layers)")
