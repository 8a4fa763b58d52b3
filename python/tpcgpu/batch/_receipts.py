"""An archive does not say what it was made from. Its receipt does, so that a rerun can skip it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from .. import _writing
from .._archive import Archive
from .._data_set import DETECTOR_FILE
from .._digits import Digits, Pages
from .._errors import ArgumentError

_READ_FILES = (Digits._FILES["records"], Pages._FILES["buffers"], DETECTOR_FILE)


def _stamps(frame: Path) -> dict[str, list[int]]:
    files = [frame / name for name in _READ_FILES] if frame.is_dir() else [frame]
    found = {file.name: file.stat() for file in files if file.exists()}
    return {name: [status.st_size, status.st_mtime_ns] for name, status in found.items()}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Receipt:
    """What an archive is to be made from. It is taken before the frame is read."""

    def __init__(self, frame: Path, archive: Path, recipe: str) -> None:
        self._archive = archive
        self._folder = archive.parent / ".receipts" / archive.name  # also has its drafts
        self._file = self._folder / "receipt.json"
        self._order = {"frame": str(frame.resolve()), "files": _stamps(frame), "recipe": recipe}
        self.skipped_pages = 0

    def is_fulfilled(self) -> bool:
        """If the archive is there, whole and up to date. Another frame's is an error."""
        if not self._archive.exists():
            return False
        try:
            stored: dict[str, Any] = json.loads(self._file.read_bytes())
            frame, checksum = stored["frame"], stored.pop("sha256")
            self.skipped_pages = stored.pop("skipped_pages")
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return False
        if frame != self._order["frame"]:
            raise ArgumentError(f"{self._archive} is the archive of {frame}, and stays")
        return stored == self._order and checksum == _checksum(self._archive)

    def fulfil(self, archive: Archive) -> None:
        """The archive gets its name last. Until then its checksum shows the receipt to be void."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for left in set(self._folder.iterdir()) - {self._file}:  # by a worker that was killed
            left.unlink(missing_ok=True)
        draft = self._folder / "draft"
        archive.save(draft)
        receipt = self._order | {"sha256": _checksum(draft), "skipped_pages": self.skipped_pages}
        _writing.write({self._file: json.dumps(receipt).encode() + b"\n"})
        draft.replace(self._archive)
