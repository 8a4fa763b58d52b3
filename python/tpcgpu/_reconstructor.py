"""The whole chain, from digits or raw pages to an archive."""

from typing import Any

from ._archive import Archive
from ._buffer import memory_of
from ._clusters import Clusters
from ._compression import Compressor
from ._context import Context, Memory
from ._detector import Detector
from ._digits import Digits, as_frame
from ._errors import SettingError
from ._finding import Clusterizer, PageReport
from ._fitting import Tracker
from ._processor import Processor
from ._settings import settings_of
from ._tracks import Tracks


class Reconstructor:
    """Clusterizes, with `track=True` tracks, and compresses. It has the settings of those steps.

    The latest call's `clusters` and `tracks` stay in the device's memory. Labels are not read.
    """

    def __init__(
        self,
        *,
        context: Context | None = None,
        backend: str | None = None,
        detector: Detector | None = None,
        track: bool = False,
        memory: Memory | None = None,
        **settings: float,
    ) -> None:
        self._clusterizer = Clusterizer(
            context=context, backend=backend, detector=detector, memory="device"
        )
        self.context, self.detector = self._clusterizer.context, self._clusterizer.detector
        self.memory = memory
        self.clusters: Clusters | None = None
        self.tracks: Tracks | None = None
        self._tracker = Tracker(context=self.context, detector=self.detector) if track else None
        if self._tracker:  # which never sees the frame's detector
            self._clusterizer._maps_read += self._tracker._maps_read
        self._compressor = Compressor(context=self.context, detector=self.detector)
        steps = (self._clusterizer, self._tracker, self._compressor)
        self._steps: list[Processor[Any]] = [step for step in steps if step]
        self.set(**settings)

    @property
    def settings(self) -> dict[str, float]:
        """A copy of the values of all its settings."""
        return {name: value for step in self._steps for name, value in step.settings.items()}

    def set(self, **settings: float) -> None:
        """Changes settings for the calls that follow, in every step that has them."""
        for name, value in settings.items():
            steps = [step for step in self._steps if name in settings_of(step._kind)]
            if not steps and name in settings_of("tracker"):
                raise SettingError(f"the setting {name} is the tracker's, and needs track=True")
            for step in steps or [self._compressor]:  # which says what is wrong with the name
                step.set(**{name: value})

    def run(self, frame: object) -> Archive:
        """Takes what Clusterizer does."""
        frame = as_frame(frame)
        if isinstance(frame, Digits):
            frame = Digits._of(records=frame.records, detector=frame.detector)
        self.clusters = self.tracks = None
        self.clusters = self._clusterizer.run(frame)
        if self._tracker:
            self.tracks = self._tracker.run(self.clusters)
        self._compressor.memory = self.memory or memory_of(frame._first())
        return self._compressor.run(self.clusters, self.tracks)

    def report_pages(self) -> PageReport:
        """For the latest call. It is all zero if that read digits."""
        return self._clusterizer.report_pages()
