"""Progress, cancelling, Ctrl-C, and bounds and limits on memory."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import tpcgpu
from tpcgpu import Clusterizer, Context, Digits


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
    ("call", "cause"),
    [
        (lambda: tpcgpu.Tracker().bound_memory(digits=9), "clusters, and was given digits"),
        (lambda: tpcgpu.Tracker().bound_memory(clusters=-1), "clusters is -1"),
        (lambda: Context(memory_limit_bytes=0), "memory_limit_bytes is 0"),
        (lambda: Context(threads=2**32), "threads is"),
        (lambda: Context(progress=True), "not a function"),  # type: ignore[arg-type]
    ],
)
def test_bad_arguments(call: Callable[[], object], cause: str) -> None:
    with pytest.raises(tpcgpu.ArgumentError, match=cause):
        call()
