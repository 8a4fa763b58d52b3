"""Rates TPC tracks against the generator's truth. docs/rating.md defines the terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Summary, require

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Reals = NDArray[np.float64]

MIN_HITS, FINDABLE_CLUSTERS, LONG_TRACK_HITS = 20, 70, 120
HIT_REJECTED = 0x60
CURVATURE_PER_Q_PT = -5.00668 * 0.000299792458  # per cm, in the generator's field
MAX_ENTRY_DISTANCE_CM, MIN_PULL_PT = 5, 0.2
PULLS = {"y": 0, "sin_phi": 5, "tan_lambda": 9, "q_pt": 14}  # the places of their variances
COLLISION_SHIFT = np.uint64(31)


@dataclass(frozen=True)
class Matching:
    particles: NDArray[Any]
    entries: NDArray[Any] | None  # per particle
    findable: Mask  # per particle
    matches: Indices  # per particle: how many tracks match it
    tracks: NDArray[Any]
    hits: Indices  # per track: those that count
    particle: Indices  # per track: the one that it matches, or -1
    clusters: int
    clusters_on_tracks: int

    @property
    def pt(self) -> Reals:
        momentum = self.particles["momentum"].astype(np.float64)
        return np.hypot(momentum[:, 0], momentum[:, 1])

    @property
    def primary(self) -> Mask:
        return self.particles["primary"].astype(np.bool_)


def expand(first: NDArray[Any], lengths: NDArray[Any]) -> tuple[Indices, Indices]:
    """Every index of the ranges, and the number of the range that it is in."""
    sizes = lengths.astype(np.int64)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owner)) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes), owner


def particle_indices(labels: NDArray[Any], known: NDArray[Any]) -> Indices:
    """The particles of a collision are numbered without gaps, which spares a search."""
    collisions = np.arange((known.max(initial=0) >> COLLISION_SHIFT) + 1, dtype=np.uint64)
    shifts = np.searchsorted(known, collisions << COLLISION_SHIFT) - (
        collisions << COLLISION_SHIFT
    ).view(np.int64)
    index: Indices = labels.view(np.int64) + shifts.take(
        (labels >> COLLISION_SHIFT).view(np.int64), mode="clip"
    )
    require(
        np.array_equal(known.take(index, mode="clip"), labels),
        "the clusters have labels that particles.npy lacks",
    )
    return index


def counted_hits(tracks: NDArray[Any], hits: NDArray[Any]) -> tuple[Indices, Indices]:
    """Their clusters and their tracks."""
    hit, track = expand(tracks["first_hit"], tracks["n_hits"] * (tracks["ok"] != 0))
    kept = hits["state"][hit] & HIT_REJECTED == 0
    return hits["cluster"][hit[kept]].astype(np.int64), track[kept]


def matched_particles(track: Indices, particle: Indices, hits: Indices) -> Indices:
    """From a track and a particle for each label of a hit. The particle with most hits wins."""
    pairs, shared = np.unique(track << 32 | particle, return_counts=True)
    needed = hits[pairs >> 32]
    enough = (10 * shared >= 9 * needed) & (needed >= MIN_HITS)
    best_first = pairs[enough][np.argsort(-shared[enough], kind="stable")]
    matched_tracks, best = np.unique(best_first >> 32, return_index=True)
    matched = np.full(len(hits), -1)
    matched[matched_tracks] = best_first[best] & 0xFFFFFFFF
    return matched


def match(frame: Path, tracked: Path) -> Matching:
    """`frame` has the particles and the clusters' labels, and `tracked` the tracks."""
    particles, tracks = np.load(frame / "particles.npy"), np.load(tracked / "tracks.npy")
    offsets = np.load(frame / "cluster_label_offsets.npy").astype(np.int64)
    labelled = particle_indices(np.load(frame / "cluster_labels.npy"), particles["label"])
    cluster, track = counted_hits(tracks, np.load(tracked / "track_hits.npy"))
    clusters = len(offsets) - 1
    require(cluster.max(initial=-1) < clusters, "the tracks are those of other clusters")

    label, hit = expand(offsets[cluster], np.diff(offsets)[cluster])
    hits = np.bincount(track, minlength=len(tracks))
    particle = matched_particles(track[hit], labelled[label], hits)
    entries = frame / "particle_entries.npy"
    return Matching(
        particles,
        np.load(entries) if entries.exists() else None,
        np.bincount(labelled, minlength=len(particles)) >= FINDABLE_CLUSTERS,
        np.bincount(particle[particle >= 0], minlength=len(particles)),
        tracks,
        hits,
        particle,
        clusters,
        int(np.count_nonzero(np.bincount(cluster))),
    )


