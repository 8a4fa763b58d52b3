"""Progress, cancelling, Ctrl-C, and bounds and limits on memory."""

import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tpcgpu
from tpcgpu import Clusterizer, Clusters, Context, Digits, _library


def clusterizer_of(digits: Digits, **keywords: Any) -> Clusterizer:
    return Clusterizer(context=Context(**keywords), detector=digits.detector)


def test_progress_rises_on_the_callers_thread(module_digits: Digits) -> None:
    reports: list[tuple[float, int]] = []

    def progress(fraction: float) -> bool:
        reports.append((fraction, threading.get_ident()))
        return True  # as a progress bar's update does

    clusterizer_of(module_digits, progress=progress).run(module_digits)
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, threading.get_ident()), (1, threading.get_ident()))


@pytest.mark.parametrize("error", [tpcgpu.CancelledError, ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("reached", [0, 1e-9, 1])
def test_an_exception_in_the_callback_comes_out(
    module_digits: Digits, error: type[BaseException], reached: float
) -> None:
    errors = [error("enough")]

    def progress(fraction: float) -> None:
        if errors and fraction >= reached:
            raise errors.pop()

    clusterizer = clusterizer_of(module_digits, progress=progress)
    with pytest.raises(error, match="enough"):
        clusterizer.run(module_digits)
    expected = tpcgpu.clusterize(module_digits, backend="cpu")
    assert np.array_equal(clusterizer.run(module_digits).records, expected.records)


def test_a_callback_that_uses_its_context_does_not_hang(module_digits: Digits) -> None:
    context: Context = Context(progress=lambda _: context.held_bytes)
    with pytest.raises(tpcgpu.ArgumentError, match="callback must not use"):
        tpcgpu.clusterize(module_digits, context=context)


def test_a_dropped_call_is_cancelled(module_digits: Digits) -> None:
    reports: list[float] = []
    clusterizer = clusterizer_of(module_digits, backend="cpu", progress=reports.append)
    clusterizer.start(module_digits)
    del clusterizer
    assert reports == [0]


@pytest.mark.parametrize(
    ("progress", "timer", "number"),
    [(None, signal.ITIMER_REAL, signal.SIGALRM), (abs, signal.ITIMER_VIRTUAL, signal.SIGVTALRM)],
)
def test_ctrl_c_cancels_a_long_call(
    data_set: Path, monkeypatch: pytest.MonkeyPatch, progress: Any, timer: int, number: int
) -> None:
    """A timer's signal stands for it, since that arrives while the library works."""
    found = Clusters.load(data_set)
    many = Clusters(np.asarray(found.records).repeat(30), np.asarray(found.counts) * 30)
    tracker = tpcgpu.Tracker(context=Context("cpu", threads=1, progress=progress))
    wait, statuses = _library.functions["tracker_wait"], []

    def interrupted_wait(handle: object) -> int:
        signal.setitimer(timer, 0.01)
        statuses.append(wait(handle))
        return int(statuses[-1])

    before = signal.signal(number, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setitem(_library.functions, "tracker_wait", interrupted_wait)
            tracker.run(many)
    finally:
        signal.signal(number, before)
    assert [_library.text("status_name", status) for status in statuses] == ["cancelled"]
    assert np.array_equal(tracker.run(found).hits, tpcgpu.Tracks.load(data_set).hits)


def test_a_call_fits_its_bound_and_is_refused_below_it(module_digits: Digits) -> None:
    bound = clusterizer_of(module_digits).bound_memory(digits=len(module_digits))
    assert bound.total_bytes == sum(bound.scratch_bytes.values()) + bound.output_bytes
    clusterizer = clusterizer_of(module_digits, memory_limit_bytes=bound.total_bytes)
    for _ in range(2):
        assert 0 < len(clusterizer.run(module_digits)) <= bound.clusters
    assert 0 < sum(clusterizer.context.peak_bytes.values()) <= bound.total_bytes
    clusterizer = clusterizer_of(module_digits, memory_limit_bytes=bound.total_bytes // 2)
    with pytest.raises(tpcgpu.OutOfMemoryError, match="limit"):
        clusterizer.run(module_digits)
    assert not any(clusterizer.context.peak_bytes.values())


@pytest.mark.parametrize(
    ("make", "lengths"),
    [
        (tpcgpu.Decoder, "pages"),
        (tpcgpu.Clusterizer, "digits labels"),
        (tpcgpu.Tracker, "clusters"),
        (tpcgpu.TpcFitter, "clusters tracks track_hits"),
        (tpcgpu.ItsFitter, "its_hits roads"),
        (tpcgpu.Compressor, "clusters tracks track_hits"),
        (tpcgpu.Decompressor, "compressed_bytes clusters"),
        (lambda: tpcgpu.Decompressor(format="o2"), "compressed_bytes"),
    ],
)
def test_every_processor_has_a_bound(make: Any, lengths: str) -> None:
    small, large = (make().bound_memory(**dict.fromkeys(lengths.split(), n)) for n in (10, 1e5))
    assert 0 < small.total_bytes < large.total_bytes


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tpcgpu.Tracker().bound_memory(digits=9), "clusters, and was given digits"),
        (lambda: tpcgpu.Tracker().bound_memory(clusters=-1), "clusters is -1"),
        (lambda: tpcgpu.Decompressor().bound_memory(compressed_bytes=9), "bytes, clusters, and"),
        (lambda: Context(memory_limit_bytes=0), "memory_limit_bytes is 0"),
        (lambda: Context(threads=2**32), "threads is"),
        (lambda: Context(progress=True), "not a function"),  # type: ignore[arg-type]
    ],
)
def test_bad_arguments(call: Callable[[], object], cause: str) -> None:
    with pytest.raises(tpcgpu.ArgumentError, match=cause):
        call()
