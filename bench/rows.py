"""The table's rows. O2's figures and the floors are for an H100 and its host's 16 Xeon cores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from harness import Summary
from rate import LINES, O2
from rating import PULLS
from workloads import SECOND_SEED


class Measurements(Protocol):
    def gpu(self, workload: str) -> Summary: ...
    def cpu(self, workload: str, threads: int) -> Summary: ...
    def file_to_file(self, workload: str) -> Summary: ...
    def peer(self, program: str, workload: str) -> Summary: ...


@dataclass(frozen=True)
class Row:
    name: str
    group: str
    title: str
    unit: str
    workloads: tuple[str, ...]
    measure: Callable[[Measurements], float]
    target: float | None = None
    o2: float | None = None
    floor: float | None = None
    more_is_better: bool = False
    least: float | None = None  # if the target is the top of a range


THREADS = 16
UNITS = {"device_ms": ("ms", 1.0), "host_ms": ("ms", 1.0), "extra_bytes": ("GB", 1e-9)}


def on_gpu(
    name: str,
    title: str,
    workload: str,
    key: str,
    target: float,
    o2: float | None,
    floor: float | None,
) -> Row:
    unit, scale = UNITS[key]
    return Row(
        name,
        "gpu",
        title,
        unit,
        (workload,),
        lambda m: scale * m.gpu(workload)[key],
        target,
        o2,
        floor,
    )


def against_bench(
    name: str,
    group: str,
    title: str,
    workload: str,
    target: float,
    figure: Callable[[Summary], float],
) -> Row:
    def measure(m: Measurements) -> float:
        return figure(m.gpu(workload)) / figure(m.gpu("bench"))

    return Row(name, group, title, "of bench's", ("bench", workload), measure, target)


def time_per_digit(summary: Summary) -> float:
    return float(summary["device_ms"] / summary["digits"])


def device_time(summary: Summary) -> float:
    return float(summary["device_ms"])


def growth(workload: str, group: str, title: str) -> list[Row]:
    return [
        against_bench(workload, group, f"{title}, time per digit", workload, 1.15, time_per_digit),
        against_bench(
            f"{workload}-scratch",
            group,
            f"{title}, scratch memory",
            workload,
            1,
            lambda s: s["scratch_bytes"],
        ),
    ]


def on_cpu(
    step: str, workload: str, records: str, target: float, o2: float, o2_speed_up: float
) -> list[Row]:
    title = {"compress": "to O2's columns", "decompress": "from O2's columns"}.get(step, step)

    def rate(m: Measurements) -> float:
        summary = m.cpu(workload, 1)
        return float(summary[records] / summary["device_ms"] / 1000)

    def speed_up(m: Measurements) -> float:
        return float(m.cpu(workload, 1)["device_ms"] / m.cpu(workload, THREADS)["device_ms"])

    return [
        Row(
            f"{step}-cpu",
            "cpu",
            f"{title}, one thread",
            f"M {records}/s",
            (workload,),
            rate,
            target,
            o2,
            more_is_better=True,
        ),
        Row(
            f"{step}-threads",
            "cpu",
            f"{title}, {THREADS} threads",
            "speed-up",
            (workload,),
            speed_up,
            11,
            o2_speed_up,
            more_is_better=True,
        ),
    ]


def archive_size(
    preset: str, mode: str, target: float | None = None, o2: float | None = None
) -> Row:
    workload = f"compress {preset} {mode}"
    return Row(
        f"size-{preset}-{mode}",
        "archive",
        f"archive of {preset}, {mode}",
        "bits/cluster",
        (workload,),
        lambda m: m.file_to_file(workload)["bits_per_cluster"],
        target,
        o2,
    )


def peer_size(program: str, level: int, preset: str, group: str) -> Row:
    workload = f"compress {preset} fast"
    return Row(
        f"size-{preset}-{program}",
        group,
        f"clusters.npy of {preset}, {program} -{level}",
        "bits/cluster",
        (workload,),
        lambda m: 8 * m.peer(program, workload)["bytes"] / m.file_to_file(workload)["clusters"],
    )


def archive_time(workload: str, target: float | None = None, o2: float | None = None) -> Row:
    step, preset, mode = workload.split()
    from_host = step == "reconstruct"
    return Row(
        workload.replace(" ", "-") + "-host" * from_host,
        "archive",
        {
            "compress": f"{preset} to an archive, {mode}, on the device",
            "decompress": f"{preset} from an archive, {mode}, on the device",
            "reconstruct": f"raw pages to an archive, {mode}, host to host",
        }[step],
        "ms",
        (workload,),
        lambda m: m.gpu(workload)["host_ms" if from_host else "device_ms"],
        target,
        o2,
    )


def against_zstd(step: str) -> Row:
    workload, clusters = f"{step} bench fast", "compress bench fast"
    return Row(
        f"{step}-fast-cpu",
        "archive",
        f"{step} an archive, fast, one thread, time",
        "of zstd -3's compression",
        (workload, clusters),
        lambda m: device_time(m.cpu(workload, 1)) / m.peer("zstd", clusters)["compress_ms"],
        1,
    )


# O2's sizes are with its tracker, and for the fast mode without, on a quarter of bench. Its times
# leave out entropy coding, and that of decompression is from host to host.
ARCHIVE_ROWS = [
    archive_size("bench", "lossless", 39.0, 44.7),
    archive_size("bench", "rounded", 30.5, 34.8),
    archive_size("bench", "fast", 43.4, 47.3),
    peer_size("zstd", 3, "bench", "archive"),
    peer_size("xz", 6, "bench", "xz"),
    *(archive_size("pp", mode) for mode in ("lossless", "rounded", "fast")),
    peer_size("zstd", 3, "pp", "archive"),
    peer_size("xz", 6, "pp", "xz"),
    archive_time("compress bench lossless", 40, 345),
    archive_time("compress bench fast", 4),
    archive_time("decompress bench lossless", 6, 10.8),
    archive_time("decompress bench fast", 6),
    archive_time("reconstruct bench lossless", 55, 407),
    archive_time("reconstruct bench fast", 15),
    archive_time("compress pp lossless"),
    archive_time("compress pp fast"),
    archive_time("decompress pp lossless"),
    against_zstd("compress"),
    against_zstd("decompress"),
]


def track_quality(frame: str, key: str, target: float | None = None) -> Row:
    """The target is O2's figure, unless another is given. Another seed has the default one's."""
    preset, *seed = frame.split()
    workload, o2 = f"track {frame}", round(100 * O2[preset][key], 1)
    return Row(
        f"{workload} {key}".replace(" ", "-").replace("_", "-"),
        "tracks",
        f"{', seed '.join((preset, *seed))}: {LINES[key][0]}",
        "%",
        (workload,),
        lambda m: 100 * m.file_to_file(workload)["rating"][key],
        target or o2,
        None if seed else o2,
        more_is_better=key.endswith("efficiency"),
    )


def track_qualities(frame: str, efficiency: float | None = None) -> list[Row]:
    keys = ("soft_primaries_efficiency", "secondaries_efficiency", "fakes", "primaries_clones")
    return [
        track_quality(frame, "primaries_efficiency", efficiency),
        *(track_quality(frame, key) for key in (*keys, "q_pt_resolution")),
    ]


def track_pull(parameter: str) -> Row:
    key = f"{parameter}_pull_width"
    return Row(
        f"track-bench-{key}".replace("_", "-"),
        "tracks",
        f"bench: {LINES[key][0]}",
        "",
        ("track bench",),
        lambda m: m.file_to_file("track bench")["rating"][key],
        1.3,
        least=0.8,
    )


TRACK_ROWS = [
    Row(
        "track",
        "tracks",
        "clusters to fitted tracks, on the device",
        "ms",
        ("track bench",),
        lambda m: device_time(m.gpu("track bench")),
        80,
        330,
    ),
    Row(
        "track-threads",
        "tracks",
        f"clusters to fitted tracks, {THREADS} threads",
        "s",
        ("track bench",),
        lambda m: device_time(m.cpu("track bench", THREADS)) / 1000,
        1.7,
        6.8,
    ),
    *track_qualities("bench", 98),
    *map(track_pull, PULLS),
    *track_qualities("pp"),
    *track_qualities(f"pp {SECOND_SEED}"),
    *track_qualities("pbpb"),
    *track_qualities(f"bench {SECOND_SEED}", 98),
]

ROWS = [
    on_gpu("clusterize", "clusterize, on the device", "bench", "device_ms", 2.8, 42.1, 0.8),
    on_gpu("clusterize-host", "clusterize, host to host", "bench", "host_ms", 46, 72.7, 42),
    on_gpu(
        "clusterize-memory",
        "clusterize, memory beyond input and output",
        "bench",
        "extra_bytes",
        1,
        None,
        None,
    ),
    against_bench("clusterize-pp", "gpu", "clusterize pp, time per digit", "pp", 2, time_per_digit),
    on_gpu("pages-host", "raw pages to clusters, host to host", "pages", "host_ms", 12, 56.0, 9),
    against_bench("pages", "gpu", "raw pages to clusters, time", "pages", 1.5, device_time),
    against_bench("labels", "gpu", "clusterize with labels, time", "labels", 3, device_time),
    on_gpu("compress", "to O2's columns, on the device", "compress", "device_ms", 2.5, 14.9, 0.2),
    on_gpu(
        "decompress", "from O2's columns, on the device", "decompress", "device_ms", 2.5, None, 0.2
    ),
    on_gpu(
        "decompress-host", "from O2's columns, host to host", "decompress", "host_ms", 7, 14.0, None
    ),
    on_gpu("fit-its", "fit-its, on the device", "fit-its", "device_ms", 1.4, 17.9, 0.57),
    *ARCHIVE_ROWS,
    *TRACK_ROWS,
    *on_cpu("clusterize", "bench", "digits", 60, 3.5, 11.9),
    Row(
        "pages-threads",
        "cpu",
        f"raw pages to clusters, {THREADS} threads",
        "s",
        ("pages",),
        lambda m: device_time(m.cpu("pages", THREADS)) / 1000,
        0.5,
        6.8,
    ),
    *on_cpu("compress", "compress", "clusters", 25, 4.6, 8.3),
    *on_cpu("decompress", "decompress", "clusters", 25, 9.7, 10.7),
    *on_cpu("fit-its", "fit-its", "roads", 2.5, 0.15, 12.1),
    *growth("double", "growth", "twice the occupancy"),
    *growth("32-orbits", "growth", "32 orbits"),
    *growth("128-orbits", "huge", "128 orbits"),
    against_bench(
        "sparse",
        "growth",
        "two digits 200,000 bins apart, time",
        "sparse",
        0.1,
        device_time,
    ),
    Row(
        "pieces",
        "growth",
        "32 orbits from a file on the CPU, peak memory",
        "GB",
        ("32-orbits",),
        lambda m: m.file_to_file("32-orbits")["resident_bytes"] / 1e9,
        2,
    ),
]
