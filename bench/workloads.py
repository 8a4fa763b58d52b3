"""Makes the benchmarks' inputs, and checks what the CPU back end computes from them."""

import shutil
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

import o2_input
from harness import DIGIT, Summary, Tpcgpu, data_set_hash, data_set_label_hash, require

ORBIT_BINS = 445.5
SECOND_SEED = 5  # its frame is as busy as the default seed's

# Of O2's clusters and counts, as data_set_hash gives them.
O2_HASHES = {
    "bench": "975dc22b6df2c383ebc56d8c33da316d018deb6c865b3efb458d3af8b0f37333 "
    "563d8fd23bfad3f1f938b9da3343878f541d2957771c70d1f68acd2ddf2ab1a8",
    "pp": "a1e94404bfc67db364f78f35a5431a591d3987097bd01bf9ca0c2564a7fcbc26 "
    "4c2e2d5d0f52823d46d1a65e565fd370124c0a38f151d3d54e8a02a8fc76eccb",
}
# Of O2's labels for bench, as data_set_label_hash gives them.
O2_LABEL_HASH = (
    "15ceda25ee4dbe1cdea9c8dd069eb0e93592ef8f86abcf4d9cad625dc1ccdddd "
    "297370aa2dbcf3e6504cff544e0569763e0c3a1b94452618792aded5ad027499"
)


@dataclass(frozen=True)
class Workload:
    arguments: tuple[object, ...]  # the step, its input and its options
    reference: Summary  # of the CPU's run, whose output was checked


