"""Runs the tpcgpu command and compares its results, for the benchmarks and the tests."""

import hashlib
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Summary = dict[str, Any]
DIGIT = np.dtype(
    [("time", "<u4"), ("charge", "<f4"), ("sector", "u1"), ("row", "u1"), ("pad", "<u2")]
)
LABELLED_CLUSTERS = ("clusters", "cluster_counts", "cluster_label_offsets", "cluster_labels")


class CheckError(Exception):
    """A command failed, or a result is wrong."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise CheckError(message)


@dataclass(frozen=True)
class Tpcgpu:
    """The command on one back end."""

    path: Path
    backend: str = "cpu"
    threads: int | None = None

    def __call__(self, *arguments: object) -> Summary:
        """Gives the command's summary, with the peak of its memory as `resident_bytes`."""
        line = [str(self.path), *map(str, arguments), "--backend", self.backend, "--json"]
        limit = {"TPCGPU_THREADS": str(self.threads)} if self.threads else {}
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(line, stdout=out, stderr=errors, env=os.environ | limit)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            require(
                not status, f"{' '.join(line)} gave {process.returncode}: {errors.read().strip()}"
            )
            summary: Summary = json.load(out)
        return summary | {"resident_bytes": usage.ru_maxrss * 1024}


def canonical_order(clusters: NDArray[Any]) -> NDArray[np.intp]:
    """Of one row: by time, pad, sigma_time, sigma_pad, q_max, q_tot and flags."""
    word, pad, sigma_time, sigma_pad, q_max, q_tot = (
        clusters[name].astype(np.int64)
        for name in ("time_flags", "pad", "sigma_time", "sigma_pad", "q_max", "q_tot")
    )
    place = (word & 0xFFFFFF) << 32 | pad << 16 | sigma_time << 8 | sigma_pad
    return np.lexsort((q_max << 24 | q_tot << 8 | word >> 24, place))


def canonical_hash(clusters: NDArray[Any], counts: NDArray[Any]) -> str:
    """The SHA-256 of the clusters with each row in canonical order, then that of the counts."""
    digest = hashlib.sha256()
    for row in np.split(clusters, np.cumsum(counts, dtype=np.int64)[:-1]):
        digest.update(row.view("V12")[canonical_order(row)].tobytes())
    return f"{digest.hexdigest()} {hashlib.sha256(counts.tobytes()).hexdigest()}"


def data_set_hash(folder: Path) -> str:
    return canonical_hash(np.load(folder / "clusters.npy"), np.load(folder / "cluster_counts.npy"))


def stored_order_hash(folder: Path) -> str:
    """Equals data_set_hash only if every row is in canonical order."""
    arrays = (np.load(folder / f"{stem}.npy") for stem in ("clusters", "cluster_counts"))
    return " ".join(hashlib.sha256(array.tobytes()).hexdigest() for array in arrays)


def canonical_label_hash(
    clusters: NDArray[Any], counts: NDArray[Any], offsets: NDArray[Any], labels: NDArray[Any]
) -> str:
    """The SHA-256 of the offsets as u4, then of the labels, with each row in canonical order."""
    offset_digest, label_digest = hashlib.sha256(bytes(4)), hashlib.sha256()
    ends = np.cumsum(counts, dtype=np.int64)
    for first, end in zip(ends - counts.ravel(), ends, strict=True):
        order = canonical_order(clusters[first:end])
        bounds = offsets[first : end + 1].astype(np.int64)
        lengths = np.diff(bounds)[order]
        new_ends = bounds[0] + np.cumsum(lengths)
        moves = np.repeat(bounds[1:][order] - new_ends, lengths)
        offset_digest.update(new_ends.astype("<u4").tobytes())
        label_digest.update(labels[np.arange(bounds[0], bounds[-1]) + moves].tobytes())
    return f"{offset_digest.hexdigest()} {label_digest.hexdigest()}"


def data_set_label_hash(folder: Path) -> str:
    return canonical_label_hash(*(np.load(folder / f"{stem}.npy") for stem in LABELLED_CLUSTERS))
