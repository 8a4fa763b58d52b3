"""The command reads every file of a data set in whatever layout NumPy writes it."""

import filecmp
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import tpcgpu

Array = NDArray[Any]
Layout = Callable[[Array], Array]
Command = Callable[..., None]

EXTRA_FIELDS = [
    ((1.5, "größe"), "U3"),
    (("a (title', too", "\time"), "S2"),
    ("nested", [("pad", "M8[ns]"), ("deeper", [("z", "c8")], (2,))]),
    ("blocks", ("u1", (2,)), (1,) * 9),
]


def retyped(array: Array, code: Callable[[np.dtype[Any]], Any], **keywords: Any) -> Array:
    """With its fields reversed, and with `extra` ones before them."""
    if not array.dtype.names:
        return array.astype(code(array.dtype), order="F")
    fields = [(n, code(array.dtype[n].base), array.dtype[n].shape) for n in array.dtype.names]
    result = np.zeros(array.shape, np.dtype(keywords.pop("extra", []) + fields[::-1], **keywords))
    for name in array.dtype.names:
        result[name] = array[name]
    return result


def spread(array: Array) -> Array:
    """With gaps before, between and after its fields."""
    if not array.dtype.names:
        return array.astype(array.dtype.newbyteorder())
    names = array.dtype.names
    formats = [array.dtype[name].newbyteorder() for name in names]
    offsets = [3 + 67 * i for i in range(len(names))]
    return array.astype(
        np.dtype(
            {"names": names, "formats": formats, "offsets": offsets, "itemsize": offsets[-1] + 67}
        )
    )


def narrow(array: Array) -> Array:
    if array.dtype.names or array.dtype.kind == "f":
        return retyped(array, lambda _: "<f8", align=True)
    return array.astype(np.result_type(*map(np.min_scalar_type, (array.min(), array.max()))))


LAYOUTS: dict[int, Layout] = {
    1: spread,
    2: narrow,
    3: lambda a: retyped(
        a, lambda t: ">g" if t.kind == "f" else ">i8", extra=EXTRA_FIELDS, align=True
    ),
}


def run_steps(command: Command, source: Path, out: Path) -> None:
    """Between them they read every file, tracks.npy being the TPC's."""
    command("clusterize", source, out / "found", "--from", "digits", "--gain", source / "gain.npy")
    command("decode", source, out / "decoded")
    command("fit-tpc", source, out / "fitted")
    command("compress", source, out / "flat", "--format", "o2", "--set", "reject=1")
    command("fit-its", source, out / "silicon")


@pytest.fixture(scope="module")
def clean(command: Command, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("clean")
    command("simulate", "tpc", "pp", path, "--sectors", "3", "--time-bins", "40", "--labels")
    command("simulate", "its", "small", path, "--roads", "20")
    command("clusterize", path, path)
    command("track", path, path)
    np.save(path / "gain.npy", np.random.default_rng(1).uniform(0.9, 1.1, (36, 14560)).astype("f4"))
    command("encode", path, path, "--page-version", "2")
    run_steps(command, path, path / "out")
    return path


@pytest.mark.parametrize("version", LAYOUTS)
def test_every_layout_gives_the_same_files(
    command: Command, clean: Path, tmp_path: Path, version: int
) -> None:
    for path in clean.glob("*.npy"):
        with (tmp_path / path.name).open("wb") as file:
            np.lib.format.write_array(file, LAYOUTS[version](np.load(path)), (version, 0))
    run_steps(command, tmp_path, tmp_path / "out")
    for expected in (path for path in (clean / "out").rglob("*") if path.is_file()):
        assert filecmp.cmp(expected, tmp_path / expected.relative_to(clean), shallow=False), (
            expected
        )


def test_a_half_replaced_data_set_is_refused(clean: Path, tmp_path: Path) -> None:
    clusters = tpcgpu.Clusters.load(clean)
    clusters.save(tmp_path)
    (tmp_path / "cluster_counts.npy.pending").touch()
    with pytest.raises(tpcgpu.DataError, match="pending is from a run that was killed"):
        tpcgpu.Clusters.load(tmp_path)
    clusters.save(tmp_path)
    assert len(tpcgpu.Clusters.load(tmp_path)) == len(clusters)
