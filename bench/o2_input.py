#!/usr/bin/env python3
"""Builds the input of the benchmarks of O2's format.

It is O2's clusters, tracks and attachment words for two sectors and 300 time bins of Pb-Pb
(tests/data/o2), repeated over all sectors and over time to 18.3 M clusters.
"""

import argparse
import io
import lzma
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SOURCE = Path(__file__).resolve().parent.parent / "tests" / "data" / "o2"
SECTORS, ROWS = 36, 152
SOURCE_SECTORS, SOURCE_TIME_BINS = 2, 300
PAIRS = SECTORS // SOURCE_SECTORS
REPEATS = 11
OWNER = np.uint32(0x03FFFFFF)
NAMES = ("clusters", "cluster_counts", "tracks", "track_hits", "cluster_attachment")

DataSet = dict[str, NDArray[Any]]


def load_source() -> DataSet:
    return {
        name: np.load(io.BytesIO(lzma.decompress((SOURCE / f"{name}.npy.xz").read_bytes())))
        for name in NAMES
    }


def repeat(source: DataSet, repeats: int) -> DataSet:
    """Copies follow each other in time within a row, and their tracks by sector, then time."""
    counts = source["cluster_counts"][:SOURCE_SECTORS].ravel().astype(np.int64)
    size = len(source["clusters"])
    row_start = np.repeat(np.cumsum(counts) - counts, counts)
    first_place = row_start * repeats + np.arange(size) - row_start
    row_size = np.repeat(counts, counts)

    clusters = np.empty(size * PAIRS * repeats, source["clusters"].dtype)
    words = np.empty(len(clusters), np.uint32)
    all_tracks, all_hits = [], []
    for copy in range(PAIRS * repeats):
        pair, turn = divmod(copy, repeats)
        place = pair * size * repeats + first_place + turn * row_size
        moved, tracks, hits, owned = (
            source[name].copy()
            for name in ("clusters", "tracks", "track_hits", "cluster_attachment")
        )
        moved["time_flags"] += turn * SOURCE_TIME_BINS * 64
        owned[owned != 0] += copy * len(tracks)
        clusters.view("V12")[place], words[place] = moved.view("V12"), owned
        tracks["first_hit"] += copy * len(hits)
        tracks["time0"] += turn * SOURCE_TIME_BINS
        hits["cluster"] = place[hits["cluster"]]
        hits["sector"] += pair * SOURCE_SECTORS
        all_tracks.append(tracks)
        all_hits.append(hits)
    return {
        "clusters": clusters,
        "cluster_counts": np.tile(counts * repeats, PAIRS).astype(np.uint32).reshape(SECTORS, ROWS),
        "tracks": np.concatenate(all_tracks),
        "track_hits": np.concatenate(all_hits),
        "cluster_attachment": words,
    }


def shuffle_tracks(data: DataSet) -> None:
    """Puts the tracks in a seeded random order, in which neighbours share nothing in a cache."""
    order = np.random.default_rng(1).permutation(len(data["tracks"]))
    data["tracks"] = data["tracks"][order]
    words = data["cluster_attachment"]
    owned = words[words != 0]
    words[words != 0] = owned & ~OWNER | np.argsort(order).astype(np.uint32)[owned & OWNER]


def build(out: Path, repeats: int = REPEATS, shuffle: bool = False) -> int:
    """Writes the data set to the directory `out`, and gives its number of clusters."""
    most = 2**18 // SOURCE_TIME_BINS
    if not 1 <= repeats <= most:
        raise ValueError(f"repeats is {repeats}, but must be from 1 to {most}")
    data = repeat(load_source(), repeats)
    if shuffle:
        shuffle_tracks(data)
    out.mkdir(parents=True, exist_ok=True)
    for name, array in data.items():
        with (out / f"{name}.partial").open("wb") as file:
            np.save(file, array)
    for name in data:
        (out / f"{name}.partial").replace(out / f"{name}.npy")
    return len(data["clusters"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the data set's directory")
    parser.add_argument("--repeats", type=int, default=REPEATS, help="copies along time")
    parser.add_argument("--shuffle", action="store_true", help="put the tracks in a random order")
    arguments = parser.parse_args()
    try:
        clusters = build(arguments.out, arguments.repeats, arguments.shuffle)
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")
    print(f"{clusters} clusters in {arguments.out}")


if __name__ == "__main__":
    main()
