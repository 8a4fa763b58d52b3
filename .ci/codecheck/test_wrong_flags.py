"""Each check passes the right flags and fails a wrong one."""

import unittest
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from . import cpu, cuda, hip
from .report import Report, run

SAMPLE = Path(__file__).with_name("sample.c")
FUSES, ROUNDS, FLUSHES = "fused by the compiler", "not correctly rounded", "flushes subnormals"


class WrongFlags(unittest.TestCase):
    def expect(self, check: Callable[[Path], Report], command: str, cases: dict[str, str]) -> None:
        for flags, fault in {"": "", **cases}.items():
            with self.subTest(flags), TemporaryDirectory() as folder:
                binary = Path(folder, "sample")
                run(*command.split(), *flags.split(), SAMPLE, "-o", binary)
                found = "\n".join(check(binary).faults)
                if fault:
                    self.assertIn(fault, found)
                else:
                    self.assertEqual(found, "")

    def test_x86(self) -> None:
        self.expect(
            cpu.check,
            "gcc -shared -O2 -g1 -mfma -fno-math-errno -ffp-contract=off",
            {
                "-ffp-contract=fast": FUSES,
                "-ffast-math -mrecip": ROUNDS,
                "-ffast-math": FLUSHES,
                "-g0": "no line tables",
            },
        )

    def test_arm(self) -> None:
        self.expect(
            cpu.check,
            "aarch64-linux-gnu-gcc -shared -O2 -g1 -fno-math-errno -ffp-contract=off",
            {"-ffp-contract=fast": FUSES, "-ffast-math -mlow-precision-div": ROUNDS},
        )

    def test_cuda(self) -> None:
        self.expect(
            cuda.check,
            "nvcc -x cu -c -arch=sm_90 --no-compress --fmad=false",
            {
                "--fmad=true": FUSES,
                "--prec-div=false": ROUNDS,
                "--prec-sqrt=false": ROUNDS,
                "--ftz=true": FLUSHES,
            },
        )

    def test_hip(self) -> None:
        self.expect(
            hip.check,
            "hipcc -x hip -c -O3 -g1 --offload-arch=gfx906 -ffp-contract=off",
            {
                "-ffp-contract=fast": FUSES,
                "-fno-hip-fp32-correctly-rounded-divide-sqrt": ROUNDS,
                "-fapprox-func -freciprocal-math": "v_rcp_f32",
                "-fgpu-flush-denormals-to-zero": FLUSHES,
                "-DARRAY_IN=__shared__": "shared bytes exceed",
                "-DARRAY_IN=": "stack bytes exceed",
            },
        )
