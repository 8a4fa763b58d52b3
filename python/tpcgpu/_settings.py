"""The library's table of settings."""

import functools
from dataclasses import dataclass

from . import _abi, _library


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A keyword argument of some processors. Its `type` is integer, boolean or real."""

    name: str
    type: str
    default: float
    minimum: float
    maximum: float
    help: str
    processors: tuple[str, ...]


@functools.cache
def list_settings() -> tuple[Setting, ...]:
    """Every setting. A name comes twice if its default differs between processors."""
    types = {number: name for name, number in _abi.SETTING.items()}
    table = []
    for index in range(_library.functions["setting_count"]()):
        info = _abi.SettingInfo()
        _library.call("setting_describe", index, info)
        number = float if types[info.type] == "real" else int
        setting = Setting(
            name=info.name.decode(),
            type=types[info.type],
            default=number(info.default_value),
            minimum=number(info.minimum),
            maximum=number(info.maximum),
            help=info.help.decode(),
            processors=tuple(name for name, bit in _abi.FOR.items() if info.processors & bit),
        )
        table.append(setting)
    return tuple(table)


def settings_of(processor: str) -> dict[str, Setting]:
    return {setting.name: setting for setting in list_settings() if processor in setting.processors}
