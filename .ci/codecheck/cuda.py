"""The PTX in the CUDA plugin. Its instructions say how they round, and the assembler obeys."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from .report import Kernel, Report, run


def check_arithmetic(ptx: str, report: Report) -> None:
    pattern = r"\b(\w+)((?:\.\w+)*)\.f(?:32|64)\s"
    for match in re.finditer(pattern, ptx):
        instruction, operation, modifiers = match[0].strip(), match[1], match[2].split(".")
        if "ftz" in modifiers:
            report.faults.add(f"{instruction} flushes subnormals to zero")
        if "approx" in modifiers or "full" in modifiers:
            report.faults.add(f"{instruction} is not correctly rounded")
        elif operation in ("div", "rcp", "sqrt"):
            report.counts["divisions and roots"] += 1
        # Only a rounding mode keeps an instruction from being fused.
        if operation in ("add", "sub", "mul") and "rn" not in modifiers:
            report.faults.add(f"{instruction} may be fused by the compiler")
        if operation in ("atom", "red"):
            report.faults.add(f"{instruction} rounds in the order of arrival")


def figure(pattern: str, text: str) -> int:
    match = re.search(pattern, text)
    return int(match[1]) if match else 0


def list_kernels(ptx: str, report: Report) -> None:
    """The assembler itself refuses a kernel that exceeds a limit."""
    architecture = f"sm_{figure(r'.target sm_([0-9]+)', ptx)}"
    with TemporaryDirectory() as folder:
        source = Path(folder, "module.ptx")
        source.write_text(ptx)
        log = run("ptxas", "-v", "-arch", architecture, source, "-o", Path(folder, "module.cubin"))
    for part in log.split("Compiling entry function '")[1:]:
        symbol = part.partition("'")[0]
        kernel = Kernel(
            architecture,
            symbol,
            threads=figure(rf"\.entry {re.escape(symbol)}\([^{{]*\.maxntid (\d+)", ptx),
            registers=figure(r"Used (\d+) registers", part),
            spills=figure(r"(\d+) bytes spill stores", part) // 4,
            stack_bytes=figure(r"(\d+) bytes stack frame", part),
        )
        report.kernels.append(kernel)
        report.counts["kernels"] += 1


def check(plugin: Path) -> Report:
    report = Report()
    for module in re.findall(rb"\.version \d+\.\d+\s+\.target [^\0]*", plugin.read_bytes()):
        check_arithmetic(module.decode(), report)
        list_kernels(module.decode(), report)
    if not report.kernels:
        report.faults.add("there is no PTX as text")
    return report
