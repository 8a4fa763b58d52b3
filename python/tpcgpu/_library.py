"""Loads the library, and calls it. ctypes releases the GIL in every call."""

import ctypes
import os
from pathlib import Path
from typing import Any

from . import _abi
from ._errors import BY_STATUS, Error


def _load() -> dict[str, Any]:
    carried = Path(__file__).parent / "lib" / f"libtpcgpu.so.{_abi.ABI_VERSION}"
    signatures = {name: [ctypes.c_int32, *types] for name, types in _abi.CALLS.items()}
    loaded = {}
    try:
        library = ctypes.CDLL(os.environ.get("TPCGPU_LIBRARY") or str(carried))
        for name, (result, *parameters) in (signatures | _abi.QUERIES).items():
            loaded[name] = function = library[f"tpcgpu_{name}"]
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError) as error:
        hint = "install the package with pip, or set TPCGPU_LIBRARY to a libtpcgpu.so as new as it"
        raise ImportError(f"{error}: {hint}") from None
    return loaded


functions = _load()


def text(name: str, *arguments: object) -> str:
    """The string that a function returns, or "" for NULL."""
    result: bytes = functions[name](*arguments) or b""
    return result.decode(errors="replace")


def call(name: str, *arguments: object) -> None:
    if status := functions[name](*arguments):
        raise BY_STATUS.get(status, Error)(text("last_error"))
