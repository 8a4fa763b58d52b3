#!/usr/bin/env python3
"""Takes data that is not part of the project through the command, on one back end.

TPCGPU_TEST_DATA names a directory with any of raw/, clusterize/ and compress/, which hold O2's
results, mapping/, which holds ALICE's channel map, and external/, which holds other experiments'
samples and their convert.py.
"""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

SKIPPED = 77


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def convert_samples(external: Path, converted: Path) -> None:
    if converted.exists():
        return
    partial = converted.with_name(f"{converted.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    subprocess.run([sys.executable, external / "convert.py", partial], check=True)
    partial.rename(converted)


def run_cases(command: Path, backend: str, data: Path, converted: Path, work: Path) -> bool:
    import o2_results
    import other_experiments
    import raw_pages
    from comparison import Case, Comparison
    from harness import CheckError, Tpcgpu

    try:
        Tpcgpu(command, backend)("info")
    except CheckError as error:
        if backend != "cpu" and "is not usable" in str(error):
            skip(str(error))
        raise

    cases = o2_results.cases(data) | raw_pages.cases(data)
    if (data / "external").exists():
        convert_samples(data / "external", converted)
        cases |= other_experiments.cases(converted)
    if not cases:
        sys.exit(f"TPCGPU_TEST_DATA is {data}, which holds no cases")

    def passes(name: str, case: Case) -> bool:
        (work / name).mkdir(parents=True)
        try:
            passed, remark = True, case(Comparison(Tpcgpu(command, backend), work / name))
        except CheckError as error:
            passed, remark = False, str(error)
        print(f"{'ok    ' if passed else 'FAILED'} {name}: {remark}\n", end="", flush=True)
        return passed

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        results = list(threads.map(passes, cases, cases.values()))
    print(f"{sum(results)} of {len(results)} cases passed on {backend}")
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the path of tpcgpu")
    parser.add_argument("backend", help="whose bytes must also equal the CPU's")
    parser.add_argument("--converted", type=Path, help="keep convert.py's output here, or use it")
    arguments = parser.parse_args()
    data = os.environ.get("TPCGPU_TEST_DATA")
    if not data:
        skip("TPCGPU_TEST_DATA is not set")
    if not importlib.util.find_spec("numpy"):
        skip(f"{sys.executable} has no NumPy")
    with tempfile.TemporaryDirectory(prefix="tpcgpu-test-") as work:
        converted = arguments.converted or Path(work, "converted")
        passed = run_cases(arguments.command, arguments.backend, Path(data), converted, Path(work))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
