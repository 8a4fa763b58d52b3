"""Arrays of CuPy and PyTorch go in and come out without a copy, in the right stream order."""

import gc
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import tpcgpu
from tpcgpu import Clusterizer, Clusters, Context, Digits


class Library:
    """What differs between the two."""

    def __init__(self, name: str) -> None:
        self.xp, self.is_torch = pytest.importorskip(name), name == "torch"

    def upload(self, array: NDArray[Any]) -> Any:
        place = {"device": "cuda"} if self.is_torch else {}
        return self.xp.asarray(np.array(array), **place)

    def download(self, array: Any) -> bytes:
        return bytes((array.cpu().numpy() if self.is_torch else array.get()).tobytes())

    def address(self, array: Any) -> int:
        return int(array.data_ptr() if self.is_torch else array.data.ptr)

    def new_stream(self) -> Any:
        return self.xp.cuda.Stream(**({} if self.is_torch else {"non_blocking": True}))

    def use(self, stream: Any) -> Any:
        return self.xp.cuda.stream(stream) if self.is_torch else stream

    def stall(self) -> None:
        """Keeps the current stream busy for much longer than a call takes."""
        matrix = self.upload(np.zeros((1, 1), "f4"))
        matrix = self.xp.tile(matrix, (8192, 8192))
        for _ in range(400):
            matrix += 1


@pytest.fixture(params=["cupy", "torch"])
def gpu(request: pytest.FixtureRequest) -> Library:
    if Context().backend not in ("cuda", "hip"):
        pytest.skip("needs a GPU")
    return Library(request.param)


@pytest.fixture
def rows(data_set: Path) -> NDArray[np.uint8]:
    return np.asarray(Digits.load(data_set).records).view("u1").reshape(-1, 12)


@pytest.fixture
def expected(data_set: Path) -> bytes:
    return np.asarray(Clusters.load(data_set).records).tobytes()


def test_in_and_out_without_a_copy(gpu: Library, rows: NDArray[Any], expected: bytes) -> None:
    array = gpu.upload(rows)
    digits = Digits(array)
    assert gpu.address(gpu.xp.from_dlpack(digits.records)) == gpu.address(array)
    clusters = tpcgpu.clusterize(digits)
    records, counts = gpu.xp.from_dlpack(clusters.records), gpu.xp.from_dlpack(clusters.counts)
    assert gpu.address(gpu.xp.from_dlpack(clusters.records)) == gpu.address(records)
    archive = tpcgpu.compress(clusters)
    del clusters
    gc.collect()
    assert (gpu.download(records), counts.shape) == (expected, (36, 152))
    assert tpcgpu.compress(Clusters(records, counts)) == archive


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("null", [False, True])
def test_input_is_read_after_its_stream_wrote_it(
    gpu: Library, rows: NDArray[Any], expected: bytes, shared: bool, null: bool
) -> None:
    current = gpu.xp.cuda.current_stream if gpu.is_torch else gpu.xp.cuda.get_current_stream
    stream = current() if null else gpu.new_stream()
    clusterizer = Clusterizer(context=Context(stream=stream if shared else None))
    with gpu.use(stream):
        source, array = gpu.upload(rows), gpu.upload(rows)
        digits = Digits(array)
        clusterizer.run(digits)  # an allocation would wait for the device
        array[:] = 255
        gpu.stall()
        array[:] = source
        clusters = clusterizer.run(digits)
    assert np.asarray(clusters.records).tobytes() == expected


def test_a_dropped_result_outlasts_its_readers(
    gpu: Library, rows: NDArray[Any], expected: bytes
) -> None:
    clusterizer, digits = Clusterizer(), Digits(rows).to("device")
    with gpu.use(gpu.new_stream()):
        shared = gpu.xp.from_dlpack(clusterizer.run(digits).records)
        late = gpu.xp.zeros_like(shared)
        gpu.stall()
        late[:] = shared
        del shared
        clusterizer.set(peak_cut=50)
        clusterizer.run(digits)
        assert gpu.download(late) == expected


def test_columns_are_packed_on_the_device(gpu: Library, data_set: Path) -> None:
    records = np.asarray(Digits.load(data_set).records)
    kinds = {"sector": "u1", "row": "i2", "pad": "i8", "time": "f4", "charge": "f8"}
    columns = {name: gpu.upload(records[name].astype(kind)) for name, kind in kinds.items()}
    columns["pad"] = gpu.xp.stack([columns["pad"]] * 2, 1)[:, 0]
    packed = Digits(columns).records
    assert isinstance(packed, tpcgpu.Buffer)
    assert np.array_equal(packed, records)
    assert len(tpcgpu.clusterize({name: column[:0] for name, column in columns.items()})) == 0
    columns["row"][7] = -1
    with pytest.raises(tpcgpu.DataError, match="row at index 7 is -1"):
        Digits(columns)


def test_wrong_arrays(gpu: Library, rows: NDArray[Any]) -> None:
    array = gpu.upload(rows)
    with pytest.raises(tpcgpu.DataError, match="contiguous"):
        Digits(array[::2])
    with pytest.raises(tpcgpu.ArgumentError, match="memory of"):
        tpcgpu.clusterize(array, context=Context("cpu"))


def test_pinned_tensor(gpu: Library, rows: NDArray[Any], expected: bytes) -> None:
    if gpu.is_torch:
        pinned = gpu.xp.asarray(np.array(rows)).pin_memory()
    else:
        pinned = np.asarray(Digits(rows).to("pinned").records)
    assert np.asarray(tpcgpu.clusterize(pinned).records).tobytes() == expected
