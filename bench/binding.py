#!/usr/bin/env python3
"""Times calls from Python beside `tpcgpu bench`, and checks that both give the same bytes."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

import tpcgpu
from harness import Tpcgpu, require

PLACEMENTS: dict[str, Literal["device", "pinned"]] = {"device": "device", "host": "pinned"}


def main_array(result: tpcgpu.Archive | tpcgpu.Clusters | tpcgpu.Tracks) -> np.ndarray[Any, Any]:
    array = result.data if isinstance(result, tpcgpu.Archive) else result.records
    return np.asarray(array).view("u1")


def median_ms(
    call: Callable[[], Any], expected: np.ndarray[Any, Any], runs: int, in_a_loop: bool
) -> float:
    """The check of a run empties the host's caches. In a loop, a call follows another instead."""
    times = []
    for _ in range(1 + runs):
        result = call() if in_a_loop else None
        start = time.perf_counter()
        del result
        result = call()
        times.append(1000 * (time.perf_counter() - start))
        require(np.array_equal(main_array(result), expected), "Python gave other bytes")
        del result
    return statistics.median(times[1:])


def compare(command: Tpcgpu, preset: str, runs: int, work: Path) -> None:
    frame, found, file, decoded = (work / name for name in ("frame", "found", "archive", "decoded"))
    command("simulate", "tpc", preset, frame)
    command("clusterize", frame, found)
    command("compress", found, file)
    command("decompress", file, decoded)
    digits, clusters = tpcgpu.Digits.load(frame), tpcgpu.Clusters.load(found)
    archive, context = tpcgpu.Archive.load(file), tpcgpu.Context(command.backend)
    steps: list[tuple[str, Path, Any, Any, Any]] = [
        ("clusterize", frame, tpcgpu.Clusterizer, digits, clusters),
        ("compress", found, tpcgpu.Compressor, clusters, archive),
        ("decompress", file, tpcgpu.Decompressor, archive, tpcgpu.Clusters.load(decoded)),
        ("reconstruct", frame, tpcgpu.Reconstructor, digits, archive),
    ]
    print(f"{context.device_name}, in ms\n")
    print("| step | memory | C | Python in a loop | with cold caches |\n|---|---|--:|--:|--:|")
    for step, path, processor, source, result in steps:
        summary = command("bench", step, path, "--runs", runs)
        for key, memory in PLACEMENTS.items():
            call = partial(processor(context=context).run, source.to(memory, context=context))
            c = summary[f"{key}_ms"]
            times = [median_ms(call, main_array(result), runs, loop) for loop in (True, False)]
            cells = " | ".join(f"{ms:.2f} ({ms / c - 1:+.1%})" for ms in times)
            print(f"| {step} | {memory} | {c:.2f} | {cells} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=Path("build/bin/tpcgpu"))
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--preset", default="bench", help="of `tpcgpu simulate tpc`")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        compare(Tpcgpu(options.command, options.backend), options.preset, options.runs, Path(work))
