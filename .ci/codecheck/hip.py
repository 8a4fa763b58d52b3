"""The code objects in the HIP plugin: one for each source file and architecture."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .machine_code import Place, check_fusing, find
from .report import ROOT, Kernel, Report, llvm, short_name

MAX_THREADS = 1024
MAX_SHARED_BYTES = 64 * 1024
MAX_STACK_BYTES = 1024  # a thread's; the runtime reserves as much for every lane of the card

FUSED = r"v_(?:pk_)?(?:fma|mad|mac)\w*_f(?:32|64)"
# The cards have no division, of integers either, and no exact root: both are refined by fusing.
EXPLICIT_FUSING = r"\w*fma|\w*sqrt|/|%"
ESTIMATES = r"v_(?:rcp|sqrt|rsq|exp|log|sin|cos)_f(?:32|64)"


def code_objects(plugin: bytes) -> Iterator[tuple[str, bytes]]:
    for bundle in re.finditer(rb"__CLANG_OFFLOAD_BUNDLE__", plugin):
        (entries,) = struct.unpack_from("<Q", plugin, bundle.end())
        position = bundle.end() + 8
        for _ in range(entries):
            offset, size, name_bytes = struct.unpack_from("<3Q", plugin, position)
            position += 24 + name_bytes
            target = plugin[position - name_bytes : position].decode()
            if "amdgcn" in target:
                start = bundle.start() + offset
                yield target.rpartition("--")[2], plugin[start : start + size]


def dynamic_shared_bytes() -> int:
    """The most that shared<T>() and a launch let one of our kernels have."""
    tuning = (ROOT / "backends/hip/tuning.h").read_text()
    (reserved,) = re.findall(r"max_shared_bytes = 64 \* 1024 - (\d+);", tuning)
    return MAX_SHARED_BYTES - int(reserved)


def check_limits(binary: Path, architecture: str, report: Report) -> None:
    for entry in re.split(r"\n  - ", llvm("readelf", "--notes", binary))[1:]:
        values = dict(re.findall(r"^(?:    )?\.(\w+): +(\S+)$", entry, re.MULTILINE))
        if "symbol" not in values:
            continue
        kernel = Kernel(
            architecture,
            values["name"],
            threads=int(values["max_flat_workgroup_size"]),
            registers=int(values["vgpr_count"]),
            spills=int(values["vgpr_spill_count"]),
            stack_bytes=int(values["private_segment_fixed_size"]),
        )
        report.kernels.append(kernel)
        report.counts["kernels"] += 1
        shared_bytes = int(values["group_segment_fixed_size"])
        if kernel.is_ours():
            shared_bytes += dynamic_shared_bytes()
        for what, amount, limit in (
            ("threads", kernel.threads, MAX_THREADS),
            ("shared bytes", shared_bytes, MAX_SHARED_BYTES),
            ("stack bytes", kernel.stack_bytes, MAX_STACK_BYTES),
        ):
            if amount > limit:
                name = short_name(kernel.symbol)
                report.faults.add(f"{name} on {architecture}: {amount} {what} exceed {limit}")


def check_modes(binary: Path, report: Report) -> None:
    """A kernel's descriptor sets the floating-point mode that its waves start in."""
    image = binary.read_bytes()
    for address, symbol in re.findall(r"^(\w+) . (\S+)\.kd$", llvm("nm", binary), re.MULTILINE):
        (resources,) = struct.unpack_from("<I", image, int(address, 16) + 48)
        rounding, subnormals = resources >> 12 & 0xF, resources >> 16 & 0xF
        if rounding != 0:
            report.faults.add(f"{short_name(symbol)} does not round to nearest")
        if subnormals != 0xF:
            report.faults.add(f"{short_name(symbol)} flushes subnormals to zero")


def is_refined(estimate: str, others: list[str]) -> bool:
    """Whether the instructions from the same operator or call make an estimate exact."""
    if estimate.startswith("v_rcp"):
        return any(re.match("v_div_fixup|v_mul_hi_u32|v_mad_u64", name) for name in others)
    return bool(re.match("v_sqrt|v_rsq", estimate)) and any(re.match(FUSED, n) for n in others)


def check_estimates(binary: Path, report: Report) -> None:
    by_place: defaultdict[Place | None, list[str]] = defaultdict(list)
    for instruction in find(binary, f"{ESTIMATES}|{FUSED}|v_div_fixup|v_mul_hi_u32|v_mad_u64"):
        by_place[instruction.place].append(instruction.mnemonic)
    by_place.pop(None, None)
    for place, mnemonics in by_place.items():
        for estimate in filter(re.compile(ESTIMATES).match, mnemonics):
            report.counts["divisions and roots"] += 1
            if not is_refined(estimate, mnemonics):
                report.faults.add(f"{place}: {estimate} is not correctly rounded")


def check(plugin: Path) -> Report:
    report = Report()
    with TemporaryDirectory() as folder:
        binary = Path(folder, "code_object")
        for architecture, image in code_objects(plugin.read_bytes()):
            binary.write_bytes(image)
            known = len(report.kernels)
            check_limits(binary, architecture, report)
            if len(report.kernels) == known:
                continue
            check_modes(binary, report)
            check_estimates(binary, report)
            check_fusing(binary, FUSED, EXPLICIT_FUSING, report)
    if not report.kernels:
        report.faults.add("there are no code objects")
    return report
