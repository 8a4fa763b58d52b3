"""tpcgpu.batch on real clusters, whose workers are children of this process."""

import contextlib
import gc
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import tpcgpu
from tpcgpu import batch


def make_frame(path: Path, seed: int, detector: tpcgpu.Detector | None = None) -> Path:
    samples = np.random.default_rng(seed).exponential(8, (2, 200, 20, 40))
    digits = tpcgpu.Digits.from_dense(samples, axes=["sector", "time", "row", "pad"], threshold=20)
    tpcgpu.Digits(digits.records, detector=detector).save(path)
    return path


def make_frames(directory: Path, count: int) -> list[Path]:
    return [make_frame(directory / f"tf{seed}", seed) for seed in range(count)]


def statuses(outcomes: list[batch.Outcome]) -> str:
    return " ".join(outcome.status for outcome in outcomes)


def assert_as_in_a_serial_run(outcomes: list[batch.Outcome], **keywords: Any) -> None:
    for outcome in outcomes:
        serial = tpcgpu.reconstruct(outcome.frame, **keywords)
        assert serial.describe().clusters > 100
        assert outcome.archive.read_bytes() == bytes(serial)


def kill_reader(pipe: Path) -> psutil.Process:
    while True:
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if pipe in [link.readlink() for link in Path(f"/proc/{child.pid}/fd").iterdir()]:
                    child.kill()
                    return child


@contextlib.contextmanager
def killing_workers_on(frame: Path, times: int) -> Iterator[None]:
    """The frame's detector file is a pipe, and the first workers to open it are killed there."""
    pipe, killed = frame / "detector.json", []

    def kill() -> None:
        for left in reversed(range(times)):
            with pipe.open("wb"):
                opened = pipe.rename(frame / "opened")
                if left:
                    os.mkfifo(pipe)
                killed.append(kill_reader(opened))

    os.mkfifo(pipe)
    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    yield
    killer.join(5)
    assert len(killed) == times


@pytest.fixture(scope="module")
def scheduler() -> Iterator[str]:
    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


def test_workers_keep_one_context_for_all_kinds_of_frames(
    tmp_path: Path, scheduler: str, command: Callable[..., None]
) -> None:
    frames = make_frames(tmp_path, 5)
    command("encode", frames[0], tmp_path / "pages", "--page-version", 2)
    np.load(tmp_path / "pages/zs_pages.npy").tofile(tmp_path / "pages.raw")
    frames += [tmp_path / "pages", tmp_path / "pages.raw"]
    frames[1] = make_frame(tmp_path / "own", 1, tpcgpu.Detector(sectors=2, pads_per_row=[40] * 20))
    frames[2] = (frames[2] / "digits.npy").rename(tmp_path / "plain.npy")
    for bits in (0, 3):
        outcomes = batch.reconstruct(
            frames, tmp_path / "out", scheduler=scheduler, backend="cpu", charge_bits=bits
        )
        assert [outcome.frame for outcome in outcomes] == frames
        assert_as_in_a_serial_run(outcomes, charge_bits=bits)
    with Client(scheduler) as client:
        counts = client.run(lambda: sum(type(x) is tpcgpu.Context for x in gc.get_objects()))
    assert max(counts.values()) == 1


def test_a_killed_worker_loses_nothing(tmp_path: Path, scheduler: str) -> None:
    frames = make_frames(tmp_path, 12)
    with killing_workers_on(frames[5], times=1):
        outcomes = batch.reconstruct(frames, tmp_path / "out", scheduler=scheduler)
    assert "failed" not in statuses(outcomes)
    assert_as_in_a_serial_run(outcomes)
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {".receipts", *(f"{frame.name}.tpc" for frame in frames)}


def test_a_worker_whose_device_fails_is_replaced(tmp_path: Path, scheduler: str) -> None:
    def break_device() -> None:
        error = tpcgpu.DeviceError("an illegal memory access")
        mock.patch.object(tpcgpu.Reconstructor, "run", side_effect=error).start()

    with Client(scheduler) as client:
        client.wait_for_workers(2)
        client.run(break_device)
    outcomes = batch.reconstruct(make_frames(tmp_path, 3), tmp_path, scheduler=scheduler)
    assert statuses(outcomes) == "written written written"
    assert_as_in_a_serial_run(outcomes)


