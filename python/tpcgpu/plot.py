"""Pictures of digits, clusters, tracks and archives. They need the extra `plot`.

Each draws on the matplotlib axes `ax`, or in a new figure, and returns the axes.
"""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.collections import EllipseCollection, LineCollection
    from matplotlib.colors import LogNorm
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
except ModuleNotFoundError as error:
    error.add_note("tpcgpu.plot needs its extra: pip install 'tpcgpu[plot]'")
    raise

from ._archive import Archive
from ._arguments import expect
from ._clusters import Clusters
from ._detector import Detector
from ._digits import Digits
from ._errors import ArgumentError
from ._settings import settings_of
from ._tracks import Tracks

__all__ = ["bits", "event", "row"]

_DEFAULT_TIME_BINS = 60
_SPLIT = 3  # the flags of a cluster that shares its charge
_UNUSED_HIT = 0xE0  # the states of a hit that was rejected, or not fitted
_MOST_DOTS = 300_000


def row(
    digits: object,
    clusters: Clusters | None = None,
    *,
    sector: int,
    row: int,
    time: tuple[int, int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The charges of one pad row, with each cluster's centre and widths.

    `digits` is Digits, or what they take. `time` is the first time bin and the one after the last;
    by default the busiest 60 are shown.
    """
    frame = digits if isinstance(digits, Digits) else Digits(digits)
    tpc = frame.detector or (Detector() if clusters is None else clusters.detector)
    if not (0 <= sector < tpc.sectors and 0 <= row < tpc.rows):
        raise ArgumentError(f"there is no row {row} of sector {sector} in {tpc}")
    cells = np.asarray(frame.records)
    cells = cells[(cells["sector"] == sector) & (cells["row"] == row)]
    first, end = time or _busiest_window(cells["time"])
    if not 0 <= first < end:
        raise ArgumentError(f"time is {time}, which holds no time bin")
    cells = cells[(cells["time"] >= first) & (cells["time"] < end)]
    pads = max(int(tpc.pads_per_row[row]), int(cells["pad"].max(initial=0)) + 1)
    image = np.zeros((pads, end - first), "f4")
    image[cells["pad"], cells["time"] - first] = cells["charge"]

    ax = _axes(ax, 7, 4)
    shown = ax.imshow(
        image,
        cmap="Blues",
        norm=LogNorm(1, cells["charge"].max(initial=10)),
        origin="lower",
        extent=(first - 0.5, end - 0.5, -0.5, pads - 0.5),
        aspect="auto",
        interpolation="nearest",
    )
    _add_scale(ax, shown, "charge (ADC counts)")
    if clusters is not None:
        found = expect(clusters, Clusters).unpack()
        is_shown = (found["time"] >= first - 0.5) & (found["time"] < end - 0.5)
        _mark_clusters(ax, found[is_shown & (found["sector"] == sector) & (found["row"] == row)])
    ax.set(xlim=(first - 0.5, end - 0.5), ylim=(-0.5, pads - 0.5))
    ax.set(xlabel="time bin", ylabel="pad", title=f"Sector {sector}, row {row}")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return ax


def event(
    clusters: Clusters,
    tracks: Tracks | None = None,
    *,
    time0: float = 0,
    view: Literal["xy", "zy"] = "xy",
    ax: Axes | None = None,
) -> Axes:
    """One drift time's clusters, and the tracks through them, along the beam or from the side.

    They are placed as if they came from a collision in the time bin `time0`. Tracks are drawn
    through their fitted hits. Of more than 300,000 clusters, an even share is shown.
    """
    if view not in ("xy", "zy"):
        raise ArgumentError(f"view is {view!r}, not one of xy, zy")
    places = expect(clusters, Clusters).positions(time0=time0)
    points, tpc = places[:, ["xyz".index(name) for name in view]], clusters.detector
    drift_bins = clusters.unpack()["time"] - time0 - settings_of("tracker")["time_delay"].default
    is_shown = (drift_bins >= 0) & (drift_bins * tpc.drift_cm_per_bin <= tpc.drift_length_cm)

    ax = _axes(ax, 6.4, 5.4)
    _outline(ax, tpc, view)
    dots = points[is_shown]
    label = f"{len(dots):,} clusters"
    dots = dots[:: math.ceil(len(dots) / _MOST_DOTS) or 1]
    ax.plot(*dots.T, ".", color="0.7", markersize=1, markeredgewidth=0, rasterized=True, zorder=1)
    ax.plot([], [], ".", color="0.7", label=label)
    if tracks is not None:
        _draw_tracks(ax, expect(tracks, Tracks), points, is_shown)
    ax.set(xlabel=f"{view[0]} (cm)", ylabel=f"{view[1]} (cm)", aspect="equal")
    ax.set_title(f"One drift time from bin {time0:g}")
    _add_legend(ax)
    return ax


def bits(archives: Archive | Mapping[str, Archive], *, ax: Axes | None = None) -> Axes:
    """Where the bits go, of an archive or of several by their names: see Archive.estimate_bits."""
    named = archives if isinstance(archives, Mapping) else {"archive": archives}
    means = {}
    for name, archive in named.items():
        if not (clusters := expect(archive, Archive).describe().clusters):
            raise ArgumentError(f"{name}: has no clusters to share its bits among")
        means[name] = {part: total / clusters for part, total in archive.estimate_bits().items()}
    if not means:
        raise ArgumentError("there is no archive")

    ax = _axes(ax, 6, 2.5 + len(means))
    height = 0.8 / len(means)
    for index, (name, parts) in enumerate(means.items()):
        places = np.arange(len(parts)) - 0.4 + (index + 0.5) * height
        label = f"{name}: {sum(parts.values()):.1f}"
        bars = ax.barh(places, list(parts.values()), height, label=label)
        ax.bar_label(bars, fmt="%.1f", padding=2, fontsize="small")
    ax.set_yticks(range(len(parts)), list(parts))
    ax.set(ylim=(len(parts) - 0.5, -0.5), xlabel="bits per cluster (estimated)")
    ax.set_title("Where a cluster's bits go")
    ax.margins(x=0.12)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(title="in all", loc="lower right", frameon=False, fontsize="small")
    return ax


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def _add_scale(ax: Axes, colours: ScalarMappable, label: str) -> None:
    scale = ax.figure.colorbar(colours, cax=ax.inset_axes((1.02, 0, 0.035, 1)), label=label)
    scale.ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    scale.ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    scale.ax.yaxis.set_minor_formatter(NullFormatter())


def _add_legend(ax: Axes) -> None:
    """Below the axis' label, where it hides nothing."""
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.8,
        ncols=2,
        frameon=False,
        fontsize="small",
    )


def _busiest_window(times: NDArray[Any]) -> tuple[int, int]:
    starts = np.sort(times).astype(int)
    counts = np.searchsorted(starts, starts + _DEFAULT_TIME_BINS) - np.arange(len(starts))
    first = int(starts[counts.argmax()]) if len(starts) else 0
    return first, first + _DEFAULT_TIME_BINS


def _mark_clusters(ax: Axes, found: NDArray[Any]) -> None:
    is_split = found["flags"] & _SPLIT != 0
    kinds = ((~is_split, "+", "crimson", "cluster"), (is_split, "x", "darkorange", "split cluster"))
    for is_of_kind, marker, colour, name in kinds:
        own = found[is_of_kind]
        centres = np.stack([own["time"], own["pad"]], axis=1)
        ax.plot(*centres.T, marker, color=colour, markersize=4, label=f"{name}, ±2 RMS")
        rings = EllipseCollection(
            4 * own["sigma_time"],
            4 * own["sigma_pad"],
            0,
            units="xy",
            offsets=centres,
            offset_transform=ax.transData,
            facecolors="none",
            edgecolors=colour,
            linewidths=0.7,
        )
        ax.add_collection(rings, autolim=False)
    _add_legend(ax)


def _outline(ax: Axes, tpc: Detector, view: str) -> None:
    """The sectors, or the two drift volumes."""
    assert tpc.row_x_cm is not None  # or there would be no positions
    sectors = (tpc.sectors + 1) // 2
    radii = tpc.row_x_cm[[0, -1]] / (math.cos(math.pi / sectors) if sectors > 2 else 1)
    if view == "xy":
        turns = np.exp(2j * np.pi * np.arange(sectors + 1) / sectors)
        corners = np.outer(turns, radii)
        lines = [np.stack([line.real, line.imag], axis=1) for line in (*corners, *corners.T)]
    else:
        z, y = tpc.drift_length_cm, radii[1]
        box = [(0, y), (-z, y), (-z, -y), (z, -y), (z, y), (0, y), (0, -y)]
        lines = [np.array(box)]
    ax.add_collection(LineCollection(lines, colors="0.8", linewidths=0.6, zorder=0))


def _draw_tracks(ax: Axes, tracks: Tracks, points: NDArray[Any], is_shown: NDArray[Any]) -> None:
    records, hits = np.asarray(tracks.records), np.asarray(tracks.hits)
    if len(hits) and hits["cluster"].max() >= len(points):
        raise ArgumentError("the tracks are not of these clusters: a hit lies beyond the last")
    lines, momenta = [], []
    for track in records[records["ok"] != 0]:
        own = hits[track["first_hit"] :][: track["n_hits"]]
        fitted = own["cluster"][own["state"] & _UNUSED_HIT == 0]
        if np.count_nonzero(is_shown[fitted]) > 1:
            lines.append(np.where(is_shown[fitted, np.newaxis], points[fitted], np.nan))
            momenta.append(1 / max(abs(track["q_pt"]), 1e-3))
    order = np.argsort(momenta)  # the stiff ones on top
    drawn = LineCollection(
        [lines[i] for i in order],
        array=np.array(momenta)[order],
        cmap="turbo",
        norm=LogNorm(0.05, 3),
        linewidths=0.6,
    )
    ax.add_collection(drawn)
    ax.plot([], [], color=drawn.cmap(0.75), label=f"{len(lines):,} tracks")
    _add_scale(ax, drawn, "transverse momentum (GeV/c)")
