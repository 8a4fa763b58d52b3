"""A back end on a device."""

import ctypes
import functools
import logging
import numbers
import os
from typing import Literal

from . import _abi, _library
from ._errors import ArgumentError
from ._handles import Gate, Handle
from ._progress import Canceller, ProgressCallback, Reporter

Memory = Literal["host", "pinned", "device"]


def _log(_user: int, level: int, message: bytes) -> None:
    severity = logging.WARNING if level == _abi.LOG_WARNING else logging.INFO
    logging.getLogger("tpcgpu").log(severity, "%s", message.decode(errors="replace"))


_LOG = _abi.Log(_log)


def memory_number(memory: Memory, name: str = "memory") -> int:
    if memory not in _abi.MEMORY:
        raise ArgumentError(f"{name} is {memory!r}, not one of {', '.join(_abi.MEMORY)}")
    return _abi.MEMORY[memory]


def by_memory(values: "ctypes.Array[ctypes.c_uint64]") -> dict[str, int]:
    return dict(zip(_abi.MEMORY, values, strict=True))


def whole_number(value: float, name: str, least: int, bits: int) -> int:
    """It may be written as 2e9."""
    if not isinstance(value, numbers.Real) or not least <= value < 2**bits or value % 1:
        raise ArgumentError(
            f"{name} is {value!r}, not a whole number from {least} to 2**{bits} - 1"
        )
    return int(value)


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

    Its buffers and scratch memory never hold more than `memory_limit_bytes`: a call whose bound
    does not fit is an OutOfMemoryError at its start.

    `progress` is called on the caller's thread with the fraction that a processor's call has done,
    from 0 to 1. Its result is ignored. An exception from it cancels the call, and comes out of it.
    """

    def __init__(
        self,
        backend: str | None = None,
        *,
        stream: object = None,
        threads: int = 0,
        memory_limit_bytes: float | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        if not isinstance(backend, str | None):
            raise ArgumentError(f'backend is {backend!r}, not a name such as "cuda:0"')
        if progress is not None and not callable(progress):
            raise ArgumentError(f"progress is {progress!r}, not a function of the fraction done")
        canceller = Canceller() if progress is None else Reporter(progress)
        options = _abi.ContextOptions(log=_LOG, progress=canceller.function, user=canceller.user)
        options.threads = whole_number(threads, "threads", 0, 32)
        if memory_limit_bytes is not None:
            options.memory_limit_bytes = whole_number(
                memory_limit_bytes, "memory_limit_bytes", 1, 64
            )
        if backend is not None:
            options.backend = backend.encode()
        if stream is not None:
            options.stream = _stream_address(stream)
            options.flags = 0 if options.stream else _abi.CONTEXT_NULL_STREAM
        self._gate = Gate(stream, canceller)
        self._call = self._gate.call
        self._handle = Handle(self._gate, "context", "context_create", options)
        info = self._describe()
        self.backend: str = info.backend.decode()
        self.device: int = info.device
        self.device_count: int = info.device_count
        self.device_name: str = info.device_name.decode()
        self.stream: int = info.stream or 0
        self.memory_limit_bytes: int | None = options.memory_limit_bytes or None

    @property
    def held_bytes(self) -> dict[str, int]:
        """What its buffers and scratch memory hold now, by kind of memory."""
        return by_memory(self._describe().held_bytes)

    @property
    def peak_bytes(self) -> dict[str, int]:
        """The most that they ever held."""
        return by_memory(self._describe().peak_bytes)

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


def choose_context(context: Context | None, backend: str | None) -> Context | None:
    """What a caller's two keywords name, if they do."""
    if not isinstance(context, Context | None):
        hint = ": a name goes to backend=" if isinstance(context, str) else ""
        raise ArgumentError(f"context is {context!r}, not a tpcgpu.Context{hint}")
    if backend is None:
        return context
    if context:
        raise ArgumentError("give context or backend, not both")
    return shared_context(backend)


def list_backends() -> list[str]:
    """The back ends that "auto" tries, in its order. A Context on one says if it is usable."""
    names: list[str] = []
    while name := _library.text("backend_name", len(names)):
        names.append(name)
    return names
