"""Files as people save them are read, bad ones are named, and none is left half written."""

import errno
import io
import os
import resource
import shutil
import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tpcgpu
from tpcgpu import Archive, Clusters, DataError, Detector, Digits, Pages

WIDE = [("Pad", ">i8"), ("charge", ">f8"), ("row", "i2"), ("time", "f8"), ("sector", "u4")]
EXTRA_FIELDS: dict[int, list[Any]] = {
    1: [(("a title", "note"), "S3")],
    2: [(f"channel {i:0>400}", "u1") for i in range(200)],  # too long for version 1
    3: [("größe€", "U2")],
}


def widened(digits: Digits, extra: list[Any]) -> Any:
    wide = np.zeros(len(digits), np.dtype(extra + WIDE, align=True))
    for name, _ in WIDE:
        wide[name] = np.asarray(digits.records)[name.lower()]
    return wide


def contents(directory: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in directory.iterdir()}


@pytest.fixture
def clusters(module_digits: Digits) -> Clusters:
    return tpcgpu.clusterize(module_digits)


@pytest.fixture
def old_files(module_digits: Digits, tmp_path: Path) -> dict[str, bytes]:
    tpcgpu.clusterize(module_digits, peak_cut=150).save(tmp_path)
    return contents(tmp_path)


@pytest.mark.parametrize("version", EXTRA_FIELDS)
def test_what_numpy_writes(module_digits: Digits, tmp_path: Path, version: int) -> None:
    with (tmp_path / "digits.npy").open("wb") as file:
        np.lib.format.write_array(file, widened(module_digits, EXTRA_FIELDS[version]), (version, 0))
    assert np.array_equal(Digits.load(tmp_path).records, module_digits.records)


def test_plain_arrays_of_any_type_and_order(clusters: Clusters, tmp_path: Path) -> None:
    clusters.save(tmp_path)
    np.save(tmp_path / "cluster_counts.npy", np.asarray(clusters.counts).astype(">f8", order="F"))
    assert np.array_equal(Clusters.load(tmp_path).counts, clusters.counts)
    pages = np.random.default_rng(3).integers(0, 256, (2, 8192))
    np.save(tmp_path / "pages.npy", np.asfortranarray(pages))
    loaded = tpcgpu.load(tmp_path / "pages.npy")
    assert isinstance(loaded, Pages) and np.array_equal(loaded.buffers[0], pages)


def test_the_shapes_that_the_command_takes(clusters: Clusters, tmp_path: Path) -> None:
    offsets = np.arange(len(clusters) + 1)
    np.save(tmp_path / "clusters.npy", np.reshape(clusters.records, (-1, 1)))
    np.save(tmp_path / "cluster_counts.npy", np.ravel(clusters.counts))
    np.save(tmp_path / "cluster_labels.npy", offsets[1:, None])
    np.save(tmp_path / "cluster_label_offsets.npy", offsets[:, None])
    loaded = Clusters.load(tmp_path, detector=clusters.detector)
    assert np.array_equal(loaded.unpack(), clusters.unpack())
    assert np.array_equal(np.asarray(loaded.label_offsets), offsets)
    Detector(sectors=2, rows=1, pads_per_row=3, gain=np.ones(6))
    with pytest.raises(DataError, match="shape"):
        Detector(sectors=2, rows=1, pads_per_row=3, gain=np.ones((3, 2)))


def test_columns_as_a_text_file_names_them() -> None:
    columns = {"\ufefftime": 7, " sector": 0, " Row ": 5, "pad": 9, "charge": 20}
    assert np.asarray(Digits(columns).records).tolist() == [(7, 20, 0, 5, 9)]


