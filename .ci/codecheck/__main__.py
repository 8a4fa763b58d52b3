"""Usage: python3 -m codecheck PLUGIN...

The CPU and HIP plugins need line tables (-g1), and the CUDA plugin its PTX as text (--no-compress).
"""

import sys
from pathlib import Path

from . import cpu, cuda, hip

CHECKS = {"libtpcgpu_cpu": cpu.check, "libtpcgpu_cuda": cuda.check, "libtpcgpu_hip": hip.check}


def main(plugins: list[Path]) -> int:
    faults = 0
    for plugin in plugins:
        report = CHECKS[plugin.stem](plugin)
        print(plugin, *report.lines(), sep="\n  ")
        faults += len(report.faults)
    return 1 if faults else 0


if len(sys.argv) < 2:
    sys.exit(__doc__)
sys.exit(main([Path(name) for name in sys.argv[1:]]))
