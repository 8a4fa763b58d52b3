"""Samples of sPHENIX, ProtoDUNE and CMS, as their convert.py writes them.

It lays the channels of the two TPCs out on ALICE's pad plane, 96 to a row from row 120 on.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import peers
from comparison import Case, Comparison
from harness import data_set_hash, require, stored_order_hash

FIRST_ROW, WIDTH = 120, 96
MARGIN = 12  # pads from a cut, beyond which a cluster cannot feel it
PAD_UNIT = 64


@dataclass(frozen=True)
class Tpc:
    o2_hash: str  # on ALICE's pad plane
    sectors: int
    pads_per_row: list[int]


TPCS = {
    "sphenix-tpc-sim": Tpc("ada23764440b0594", 8, [192] * 16),
    "protodune-vd": Tpc("aae63bf81f0469b2", 1, [476, 476, 584]),
}

CMS_BZ_KILOGAUSS, CMS_LAYERS, CMS_LAYER_X0 = 38, 16, 0.025
PIXEL_BARREL, STRIP_BARRELS = 1, (3, 5)
PIXEL_ERRORS_CM, STRIP_ERRORS_CM = (15e-4, 25e-4), (30e-4, 4.5)


def check_archives(clusters: Path, comparison: Comparison, *detector: str) -> str:
    """In both modes they must give the clusters back, and be smaller than xz makes these alone."""
    xz_bytes, sizes = peers.xz(clusters / "clusters.npy")["bytes"], []
    for mode in (1, 0):
        archive = comparison.run("compress", clusters, f"{mode}.tpc", *detector, find_tracks=mode)
        decoded = comparison.run("decompress", archive, f"{mode}.decoded")
        require(stored_order_hash(decoded) == data_set_hash(clusters), "the archive changed them")
        has_file = (decoded / "detector.json").exists()
        require(has_file == bool(detector), "only another detector than ALICE gets a file")
        sizes.append(archive.stat().st_size)
    remark = f"the archive has {sizes[0]} bytes, in fast mode {sizes[1]}, and xz's file {xz_bytes}"
    require(max(sizes) < xz_bytes, remark)
    return remark


def on_alice(tpc: Tpc, sample: Path, comparison: Comparison) -> str:
    clusters = comparison.run("clusterize", sample, "clusters")
    found = data_set_hash(clusters)
    require(found.startswith(tpc.o2_hash), f"the clusters' hash is {found[:16]}, not {tpc.o2_hash}")
    flat = comparison.run("compress", clusters, "flat.o2", "--format=o2")
    decoded = comparison.run("decompress", flat, "decoded", "--format=o2")
    require(data_set_hash(decoded) == found, "the round trip changed the clusters")
    archives = check_archives(clusters, comparison)
    return f"the hash is O2's {tpc.o2_hash}, also after a round trip; {archives}"


def by_channel(out: Path, first_channels: NDArray[Any]) -> set[tuple[int, ...]]:
    """Each cluster as its position along all channels of its sector, and its other values."""
    clusters, counts = np.load(out / "clusters.npy"), np.load(out / "cluster_counts.npy")
    sector, row = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    position = first_channels[row] * PAD_UNIT + clusters["pad"]
    rest = [clusters[name] for name in clusters.dtype.names if name != "pad"]
    return set(zip(*(column.tolist() for column in (position, sector, *rest)), strict=True))


def as_own_detector(tpc: Tpc, sample: Path, comparison: Comparison) -> str:
    """Away from where either layout cuts the channels, both must have the same clusters."""
    edges = np.cumsum([0, *tpc.pads_per_row])
    digits = np.load(sample / "digits.npy")
    channel = (digits["row"].astype(np.int64) - FIRST_ROW) * WIDTH + digits["pad"]
    digits["row"] = np.searchsorted(edges, channel, side="right") - 1
    digits["pad"] = channel - edges[digits["row"]]
    source = comparison.data_set("in", digits=digits)
    detector = comparison.detector({"sectors": tpc.sectors, "pads_per_row": tpc.pads_per_row})
    clusters = comparison.run("clusterize", source, "own", detector)
    own = by_channel(clusters, edges)
    total = len(own)

    # The noisy-pad filter passes over some of ALICE's pads unless it is told not to.
    mapped = by_channel(
        comparison.run("clusterize", sample, "mapped", noisy_all_pads=1),
        (np.arange(256) - FIRST_ROW) * WIDTH,
    )
    cuts = np.concatenate([edges, np.arange(0, edges[-1], WIDTH)]) * PAD_UNIT
    for some, others in ((own, mapped), (mapped, own)):
        inner = [c for c in some if np.abs(cuts - c[0]).min() > MARGIN * PAD_UNIT]
        require(len(inner) > total / 2, f"only {len(inner)} of {total} clusters lie away from cuts")
        for position, *rest in inner:
            rounded = ((position + step, *rest) in others for step in (-1, 0, 1))
            require(any(rounded), f"only one layout has the cluster {position, *rest}")
    archives = check_archives(clusters, comparison, detector)
    return f"{total} clusters with up to {max(tpc.pads_per_row)} pads a row; {archives}"


def cms_hits(recorded: NDArray[Any]) -> NDArray[Any]:
    """In the sensors' frames, whose y axis is the precisely measured direction."""
    fields = [(name, "f8") for name in ("alpha", "x", "y", "z")]
    hits = np.zeros(len(recorded), [*fields, ("cov", "f8", 3), ("layer", "i8")])
    (x, y, z), tangent = recorded["pos"].T.astype("f8"), recorded["tangent"].astype("f8")
    alpha = np.arctan2(-tangent[:, 0], tangent[:, 1])
    alpha += np.pi * (x * np.cos(alpha) + y * np.sin(alpha) < 0)
    hits["alpha"], hits["z"] = alpha % (2 * np.pi), z
    hits["x"] = x * np.cos(alpha) + y * np.sin(alpha)
    hits["y"] = y * np.cos(alpha) - x * np.sin(alpha)
    is_pixel = recorded["detid"] >> 25 & 7 == PIXEL_BARREL
    hits["cov"][:, ::2] = np.where(is_pixel[:, None], PIXEL_ERRORS_CM, STRIP_ERRORS_CM) ** 2
    return hits


