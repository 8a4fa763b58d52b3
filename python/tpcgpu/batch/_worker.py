"""A worker's side: its devices, and one frame's way to its archive."""

import contextlib
import functools
import hashlib
import json
import logging
import os
import pickle
import queue
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from distributed import get_worker

from .._context import Context
from .._detector import Detector
from .._digits import load
from .._errors import DataError, DeviceError, Error, OutOfMemoryError
from .._reconstructor import Reconstructor
from ._receipts import Receipt


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What became of a frame. `error` is None unless it failed."""

    frame: Path
    archive: Path
    status: Literal["written", "skipped", "failed"]
    error: str | None = None
    skipped_pages: int = 0  # that the archive lacks, with skip_bad_pages


@dataclass(frozen=True)
class Recipe:
    """What all frames of a call share."""

    detector: Detector | None
    track: bool
    settings: Mapping[str, Any]
    backend: str | None
    local_devices: tuple[str, ...] = ()  # of each worker of a local cluster
    threads: int = 0

    def build(self, context: Context, detector: Detector | None) -> Reconstructor:
        return Reconstructor(
            context=context, detector=detector, track=self.track, memory="host", **self.settings
        )

    def digest(self, detector: Detector | None) -> str:
        """Of all that an archive's bytes depend on, but for the frame."""
        detector = detector or Detector()
        settings = {name: float(value) for name, value in self.settings.items()}
        digest = hashlib.sha256(json.dumps([bool(self.track), settings], sort_keys=True).encode())
        digest.update(detector._json())
        for name, values in sorted(detector._maps.items()):
            digest.update(name.encode() + values.tobytes())
        return digest.hexdigest()


def devices_of(backend: str | None) -> list[str]:
    """All devices of a back end, unless its name picks one."""
    context = Context(backend, threads=1)
    picks_one = ":" in (backend or os.environ.get("TPCGPU_BACKEND", ""))
    devices = [context.device] if picks_one else range(context.device_count)
    return [f"{context.backend}:{device}" for device in devices]


class _Device:
    """Keeps its context and its processors' memory from frame to frame."""

    def __init__(self, name: str, threads: int) -> None:
        self._name, self._threads = name, threads
        self._context: Context | None = None
        self._built: dict[str, Reconstructor] = {}  # the latest, by its recipe's digest

    def reconstructor(self, recipe: Recipe, detector: Detector | None) -> Reconstructor:
        digest = recipe.digest(detector)
        if digest not in self._built:
            self._built.clear()
            self._context = self._context or Context(self._name, threads=self._threads)
            self._built[digest] = recipe.build(self._context, detector)
        return self._built[digest]

    def forget(self) -> None:
        self._built.clear()
        self._context = None


_idle_devices: dict[str | None, queue.LifoQueue[_Device]] = {}  # of this process, by back end
_lock = threading.Lock()


@contextlib.contextmanager
def _take_device(recipe: Recipe) -> Iterator[_Device]:
    with _lock:
        if recipe.backend not in _idle_devices:
            own = recipe.local_devices
            names = [own[int(str(get_worker().name))]] if own else devices_of(recipe.backend)
            _idle_devices[recipe.backend] = queue.LifoQueue()
            for name in reversed(names):
                _idle_devices[recipe.backend].put(_Device(name, recipe.threads))
    device = _idle_devices[recipe.backend].get()
    try:
        yield device
    except (DeviceError, OutOfMemoryError) as error:
        if isinstance(error, DeviceError) and get_worker().nanny:
            # A GPU's fault can last as long as its process, and would fail every further frame.
            logging.getLogger("tpcgpu").error("the worker restarts after this: %s", error)
            os._exit(1)
        device.forget()
        raise
    finally:
        _idle_devices[recipe.backend].put(device)


def process(frame: Path, archive: Path, pickled: bytes) -> Outcome:
    """The task. Its Recipe comes as bytes, so that the scheduler keeps one copy of the gains."""
    outcome = functools.partial(Outcome, frame=frame, archive=archive)
    try:
        recipe: Recipe = pickle.loads(pickled)
        receipt = Receipt(frame, archive, recipe.digest(recipe.detector))
        if receipt.is_fulfilled():
            return outcome(status="skipped", skipped_pages=receipt.skipped_pages)
        if frame.is_file() and not frame.stat().st_size:
            raise DataError("the file is empty")
        data = load(frame, detector=recipe.detector)
        with _take_device(recipe) as device:
            reconstructor = device.reconstructor(recipe, data.detector)
            result = reconstructor.run(data)
            receipt.skipped_pages = reconstructor.report_pages().skipped_pages
        receipt.fulfil(result)
    except Exception as error:
        cause = str(error) if isinstance(error, Error | OSError) else repr(error)
        return outcome(status="failed", error=cause.removeprefix(f"{frame}: "))
    return outcome(status="written", skipped_pages=receipt.skipped_pages)
