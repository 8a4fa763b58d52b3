"""What all processors share: settings, the two halves of a call, and the buffers of its results."""

import contextlib
import ctypes
import numbers
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from . import _abi
from ._buffer import Array, Buffer, Output, Spares, memory_of, wrap
from ._context import (
    Context,
    Memory,
    by_memory,
    choose_context,
    memory_number,
    shared_context,
    whole_number,
)
from ._data_set import Arrays, DataSet
from ._detector import Detector
from ._errors import ArgumentError, Error, SettingError
from ._handles import Manner
from ._settings import settings_of

Result = TypeVar("Result")

_LONG_INPUT_BYTES = 2**20  # with less, a call on the CPU ends before Ctrl-C is missed


@dataclass(frozen=True, kw_only=True)
class MemoryBound:
    """`total_bytes` is the sum of the next two. The others are the outputs' greatest lengths."""

    total_bytes: int
    scratch_bytes: dict[str, int]
    output_bytes: int
    digits: int
    clusters: int
    labels: int
    tracks: int
    track_hits: int
    its_tracks: int
    compressed_bytes: int


def context_of(data: Arrays) -> Context:
    first = data._first()
    return first.context if isinstance(first, Buffer) else shared_context()


class Job:
    """Collects the buffers of one call, and keeps them until it is over."""

    def __init__(self, processor: "Processor[Any]", data: Arrays) -> None:
        if processor._assumes_alice and isinstance(data, DataSet) and data.detector:
            processor._check_assumption(data.detector)
        self._processor = processor
        self._memory = processor.memory or memory_of(data._first())
        self.buffers: list[object] = []
        self.input_bytes = 0

    def input(self, array: Array | None) -> ctypes.c_void_p | None:
        if array is None:
            return None
        handle = wrap(self._processor.context, array)
        self.buffers.append((handle, array))
        self.input_bytes += array.nbytes
        return handle._as_parameter_

    def output(self, name: str, dtype: np.dtype[Any]) -> Output:
        spares = self._processor._spares[name, self._memory]
        output = Output(self._processor.context, dtype, self._memory, spares)
        self.buffers.append(output)
        return output


class Processor(Generic[Result]):
    """Keeps its scratch memory, and the memory of dropped results, from call to call.

    It runs in `context`, or else in the one that all users of `backend` share. Results are in
    `memory`: "host", "pinned" or "device", or by default where the input is. The other keywords are
    settings. `run` is `start` and then `wait`; in between, the input must stay untouched. A
    processor serves one thread at a time.
    """

    _kind: str
    _lengths_needed: tuple[str, ...] = ()  # by its bound
    _lengths_optional: tuple[str, ...] = ()
    _maps_read: tuple[str, ...] = ()  # of the detector's

    def __init__(
        self,
        *,
        context: Context | None = None,
        backend: str | None = None,
        detector: Detector | None = None,
        memory: Memory | None = None,
        **settings: float,
    ) -> None:
        if not isinstance(detector, Detector | None):
            raise ArgumentError(f"detector is {detector!r}, not a tpcgpu.Detector")
        if detector and self._kind == "decompressor":
            raise ArgumentError(
                "an archive brings its own detector, so the decompressor takes none"
            )
        memory_number(memory or "host")
        self.context = choose_context(context, backend) or shared_context()
        self.detector = detector or Detector()
        self._assumes_alice = detector is None
        self.memory = memory
        self._spares: dict[tuple[str, Memory], Spares] = defaultdict(Spares)
        self._finish: Callable[[], Result] | None = None
        self._manner: Manner = "plain"  # of the wait
        self._is_started = threading.Lock()
        detectors = [] if self._kind == "decompressor" else [self.detector._handle]
        self._handle = self.context._create(self._kind, "create", *detectors)
        self.set(**settings)

    @property
    def settings(self) -> dict[str, float]:
        """A copy of the values of all its settings."""
        values = {}
        for name, setting in settings_of(self._kind).items():
            value = ctypes.c_double()
            self._call("get", name.encode(), value)
            values[name] = value.value if setting.type == "real" else int(value.value)
        return values

    def set(self, **settings: float) -> None:
        """Changes settings for the calls that follow."""
        for name, value in settings.items():
            if not isinstance(value, numbers.Real | np.bool_):
                self._call("get", name.encode(), ctypes.c_double())  # or the name is the fault
                raise SettingError(f"the setting {name} is {value!r}, which is not a number")
            self._call("set", name.encode(), float(value))

    def bound_memory(self, *, input_memory: Memory = "host", **lengths: float) -> MemoryBound:
        """The most memory that a call needs with these settings, for the worst input of a size.

        The keywords are the lengths of its inputs, of which bound.h has the details: digits,
        labels, pages, clusters, tracks, track_hits, its_hits, roads and compressed_bytes.
        """
        known = (*self._lengths_needed, *self._lengths_optional)
        if not lengths or not {*self._lengths_needed} <= lengths.keys() <= {*known}:
            raise ArgumentError(
                f"the {self._kind}'s bound takes the lengths {', '.join(known)}, "
                f"and was given {', '.join(lengths) or 'none'}"
            )
        size = _abi.CallSize(
            input_memory=memory_number(input_memory, "input_memory"),
            output_memory=memory_number(self.memory or input_memory),
            **{name: whole_number(length, name, 0, 64) for name, length in lengths.items()},
        )
        bound = _abi.MemoryBound()
        self._call("bound_memory", size, bound)
        return MemoryBound(
            **bound.members(MemoryBound, scratch_bytes=by_memory(bound.scratch_bytes))
        )

    def wait(self) -> Result:
        """Waits for the call that was started, and returns its result."""
        finish, self._finish = self._finish, None
        if finish is None:
            raise ArgumentError(f"the {self._kind} has not been started")
        try:
            self.context._call(f"{self._kind}_wait", self._handle, manner=self._manner)
            return finish()
        finally:
            self._handle.keep(None)
            self._is_started.release()

    def _check_assumption(self, theirs: Detector) -> None:
        """What the input's detector says must not be lost for want of an argument."""
        made = f"but the {self._kind} was made without a detector"
        if not theirs._is_alice:
            raise ArgumentError(f"the input is from {theirs}, {made}, and so for ALICE")
        for name in self._maps_read:
            if name in theirs._maps and name not in self.detector._maps:
                raise ArgumentError(f"the input's detector has a {name}, {made}, and so has none")

    def _start(self, verb: str, job: Job, finish: Callable[[], Result], *arguments: object) -> None:
        if not self._is_started.acquire(blocking=False):
            raise ArgumentError(f"the {self._kind} has been started, and needs its wait first")
        # The handle holds the buffers, since it waits for the work if it is dropped meanwhile.
        self._handle.keep(job.buffers)
        self._finish = finish
        is_long = job.input_bytes >= _LONG_INPUT_BYTES and self.context.backend == "cpu"
        self._manner = "long" if is_long else "plain"
        try:
            self._call(verb, *arguments)
        except BaseException:  # it may have started: Ctrl-C arrives when the call has returned
            self._manner = "cancelled"
            with contextlib.suppress(Error):
                self.wait()
            raise

    def _call(self, verb: str, *arguments: object) -> None:
        self.context._call(f"{self._kind}_{verb}", self._handle, *arguments)
