"""What people have goes in, and what is wrong with it is named."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
import pytest

import tpcgpu
from tpcgpu import DataError, Detector, Digits
from tpcgpu.records import CLUSTER, CLUSTER_EDGE, DIGIT

COLUMNS: dict[str, Any] = {
    "sector": [1, 1, 35],
    "row": [2, 2, 151],
    "pad": [10, 11, 137],
    "time": [7, 7, 70000],
    "charge": [50, 25.5, 9],
}
EXPECTED = np.array([(7, 50, 1, 2, 10), (7, 25.5, 1, 2, 11), (70000, 9, 35, 151, 137)], DIGIT)
FOREIGN = np.dtype(
    [
        ("PAD", ">i8"),
        ("Row", "f2"),
        ("sector", "i1"),
        ("charge", ">f8"),
        ("time", "u8"),
        ("x", "S3"),
    ],
    align=True,
)


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS, index=[5, 3, 9]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype(object),
        np.array(
            [(d["pad"], d["row"], d["sector"], d["charge"], d["time"], "") for d in EXPECTED],
            FOREIGN,
        ),
        EXPECTED.view(np.recarray),
        EXPECTED.repeat(2)[::2],
        np.frombuffer(b" " + EXPECTED.tobytes(), DIGIT, offset=1),
        EXPECTED.view("u1").reshape(3, 12),
    ],
)
def test_layouts(source: object) -> None:
    assert np.asarray(Digits(source).records).tobytes() == EXPECTED.tobytes()
    assert len(tpcgpu.clusterize(source)) == 2


def test_native_records_are_not_copied() -> None:
    assert np.shares_memory(np.asarray(Digits(EXPECTED).records), EXPECTED)


def test_one_number_fills_a_column() -> None:
    assert np.asarray(Digits(COLUMNS | {"sector": 4}).records)["sector"].tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (COLUMNS | {"pad": [1, -1, 2]}, "pad at index 1 is -1"),
        (COLUMNS | {"pad": [1, 2, 2.5]}, "pad at index 2 is 2.5"),
        (COLUMNS | {"row": [256, 2, 2]}, "row at index 0 is 256"),
        (COLUMNS | {"time": np.array([1, 2**32, 2], "f4")}, "time at index 1"),
        (COLUMNS | {"time": np.array([1, 2**64 - 1, 2], "u8")}, "time at index 1"),
        (COLUMNS | {"time": [1, np.nan, 2]}, "time at index 1 is nan"),
        (COLUMNS | {"charge": [1, 1e300, 2]}, "charge at index 1"),
        (COLUMNS | {"charge": [1, 1j, 2]}, "charge has the type complex"),
        (COLUMNS | {"row": ["1", "2", "3"]}, "row has the type"),
        (COLUMNS | {"row": np.ma.array([1, 2, 3], mask=[False, True, False])}, "row: has masked"),
        (COLUMNS | {"row": [1]}, r"row has the shape \(1,\)"),
        (COLUMNS | {"Pad": [1, 2, 3]}, "could each be pad"),
        (pd.DataFrame(COLUMNS).drop(columns="time"), "time is missing"),
        (pd.DataFrame(COLUMNS | {"row": pd.array([1, None, 3], "Int64")}), "row"),
        (np.zeros((4, 5)), "ambiguous"),
        (np.zeros((4, 3), "i4"), "ambiguous"),
        (EXPECTED.reshape(3, 1), "ambiguous"),
        (None, "ambiguous"),
        (np.zeros((4, 4, 4), "u2"), "from_dense"),
        (pd.Series(range(1000)), r"29, \.\.\.\]$"),
        (COLUMNS | {"pad": [1, 2, 138]}, "digit 2.*pad"),
        (COLUMNS | {"pad": [1, 1, 3]}, "duplicate"),
    ],
)
def test_bad_digits(source: object, cause: str) -> None:
    with pytest.raises(DataError, match=cause):
        tpcgpu.clusterize(source)


def test_dense_frame_with_pedestals() -> None:
    pedestal = np.random.default_rng(2).integers(60, 80, (16, 192, 1), "u2")
    frame = np.repeat(pedestal - 1, 249, axis=2)
    frame[5, 100, 30:33] += np.array([21, 61, 21], "u2")
    frame[9, 9, 9] += 4
    digits = Digits.from_dense(frame, axes=("row", "pad", "time"), pedestal=pedestal, threshold=3)
    assert np.asarray(digits.records).tolist() == [
        (30, 20, 0, 5, 100),
        (31, 60, 0, 5, 100),
        (32, 20, 0, 5, 100),
    ]
    clusters = tpcgpu.clusterize(digits)
    assert clusters.counts.shape == (1, 16)
    assert clusters.unpack()[["row", "pad", "time", "q_tot"]].tolist() == [(5, 100, 31, 100)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"axes": ("row", "pad")}, "name each dimension"),
        ({"axes": ("row", "pad", "z")}, "name each dimension"),
        ({"pedestal": np.zeros(4)}, "ambiguous"),
        ({"threshold": -1}, "negative"),
    ],
)
def test_bad_dense_frames(change: dict[str, Any], cause: str) -> None:
    keywords: dict[str, Any] = {"axes": ("row", "pad", "time"), **change}
    with pytest.raises(DataError, match=cause):
        Digits.from_dense(np.ones((4, 4, 4), "u2"), **keywords)


def test_unpack_is_exact(module: Detector) -> None:
    packed = np.array([(CLUSTER_EDGE << 24 | 0xFFFFFF, 65, 48, 8, 30, 90)], CLUSTER)
    clusters = tpcgpu.Clusters(packed, [[0, 0, 0, 0], [0, 0, 1, 0]], detector=module)
    assert pd.DataFrame(clusters.unpack()).to_dict("records") == [
        {"pad": 65 / 64, "time": 2**18 - 1 / 64, "sigma_pad": 0.25, "sigma_time": 1.5}
        | {"q_max": 30, "q_tot": 90, "sector": 1, "row": 2, "flags": CLUSTER_EDGE}
    ]
    with pytest.raises(DataError, match="2 sectors of 4 rows"):
        tpcgpu.Clusters(packed, np.zeros((4, 2)), detector=module)


@pytest.mark.parametrize(
    "settings",
    [{"peek_cut": 1}, {"peak_cut": 256}, {"peak_cut": 1.5}, {"peak_cut": "3"}, {"reject": 1}],
)
def test_bad_settings(settings: dict[str, Any]) -> None:
    with pytest.raises(tpcgpu.SettingError, match=next(iter(settings))):
        tpcgpu.Clusterizer(**settings)


def test_settings_have_the_tables_defaults() -> None:
    table = {s.name: s.default for s in tpcgpu.list_settings() if "o2_compressor" in s.processors}
    assert tpcgpu.Compressor(format="o2").settings == pytest.approx(table)
    assert table["find_tracks"] == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"pads_per_row": 8}, "rows is needed"),
        ({"sectors": 18}, "sectors describes another TPC, which also needs pads_per_row"),
        ({"layers": 3}, "also needs layer_thickness_x0"),
        ({"pads_per_row": [8], "drift_length_cm": [1, 2]}, "not one number"),
        ({"rows": 3, "pads_per_row": [8, 8]}, "for 3 rows"),
        ({"pads_per_row": [8, 2**16 + 8]}, "index 1 is 65544"),
        ({"pads_per_row": [8], "sectors": 0}, "sectors"),
        ({"pads_per_row": [2000]}, "2000"),
        ({"gain": np.ones((14560, 36))}, r"not \(36, 14560\)"),
    ],
)
def test_bad_detectors(keys: dict[str, Any], cause: str) -> None:
    with pytest.raises(tpcgpu.Error, match=cause):
        Detector(**keys)


def test_pickles_keep_the_calibration(module: Detector, module_digits: Digits) -> None:
    plain = tpcgpu.reconstruct(module_digits)
    module.set_gain(np.full((2, 4 * 48), 1.5))
    copied = pickle.loads(pickle.dumps(module_digits))
    assert tpcgpu.reconstruct(copied) == tpcgpu.reconstruct(module_digits) != plain


def test_unknown_back_end() -> None:
    assert tpcgpu.list_backends() == ["cuda", "hip", "cpu"]
    with pytest.raises(tpcgpu.BackendError, match="abacus"):
        tpcgpu.Context("abacus")


def test_replaced_arrays(module_digits: Digits) -> None:
    half = np.asarray(module_digits.records)[::2]
    expected = tpcgpu.clusterize(half.copy(), detector=module_digits.detector)
    module_digits.records = half
    clusters = tpcgpu.clusterize(module_digits)
    assert np.array_equal(clusters.records, expected.records)
    clusters.counts = np.asfortranarray(clusters.counts)
    assert tpcgpu.compress(clusters) == tpcgpu.compress(expected)
    clusters.counts = clusters.counts.astype("i8")
    with pytest.raises(tpcgpu.ArgumentError, match=r"replaced .* int64"):
        tpcgpu.compress(clusters)


@pytest.mark.parametrize("labels", [[1, 2**63 + 1, 2**64 - 2], [1, 2, np.uint64(2**53 + 1)]])
def test_labels_keep_their_bits(labels: list[Any]) -> None:
    for source in (labels, np.array(labels, object)):
        digits = Digits(EXPECTED, labels=source, label_offsets=[0, 1, 2, 3])
        assert np.asarray(digits.labels).tolist() == list(map(int, labels))


def test_labels_of_other_clusters() -> None:
    found = tpcgpu.clusterize(EXPECTED)
    with pytest.raises(DataError, match="2 label_offsets for 2 clusters"):
        tpcgpu.Clusters(found.records, found.counts, labels=[7], label_offsets=[0, 1])


def test_calibration_is_not_dropped() -> None:
    digits = Digits(EXPECTED, detector=Detector(gain=np.full((36, 14560), 1.5)))
    with pytest.raises(tpcgpu.ArgumentError, match="has a gain"):
        tpcgpu.Clusterizer().run(digits)
    assert tpcgpu.Compressor().run(tpcgpu.clusterize(digits)) == tpcgpu.reconstruct(digits)
    digits = Digits(EXPECTED, detector=Detector(field_map=np.ones((3, 10))))
    with pytest.raises(tpcgpu.ArgumentError, match="has a field_map"):
        tpcgpu.Tracker().run(tpcgpu.clusterize(digits))
    with pytest.raises(tpcgpu.ArgumentError, match="has a field_map"):
        tpcgpu.Reconstructor(track=True).run(digits)


@pytest.mark.parametrize("keywords", [{"context": "cpu"}, {"detector": "detector.json"}])
def test_a_name_for_an_object(keywords: dict[str, Any]) -> None:
    with pytest.raises(tpcgpu.ArgumentError, match=f"{next(iter(keywords))} is '.*', not a tpcgpu"):
        tpcgpu.clusterize(EXPECTED, **keywords)


def test_a_back_end_by_name() -> None:
    assert tpcgpu.Reconstructor(backend="cpu").context is tpcgpu.Tracker(backend="cpu").context
    with pytest.raises(tpcgpu.BackendError, match="abacus"):
        tpcgpu.clusterize(EXPECTED, backend="abacus")
    with pytest.raises(tpcgpu.ArgumentError, match="not both"):
        tpcgpu.clusterize(EXPECTED, backend="cpu", context=tpcgpu.Context("cpu"))


def test_a_mistyped_keyword() -> None:
    with pytest.raises(tpcgpu.SettingError, match="unknown setting 'memry'"):
        tpcgpu.Clusterizer(memry="host")  # type: ignore[arg-type]


def test_read_only_arrays() -> None:
    frozen = np.frombuffer(EXPECTED.tobytes(), DIGIT)
    assert np.shares_memory(np.asarray(Digits(frozen).records), frozen)
    assert len(tpcgpu.clusterize(frozen)) == 2


def test_a_number_for_a_back_end() -> None:
    with pytest.raises(tpcgpu.ArgumentError, match="backend is 0"):
        tpcgpu.Context(0)  # type: ignore[arg-type]
