"""Every job gives the command's bytes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import tpcgpu
from tpcgpu import Archive, Clusters, Digits, Pages, Tracks

Command = Callable[..., None]


def assert_same_files(ours: Path, theirs: Path, count: int) -> None:
    assert len(list(ours.iterdir())) == count
    for file in ours.iterdir():
        got, expected = np.load(file), np.load(theirs / file.name)
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), file.name
        assert got.size and got.tobytes() == expected.tobytes(), file.name


def in_one_order(clusters: Clusters) -> NDArray[Any]:
    return np.sort(clusters.unpack())


@pytest.fixture(scope="module")
def pages(command: Command, data_set: Path, tmp_path_factory: pytest.TempPathFactory) -> Pages:
    path = tmp_path_factory.mktemp("pages")
    command("encode", data_set / "digits.npy", path, "--page-version", 2)
    return Pages.load(path)


def test_clusterize_with_labels(data_set: Path, tmp_path: Path) -> None:
    tpcgpu.clusterize(data_set).save(tmp_path)
    assert_same_files(tmp_path, data_set, 4)


def test_gain_and_settings_change_between_frames(
    command: Command, data_set: Path, tmp_path: Path
) -> None:
    gain, digits = tmp_path / "gain.npy", data_set / "digits.npy"
    np.save(gain, np.random.default_rng(1).uniform(0.5, 1.5, (36, 14560)).astype("f4"))
    command("clusterize", digits, tmp_path / "theirs", "--gain", gain, "--set", "peak_cut=9")
    clusterizer = tpcgpu.Clusterizer()
    clusterizer.run(digits)
    clusterizer.detector.set_gain(gain)
    clusterizer.set(peak_cut=9)
    clusterizer.run(digits).save(tmp_path / "ours")
    assert_same_files(tmp_path / "ours", tmp_path / "theirs", 2)
    assert clusterizer.settings["peak_cut"] == 9


def test_pages_in_several_buffers(pages: Pages, data_set: Path) -> None:
    whole = np.asarray(pages.buffers[0])
    parts = Pages(whole[:3], whole[3:].tobytes())
    decoder = tpcgpu.Decoder()
    digits = decoder.run(parts)
    assert np.array_equal(digits.records, Digits.load(data_set).records)
    report = decoder.report_pages()
    assert (report.version, report.digits) == (2, len(digits))
    assert report.decoded_pages + report.empty_pages == len(pages)
    assert np.array_equal(tpcgpu.clusterize(parts).records, Clusters.load(data_set).records)


def test_bad_page(pages: Pages, caplog: pytest.LogCaptureFixture) -> None:
    damaged = np.array(pages.buffers[0])
    damaged[2, 0] = 99
    with pytest.raises(tpcgpu.DataError, match="page 2"):
        tpcgpu.decode(Pages(damaged))
    reconstructor = tpcgpu.Reconstructor(skip_bad_pages=True)
    reconstructor.run(Pages(damaged))
    assert reconstructor.report_pages().skipped == {"header": 1}
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_plain_file_of_pages(pages: Pages, data_set: Path, tmp_path: Path) -> None:
    packed = []
    for page in np.array(pages.buffers[0]):
        page[8:10] = page[10:12]  # the next follows its used bytes
        packed.append(page[: page[10:12].view("u2")[0]].tobytes())
    file = tmp_path / "pages.raw"
    file.write_bytes(b"".join(packed))
    assert np.array_equal(tpcgpu.clusterize(file).records, Clusters.load(data_set).records)
    file.write_bytes(b"".join(packed)[:-1])
    with pytest.raises(tpcgpu.DataError, match=f"page {len(packed) - 1} at byte .* ends within"):
        tpcgpu.load(file)


def test_channel_map(command: Command, data_set: Path, tmp_path: Path) -> None:
    digits, alice = Digits.load(data_set), tpcgpu.Detector()
    channels = np.full((10, 20 * 80, 2), 255)
    first_rows = (0, 17, 32, 48, 63, 81, 97, 113, 127, 140, 152)
    for region, wired in enumerate(channels):
        rows = range(first_rows[region], first_rows[region + 1])
        cells = [(row, pad) for row in rows for pad in range(alice.pads_per_row[row])]
        wired[: len(cells)] = cells
    np.save(tmp_path / "map.npy", channels.reshape(10, 20, 80, 2))
    command("encode", data_set / "digits.npy", tmp_path, "--mapping", tmp_path / "map.npy")
    with pytest.raises(tpcgpu.Error, match="channel map"):
        tpcgpu.decode(Pages.load(tmp_path))
    wired_alice = tpcgpu.Detector(channel_map=tmp_path / "map.npy")
    assert np.array_equal(
        tpcgpu.decode(Pages.load(tmp_path, detector=wired_alice)).records, digits.records
    )


def test_track(data_set: Path, tmp_path: Path) -> None:
    tpcgpu.track(Clusters.load(data_set)).save(tmp_path)
    assert_same_files(tmp_path, data_set, 4)


def test_fit_tpc(command: Command, data_set: Path, tmp_path: Path) -> None:
    command("fit-tpc", data_set, tmp_path / "theirs", "--set", "mass_gev=0.938")
    fitted = tpcgpu.fit_tpc(Clusters.load(data_set), Tracks.load(data_set), mass_gev=0.938)
    fitted.save(tmp_path / "ours")
    assert_same_files(tmp_path / "ours", tmp_path / "theirs", 3)


def test_fit_its(command: Command, tmp_path: Path) -> None:
    command("simulate", "its", "small", tmp_path, "--roads", 200)
    command("fit-its", tmp_path, tmp_path, "--bz", -5)
    roads = tpcgpu.Roads.load(tmp_path)
    tracks, expected = tpcgpu.fit_its(roads, bz_kilogauss=-5), np.load(tmp_path / "tracks.npy")
    assert np.array_equal(tracks, expected)
    with pytest.raises(tpcgpu.DataError, match="has 7 layers"):
        tpcgpu.fit_its(tpcgpu.Roads(roads.hits, np.asarray(roads.roads).T))
    with pytest.raises(FileExistsError, match="silicon"):
        tpcgpu.track(tpcgpu.clusterize(np.empty(0, tpcgpu.records.DIGIT))).save(tmp_path)


@pytest.mark.parametrize("format", ["archive", "o2"])
def test_compress_and_back(command: Command, data_set: Path, tmp_path: Path, format: Any) -> None:
    command("compress", data_set, tmp_path / "theirs", "--format", format)
    clusters = Clusters.load(data_set)
    archive = tpcgpu.compress(clusters, Tracks.load(data_set), format=format)
    archive.save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes() == bytes(archive)
    decoded = tpcgpu.decompress(tmp_path / "theirs", format=format)
    assert np.array_equal(in_one_order(decoded), in_one_order(clusters))


def test_describe(data_set: Path) -> None:
    clusters = Clusters.load(data_set)
    archive = tpcgpu.compress(clusters, charge_bits=4)
    info = archive.describe()
    assert (info.clusters, info.archive_bytes) == (len(clusters), len(archive))
    assert (info.settings["charge_bits"], info.detector.rows) == (4, 152)
    counts = np.asarray(clusters.counts).sum(axis=1)
    assert [(c.sector, c.clusters) for c in info.chunks] == [(3, counts[3]), (22, counts[22])]
    flat = tpcgpu.compress(clusters, format="o2").describe_o2()
    assert (flat.mask, flat.unattached_clusters) == (6, len(clusters))


def test_damaged_archive(data_set: Path) -> None:
    archive = tpcgpu.compress(Clusters.load(data_set), find_tracks=False)
    first, second = archive.describe().chunks
    damaged = bytearray(bytes(archive))
    damaged[second.offset_bytes + 20] ^= 1
    with pytest.raises(tpcgpu.DataError, match="sector 22"):
        tpcgpu.decompress(bytes(damaged))
    decompressor = tpcgpu.Decompressor(skip_bad_chunks=True)
    assert len(decompressor.run(Archive(damaged))) == first.clusters
    assert [chunk.fault for chunk in decompressor.report_chunks()] == ["whole", "checksum"]
    with pytest.raises(tpcgpu.DataError):
        decompressor.run(Archive(damaged[:20]))
    assert not decompressor.report_chunks()


def test_reconstruct(command: Command, data_set: Path, pages: Pages, tmp_path: Path) -> None:
    digits = data_set / "digits.npy"
    command("reconstruct", digits, tmp_path / "plain", "--set", "peak_cut=9")
    assert tpcgpu.reconstruct(pages, peak_cut=9) == Archive.load(tmp_path / "plain")
    command("reconstruct", digits, tmp_path / "lossy", "--tracks", tmp_path, "--set", "reject=1")
    reconstructor = tpcgpu.Reconstructor(track=True, reject=1)
    assert reconstructor.run(data_set) == Archive.load(tmp_path / "lossy")
    assert reconstructor.tracks is not None
    assert np.array_equal(reconstructor.tracks.hits, Tracks.load(tmp_path).hits)
    with pytest.raises(tpcgpu.SettingError, match="track=True"):
        tpcgpu.Reconstructor(mass_gev=1)


def test_positions_meet_the_tracks(data_set: Path) -> None:
    clusters, tracks = Clusters.load(data_set), Tracks.load(data_set)
    records, hits = np.asarray(tracks.records), np.asarray(tracks.hits)
    good = records[(records["ok"] == 1) & (records["n_fitted"] > 60)]
    inner = hits["cluster"][good["first_hit"] + good["n_hits"] - 1]
    time0 = np.zeros(len(clusters))
    time0[inner] = good["time0"]
    x, y, z = clusters.positions(time0=time0)[inner].T
    turned = (good["x"] + 1j * good["y"]) * np.exp(1j * good["alpha"])
    distances = np.hypot(abs(turned - (x + 1j * y)), z - good["z"])
    for side in (0, 1):
        assert np.median(distances[good["c_side"] == side]) < 0.2


def test_another_detector_travels_with_its_data(
    command: Command, module_digits: Digits, tmp_path: Path
) -> None:
    module_digits.save(tmp_path / "in")
    described = ("--detector", tmp_path / "in/detector.json")
    command("reconstruct", tmp_path / "in", tmp_path / "theirs", *described)
    assert tpcgpu.reconstruct(tmp_path / "in") == Archive.load(tmp_path / "theirs")
    command("decompress", tmp_path / "theirs", tmp_path / "out")
    decoded = tpcgpu.decompress(tmp_path / "theirs")
    assert np.array_equal(decoded.unpack(), Clusters.load(tmp_path / "out").unpack())
    with pytest.raises(tpcgpu.ArgumentError, match="without a detector"):
        tpcgpu.Compressor().run(decoded)
    with pytest.raises(tpcgpu.ArgumentError, match="where its pads lie"):
        decoded.positions()