def long_primary_tracks(matching: Matching) -> Indices:
    matched = np.flatnonzero((matching.particle >= 0) & (matching.hits >= LONG_TRACK_HITS))
    return matched[matching.primary[matching.particle[matched]]]


def q_pt_errors(matching: Matching) -> tuple[Reals, Reals]:
    """The pT of long primary tracks, and their relative errors, against the vertex's values."""
    chosen = long_primary_tracks(matching)
    particle = matching.particle[chosen]
    pt = matching.pt[particle]
    return pt, matching.tracks["q_pt"][chosen] * pt * matching.particles["charge"][particle] - 1


def true_states(
    entries: NDArray[Any], charge: NDArray[Any], tracks: NDArray[Any]
) -> tuple[dict[str, Reals], Mask]:
    """The entries, carried on helices to the tracks' planes; and whether the way is short."""
    turn = np.exp(1j * (entries["alpha"].astype(np.float64) - tracks["alpha"]))
    place, momentum = (
        turn * (entries[name][:, 0] + 1j * entries[name][:, 1]) for name in ("position", "momentum")
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        pt, step = np.abs(momentum), tracks["x"] - place.real
        sine, cosine = momentum.imag / pt, momentum.real / pt
        new_sine = sine - CURVATURE_PER_Q_PT * charge / pt * step
        y = place.imag + step * (sine + new_sine) / (cosine + np.sqrt(1 - new_sine**2))
        near = (cosine > 0) & (np.hypot(step, y - place.imag) < MAX_ENTRY_DISTANCE_CM)
        slope = entries["momentum"][:, 2] / pt
        return {"y": y, "sin_phi": new_sine, "tan_lambda": slope, "q_pt": charge / pt}, near


def pulls(matching: Matching) -> tuple[Reals, dict[str, Reals]]:
    """The pT and the pulls of the primary tracks that start where their particles enter."""
    if matching.entries is None:
        return np.empty(0), {name: np.empty(0) for name in PULLS}
    chosen = np.flatnonzero(matching.particle >= 0)
    chosen = chosen[(matching.findable & matching.primary)[matching.particle[chosen]]]
    particle, tracks = matching.particle[chosen], matching.tracks[chosen]
    truth, near = true_states(
        matching.entries[particle], matching.particles["charge"][particle], tracks
    )
    near &= matching.matches[particle] == 1  # a looper's further turns pass the same place
    return matching.pt[particle][near], {
        name: (tracks[name] - truth[name])[near] / np.sqrt(tracks["cov"][near, variance])
        for name, variance in PULLS.items()
    }


def width(values: Reals) -> float | None:
    """Half of the central 68 %."""
    return float(np.ptp(np.percentile(values, [15.865, 84.135])) / 2) if len(values) else None


def median(values: Reals) -> float | None:
    return float(np.median(values)) if len(values) else None


def share(part: Mask, whole: Mask) -> float | None:
    return float(part[whole].mean()) if whole.any() else None


def rate(matching: Matching) -> Summary:
    """Shares are fractions of 1. A figure of an empty sample is None."""
    pt, primary, found = matching.pt, matching.primary, matching.matches > 0
    rated = matching.hits >= MIN_HITS
    figures: Summary = {
        "clusters": matching.clusters,
        "tracks": int(rated.sum()),
        "clusters_on_tracks": matching.clusters_on_tracks / max(matching.clusters, 1),
        "fakes": share(matching.particle < 0, rated),
    }
    classes = {
        "primaries": primary & (pt > 0.2),
        "soft_primaries": primary & (pt > 0.1) & (pt <= 0.2),
        "secondaries": ~primary & (pt > 0.1),
    }
    for name, members in classes.items():
        findable = members & matching.findable
        figures[f"{name}_findable"] = int(findable.sum())
        figures[f"{name}_efficiency"] = share(found, findable)
        figures[f"{name}_clones"] = share(matching.matches > 1, findable & found)

    track_pt, errors = q_pt_errors(matching)
    errors = errors[(track_pt > 0.5) & (track_pt < 2)]
    figures |= {"q_pt_resolution": width(errors), "q_pt_bias": median(errors)}

    track_pt, all_pulls = pulls(matching)
    figures["pull_tracks"] = int((track_pt > MIN_PULL_PT).sum())
    for name, values in all_pulls.items():
        figures[f"{name}_pull_width"] = width(values[track_pt > MIN_PULL_PT])
        figures[f"{name}_pull_median"] = median(values[track_pt > MIN_PULL_PT])
    return figures
