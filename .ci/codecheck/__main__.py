"""Usage: python3 -m codecheck PLUGIN...

The CPU and HIP plugins need line tables (-g1), and the CUDA plugin its PTX as text (--no-compress).
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cpu, cuda, hip

CHECKS = {"libtpcgpu_cpu": cpu.check, "libtpcgpu_cuda": cuda.check, "libtpcgpu_hip": hip.check}


def main(plugins: list[Path]) -> int:
    faults = 0
    with ThreadPoolExecutor() as threads:
        reports = list(threads.map(lambda plugin: CHECKS[plugin.stem](plugin), plugins))
    for plugin, report in zip(plugins, reports, strict=True):
        print(plugin, *report.lines(), sep="\n  ")
        faults += len(report.faults)
    return 1 if faults else 0


if len(sys.argv) < 2:
    sys.exit(__doc__)
sys.exit(main([Path(name) for name in sys.argv[1:]]))
