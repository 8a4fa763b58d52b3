"""The processors that make tracks."""

from . import _abi
from ._arguments import clusters_input, expect, tracks_input, tracks_output
from ._buffer import Array
from ._clusters import Clusters
from ._errors import DataError
from ._processor import Job, Processor
from ._tracks import Roads, Tracks
from .records import ITS_TRACK


class Tracker(Processor[Tracks]):
    """Finds the tracks among clusters, and fits them."""

    _kind = "tracker"
    _lengths_needed = ("clusters",)
    _maps_read = ("field_map",)

    def start(self, clusters: Clusters) -> None:
        job = Job(self, expect(clusters, Clusters))
        output, finish = tracks_output(job, self.detector, with_attachment=True)
        self._start("start", job, finish, clusters_input(job, clusters, self.detector), output)

    def run(self, clusters: Clusters) -> Tracks:
        self.start(clusters)
        return self.wait()


class TpcFitter(Processor[Tracks]):
    """Fits the caller's own lists of clusters."""

    _kind = "tpc_fitter"
    _lengths_needed = ("clusters", "tracks", "track_hits")
    _maps_read = ("field_map",)

    def start(self, clusters: Clusters, candidates: Tracks) -> None:
        job = Job(self, expect(clusters, Clusters))
        source = clusters_input(job, clusters, self.detector)
        lists = tracks_input(job, expect(candidates, Tracks), with_attachment=False)
        output, finish = tracks_output(job, self.detector, with_attachment=False)
        self._start("start", job, finish, source, lists, output)

    def run(self, clusters: Clusters, candidates: Tracks) -> Tracks:
        self.start(clusters, candidates)
        return self.wait()


class ItsFitter(Processor[Array]):
    """Fits silicon roads. The result has a records.ITS_TRACK for each."""

    _kind = "its_fitter"
    _lengths_needed = ("its_hits", "roads")

    def start(self, roads: Roads) -> None:
        job = Job(self, expect(roads, Roads))
        if roads.roads.shape[1] != self.detector.layers:
            raise DataError(
                f"roads has the shape {roads.roads.shape}, but the detector has "
                f"{self.detector.layers} layers"
            )
        source = _abi.ItsRoads(hits=job.input(roads.hits), roads=job.input(roads.roads))
        tracks = job.output("tracks", ITS_TRACK)
        self._start("start", job, tracks.array, source, tracks.pointer)

    def run(self, roads: Roads) -> Array:
        self.start(roads)
        return self.wait()
