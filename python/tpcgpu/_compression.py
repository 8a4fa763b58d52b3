"""The processors that write and read compressed clusters, in either format."""

import contextlib

from . import _abi
from ._archive import Archive, ChunkInfo, Format, check_format, read_chunk, read_detector
from ._arguments import clusters_input, clusters_output, expect, tracks_input
from ._buffer import wrap
from ._clusters import Clusters
from ._context import Context, Memory
from ._detector import Detector
from ._errors import ArgumentError, DataError
from ._processor import Job, Processor, Result
from ._tracks import Tracks


class _Coder(Processor[Result]):
    def __init__(
        self,
        *,
        context: Context | None = None,
        backend: str | None = None,
        detector: Detector | None = None,
        format: Format = "archive",
        memory: Memory | None = None,
        **settings: float,
    ) -> None:
        self.format = check_format(format)
        if format == "o2":
            self._kind = f"o2_{self._kind}"
        if self._kind == "o2_decompressor":  # whose input limits its clusters
            self._lengths_needed = ("compressed_bytes",)
        super().__init__(
            context=context, backend=backend, detector=detector, memory=memory, **settings
        )


class Compressor(_Coder[Archive]):
    """Writes an archive, or with format="o2" O2's flat buffer. Tracks only guide it."""

    _kind = "compressor"
    _lengths_needed = ("clusters",)
    _lengths_optional = ("tracks", "track_hits")

    def start(self, clusters: Clusters, tracks: Tracks | None = None) -> None:
        job, format = Job(self, expect(clusters, Clusters)), self.format
        data = job.output("archive", _abi.BYTE)
        self._start(
            "start",
            job,
            lambda: Archive._of(data=data.array(), format=format),
            clusters_input(job, clusters, self.detector),
            None if tracks is None else tracks_input(job, expect(tracks, Tracks), True),
            data.pointer,
        )

    def run(self, clusters: Clusters, tracks: Tracks | None = None) -> Archive:
        self.start(clusters, tracks)
        return self.wait()


class Decompressor(_Coder[Clusters]):
    """Reads an archive, which brings its own detector, or with format="o2" O2's flat buffer."""

    _kind = "decompressor"
    _lengths_needed = ("compressed_bytes", "clusters")

    def start(self, archive: Archive) -> None:
        if expect(archive, Archive).format != self.format:
            raise ArgumentError(f"the format is {archive.format!r}, and this reads {self.format!r}")
        job, detector = Job(self, archive), self.detector
        if self.format == "archive":
            with contextlib.suppress(DataError):  # the start reports a bad head
                detector = read_detector(self.context, wrap(self.context, archive.data))
        output, finish = clusters_output(job, detector)
        self._start("start", job, finish, job.input(archive.data), output)

    def run(self, archive: Archive) -> Clusters:
        self.start(archive)
        return self.wait()

    def report_chunks(self) -> tuple[ChunkInfo, ...]:
        """What became of an archive's chunks in the latest call, also if that failed."""
        chunks: list[ChunkInfo] = []
        while self.format == "archive":
            try:
                function = "decompressor_report_chunk"
                chunks.append(read_chunk(self.context, function, self._handle, len(chunks)))
            except ArgumentError:  # past the last
                break
        return tuple(chunks)
