"""The tests run on TPCGPU_BACKEND, and compare with the command that TPCGPU_COMMAND names."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import tpcgpu

SKIPPED = 77


def pytest_sessionstart() -> None:
    try:
        tpcgpu.Context()
    except tpcgpu.BackendError as error:
        pytest.exit(str(error), SKIPPED)


@pytest.fixture(scope="session")
def command() -> Callable[..., None]:
    def run(*arguments: object) -> None:
        line = [os.environ["TPCGPU_COMMAND"], *map(str, arguments), "--backend", "cpu"]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)

    return run


@pytest.fixture(scope="session")
def data_set(command: Callable[..., None], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The command's digits, clusters and tracks of a sector on each side, with labels."""
    path = tmp_path_factory.mktemp("data_set")
    command("simulate", "tpc", "small", path, "--sectors", "3,22", "--labels")
    command("clusterize", path, path)
    command("track", path, path)
    return path


@pytest.fixture
def module() -> tpcgpu.Detector:
    return tpcgpu.Detector(sectors=2, rows=4, pads_per_row=48)


@pytest.fixture
def module_digits(module: tpcgpu.Detector) -> tpcgpu.Digits:
    """Few enough for an emulator."""
    random = np.random.default_rng(8)
    cells = random.integers(5, 200, (2, 60, 4, 48)) * (random.random((2, 60, 4, 48)) < 0.2)
    return tpcgpu.Digits.from_dense(cells, axes=("sector", "time", "row", "pad"), detector=module)
