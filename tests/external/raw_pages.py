"""Cases with raw pages from O2's encoder, and with ALICE's channel map."""

import lzma
from functools import partial
from pathlib import Path

import numpy as np

from comparison import Case, Comparison, contents
from harness import DIGIT, canonical_hash, data_set_hash, require
from o2_results import load_arrays

UNWIRED = 255


def pages(data: Path, version: int, comparison: Comparison) -> str:
    arrays = load_arrays(data / "raw") | load_arrays(data / "raw" / f"v{version}")
    mapping = ["--mapping", data / "mapping" / "channel_map.npy"] if version > 2 else []
    digits = arrays["digits"].copy()
    if version == 1:
        digits["charge"] = np.minimum(np.floor(digits["charge"] + 0.5), 1023)

    theirs = comparison.data_set("theirs", zs_pages=arrays["zs_pages"])
    plain = comparison.work / "plain.raw"
    arrays["zs_pages"].tofile(plain)
    given = comparison.data_set("digits", digits=arrays["digits"])
    ours = comparison.run("encode", given, "ours", f"--page-version={version}", *mapping)

    expected = canonical_hash(arrays["clusters"], arrays["cluster_counts"])
    for source in (theirs, plain, ours):
        out = comparison.run("decode", source, f"{source.stem}-digits", *mapping)
        same = np.load(out / "digits.npy").tobytes() == digits.tobytes()
        require(same, f"{source.name} does not decode to the digits")
        out = comparison.run("clusterize", source, f"{source.stem}-clusters", *mapping)
        require(data_set_hash(out) == expected, f"the clusters of {source.name} are not O2's")
    return f"{len(digits)} digits and {len(arrays['clusters'])} clusters are O2's"


def tables(folder: Path, comparison: Comparison) -> str:
    """Every pad has its own pair of charges, so equal pages mean equal maps."""
    unpacked = comparison.work / "o2" / "share" / "Detectors" / "TPC" / "files"
    unpacked.mkdir(parents=True)
    for path in folder.glob("TABLE-*.txt*"):
        text = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (unpacked / path.name.removesuffix(".xz")).write_bytes(text)

    cells = np.load(folder / "channel_map.npy").reshape(-1, 2)
    cells = cells[cells[:, 0] != UNWIRED]
    digits = np.zeros((2, len(cells)), DIGIT)
    digits["time"] = [[0], [1]]
    digits["row"], digits["pad"] = cells.T
    digits["charge"] = cells.T
    source = comparison.data_set("in", digits=digits.ravel())
    of_array = comparison.run("encode", source, "array", "--mapping", folder / "channel_map.npy")
    of_tables = comparison.run("encode", source, "tables", "--mapping", comparison.work / "o2")
    require(contents(of_tables) == contents(of_array), "the tables give another map")
    return f"the tables give the same {len(cells)} channels"


def cases(data: Path) -> dict[str, Case]:
    has_map = (data / "mapping" / "channel_map.npy").exists()
    found: dict[str, Case] = {
        f"raw/v{version}": partial(pages, data, version)
        for version in ((1, 2, 3, 4) if has_map else (1, 2))
        if (data / "raw" / f"v{version}").exists()
    }
    if has_map and any((data / "mapping").glob("TABLE-*")):
        found["mapping"] = partial(tables, data / "mapping")
    return found
