"""The exceptions, one for each status that a call from Python can meet."""


class Error(Exception):
    """The base of the package's exceptions. The message names the cause."""


class ArgumentError(Error, ValueError):
    """A wrong argument, or a wrong order of calls."""


class SettingError(Error, ValueError):
    """An unknown setting, or a value out of range."""


class DataError(Error, ValueError):
    """A fault in the input's records, or in their layout."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed, or the context's memory limit forbids it."""


class BackendError(Error, RuntimeError):
    """The back end is unknown, or cannot be loaded or started."""


class DeviceError(Error, RuntimeError):
    """The GPU runtime failed. The context may be beyond use."""


class CancelledError(Error):
    """The call was cancelled. A progress callback raises it, or any other exception, to do so."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: SettingError,
    3: DataError,
    5: OutOfMemoryError,
    6: BackendError,
    7: DeviceError,
    8: CancelledError,
}

for _error in (Error, *BY_STATUS.values()):
    _error.__module__ = "tpcgpu"  # for tracebacks
