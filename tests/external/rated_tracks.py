#!/usr/bin/env python3
"""The rating must give O2's figures for O2's tracks, and no worse ones for the tracker's."""

import argparse
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path

from check import skip  # it also puts bench/ on the path

# Of the tracks in tests/data/o2, rated by a program that shares nothing with bench/rating.py.
O2 = {
    "tracks": 947,
    "clusters_on_tracks": 0.6397,
    "fakes": 0.0264,
    "primaries_findable": 290,
    "primaries_efficiency": 0.9724,
    "primaries_clones": 0.0319,
    "soft_primaries_findable": 67,
    "soft_primaries_efficiency": 0.8507,
    "soft_primaries_clones": 0.2281,
    "secondaries_findable": 259,
    "secondaries_efficiency": 0.888,
    "secondaries_clones": 0.1348,
    "q_pt_resolution": 0.0081,
    "q_pt_bias": 0.0026,
}


def copy_o2_tracks(o2: Path, frame: Path) -> None:
    """Their hits index clusters in canonical order."""
    import numpy as np

    from harness import canonical_order

    clusters, counts = np.load(frame / "clusters.npy"), np.load(frame / "cluster_counts.npy")
    rows = np.split(np.arange(len(clusters)), np.cumsum(counts, dtype=np.int64)[:-1])
    order = np.concatenate([row[canonical_order(clusters[row])] for row in rows])
    hits = np.load(o2 / "track_hits.npy")
    hits["cluster"] = order[hits["cluster"]]
    np.save(frame / "track_hits.npy", hits)
    shutil.copy(o2 / "tracks.npy", frame)


def compare(command: Path, o2: Path, frame: Path) -> None:
    from harness import Tpcgpu, require
    from rating import PULLS, match, rate

    tpcgpu = Tpcgpu(command)
    options = ("--sectors=0,1", "--time-bins=300", "--labels", "--entries")
    tpcgpu("simulate", "tpc", "pbpb", frame, *options)
    tpcgpu("clusterize", frame, frame)
    copy_o2_tracks(o2, frame)
    theirs = rate(match(frame, frame))
    for key, value in O2.items():
        require(round(theirs[key], 4) == value, f"O2's tracks have {key} {theirs[key]}")

    tpcgpu("track", frame, frame)
    ours = rate(match(frame, frame))
    for key in ("primaries_efficiency", "soft_primaries_efficiency", "secondaries_efficiency"):
        require(ours[key] >= theirs[key], f"{key} is {ours[key]}")
    for key in ("fakes", "primaries_clones"):
        require(ours[key] <= theirs[key], f"{key} is {ours[key]}")
    for key in (f"{name}_pull_width" for name in PULLS):  # of some 150 tracks
        require(0.7 < ours[key] < 1.5, f"{key} is {ours[key]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the path of tpcgpu")
    parser.add_argument("o2", type=Path, help="tests/data/o2, unpacked")
    arguments = parser.parse_args()
    if not importlib.util.find_spec("numpy"):
        skip(f"{sys.executable} has no NumPy")
    with tempfile.TemporaryDirectory(prefix="tpcgpu-test-") as frame:
        compare(arguments.command, arguments.o2, Path(frame))


if __name__ == "__main__":
    main()