def cms_tracks(sample: Path, comparison: Comparison) -> str:
    """Barrel tracks above 1 GeV/c. Each hit gets its own layer, in the order of flight."""
    recorded, theirs, offsets = (
        np.load(sample / f"{name}.npy") for name in ("hits", "tracks", "track_offsets")
    )
    part, is_stereo = recorded["detid"] >> 25 & 7, recorded["detid"] & 3 == 1
    usable = (part == PIXEL_BARREL) | np.isin(part, STRIP_BARRELS) & ~is_stereo
    lists = [
        own[usable[own]][:CMS_LAYERS] for own in np.split(np.arange(len(recorded)), offsets[1:-1])
    ]
    chosen = [i for i, own in enumerate(lists) if len(own) >= 6 and theirs["pt"][i] > 1]
    require(len(chosen) == 88, f"{len(chosen)} tracks were chosen, not 88")
    hits, roads = cms_hits(recorded), np.full((len(chosen), CMS_LAYERS), -1)
    for road, own in zip(roads, (lists[i] for i in chosen), strict=True):
        road[: len(own)], hits["layer"][own] = own, np.arange(len(own))

    detector = comparison.detector({"layers": CMS_LAYERS, "layer_thickness_x0": CMS_LAYER_X0})
    source = comparison.data_set("in", hits=hits, roads=roads)
    ours = np.load(
        comparison.run("fit-its", source, "out", detector, "--bz", CMS_BZ_KILOGAUSS) / "tracks.npy"
    )
    ok = ours["status"] == 0
    require(ok.sum() >= 80, f"only {ok.sum()} of 88 tracks are ok")
    q_pt, theirs = ours["par"][ok, 4], theirs[chosen][ok]
    require(np.all(np.sign(q_pt) == theirs["charge"]), "a charge is not CMS's")
    deviation = np.median(np.abs(1 / np.abs(q_pt) / theirs["pt"] - 1))
    require(deviation <= 0.03, f"pT is {deviation:.1%} from CMS's in the median")
    return (
        f"{ok.sum()} of 88 tracks ok, with CMS's charge and, in the median, pT to {deviation:.1%}"
    )


def cases(converted: Path) -> dict[str, Case]:
    found: dict[str, Case] = {"cms-tracker": partial(cms_tracks, converted / "cms-tracker")}
    for name, tpc in TPCS.items():
        found[f"{name}/on-alice"] = partial(on_alice, tpc, converted / name)
        found[f"{name}/own-detector"] = partial(as_own_detector, tpc, converted / name)
    return found
