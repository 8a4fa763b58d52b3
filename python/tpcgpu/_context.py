"""A back end on a device."""

import ctypes
import functools
import logging
import operator
import os
from typing import Literal

from . import _abi, _library
from ._errors import ArgumentError
from ._handles import Gate, Handle

Memory = Literal["host", "pinned", "device"]


def _log(_user: int, level: int, message: bytes) -> None:
    severity = logging.WARNING if level == _abi.LOG_WARNING else logging.INFO
    logging.getLogger("tpcgpu").log(severity, "%s", message.decode(errors="replace"))


_LOG = _abi.Log(_log)


def _stream_address(stream: object) -> int:
    for name in ("cuda_stream", "ptr"):  # of PyTorch and of CuPy
        stream = getattr(stream, name, stream)
    if not isinstance(stream, int) or not 0 <= stream < 2**64:
        raise ArgumentError(f"stream is {stream!r}, not an address or a stream of CuPy or PyTorch")
    return stream


class Context:
    """One back end on one device, with its stream or threads and its memory.

    `backend` is "cpu", "cuda", "hip" or "auto", with ":N" for a device; None takes the variable
    TPCGPU_BACKEND. `stream` is one of CuPy or PyTorch, or its address; None makes a private one.
    `threads` bounds the CPU back end. Threads that share a context take turns.
    """

    def __init__(
        self, backend: str | None = None, *, stream: object = None, threads: int = 0
    ) -> None:
        if not 0 <= operator.index(threads) < 2**32:
            raise ArgumentError(f"threads is {threads}, which is no number of threads")
        if not isinstance(backend, str | None):
            raise ArgumentError(f'backend is {backend!r}, not a name such as "cuda:0"')
        options = _abi.ContextOptions(threads=threads, log=_LOG)
        if backend is not None:
            options.backend = backend.encode()
        if stream is not None:
            options.stream = _stream_address(stream)
            options.flags = 0 if options.stream else _abi.CONTEXT_NULL_STREAM
        self._gate = Gate(stream)
        self._call = self._gate.call
        self._handle = Handle(self._gate, "context", "context_create", options)
        info = self._describe()
        self.backend: str = info.backend.decode()
        self.device: int = info.device
        self.device_count: int = info.device_count
        self.device_name: str = info.device_name.decode()
        self.stream: int = info.stream or 0

    @property
    def held_bytes(self) -> dict[str, int]:
        """What its buffers and scratch memory hold now, by kind of memory."""
        return dict(zip(_abi.MEMORY, self._describe().held_bytes, strict=True))

    @property
    def peak_bytes(self) -> dict[str, int]:
        """The most that they ever held."""
        return dict(zip(_abi.MEMORY, self._describe().peak_bytes, strict=True))

    def __repr__(self) -> str:
        return f"<Context {self.backend}:{self.device}, {self.device_name}>"

    def _describe(self) -> ctypes.Structure:
        info = _abi.ContextInfo()
        self._call("context_describe", self._handle, info)
        return info

    def _create(self, kind: str, verb: str, *arguments: object, borrowed: object = None) -> Handle:
        function = f"{kind}_{verb}"
        return Handle(self._gate, kind, function, self._handle, *arguments, borrowed=borrowed)


@functools.cache
def shared_context(backend: str | None = None) -> Context:
    """The context of calls that name none."""
    return Context(backend)


os.register_at_fork(after_in_child=shared_context.cache_clear)


def backends() -> list[str]:
    """The back ends that "auto" tries, in its order. A Context on one says if it is usable."""
    names: list[str] = []
    while name := _library.text("backend_name", len(names)):
        names.append(name)
    return names