def test_bad_frames_do_not_stop_a_local_cluster(
    tmp_path: Path, caplog: pytest.LogCaptureFixture, capsys: pytest.CaptureFixture[str]
) -> None:
    frames = [*make_frames(tmp_path, 5), tmp_path / "missing"]
    os.truncate(frames[1] / "digits.npy", 1000)
    np.load(frames[2] / "digits.npy", "r+")["pad"][7] = 999
    with killing_workers_on(frames[3], times=2):
        outcomes = batch.reconstruct(frames, tmp_path / "out", backend="cpu")
    assert statuses(outcomes) == "written failed failed failed written failed"
    assert_as_in_a_serial_run([outcomes[0], outcomes[4]])
    for index, cause in {1: "not a whole", 2: "digit 7", 3: "worker died", 5: "No such"}.items():
        assert cause in str(outcomes[index].error)
        assert f"{frames[index]}: {outcomes[index].error}" in caplog.text
        assert not outcomes[index].archive.exists()
    assert "6/6" in capsys.readouterr().err


def test_a_rerun_skips_only_what_is_finished(tmp_path: Path, scheduler: str) -> None:
    frames, out = make_frames(tmp_path, 6), tmp_path / "out"
    batch.reconstruct(frames[:5], out, scheduler=scheduler)
    written = (out / "tf0.tpc").stat().st_mtime_ns
    os.truncate(out / "tf1.tpc", 2000)
    np.memmap(out / "tf2.tpc")[-9] ^= 1
    (out / "tf3.tpc").unlink()
    (draft := out / ".receipts/tf3.tpc/.draft.1").write_bytes(b"half")
    make_frame(frames[4], 100)
    (out / "tf5.tpc").write_bytes((out / "tf0.tpc").read_bytes())
    outcomes = batch.reconstruct(frames, out, scheduler=scheduler)
    assert statuses(outcomes) == "skipped written written written written written"
    assert_as_in_a_serial_run(outcomes)
    assert (out / "tf0.tpc").stat().st_mtime_ns == written
    assert not draft.exists()


def test_new_gains_make_new_archives(tmp_path: Path, scheduler: str) -> None:
    frames, detector = make_frames(tmp_path, 1), tpcgpu.Detector()
    for gain, status in ((1.2, "written"), (1.2, "skipped"), (0.8, "written")):
        detector.set_gain(np.full((detector.sectors, detector.pads_per_row.sum()), gain))
        outcomes = batch.reconstruct(frames, tmp_path, scheduler=scheduler, detector=detector)
        assert statuses(outcomes) == status
        assert_as_in_a_serial_run(outcomes, detector=detector)


def test_frames_of_one_name_do_not_collide(tmp_path: Path, scheduler: str) -> None:
    one, other, out = make_frame(tmp_path / "a/tf", 1), make_frame(tmp_path / "b/tf", 2), tmp_path
    with pytest.raises(tpcgpu.ArgumentError, match="would both become"):
        batch.reconstruct([one, other], out)
    first = batch.reconstruct([one], out, scheduler=scheduler)
    (second,) = batch.reconstruct([other], out, scheduler=scheduler)
    assert f"is the archive of {one}" in str(second.error)
    assert_as_in_a_serial_run(first)


def test_bad_arguments_start_nothing(tmp_path: Path) -> None:
    cases: dict[str, dict[str, Any]] = {
        "one path": {"frames": "run"},
        "would be replaced": {"frames": [tmp_path / "a", tmp_path / "a.tpc"]},
        "chrage_bits": {"chrage_bits": 4},
        "above 0": {"workers": 0},
        "has its own": {"workers": 2, "scheduler": "inproc://unused"},
        "abacus": {"backend": "abacus"},
    }
    for cause, keywords in cases.items():
        with pytest.raises(tpcgpu.Error, match=cause):
            batch.reconstruct(**{"frames": ["a"], "out": tmp_path, **keywords})
    assert batch.reconstruct([], tmp_path) == []
    assert not any(tmp_path.iterdir())


def test_lost_pages_and_empty_files_are_reported(
    tmp_path: Path, scheduler: str, command: Callable[..., None], caplog: pytest.LogCaptureFixture
) -> None:
    command("encode", make_frame(tmp_path / "tf", 0), tmp_path / "pages", "--page-version", 2)
    pages = np.load(tmp_path / "pages/zs_pages.npy")
    pages[0, 64] = 99  # its version
    np.save(tmp_path / "pages/zs_pages.npy", pages)
    (tmp_path / "empty.raw").touch()
    frames = [tmp_path / "pages", tmp_path / "empty.raw"]
    for expected in ("written failed", "skipped failed"):
        outcomes = batch.reconstruct(
            frames, tmp_path / "out", scheduler=scheduler, skip_bad_pages=1
        )
        assert statuses(outcomes) == expected
        assert [outcome.skipped_pages for outcome in outcomes] == [1, 0]
        assert outcomes[1].error == "the file is empty"
    assert "pages: bad pages left out: 1" in caplog.text