def merge_sector(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """The charges of a shared cell are added."""
    digits = np.concatenate([first.view("V12"), second.view("V12")]).view(DIGIT)
    cell = (
        digits["time"].astype(np.int64) << 24 | digits["row"].astype(np.int64) << 16 | digits["pad"]
    )
    order = np.argsort(cell, kind="stable")
    starts = np.flatnonzero(np.diff(cell[order], prepend=-1))
    merged: NDArray[Any] = digits.view("V12")[order[starts]].view(DIGIT)
    merged["charge"] = np.add.reduceat(digits["charge"][order], starts)
    return merged


def merge_frames(first: Path, second: Path, out: Path) -> None:
    def sectors(folder: Path) -> list[NDArray[Any]]:
        digits = np.load(folder / "digits.npy", mmap_mode="r")
        return np.split(digits, np.searchsorted(digits["sector"], np.arange(1, 36, dtype=np.uint8)))

    with ThreadPoolExecutor() as threads:
        merged = list(threads.map(merge_sector, sectors(first), sectors(second)))
    with (out / "digits.npy").open("wb") as file:
        header = {"descr": DIGIT.descr, "fortran_order": False, "shape": (sum(map(len, merged)),)}
        np.lib.format.write_array_header_1_0(file, header)
        for sector in merged:
            sector.tofile(file)


def check_fit(roads: Path, out: Path) -> None:
    truth, tracks = np.load(roads / "truth.npy"), np.load(out / "tracks.npy", mmap_mode="r")
    clean = truth["clean"] == 1
    kept = clean & (tracks["status"] == 0)
    require(
        kept.sum() >= 0.995 * clean.sum(), f"the fit kept {kept.sum()} of {clean.sum()} clean roads"
    )
    pull = (tracks["par"][kept, 4] - truth["par"][kept, 4]) / np.sqrt(tracks["cov"][kept, 14])
    width = np.percentile(np.abs(pull), 68.27)
    require(0.9 < width < 1.1, f"the pulls of q/pT have a width of {width:.2f}")


class Workloads:
    """Prepares each workload once, and all side by side. Inputs in `work` are used again.

    NumPy works in other processes: a child starts with its parent's peak of memory as its own.
    """

    def __init__(
        self, cpu: Tpcgpu, work: Path, processes: Executor, wanted: Collection[str], mapping: str
    ) -> None:
        self.cpu, self.work, self.processes = cpu, work, processes
        self.wanted, self.mapping = wanted, mapping
        self.threads = ThreadPoolExecutor(max_workers=256)  # tasks wait for one another
        self.started: dict[str, Future[Any]] = {}
        self.lock = Lock()

    def once(self, key: str, task: Callable[[str], object], name: str) -> Future[Any]:
        with self.lock:
            if key not in self.started:
                self.started[key] = self.threads.submit(task, name)
            return self.started[key]

    def start(self, name: str) -> Future[Workload]:
        return self.once(f"workload {name}", self.prepare, name)

    def input(self, name: str) -> Path:
        self.once(f"input {name}", self.make_input, name).result()
        return self.work / name

    def make_input(self, name: str) -> None:
        if (self.work / name).exists():
            return
        out = self.work / f"{name}.partial"
        out.mkdir(parents=True, exist_ok=True)
        if name == "labels":
            self.cpu("simulate", "tpc", "bench", out, "--labels")
        elif name == "bench" and "labels" in self.wanted:  # the same digits
            (out / "digits.npy").unlink(missing_ok=True)
            (out / "digits.npy").symlink_to(Path("..", self.input("labels").name, "digits.npy"))
        elif name in O2_HASHES:
            self.cpu("simulate", "tpc", name, out)
        elif name.endswith("-orbits"):
            bins = round(int(name.removesuffix("-orbits")) * ORBIT_BINS)
            self.cpu("simulate", "tpc", "bench", out, "--time-bins", bins)
        elif name == "double":
            self.cpu("simulate", "tpc", "bench", out / "second", "--seed", SECOND_SEED)
            self.processes.submit(merge_frames, self.input("bench"), out / "second", out).result()
            shutil.rmtree(out / "second")
        elif name == "sparse":
            digits = np.array([(10, 50, 0, 10, 20), (200_010, 50, 0, 10, 20)], DIGIT)
            np.save(out / "digits.npy", digits)
        elif name == "compress":
            self.processes.submit(o2_input.build, out).result()
        else:
            self.cpu("simulate", "its", "bench", out)
        out.rename(self.work / name)

    def prepare(self, name: str) -> Workload:
        if name in ("compress", "decompress"):
            both: dict[str, Workload] = self.once(
                "round trip", self.round_trip, "compress"
            ).result()
            return both[name]
        if name == "pages":
            return self.prepare_pages()
        source, out = self.input(name), self.work / f"{name}.out"
        arguments = ("fit-its", source, "--bz", -5) if name == "fit-its" else ("clusterize", source)
        reference = self.cpu(*arguments, out)
        if name == "fit-its":
            self.processes.submit(check_fit, source, out).result()
        elif name in O2_HASHES:
            found = self.processes.submit(data_set_hash, out).result()
            require(found == O2_HASHES[name], f"the clusters of {name} are not O2's")
        elif name == "labels":
            clusters = self.processes.submit(data_set_hash, out)
            labels = self.processes.submit(data_set_label_hash, out)
            require(clusters.result() == O2_HASHES["bench"], "labelled clusters are not O2's")
            require(labels.result() == O2_LABEL_HASH, "the labels are not O2's")
        elif name == "sparse":
            require(reference["clusters"] == 2, "two lone digits did not give two clusters")
        shutil.rmtree(out)
        return Workload(arguments, reference)

    def prepare_pages(self) -> Workload:
        """They are encoded anew, since those in `work` may be of another channel map."""
        pages, out = self.work / "pages", self.work / "pages.out"
        mapping = ("--mapping", self.mapping)
        encoded = self.cpu("encode", self.input("bench"), pages, *mapping)
        reference = self.cpu("clusterize", pages, out, *mapping)
        if encoded["rounded_charges"] or encoded["saturated_charges"]:
            self.cpu("decode", pages, out, *mapping)
            from_digits = self.cpu("clusterize", out, out)
        else:
            from_digits = self.start("bench").result().reference
        same = reference["output_hash"] == from_digits["output_hash"]
        require(same, "the clusters of the pages are not those of their digits")
        shutil.rmtree(out)
        return Workload(("clusterize", pages, *mapping), reference)

    def round_trip(self, name: str) -> dict[str, Workload]:
        source, flat, out = self.input(name), self.work / "flat.o2", self.work / f"{name}.out"
        before = self.processes.submit(data_set_hash, source)
        steps = {"compress": (source, flat), "decompress": (flat, out)}
        both = {
            step: Workload(
                (step, start, "--format", "o2"), self.cpu(step, start, end, "--format", "o2")
            )
            for step, (start, end) in steps.items()
        }
        after = self.processes.submit(data_set_hash, out)
        require(before.result() == after.result(), "the round trip changed the clusters")
        shutil.rmtree(out)
        return both