def test_a_bad_value_is_named_with_its_file(
    module_digits: Digits, clusters: Clusters, tmp_path: Path
) -> None:
    wide = widened(module_digits, [])
    wide["Pad"][7] = -1
    np.save(tmp_path / "digits.npy", wide)
    for path in (tmp_path, tmp_path / "digits.npy"):
        with pytest.raises(DataError, match=r"/digits\.npy: pad at index 7 is -1"):
            tpcgpu.load(path)
    clusters.save(tmp_path)
    np.save(counts := tmp_path / "cluster_counts.npy", np.full((2, 4), 0.5))
    with pytest.raises(DataError, match=r"/cluster_counts\.npy: the value at index 0, 0 is 0.5"):
        Clusters.load(tmp_path)
    with pytest.raises(DataError, match=r"/cluster_counts\.npy: gain has the shape"):
        Detector(gain=counts)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"(3,)", b"(4,)", "not a whole"),
        (b"(3,)", b"(2,)", "12 bytes after"),
        (b"(3,), }" + b" " * 30, b"(3" + b"0" * 30 + b",), }", "not a whole"),
        (b"(3,), }", b"(3, '''", "not a whole"),
        (b"'<u4'", b"'|O8'", "not a whole"),
        (b"NUMPY", b"NUMBS", "not a whole"),
        (b"'pad'", b"'col'", "pad is missing"),
    ],
)
def test_bad_headers(tmp_path: Path, old: bytes, new: bytes, cause: str) -> None:
    np.save(stream := io.BytesIO(), np.zeros(3, tpcgpu.records.DIGIT))
    (tmp_path / "frame.npy").write_bytes(stream.getvalue().replace(old, new))
    with pytest.raises(DataError, match=rf"frame\.npy: .*{cause}"):
        tpcgpu.load(tmp_path / "frame.npy")


