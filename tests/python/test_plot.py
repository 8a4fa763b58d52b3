"""The pictures show their data in the right places."""

from collections.abc import Iterator

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection

import tpcgpu
from tpcgpu import plot

ALICE = tpcgpu.Detector()


@pytest.fixture(autouse=True)
def drawn_figures() -> Iterator[None]:
    pyplot.switch_backend("agg")
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


@pytest.fixture(scope="module")
def digits() -> tpcgpu.Digits:
    """A straight track from the middle of the TPC along the middle of sector 4, 1000 bins late."""
    assert ALICE.row_x_cm is not None
    row, across, along = np.indices((ALICE.rows, 4, 5)).reshape(3, -1)
    drift_bins = (ALICE.drift_length_cm - 0.5 * ALICE.row_x_cm[row]) / ALICE.drift_cm_per_bin
    time = np.rint(1000 + drift_bins) + along - 2
    charge = 80 * np.exp(-((across - 1.5) ** 2) - (time - 1000 - drift_bins) ** 2)
    pad = ALICE.pads_per_row[row] // 2 + across - 2
    return tpcgpu.Digits({"sector": 4, "row": row, "pad": pad, "time": time, "charge": charge})


def test_a_row_has_its_cluster_on_its_charge(digits: tpcgpu.Digits) -> None:
    ax = plot.row(digits, tpcgpu.clusterize(digits), sector=4, row=30)
    image = np.asarray(ax.images[0].get_array())
    pads, bins = np.indices(image.shape)
    first_bin = ax.images[0].get_extent()[0] + 0.5
    centre = (first_bin + np.average(bins, weights=image), np.average(pads, weights=image))
    assert image.shape == (ALICE.pads_per_row[30], 60)
    assert np.asarray(ax.lines[0].get_xydata()) == pytest.approx(np.array([centre]), abs=0.1)


def test_an_event_has_its_track_in_its_drift_time(digits: tpcgpu.Digits) -> None:
    clusters = tpcgpu.clusterize(digits)
    tracks = tpcgpu.track(clusters)
    front, side = pyplot.figure().subplots(1, 2)
    assert plot.event(clusters, tracks, time0=1000, ax=front) is front
    plot.event(clusters, tracks, time0=1000, view="zy", ax=side)
    for ax, slope in ((front, 0), (side, 0.5)):
        drawn = ax.collections[-1]
        assert isinstance(drawn, LineCollection)
        (line,) = drawn.get_segments()
        assert len(line) > 140
        assert line[:, 0] == pytest.approx(slope * line[:, 1], abs=3)
    assert plot.event(clusters, tracks).get_legend_handles_labels()[1] == ["0 clusters", "0 tracks"]


def test_the_bars_add_up_to_the_archives(digits: tpcgpu.Digits) -> None:
    clusters = tpcgpu.clusterize(digits)
    archives = {
        "small": tpcgpu.compress(clusters),
        "fast": tpcgpu.compress(clusters, find_tracks=0),
    }
    for bars, archive in zip(plot.bits(archives).containers, archives.values(), strict=True):
        total = sum(bar.get_width() for bar in bars)
        assert total == pytest.approx(8 * len(archive) / len(clusters))


def test_nothing_to_show_and_bad_arguments(digits: tpcgpu.Digits) -> None:
    none = tpcgpu.clusterize(np.zeros(0, tpcgpu.records.DIGIT))
    assert not np.asarray(plot.row(digits, none, sector=5, row=0).images[0].get_array()).any()
    with pytest.raises(tpcgpu.ArgumentError, match="no row 152"):
        plot.row(digits, sector=0, row=152)
    with pytest.raises(tpcgpu.ArgumentError, match="no time bin"):
        plot.row(digits, sector=0, row=0, time=(9, 9))
    with pytest.raises(tpcgpu.ArgumentError, match="not of these clusters"):
        plot.event(none, tpcgpu.track(tpcgpu.clusterize(digits)))
    with pytest.raises(tpcgpu.ArgumentError, match="no clusters"):
        plot.bits(tpcgpu.compress(none))
