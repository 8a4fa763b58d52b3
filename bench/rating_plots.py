"""One page on the tracks: efficiency, resolution and dE/dx against momentum, and the pulls."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from rating import MIN_PULL_PT, Matching, Reals, pulls, q_pt_errors, width

BLUE, ORANGE, GREY = "#1565c0", "#e07000", "#707070"
PT_EDGES = np.geomspace(0.1, 5, 18)
PT_CENTRES = np.sqrt(PT_EDGES[1:] * PT_EDGES[:-1])
MIN_BIN_ENTRIES, MIN_DEDX_CLUSTERS = 10, 60
MIN_OUTGOING_PT = 0.2  # a softer particle has 120 hits only if it curls back
PULL_TITLES = {"y": "y", "sin_phi": "sin φ", "tan_lambda": "tan λ", "q_pt": "q/$p_T$"}


def momentum_axis(axes: Axes, label: str) -> None:
    ticks = [0.1, 0.2, 0.5, 1, 2, 5]
    axes.set_xlim(0.07, 6)
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"{label} in GeV/c")


def plot_efficiency(axes: Axes, matching: Matching) -> None:
    kinds = (("primaries", matching.primary, BLUE), ("secondaries", ~matching.primary, ORANGE))
    for label, members, colour in kinds:
        findable = members & matching.findable
        total = np.histogram(matching.pt[findable], PT_EDGES)[0]
        found = np.histogram(matching.pt[findable & (matching.matches > 0)], PT_EDGES)[0]
        shown = total >= MIN_BIN_ENTRIES
        share = found[shown] / total[shown]
        error = np.sqrt(share * (1 - share) / total[shown])
        axes.errorbar(
            PT_CENTRES[shown], 100 * share, 100 * error, fmt="o-", ms=3, color=colour, label=label
        )
    axes.set_ylim(min(85, axes.get_ylim()[0]), 100.5)
    axes.set_title("Efficiency in %", loc="left")
    axes.legend(loc="lower right", frameon=False)
    momentum_axis(axes, "true $p_T$")


def plot_resolution(axes: Axes, matching: Matching) -> None:
    pt, errors = q_pt_errors(matching)
    pt, errors = pt[pt > MIN_OUTGOING_PT], errors[pt > MIN_OUTGOING_PT]
    bins = [100 * errors[np.digitize(pt, PT_EDGES) == i + 1] for i in range(len(PT_CENTRES))]
    shown = [i for i, values in enumerate(bins) if len(values) >= MIN_BIN_ENTRIES]
    widths, medians = [width(bins[i]) or 0 for i in shown], [np.median(bins[i]) for i in shown]
    axes.plot(PT_CENTRES[shown], widths, "o-", ms=3, color=BLUE, label="width")
    axes.plot(PT_CENTRES[shown], medians, "o--", ms=3, color=GREY, label="median")
    axes.set_ylim(min(0, axes.get_ylim()[0]), None)
    axes.set_title("Error of q/$p_T$ at the vertex in %", loc="left")
    axes.legend(frameon=False)
    momentum_axis(axes, "true $p_T$")


def plot_dedx(axes: Axes, matching: Matching, path: Path) -> None:
    """It uses no truth."""
    axes.set_title("dE/dx in ADC counts per cm", loc="left")
    momentum_axis(axes, "fitted p")
    if not path.exists():
        return
    extras, tracks = np.load(path), matching.tracks
    shown = (extras["dedx_clusters"] >= MIN_DEDX_CLUSTERS) & (tracks["q_pt"] != 0)
    if not shown.any():
        return
    momentum = np.hypot(1, tracks["tan_lambda"][shown]) / np.abs(tracks["q_pt"][shown])
    dedx = extras["dedx_tot"][shown, 0]
    edges = np.geomspace(0.07, 6, 150), np.linspace(0, 6 * np.median(dedx), 150)
    counts = np.histogram2d(momentum, dedx, edges)[0]
    axes.pcolormesh(*edges, counts.T, norm=LogNorm(), rasterized=True)


def plot_pull(axes: Axes, title: str, values: Reals) -> None:
    edges = np.linspace(-5, 5, 41)
    axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=BLUE)
    places = np.linspace(-5, 5, 201)
    normal = np.exp(-(places**2) / 2) / np.sqrt(2 * np.pi)
    axes.plot(places, len(values) * (edges[1] - edges[0]) * normal, color=ORANGE, lw=1)
    axes.set_title(f"Pull of {title}: width {width(values) or np.nan:.2f}", loc="left")


def plot(matching: Matching, tracked: Path, path: Path) -> None:
    page = Figure(figsize=(11, 5.8), layout="constrained")
    rows = page.add_gridspec(2, 1, height_ratios=(3, 2))
    upper, lower = page.add_subfigure(rows[0]), page.add_subfigure(rows[1])
    efficiency, resolution, dedx = upper.subplots(1, 3)
    plot_efficiency(efficiency, matching)
    plot_resolution(resolution, matching)
    plot_dedx(dedx, matching, tracked / "track_extras.npy")
    pt, all_pulls = pulls(matching)
    for axes, (name, title) in zip(lower.subplots(1, 4), PULL_TITLES.items(), strict=True):
        plot_pull(axes, title, all_pulls[name][pt > MIN_PULL_PT])
    for axes in page.get_axes():
        axes.spines[["top", "right"]].set_visible(False)
    page.savefig(path, dpi=90, metadata={"Date": None} if path.suffix == ".svg" else None)