def test_what_is_no_frame(clusters: Clusters, tmp_path: Path) -> None:
    tpcgpu.compress(clusters).save(tmp_path / "x.tpc")
    np.savez(tmp_path / "x.npz", clusters.records)
    with pytest.raises(DataError, match=r"x\.tpc: is an archive.*decompress"):
        tpcgpu.load(tmp_path / "x.tpc")
    with pytest.raises(DataError, match=r"x\.npz: is a \.npz"):
        tpcgpu.load(tmp_path / "x.npz")
    (tmp_path / "x.csv").write_text("sector,row,pad,time,charge\n")
    with pytest.raises(DataError, match=r"x\.csv: is text"):
        tpcgpu.load(tmp_path / "x.csv")
    with pytest.raises(FileNotFoundError, match=r"neither digits\.npy nor"):
        tpcgpu.load(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_detector_file_as_people_write_it(tmp_path: Path, encoding: str) -> None:
    text = (
        '{"Name": {"é": 1},\r\n"SECTORS": 2.0, "pads_per_row": [8, 1e1], "drift_length_cm": null}'
    )
    (file := tmp_path / "module.json").write_bytes(text.encode(encoding))
    detector = Detector.load(file)
    assert (detector.sectors, detector.pads_per_row.tolist()) == (2, [8, 10])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1 column 1"),
        ("[]", "not a JSON object"),
        ('{"pads": [8]}', "unknown key 'pads'; the keys are sectors"),
        ('{"rows": 1, "Rows": 2, "pads_per_row": 8}', "rows twice"),
        ('{"pads_per_row": [true]}', "pads_per_row must be a number"),
        ('{"field_map": "map.npy"}', "field_map must be a number"),
        ('{"pads_per_row": [8.5]}', "pads_per_row: the value at index 0 is 8.5"),
    ],
)
def test_bad_detector_files(tmp_path: Path, text: str, cause: str) -> None:
    (file := tmp_path / "module.json").write_text(text)
    with pytest.raises(DataError, match=rf"module\.json: .*{cause}"):
        Detector.load(file)


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_full_disk_keeps_the_old_files(
    clusters: Clusters,
    old_files: dict[str, bytes],
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    has_unnamed_files: bool,
) -> None:
    if not has_unnamed_files:
        monkeypatch.setattr(os, "O_TMPFILE", 0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for out in (tmp_path, tmp_path / "new/directory"):
        with pytest.raises(OSError, match=r"clusters\.npy") as raised:
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
                clusters.save(out)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert raised.value.errno == errno.EFBIG
    assert contents(tmp_path) == old_files
    clusters.save(tmp_path)
    assert np.array_equal(Clusters.load(tmp_path).records, clusters.records)


def signal_after(patch: pytest.MonkeyPatch, function: str, calls: int, number: int) -> None:
    real, left = getattr(os, function), iter(range(calls - 1, -99, -1))

    def wrapper(*arguments: object) -> None:
        real(*arguments)
        if not next(left):
            signal.raise_signal(number)

    patch.setattr(os, function, wrapper)


@pytest.mark.parametrize(("function", "calls"), [("fsync", 2), ("replace", 1), ("replace", 4)])
def test_ctrl_c_leaves_all_old_files_or_all_new(
    clusters: Clusters,
    old_files: dict[str, bytes],
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    function: str,
    calls: int,
) -> None:
    signal_after(monkeypatch, function, calls, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        clusters.save(tmp_path)
    left = contents(tmp_path)
    clusters.save(tmp_path)
    assert left == (old_files if function == "fsync" else contents(tmp_path))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("function", "calls"), [("fsync", 2), ("replace", 4)])
def test_a_kill_keeps_the_old_files_or_is_noticed(
    clusters: Clusters,
    old_files: dict[str, bytes],
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    function: str,
    calls: int,
) -> None:
    if not (child := os.fork()):
        try:
            signal_after(monkeypatch, function, calls, signal.SIGKILL)
            clusters.save(tmp_path)
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    if function == "fsync":
        assert contents(tmp_path).items() >= old_files.items()
    else:
        with pytest.raises(DataError, match="pending is from a run that was killed"):
            Clusters.load(tmp_path)
    clusters.save(tmp_path)
    assert np.array_equal(Clusters.load(tmp_path).counts, clusters.counts)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.usefixtures("old_files")
def test_sigterm_waits_until_all_files_are_replaced(
    clusters: Clusters, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    if not (child := os.fork()):
        try:
            signal_after(monkeypatch, "replace", 1, signal.SIGTERM)
            clusters.save(tmp_path)
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGTERM
    left = contents(tmp_path)
    clusters.save(tmp_path)
    assert left == contents(tmp_path)


def test_files_that_cannot_be_replaced_stay_readable(
    clusters: Clusters, old_files: dict[str, bytes], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def replace(old: Path, new: Path) -> None:
        if Path(new).exists():
            raise PermissionError(errno.EPERM, "another user's")
        Path(old).rename(new)

    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(PermissionError):
        clusters.save(tmp_path)
    assert contents(tmp_path) == old_files


def test_stale_files_get_a_warning(data_set: Path, tmp_path: Path) -> None:
    shutil.copy(data_set / "cluster_labels.npy", tmp_path)
    with pytest.warns(UserWarning, match="cluster_labels.npy stays"):
        tpcgpu.clusterize(data_set / "digits.npy").save(tmp_path)


def test_only_regular_files_are_replaced(module_digits: Digits, tmp_path: Path) -> None:
    clusters = tpcgpu.clusterize(module_digits)
    os.mkfifo(pipe := tmp_path / "cluster_counts.npy")
    with pytest.raises(FileExistsError, match="not a regular file"):
        clusters.save(tmp_path)
    with pytest.raises(FileExistsError, match="not a regular file"):
        tpcgpu.compress(clusters).save(pipe)
    assert pipe.is_fifo()
    assert list(tmp_path.iterdir()) == [pipe]


def test_an_archive_gets_its_directory_and_follows_a_link(tmp_path: Path) -> None:
    Archive(b"old").save(target := tmp_path / "new/archive")
    (link := tmp_path / "link").symlink_to(target)
    Archive(b"new").save(link)
    assert target.read_bytes() == b"new"
