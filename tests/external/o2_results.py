"""Cases that hold an input and what ALICE O2 made of it."""

import io
import json
import lzma
import struct
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comparison import Case, Comparison
from harness import (
    LABELLED_CLUSTERS,
    canonical_hash,
    canonical_label_hash,
    data_set_hash,
    data_set_label_hash,
    require,
)

Arrays = dict[str, NDArray[Any]]

CLUSTERIZER_SETTINGS = {
    "cfQMaxCutoff": "peak_cut",
    "cfQTotCutoff": "total_cut",
    "cfQMaxCutoffSingleTime": "single_time_cut",
    "cfQMaxCutoffSinglePad": "single_pad_cut",
    "cfInnerThreshold": "inner_threshold",
    "cfMinSplitNum": "min_split",
    "cfNoiseSuppressionEpsilon": "dip_abs",
    "cfNoiseSuppressionEpsilonRelative": "dip_rel",
    "clustersShiftTimebinsClusterizer": "time_shift",
    "maxTimeBinAboveThresholdIn1000Bin": "noisy_per_1000",
    "maxConsecTimeBinAboveThreshold": "noisy_run",
    "noisyPadSaturationThreshold": "noisy_saturation",
    "noisyPadsQuickCheck": "noisy_first_only",
    "overrideClusterizerFragmentLen": "fragment_length",
    "continuousMaxTimeBin": "last_time_bin",
}

# In the order of the header's offsets.
# fmt: off
COLUMNS = (
    "qTotA", "qMaxA", "flagsA", "rowDiffA", "sliceLegDiffA", "padResA", "timeResA", "sigmaPadA",
    "sigmaTimeA", "qPtA", "rowA", "sliceA", "timeA", "padA", "qTotU", "qMaxU", "flagsU", "padDiffU",
    "timeDiffU", "sigmaPadU", "sigmaTimeU", "nTrackClusters", "nSliceRowClusters",
)
# fmt: on
PER_ATTACHED = ("qTotA", "qMaxA", "flagsA", "sigmaPadA", "sigmaTimeA")
PER_STEP = ("rowDiffA", "sliceLegDiffA", "padResA", "timeResA")
PER_TRACK = ("qPtA", "rowA", "sliceA", "timeA", "padA")
COUNTS, OFFSETS = struct.Struct("<5IB3xfi"), struct.Struct("<23QQ8x")


def load_arrays(folder: Path) -> Arrays:
    plain = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    return plain | {
        path.name.removesuffix(".npy.xz"): np.load(io.BytesIO(lzma.decompress(path.read_bytes())))
        for path in folder.glob("*.npy.xz")
    }


def clusterize(folder: Path, comparison: Comparison) -> str:
    arrays = load_arrays(folder)
    theirs = json.loads((folder / "settings.json").read_text())["o2_settings"]
    settings = {CLUSTERIZER_SETTINGS[name]: value for name, value in theirs.items()}
    source = comparison.data_set("in", **arrays)
    gain = ["--gain", source / "gain.npy"] if "gain" in arrays else []
    out = comparison.run("clusterize", source, "out", *gain, **settings)
    expected = canonical_hash(arrays["clusters"], arrays["cluster_counts"])
    require(data_set_hash(out) == expected, "the clusters are not O2's")
    if "cluster_labels" not in arrays:
        return f"{len(arrays['clusters'])} clusters are O2's"
    expected = canonical_label_hash(*(arrays[stem] for stem in LABELLED_CLUSTERS))
    require(data_set_label_hash(out) == expected, "the labels are not O2's")
    return f"{len(arrays['clusters'])} clusters and {len(arrays['cluster_labels'])} labels are O2's"


def write_flat(columns: Arrays, o2: dict[str, Any]) -> bytes:
    """With the columns in another order and alignment than our compressor's."""
    sizes = [
        columns[name].size for name in ("qPtA", "qTotA", "qTotU", "rowDiffA", "nSliceRowClusters")
    ]
    start, body, offsets = COUNTS.size + OFFSETS.size, b"", []
    for name in COLUMNS:
        body += b"\xaa" * (-(start + len(body)) % 16)
        offsets.append(start + len(body))
        body += columns[name].tobytes()
    header = COUNTS.pack(
        *sizes, o2["compressionTypeMask"], o2["solenoidBz"], o2["continuousMaxTimeBin"]
    )
    return header + OFFSETS.pack(*offsets, start + len(body)) + body


def read_flat(flat: bytes, like: Arrays) -> Arrays:
    return {
        name: np.frombuffer(flat, like[name].dtype, like[name].size, offset)
        for name, offset in zip(COLUMNS, OFFSETS.unpack_from(flat, COUNTS.size), strict=False)
    }


def stored_tracks(columns: Arrays) -> Counter[tuple[bytes, ...]]:
    lengths = columns["nTrackClusters"].astype(np.int64)
    groups = ((PER_ATTACHED, lengths), (PER_STEP, lengths - 1), (PER_TRACK, np.ones_like(lengths)))
    parts = [
        np.split(columns[name], np.cumsum(sizes)[:-1]) for names, sizes in groups for name in names
    ]
    return Counter(tuple(part.tobytes() for part in track) for track in zip(*parts, strict=True))


def compress(folder: Path, comparison: Comparison) -> str:
    """Equal tracks and equal decoded clusters imply equal unattached clusters in every row."""
    record = json.loads((folder / "settings.json").read_text())
    o2, columns = record["o2_settings"], load_arrays(folder)
    mask = o2["compressionTypeMask"]
    ours = comparison.run(
        "compress",
        comparison.data_set("in", **load_arrays(folder.parent)),
        "ours.o2",
        "--format=o2",
        charge_bits=o2["sigBitsCharge"] * (mask & 1),
        width_bits=o2["sigBitsWidth"] * (mask & 1),
        differences=mask >> 1 & 1,
        track_model=mask >> 2 & 1,
        reject=o2["rejectionStrategy"],
        reject_q_pt=o2["rejectQPtB5"],
        sort_order=o2["compressionSortOrder"],
        bz_kilogauss=o2["solenoidBz"],
        last_time_bin=o2["continuousMaxTimeBin"],
    )
    theirs = comparison.work / "theirs.o2"
    theirs.write_bytes(write_flat(columns, o2))
    headers = [COUNTS.unpack_from(flat.read_bytes()) for flat in (ours, theirs)]
    require(headers[0] == headers[1], f"the header is {headers[0]}, and O2's {headers[1]}")
    same = stored_tracks(read_flat(ours.read_bytes(), columns)) == stored_tracks(columns)
    require(same, "the stored tracks are not O2's")

    expected = f"{record['decoded_clusters_sha256']} {record['decoded_cluster_counts_sha256']}"
    for flat in (ours, theirs):
        decoded = comparison.run("decompress", flat, flat.stem, "--format=o2")
        require(data_set_hash(decoded) == expected, f"{flat.name} does not decode to O2's clusters")
    return f"{record['n_tracks']} tracks are O2's, and both encodings decode to O2's clusters"


def cases(data: Path) -> dict[str, Case]:
    return {
        str(path.parent.relative_to(data)): partial(case, path.parent)
        for case, pattern in ((clusterize, "clusterize/*"), (compress, "compress/*/*"))
        for path in sorted(data.glob(f"{pattern}/settings.json"))
    }
