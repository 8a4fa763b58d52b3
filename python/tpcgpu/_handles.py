"""Handles that destroy themselves, while only one thread at a time uses their context."""

import ctypes
import os
import threading
from collections import deque
from typing import ClassVar, Literal

from . import _library
from ._errors import ArgumentError
from ._progress import Canceller

Manner = Literal["plain", "long", "cancelled"]


class Gate:
    """Lets the calls on one context through, one at a time.

    Python may drop a handle on any thread and at any moment, even inside the log callback. So a
    destruction never waits: if the gate is taken, whoever holds it does that on leaving.
    """

    forks = 0  # that led to this process

    def __init__(self, stream: object = None, canceller: Canceller | None = None) -> None:
        self._stream = stream  # the caller's, which must outlive all the context's handles
        self._canceller = canceller or Canceller()
        self._lock = threading.Lock()
        self._caller: int | None = None
        self._dropped: deque[tuple[str, ctypes.c_void_p, object]] = deque()
        self._forks = self.forks
        self._functions = _library.functions

    def call(self, name: str, *arguments: object, manner: Manner = "plain") -> None:
        if self._forks != self.forks:
            raise ArgumentError("a context does not survive a fork: make a new one in the child")
        thread, canceller = threading.get_ident(), self._canceller
        if self._caller == thread:
            raise ArgumentError("a callback must not use the context that calls it")
        try:
            with self._lock:
                try:
                    self._caller = thread
                    if manner == "plain":
                        canceller.call(name, *arguments)
                    elif manner == "long":
                        canceller.call_long(name, *arguments)
                    else:
                        canceller.call_cancelled(canceller.call, name, *arguments)
                finally:
                    self._caller = None
        finally:
            if self._dropped:
                self._sweep()

    def drop(self, kind: str, pointer: ctypes.c_void_p, borrowed: object) -> None:
        if self._forks == self.forks:
            self._dropped.append((kind, pointer, borrowed))
            self._sweep()

    def _sweep(self) -> None:
        while self._dropped and self._lock.acquire(blocking=False):
            try:
                while self._dropped:
                    kind, pointer, _borrowed = self._dropped.popleft()
                    destroy = self._functions[f"{kind}_destroy"]
                    if kind == "buffer":
                        destroy(pointer)
                    else:  # a started processor would do all its work first
                        self._canceller.call_cancelled(destroy, pointer)
            finally:
                self._lock.release()


os.register_at_fork(after_in_child=lambda: setattr(Gate, "forks", Gate.forks + 1))


class Handle:
    """Owns what `function` creates, and keeps alive what the library has `borrowed` with it."""

    __slots__ = ("_as_parameter_", "_gate", "_kind")

    # Not in the handle itself: the collector of cycles finalizes objects in any order.
    _borrowed: ClassVar[dict[int, object]] = {}

    def __init__(
        self, gate: Gate, kind: str, function: str, *arguments: object, borrowed: object = None
    ) -> None:
        self._gate, self._kind = gate, kind
        self._as_parameter_ = ctypes.c_void_p()
        self.keep(borrowed)
        gate.call(function, *arguments, self._as_parameter_)

    def keep(self, borrowed: object) -> None:
        self._borrowed[id(self)] = borrowed

    def __del__(self) -> None:
        self._gate.drop(self._kind, self._as_parameter_, self._borrowed.pop(id(self), None))

    def __reduce__(self) -> str:
        raise TypeError(f"a {self._kind} cannot be pickled or copied: make a new one")
