"""Outputs that are never partial: an error, a full disk or a signal keeps what was there."""

import contextlib
import os
import signal
import threading
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._files import pending

Content: TypeAlias = NDArray[Any] | memoryview | bytes


def write(files: Mapping[Path, Content]) -> None:
    """Arrays become .npy files. The files get their names only when all are complete."""
    for path in files:
        if path.exists() and not path.is_file():
            raise FileExistsError(f"cannot write {path}: it is not a regular file")
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in files}
    with contextlib.ExitStack() as naming, contextlib.ExitStack() as undo:
        unnamed = {}
        for path, content in files.items():
            with _blaming(path):
                _make_directory(path.parent, undo)
                unnamed[path] = _write_unnamed(path.parent, content, undo)
        if len(files) > 1:
            naming.enter_context(_deferring_kills())
        for path, draft in drafts.items():
            undo.callback(draft.unlink, missing_ok=True)
            with _blaming(path):
                if not _link(unnamed[path], draft):
                    with draft.open("xb") as file:
                        _store(file, files[path])
        fresh = [pending(path) for path in files if not pending(path).exists()]
        try:
            _replace(drafts)
        except OSError:
            # If even the first was not replaced, the old files must stay readable.
            if pending(next(iter(files))).exists():
                for name in fresh:
                    name.unlink(missing_ok=True)
            raise
        except (KeyboardInterrupt, SystemExit):  # old and new files must not stay mixed
            _replace(drafts)
            raise


def _fatal_signals() -> list[signal.Signals]:
    """By the kernel's word, since Python does not know of handlers that C code installs."""
    try:
        lines = Path("/proc/self/status").read_bytes().splitlines()
    except OSError:
        return []
    taken = sum(int(line[7:], 16) for line in lines if line.startswith((b"SigIgn:", b"SigCgt:")))
    return [number for number in (signal.SIGTERM, signal.SIGHUP) if not taken >> (number - 1) & 1]


@contextlib.contextmanager
def _deferring_kills() -> Iterator[None]:
    """A mask would not do: any thread can take a signal. Only the main one may set handlers."""
    numbers = _fatal_signals() if threading.current_thread() is threading.main_thread() else []
    caught: list[int] = []
    try:
        for number in numbers:
            signal.signal(number, lambda received, _: caught.append(received))
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if caught:
            signal.raise_signal(caught[0])


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _make_directory(directory: Path, undo: contextlib.ExitStack) -> None:
    def remove_if_empty() -> None:
        with contextlib.suppress(OSError):
            directory.rmdir()

    if not directory.exists():
        _make_directory(directory.parent, undo)
        undo.callback(remove_if_empty)
        directory.mkdir(exist_ok=True)


def _store(file: IO[bytes], content: Content) -> None:
    """Not by numpy.save, whose error does not say that the disk is full."""
    if isinstance(content, np.ndarray):
        array = np.require(content, requirements="C")
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        content = array.reshape(-1).view(np.uint8).data
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


def _write_unnamed(directory: Path, content: Content, undo: contextlib.ExitStack) -> int | None:
    """A file that even a kill does not leave behind, where the file system has such."""
    try:
        descriptor = os.open(directory, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:
        return None
    undo.callback(os.close, descriptor)
    with open(descriptor, "wb", closefd=False) as file:
        _store(file, content)
    return descriptor


def _link(descriptor: int | None, name: Path) -> bool:
    if descriptor is None:
        return False
    with contextlib.suppress(OSError):
        # Python follows the link only if it is given a directory, which the absolute path ignores.
        os.link(f"/proc/self/fd/{descriptor}", name, src_dir_fd=descriptor)
    return name.exists()


def _replace(drafts: Mapping[Path, Path]) -> None:
    """It may be run again. Several files pass through names that tell a reader of a kill."""
    if len(drafts) > 1:
        renames = [(draft, pending(path)) for path, draft in drafts.items()]
        renames += [(pending(path), path) for path in drafts]
    else:
        renames = [(draft, path) for path, draft in drafts.items()]
    for old, new in renames:
        if old.exists():
            old.replace(new)
    for path in drafts:
        pending(path).unlink(missing_ok=True)  # of a run that was killed
