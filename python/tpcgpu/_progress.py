"""A context's progress callback: the user's, or else one that only lets Ctrl-C cancel a call."""

import ctypes
import threading
import types
from collections.abc import Callable, Generator

from . import _library
from ._errors import Error

ProgressCallback = Callable[[float], object]

_GO_ON, _CANCEL = b"0", b"1"
_SIGNAL_SECONDS = 0.1  # a signal that another thread took does not wake the main one


class Canceller:
    """The callback is the C library's `atoi`, and reads a flag.

    One in Python would need the GIL, and wait milliseconds for it each time beside a busy thread.
    """

    function = ctypes.cast(ctypes.CDLL(None).atoi, ctypes.c_void_p)

    def __init__(self) -> None:
        self._flag = ctypes.create_string_buffer(_GO_ON)
        self.user = ctypes.addressof(self._flag)
        self.call: Callable[..., None] = _library.call

    def call_cancelled(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            self._flag.value = _CANCEL
            function(*arguments)
        finally:
            self._flag.value = _GO_ON

    def call_long(self, name: str, *arguments: object) -> None:
        """Only the main thread handles signals, so it leaves the call to another and waits."""
        if threading.current_thread() is not threading.main_thread():
            return self.call(name, *arguments)
        unclaimed, running, done = [name], threading.Lock(), threading.Event()
        errors: list[Exception] = []

        def call_once() -> None:
            with running:
                try:
                    if unclaimed:
                        self.call(unclaimed.pop(), *arguments)
                except Exception as error:
                    errors.append(error)
            done.set()

        try:
            threading.Thread(target=call_once, name="tpcgpu").start()
            while not done.wait(_SIGNAL_SECONDS):
                pass
        except BaseException:
            while not done.is_set():  # the call has its arrays until it ends
                try:
                    self.call_cancelled(call_once)
                except (KeyboardInterrupt, SystemExit):
                    continue
            errors.clear()
            raise
        if errors:
            raise errors.pop()


def _report(
    callback: ProgressCallback, flag: "ctypes.Array[ctypes.c_char]", errors: list[BaseException]
) -> Generator[bool, float, None]:
    while True:
        try:
            while True:
                fraction = yield bool(errors) or flag.value == _CANCEL
                if flag.value == _GO_ON:
                    callback(fraction)
        except GeneratorExit:
            raise
        except BaseException as error:
            errors.append(error)


class Reporter(Canceller):
    """The callback resumes a generator, which calls the user's.

    Python raises a waiting KeyboardInterrupt on entering a function, before any `try`, and ctypes
    would drop it. A generator is entered within its `try`.
    """

    _Send = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.py_object, ctypes.c_double)
    function = ctypes.cast(_Send(types.GeneratorType.send), ctypes.c_void_p)

    def __init__(self, callback: ProgressCallback) -> None:
        super().__init__()
        errors: list[BaseException] = []
        self._generator = _report(callback, self._flag, errors)
        next(self._generator)
        self.user = id(self._generator)

        def call(name: str, *arguments: object) -> None:
            errors.clear()
            try:
                _library.call(name, *arguments)
            except Error:
                if not errors:
                    raise
            if errors:
                raise errors.pop()

        self.call = call

    def call_long(self, name: str, *arguments: object) -> None:
        self.call(name, *arguments)
