"""The processors that read digits and raw pages."""

from dataclasses import dataclass

from . import _abi, _arguments, _library
from ._clusters import Clusters
from ._digits import Digits, Pages, as_frame
from ._processor import Job, Processor, Result
from .records import DIGIT


@dataclass(frozen=True, kw_only=True)
class PageReport:
    """What became of raw pages. pages.h explains the fields; `skipped` counts by cause."""

    version: int
    digits: int
    decoded_pages: int
    empty_pages: int
    other_pages: int
    skipped_pages: int
    skipped: dict[str, int]
    lost_records: int


class _PageReader(Processor[Result]):
    def report_pages(self) -> PageReport:
        """For the latest call. It is all zero if that failed or read digits."""
        report = _abi.PageReport()
        self._call("report_pages", report)
        counts = enumerate(report.skipped)
        skipped = {_library.text("page_fault_name", fault): n for fault, n in counts if n}
        return PageReport(**report.members(PageReport, skipped=skipped))


class Decoder(_PageReader[Digits]):
    """Turns raw pages into sorted digits."""

    _kind = "decoder"
    _lengths_needed = ("pages",)

    def start(self, pages: Pages) -> None:
        job, detector = Job(self, _arguments.expect(pages, Pages)), self.detector
        digits = job.output("digits", DIGIT)
        self._start(
            "start",
            job,
            lambda: Digits._of(records=digits.array(), detector=detector),
            _arguments.pages_input(job, pages),
            _abi.Digits(digits=digits.pointer),
        )

    def run(self, pages: Pages) -> Digits:
        self.start(pages)
        return self.wait()


class Clusterizer(_PageReader[Clusters]):
    """Finds the clusters of a frame: Digits or what they take, Pages, or the path of either.

    The clusters get labels if the digits have some.
    """

    _kind = "clusterizer"
    _lengths_optional = ("digits", "labels", "pages")
    _maps_read: tuple[str, ...] = ("gain",)

    def start(self, frame: object) -> None:
        frame = as_frame(frame)
        job = Job(self, frame)
        if isinstance(frame, Pages):
            verb, source, has_labels = "start_pages", _arguments.pages_input(job, frame), False
        else:
            has_labels = frame.labels is not None
            verb, source = "start", _arguments.digits_input(job, frame)
        output, finish = _arguments.clusters_output(job, self.detector, has_labels)
        self._start(verb, job, finish, source, output)

    def run(self, frame: object) -> Clusters:
        self.start(frame)
        return self.wait()
