"""The caller's side: the cluster, the frames' names, and the outcomes."""

import contextlib
import dataclasses
import logging
import operator
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import dask.config
from distributed import Client, KilledWorker, LocalCluster, as_completed
from tqdm.auto import tqdm

from .._context import Context
from .._detector import Detector
from .._errors import ArgumentError
from .._files import PathLike
from ._worker import Outcome, Recipe, devices_of, process


def reconstruct(
    frames: Iterable[PathLike],
    out: PathLike,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    backend: str | None = None,
    detector: Detector | None = None,
    track: bool = False,
    progress_bar: bool = True,
    **settings: float,
) -> list[Outcome]:
    """Turns each frame, a path that `tpcgpu.load` reads, into the archive `out`/NAME.tpc.

    It runs on the Dask scheduler at the address `scheduler`, or else on `workers` processes of this
    machine, by default one for each device. `backend` is a Context's, and `detector`, `track` and
    the settings are those of `tpcgpu.reconstruct`.

    Archives that an earlier call finished are skipped. A frame that fails is logged, and does not
    stop the others. The outcomes are in the order of the frames.
    """
    if workers is not None and scheduler is not None:
        raise ArgumentError("workers is for a local cluster; a scheduler has its own")
    if workers is not None and operator.index(workers) < 1:
        raise ArgumentError(f"workers is {workers}, not a number above 0")
    archives = _name_archives(frames, Path(out).absolute())
    recipe = Recipe(detector, track, settings, backend)
    recipe.build(Context("cpu", threads=1), detector)  # refuses bad settings, once
    if not archives:
        return []
    if scheduler is None:
        recipe = _share_this_machine(recipe, workers, len(archives))

    outcomes: dict[Path, Outcome] = {}
    with (
        _connect(scheduler, len(recipe.local_devices)) as client,
        tqdm(total=len(archives), unit="frame", disable=not progress_bar) as bar,
    ):
        for outcome in _outcomes(client, archives, pickle.dumps(recipe)):
            outcomes[outcome.frame] = outcome
            if outcome.error or outcome.skipped_pages:
                remark = outcome.error or f"bad pages left out: {outcome.skipped_pages}"
                with bar.external_write_mode(sys.stderr):
                    logging.getLogger("tpcgpu").warning("%s: %s", outcome.frame, remark)
            bar.update()
    return [outcomes[frame] for frame in archives]


def _name_archives(frames: Iterable[PathLike], out: Path) -> dict[Path, Path]:
    if isinstance(frames, str | os.PathLike):
        raise ArgumentError("frames is one path: give a list, or a directory's Path.iterdir()")
    sources: dict[Path, Path] = {}
    for frame in (Path(path).absolute() for path in frames):
        archive = out / f"{frame.name}.tpc"
        if archive in sources:
            raise ArgumentError(f"{sources[archive]} and {frame} would both become {archive}")
        sources[archive] = frame
    if replaced := sources.keys() & sources.values():
        raise ArgumentError(f"{min(replaced)} is a frame, and would be replaced by an archive")
    return {frame: archive for archive, frame in sources.items()}


def _share_this_machine(recipe: Recipe, workers: int | None, frames: int) -> Recipe:
    devices = devices_of(recipe.backend)
    workers = min(workers or len(devices), frames)
    cores = max(len(os.sched_getaffinity(0)) // workers, 1)
    return dataclasses.replace(
        recipe,
        local_devices=tuple(devices[i % len(devices)] for i in range(workers)),
        threads=0 if "TPCGPU_THREADS" in os.environ else cores,
    )


@contextlib.contextmanager
def _connect(scheduler: str | None, workers: int) -> Iterator[Client]:
    with contextlib.ExitStack() as stack:
        address: object = scheduler
        if scheduler is None:
            # Dask would try a deadly frame four times. _outcomes tries it once more.
            stack.enter_context(dask.config.set({"distributed.scheduler.allowed-failures": 0}))
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=None,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health checks
                silence_logs=logging.CRITICAL,
            )
            address = stack.enter_context(cluster)
        yield stack.enter_context(Client(address, set_as_default=False))


def _outcomes(client: Client, archives: Mapping[Path, Path], recipe: bytes) -> Iterator[Outcome]:
    """Dask blames a worker's death on every frame that it held. So those run again, each alone."""
    suspects: list[Path] = []
    yield from _run(client, archives, recipe, suspects)
    deadly: list[Path] = []
    for frame in suspects:
        yield from _run(client, {frame: archives[frame]}, recipe, deadly)
        if frame in deadly:
            cause = "its worker died, also when the frame ran alone"
            yield Outcome(frame=frame, archive=archives[frame], status="failed", error=cause)


def _run(
    client: Client, archives: Mapping[Path, Path], recipe: bytes, suspects: list[Path]
) -> Iterator[Outcome]:
    recipes = [recipe] * len(archives)
    futures = client.map(process, [*archives], [*archives.values()], recipes, pure=False)
    frames = dict(zip(futures, archives, strict=True))
    for future in as_completed(futures, loop=client.loop):
        try:
            yield future.result()
        except KilledWorker:
            suspects.append(frames[future])
        future.release()  # or the frame would run again if its outcome's worker died
