"""What a check has found, and the programs that it asks."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def llvm(tool: str, *arguments: str | Path, text: str = "") -> str:
    return run(f"llvm-{tool}-15", *arguments, text=text)


@cache
def short_name(symbol: str) -> str:
    name = llvm("cxxfilt", symbol).strip()
    name = re.sub(r"^void |\(anonymous namespace\)::|gpu::", "", name)
    return name.partition("(gpu::")[0].rpartition("(")[0] or name


@dataclass
class Kernel:
    architecture: str
    symbol: str
    threads: int
    registers: int
    spills: int
    stack_bytes: int

    def is_ours(self) -> bool:
        return not re.match(r"_ZN(3cub|7rocprim)", self.symbol)

    def row(self) -> str:
        figures = (self.threads, self.registers, self.spills, self.stack_bytes)
        return table_row(self.architecture, *map(str, figures), short_name(self.symbol))


def table_row(*cells: str) -> str:
    return "{:8} {:>7} {:>9} {:>7} {:>11}  {}".format(*cells)


@dataclass
class Report:
    kernels: list[Kernel] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    faults: set[str] = field(default_factory=set)

    def lines(self) -> list[str]:
        rows = sorted(kernel.row() for kernel in self.kernels if kernel.is_ours())
        if rows:
            rows.insert(
                0, table_row("", "threads", "registers", "spilled", "stack bytes", "kernel")
            )
        rows.append(", ".join(f"{count} {what}" for what, count in sorted(self.counts.items())))
        return rows + [f"FAULT: {fault}" for fault in sorted(self.faults)]
