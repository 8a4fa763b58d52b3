"""General-purpose compressors on a file. Each gives the size in bytes, after a round trip."""

import lzma
import re
import shutil
import subprocess
from pathlib import Path

from harness import CheckError, Summary, require


def zstd(program: str, path: Path) -> Summary:
    """Level 3, with zstd's own benchmark: one thread, in memory, and the best of its runs."""
    require(shutil.which(program), f"there is no program {program}; name it with --zstd")
    run = subprocess.run([program, "-b3", "-i2", "-q", path], capture_output=True, text=True)
    figures = re.search(r"^-3 +(\d+) \([\d.]+\) +([\d.]+) MB/s", run.stdout, re.MULTILINE)
    if run.returncode or not figures:
        raise CheckError(f"{program} failed: {run.stdout}{run.stderr}")
    return {"bytes": int(figures[1]), "compress_ms": path.stat().st_size / float(figures[2]) / 1000}


def xz(path: Path) -> Summary:
    """What `xz -6` writes on one thread."""
    data = path.read_bytes()
    packed = lzma.compress(data, preset=6)
    require(lzma.decompress(packed) == data, "xz gave other bytes back")
    return {"bytes": len(packed)}
