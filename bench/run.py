#!/usr/bin/env python3
"""Makes the inputs, checks the results, times every step and prints the table.

The CPU's output is checked first: against O2's hashes, by a round trip, or against the simulation's
truth. Every timed run must then give the same bytes. Without ROWS it runs the groups gpu, archive,
tracks, cpu and growth, or only cpu on a machine without a GPU. These need 35 GB in the work
directory, and the group huge (128 orbits) 50 GB more, with 35 GB of host and of device memory. The
group xz takes several minutes of one core.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import peers
import report
from harness import CheckError, Summary, Tpcgpu, require
from rows import ROWS, Row
from tracking import WorkloadsWithTracks
from workloads import Workload

Results = dict[str, dict[str, Any]]
DEFAULT_GROUPS = ["gpu", "archive", "tracks", "cpu", "growth"]


class Timer:
    """Runs each measurement once, however many rows use it."""

    def __init__(
        self,
        tpcgpu: Tpcgpu,
        workloads: dict[str, Workload],
        rows: list[Row],
        runs: int | None,
        zstd: str,
    ) -> None:
        self.tpcgpu, self.workloads, self.runs, self.zstd = tpcgpu, workloads, runs, zstd
        self.timed_from_host = {row.workloads[0] for row in rows if row.name.endswith("-host")}
        self.summaries: dict[str, Summary] = {}
        self.devices: dict[str, str] = {}

    def bench(self, key: str, tpcgpu: Tpcgpu, name: str, runs: int, *options: str) -> Summary:
        if key not in self.summaries:
            workload = self.workloads[name]
            summary = tpcgpu("bench", *workload.arguments, "--runs", self.runs or runs, *options)
            same = summary["output_hash"] == workload.reference["output_hash"]
            require(same, f"{key} gave other bytes than the checked run on the CPU")
            self.summaries[key] = summary
        return self.summaries[key]

    def gpu(self, workload: str) -> Summary:
        options = () if workload in self.timed_from_host else ("--only", "device")
        runs = 3 if workload.endswith("-orbits") else 7
        summary = self.bench(f"{workload}, gpu", self.tpcgpu, workload, runs, *options)
        self.devices["gpu"] = summary["device"]
        return summary

    def cpu(self, workload: str, threads: int) -> Summary:
        tpcgpu = replace(self.tpcgpu, backend="cpu", threads=threads)
        summary = self.bench(
            f"{workload}, cpu x {threads}", tpcgpu, workload, 1 if threads == 1 else 5
        )
        self.devices[f"cpu x {threads}"] = summary["device"]
        return summary

    def file_to_file(self, workload: str) -> Summary:
        return self.summaries.setdefault(f"{workload}, files", self.workloads[workload].reference)

    def peer(self, program: str, workload: str) -> Summary:
        """On the clusters that the workload compresses."""
        folder = Path(str(self.workloads[workload].arguments[1]))
        key, path = f"{folder.name}, {program}", folder / "clusters.npy"
        if key not in self.summaries:
            self.summaries[key] = peers.xz(path) if program == "xz" else peers.zstd(self.zstd, path)
        return self.summaries[key]


def prepare(tpcgpu: Tpcgpu, rows: list[Row], work: Path, mapping: str) -> dict[str, Workload]:
    """All of it ends before the first timing begins."""
    names = sorted({name for row in rows for name in row.workloads})
    print(f"making and checking {', '.join(names)}", file=sys.stderr)
    with ProcessPoolExecutor(4, multiprocessing.get_context("spawn")) as processes:
        cpu = replace(tpcgpu, backend="cpu")
        workloads = WorkloadsWithTracks(cpu, work, processes, names, mapping)
        started = {name: workloads.start(name) for name in names}
        return {name: future.result() for name, future in started.items()}


def measure(arguments: argparse.Namespace, work: Path) -> tuple[Results, bool]:
    """Also says whether every row's run succeeded."""
    tpcgpu = Tpcgpu(arguments.tpcgpu, arguments.backend)
    names = arguments.rows or (["cpu"] if tpcgpu("info")["backend"] == "cpu" else DEFAULT_GROUPS)
    rows = [row for row in ROWS if row.name in names or row.group in names]
    workloads = prepare(tpcgpu, rows, work, arguments.mapping)
    timer = Timer(tpcgpu, workloads, rows, arguments.runs, arguments.zstd)
    values: dict[str, float] = {}
    results: Results = {"values": values, "devices": timer.devices, "summaries": timer.summaries}
    for row in rows:
        try:
            values[row.name] = row.measure(timer)
            print(f"{row.name}: {report.figure(values[row.name])} {row.unit}", file=sys.stderr)
        except CheckError as error:
            print(f"{row.name}: {error}", file=sys.stderr)
        if arguments.json:  # after every row, so that a run which is cut off keeps its figures
            partial = arguments.json.with_name(f"{arguments.json.name}.partial")
            partial.write_text(json.dumps(results, indent=1) + "\n")
            partial.replace(arguments.json)
    return results, len(values) == len(rows)


def load(paths: list[Path]) -> Results:
    files = [json.loads(path.read_text()) for path in paths]
    return {
        part: {key: value for file in files for key, value in file[part].items()}
        for part in ("values", "devices")
    }


def parse_arguments() -> argparse.Namespace:
    groups = dict.fromkeys(row.group for row in ROWS)
    listing = "\n".join(
        f"{group}: {' '.join(row.name for row in ROWS if row.group == group)}" for group in groups
    )
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built = Path(__file__).resolve().parent.parent / "build" / "bin" / "tpcgpu"
    parser.add_argument("rows", nargs="*", metavar="ROWS", help="rows or groups, as listed below")
    parser.add_argument("--tpcgpu", type=Path, default=built, help="the command (build/bin/tpcgpu)")
    parser.add_argument("--backend", default="auto", help="for the rows that are not the CPU's")
    parser.add_argument("--work", type=Path, help="keep the inputs here, and use those that are")
    parser.add_argument(
        "--mapping",
        default=os.environ.get("O2_ROOT") or "made-up",
        help="the channel map of the raw pages ($O2_ROOT, or else made-up)",
    )
    parser.add_argument("--zstd", default="zstd", help="the program, if it is not on PATH")
    parser.add_argument("--runs", type=int, help="timed runs of every row (1 to 7, by its cost)")
    parser.add_argument("--json", type=Path, help="write the results to this file")
    parser.add_argument("--load", type=Path, nargs="+", help="take such files, and measure nothing")
    parser.add_argument("--plot", type=Path, help="draw this .svg or .png file; needs matplotlib")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(groups) - {row.name for row in ROWS}:
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}\n{listing}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    try:
        if arguments.load:
            results, complete = load(arguments.load), True
        else:
            with tempfile.TemporaryDirectory(prefix="tpcgpu-bench-") as temporary:
                results, complete = measure(arguments, arguments.work or Path(temporary))
        print(report.table(results["values"]))
        print("\n" + "; ".join(f"{key}: {name}" for key, name in results["devices"].items()))
        for key, summary in results.get("summaries", {}).items():
            if "compress_ms" in summary:
                print(f"{key}: compression took {report.figure(summary['compress_ms'])} ms")
            if "upload_ms" in summary:
                print(f"{key}: a plain upload took {report.figure(summary['upload_ms'])} ms")
        if arguments.plot:
            report.plot(results["values"], results["devices"], arguments.plot)
    except (CheckError, OSError, ValueError) as error:
        sys.exit(f"{error}")
    sys.exit(0 if complete else 1)


if __name__ == "__main__":
    main()
