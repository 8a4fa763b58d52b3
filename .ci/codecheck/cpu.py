"""The CPU plugin, for x86-64 or 64-bit Arm."""

import re
from pathlib import Path

from .machine_code import check_fusing, disassemble, find, report_estimates
from .report import Report, llvm

FUSED = r"vfn?m(?:add|sub)|fn?m(?:add|sub|la|ls)|fcmla"
EXPLICIT_FUSING = r"(= )?\w*f(ma|n?madd|n?msub)"  # a vectorised call counts as its assignment
ESTIMATES = r"v?rcp|v?rsqrt|frecp|frsqrt"
# Their last bit depends on the C library.
LIBM = r"\bU ((?:a?(?:sin|cos|tan)h?|sincos|atan2|exp2?|log2?|log10|pow|cbrt|hypot)f)\b"


def check(plugin: Path) -> Report:
    report = Report()
    code = disassemble(plugin)
    check_fusing(plugin, find(code, FUSED), EXPLICIT_FUSING, report)
    report_estimates(plugin, find(code, ESTIMATES), report)
    report.counts["divisions and roots"] = len(find(code, r"v?(?:div|sqrt)[ps][sd]|fdiv|fsqrt"))

    symbols = llvm("nm", plugin)
    if "set_fast_math" in symbols:
        report.faults.add("loading it flushes subnormals to zero")
    for name in re.findall(LIBM, symbols):
        report.faults.add(f"{name} is not correctly rounded")
    return report
