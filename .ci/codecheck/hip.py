"""The code objects in the HIP plugin: one for each translation unit and architecture."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .machine_code import Instruction, check_fusing, disassemble, report_estimates
from .report import ROOT, Kernel, Report, llvm, short_name

MAX_THREADS = 1024
MAX_SHARED_BYTES = 64 * 1024
MAX_STACK_BYTES = 1024  # a thread's; the runtime reserves as much for every lane of the card

# The cards have no division and no exact root: both are estimated, and refined by fusing. Those of
# 64-bit integers lose their place in the source, but are known by their factors 0 and 2^32.
FUSED = r"v_(?:pk_)?fma(?!.*(?:0x[4c]f800000|, 0,))"
EXPLICIT_FUSING = r"\w*fma|\w*sqrt|/|%"
REACH = 300  # instructions between two steps of a sequence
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


def is_refined(code: list[str], index: int) -> bool:
    """Whether an estimate is a step of one of the compiler's exact sequences."""
    mnemonic, *operands = re.split(r",? ", code[index])
    result, source = (re.escape(operand) for operand in operands[:2])
    before, after = code[max(index - REACH, 0) : index], code[index : index + REACH]
    if mnemonic.startswith("v_rcp"):
        of_floats = rf"v_div_scale\w* {source},"
        of_integers = rf"v_mul_f32\w* \w+, 0x5f7ffffc, {result}$"
        return any_match(of_floats, before) or any_match(of_integers, after)
    tries_float_below = rf"v_add\w*_u32\w* \w+, -1, {result}$"
    return mnemonic.startswith("v_sqrt") and any_match(tries_float_below, after)


def any_match(pattern: str, code: list[str]) -> bool:
    return any(re.match(pattern, instruction) for instruction in code)


def check_estimates(binary: Path, code: list[Instruction], report: Report) -> None:
    texts = [instruction.text for instruction in code]
    estimates = [index for index, text in enumerate(texts) if re.match(ESTIMATES, text)]
    report.counts["divisions and roots"] += len(estimates)
    report_estimates(binary, [code[i] for i in estimates if not is_refined(texts, i)], report)


def fused_outside_divisions(code: list[Instruction]) -> list[Instruction]:
    """A division that is moved out of a loop loses its place in the source. Each of its steps
    multiplies the scaled divisor, or the result of an earlier step."""
    fused, of_divisions = [], set[str]()
    for instruction in code:
        mnemonic, result, factor, *_ = [*re.split(r",? -?", instruction.text), "", ""]
        is_fused = bool(re.match(FUSED, instruction.text))
        if mnemonic.startswith("v_div_scale") or (is_fused and factor in of_divisions):
            of_divisions.add(result)
            continue
        of_divisions.discard(result)
        if is_fused:
            fused.append(instruction)
    return fused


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
            code = disassemble(binary)
            check_estimates(binary, code, report)
            check_fusing(binary, fused_outside_divisions(code), EXPLICIT_FUSING, report)
    if not report.kernels:
        report.faults.add("there are no code objects")
    return report
