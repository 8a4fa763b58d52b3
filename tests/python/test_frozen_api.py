"""Every release keeps what released_api.txt lists, and may add to it.

As a script, this prints the list for the next release.
"""

import dataclasses
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tpcgpu
from tpcgpu import batch, plot, records

SPECIAL = ("__len__", "__bytes__", "__eq__", "__array__", "__dlpack__", "__dlpack_device__")


def examples() -> dict[type, object]:
    """For the attributes that only an instance has."""
    context = tpcgpu.Context("cpu")
    digits = tpcgpu.Digits(np.empty(0, records.DIGIT))
    clusters = tpcgpu.clusterize(digits)
    made = [context, digits, clusters, tpcgpu.track(clusters), tpcgpu.compress(clusters)]
    made += [tpcgpu.Roads(np.empty(0, records.ITS_HIT), np.empty((0, 7)))]
    made += [tpcgpu.Buffer(context, None, 0, (0,), records.DIGIT), tpcgpu.Pages()]
    made += [tpcgpu.Detector(), *(kind() for kind in vars(tpcgpu).values() if hasattr(kind, "run"))]
    return {type(example): example for example in made}


def signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def members(name: str, kind: Any, example: object) -> Iterator[tuple[str, str]]:
    if issubclass(kind, Exception):
        yield from ((f"{name}<{base.__name__}", "") for base in kind.__bases__)
    elif dataclasses.is_dataclass(kind):
        yield from ((f"{name}.{field.name}", "") for field in dataclasses.fields(kind))
    else:
        yield name, "" if kind is tpcgpu.Buffer else signature(kind)
        for member in dir(example):
            value = getattr(example, member)
            if not member.startswith("_"):
                yield f"{name}.{member}", signature(value) if inspect.ismethod(value) else ""
            elif member in SPECIAL and inspect.ismethod(value):
                yield f"{name}.{member}", ""


@pytest.fixture(scope="module", name="api")
def api_fixture() -> dict[str, str]:
    return public_api()


def public_api() -> dict[str, str]:
    """Each name's signature, or else ""."""
    api, instances = {"tpcgpu.__version__": ""}, examples()
    for module in (tpcgpu, batch, plot, records):
        for key in getattr(module, "__all__", [key for key in dir(module) if key.isupper()]):
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            if isinstance(value, type):
                api.update(members(name, value, instances.get(value)))
            else:
                api[name] = signature(value) if callable(value) else ""
    return api


def parameters(text: str) -> list[inspect.Parameter]:
    return list(inspect.signature(eval(f"lambda {text[1:-1]}: None")).parameters.values())


def extends(new: str, old: str) -> bool:
    """Only optional keyword-only parameters may be added."""
    if not (new and old):
        return new == old
    kept = parameters(old)
    optional = {p for p in parameters(new) if p.kind == p.KEYWORD_ONLY and p.default != p.empty}
    return [p for p in parameters(new) if p in kept or p not in optional] == kept


def test_what_was_released_is_kept(api: dict[str, str]) -> None:
    for line in Path(__file__).with_name("released_api.txt").read_text().splitlines():
        name, bracket, rest = line.partition("(")
        assert name in api
        assert extends(api[name], bracket + rest), f"{line} has become {api[name]}"


@pytest.mark.parametrize(
    "new", ["(a, *, c=2)", "(a, *, b=2)", "(a, *, b=1, c)", "(z, *, b=1)", "(a, c=2, *, b=1)", ""]
)
def test_a_break_is_noticed(new: str) -> None:
    assert extends("(a, *, c=2, b=1)", "(a, *, b=1)")
    assert not extends(new, "(a, *, b=1)")


def test_no_setting_has_a_parameters_name(api: dict[str, str]) -> None:
    """They share the keywords, so the parameter would hide the setting."""
    taken = {p.name for text in api.values() if "**settings" in text for p in parameters(text)}
    assert {"track", "memory", "format", "clusters", "workers"} < taken
    assert not {"self", *taken} & {setting.name for setting in tpcgpu.list_settings()}


if __name__ == "__main__":
    print(*(name + text for name, text in public_api().items()), sep="\n")
