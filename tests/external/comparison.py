"""What a case works with."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Tpcgpu, require


def contents(path: Path) -> list[bytes]:
    return [file.read_bytes() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


@dataclass(frozen=True)
class Comparison:
    tpcgpu: Tpcgpu
    work: Path

    def run(self, step: str, source: Path, name: str, *options: object, **settings: object) -> Path:
        """Runs a step on the back end and on one CPU thread, and gives the output of both."""
        out, reference = self.work / name, self.work / f"{name}.reference"
        line = [*options, *(f"--set={key}={value}" for key, value in settings.items())]
        self.tpcgpu(step, source, out, *line)
        replace(self.tpcgpu, backend="cpu", threads=1)(step, source, reference, *line)
        require(contents(out) == contents(reference), f"{step} gave other bytes than on the CPU")
        return out

    def data_set(self, name: str, **arrays: NDArray[Any]) -> Path:
        (self.work / name).mkdir()
        for stem, array in arrays.items():
            np.save(self.work / name / f"{stem}.npy", array)
        return self.work / name

    def detector(self, description: Mapping[str, object]) -> str:
        """Gives the option that names it."""
        path = self.work / "detector.json"
        path.write_text(json.dumps(description))
        return f"--detector={path}"


# Raises CheckError, or says what it found.
Case = Callable[[Comparison], str]
