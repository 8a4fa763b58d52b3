"""Instructions, traced through the line tables to the operator or call that each came from."""

import json
import linecache
import re
from dataclasses import dataclass
from pathlib import Path

from .report import ROOT, Report, llvm


@dataclass(frozen=True)
class Place:
    file: Path
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file.relative_to(ROOT)}:{self.line}:{self.column}"

    def _split(self) -> tuple[str, str]:
        text = linecache.getline(str(self.file), self.line)
        return text[: self.column - 1], text[self.column - 1 :]

    def starts_with(self, pattern: str) -> bool:
        return bool(re.match(pattern, self._split()[1]))

    def is_negation(self) -> bool:
        return self.starts_with(r"-[\w(]")


@dataclass
class Instruction:
    address: str
    text: str


def our_place(frames: list[dict[str, str]]) -> Place | None:
    for frame in frames:
        file = Path(frame["FileName"]).resolve()
        if frame["FileName"] and file.is_relative_to(ROOT):
            place = Place(file, int(frame["Line"]), int(frame["Column"]))
            return place if place.line and place.column else None
    return None


def places(binary: Path, instructions: list[Instruction]) -> list[Place | None]:
    """The innermost in our own source, for each."""
    addresses = "".join(f"0x{instruction.address}\n" for instruction in instructions)
    answers = llvm("symbolizer", "--output-style=JSON", f"--obj={binary}", text=addresses)
    return [our_place(json.loads(answer)["Symbol"]) for answer in answers.splitlines()]


def disassemble(binary: Path) -> list[Instruction]:
    listing = llvm("objdump", "--disassemble", "--no-show-raw-insn", binary)
    address_first = r"^ *(?P<address>[0-9a-f]+):\s+(?P<text>.*)"
    address_last = r"^\t(?P<text>.*?) *// (?P<address>[0-9A-F]+):"
    pattern = address_last if "elf64-amdgpu" in listing else address_first
    found = re.finditer(pattern, listing, re.MULTILINE)
    return [Instruction(match["address"], match["text"]) for match in found]


def find(code: list[Instruction], pattern: str) -> list[Instruction]:
    return [instruction for instruction in code if re.match(pattern, instruction.text)]


def report_estimates(binary: Path, estimates: list[Instruction], report: Report) -> None:
    for estimate, place in zip(estimates, places(binary, estimates), strict=True):
        report.faults.add(f"{place}: {estimate.text.split()[0]} is not correctly rounded")


def check_fusing(binary: Path, fused: list[Instruction], sources: str, report: Report) -> None:
    """Each of the `fused` instructions must come from text that matches `sources`, or from a
    negation that was folded into it. One that the compiler made up comes from a + or a -."""
    if ".debug_line" not in llvm("readelf", "--sections", binary):
        report.faults.add("there are no line tables")
    for place in places(binary, fused):
        if place is None:
            report.counts["fused instructions with no place in our source"] += 1
        elif place.starts_with(sources) or place.is_negation():
            report.counts["fused instructions that the source asks for"] += 1
        else:
            report.faults.add(f"{place}: fused by the compiler")
