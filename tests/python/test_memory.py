"""Where results lie, how long they live, and that handles free themselves."""

import gc
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tpcgpu
from tpcgpu import Clusterizer, Context, Detector, Digits


def on_cpu(digits: Digits, **settings: Any) -> tpcgpu.Clusters:
    return tpcgpu.clusterize(digits, context=Context("cpu"), **settings)


@pytest.mark.parametrize("memory", ["host", "pinned", "device"])
def test_results_follow_their_input(module_digits: Digits, memory: Any) -> None:
    context = Context()
    clusters = tpcgpu.clusterize(module_digits.to(memory, context=context), context=context)
    on_device = memory == "device" and context.backend != "cpu"
    assert isinstance(clusters.records, tpcgpu.Buffer if on_device else np.ndarray)
    if context.backend != "cpu":
        assert context.held_bytes[memory] >= clusters.records.nbytes > 0
    archive = tpcgpu.compress(clusters)
    assert type(archive.data) is type(clusters.records)
    assert archive == tpcgpu.compress(on_cpu(module_digits), context=Context("cpu"))
    assert len(tpcgpu.decompress(archive).to("host")) == len(clusters)


def test_no_digits(module: Detector) -> None:
    digits = Digits(np.empty(0, tpcgpu.records.DIGIT), detector=module).to("device")
    assert len(tpcgpu.decompress(tpcgpu.reconstruct(digits)).unpack()) == 0


def test_a_loop_allocates_nothing_and_overwrites_nothing(module_digits: Digits) -> None:
    context = Context()
    clusterizer = Clusterizer(context=context, detector=module_digits.detector)
    kept = np.asarray(clusterizer.run(module_digits).records)[:50]["q_tot"]
    clusterizer.set(peak_cut=100)
    addresses = {np.asarray(clusterizer.run(module_digits).records).ctypes.data for _ in range(4)}
    assert len(addresses) == 1
    peak = context.peak_bytes
    clusterizer.run(module_digits)
    assert context.peak_bytes == peak
    assert np.array_equal(kept, np.asarray(on_cpu(module_digits).records)[:50]["q_tot"])


def test_memory_goes_with_its_last_user(module_digits: Digits) -> None:
    context = Context()
    clusters = tpcgpu.clusterize(module_digits, context=context, memory="device")
    tpcgpu.reconstruct(module_digits, context=context)
    assert sum(context.held_bytes.values()) > 0
    del clusters
    assert sum(context.held_bytes.values()) == 0


def test_results_and_started_processors_in_cycles(module_digits: Digits) -> None:
    context = Context()
    clusterizer = Clusterizer(context=context, detector=module_digits.detector, memory="device")
    compressor = tpcgpu.Compressor(context=context, detector=module_digits.detector)
    cycle: list[Any] = [clusterizer.run(module_digits), clusterizer.run(module_digits), compressor]
    compressor.start(cycle[0])
    cycle.append(cycle)
    del cycle, compressor
    gc.collect()
    assert np.array_equal(clusterizer.run(module_digits).records, on_cpu(module_digits).records)
    del clusterizer
    gc.collect()
    assert sum(context.held_bytes.values()) == 0


def test_start_and_wait(module_digits: Digits) -> None:
    clusterizer = Clusterizer(detector=module_digits.detector)
    with pytest.raises(tpcgpu.ArgumentError, match="not been started"):
        clusterizer.wait()
    with pytest.raises(tpcgpu.DataError, match="duplicate"):
        clusterizer.run(np.asarray(module_digits.records).repeat(2))
    clusterizer.start(np.array(module_digits.records))  # which only the processor keeps
    with pytest.raises(tpcgpu.ArgumentError, match="needs its wait"):
        clusterizer.start(module_digits)
    assert np.array_equal(clusterizer.wait().records, on_cpu(module_digits).records)


def test_an_interrupted_run_leaves_the_processor_usable(
    module_digits: Digits, monkeypatch: pytest.MonkeyPatch
) -> None:
    reconstructor = tpcgpu.Reconstructor(context=Context(), detector=module_digits.detector)
    call = reconstructor.context._call

    def interrupted(name: str, *arguments: object, **keywords: Any) -> None:
        call(name, *arguments, **keywords)
        if name == "clusterizer_start":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(reconstructor.context, "_call", interrupted)
        with pytest.raises(KeyboardInterrupt):
            reconstructor.run(module_digits)
    assert reconstructor.run(module_digits) == tpcgpu.reconstruct(module_digits)


def test_threads_share_the_default_context(module_digits: Digits) -> None:
    cuts = range(10, 90, 10)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda cut: tpcgpu.clusterize(module_digits, peak_cut=cut), cuts)
    for cut, clusters in zip(cuts, results, strict=True):
        assert np.array_equal(clusters.records, on_cpu(module_digits, peak_cut=cut).records)


def test_the_gil_is_released(module: Detector) -> None:
    """Python hands the GIL over only when asked to, so the thread can run only within a call."""
    cells = np.ones((2, 2000, 4, 48))
    digits = Digits.from_dense(cells, axes=("sector", "time", "row", "pad"), detector=module)
    clusterizer, go, ran = (
        Clusterizer(context=Context("cpu"), detector=module),
        threading.Event(),
        threading.Event(),
    )

    def run() -> None:
        go.wait()
        ran.set()

    thread = threading.Thread(target=run)
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(1000):
            if not ran.is_set():
                clusterizer.run(digits)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_an_error_and_not_a_hang(module_digits: Digits) -> None:
    clusterizer = Clusterizer(context=Context("cpu"), detector=module_digits.detector)
    expected = len(clusterizer.run(module_digits))
    if not (child := os.fork()):
        try:
            with pytest.raises(tpcgpu.ArgumentError, match="fork"):
                clusterizer.run(module_digits)
            del clusterizer
            os._exit(len(on_cpu(module_digits)) != expected)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_dlpack_of_host_memory(module_digits: Digits) -> None:
    class Tensor:
        rows = np.asarray(module_digits.records).view("u1").reshape(-1, 12)

        def __dlpack__(self, stream: None = None) -> object:
            return self.rows.__dlpack__()

        def __dlpack_device__(self) -> object:
            return self.rows.__dlpack_device__()

    assert np.shares_memory(np.asarray(Digits(Tensor()).records), Tensor.rows)


def test_threads_load_while_the_collector_runs(module_digits: Digits, tmp_path: Path) -> None:
    """A collection may hand the GIL over in the middle of the parsing of a file's header."""

    def load(depth: int) -> int:
        return load(depth - 1) if depth else len(Digits.load(tmp_path / "digits.npy"))

    module_digits.save(tmp_path)
    thresholds = gc.get_threshold()
    gc.set_threshold(50, 10**6)
    gc.callbacks.append(lambda *_: time.sleep(1e-3))
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(load, [0, 3, 7] * 50)) == {len(module_digits)}
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*thresholds)
