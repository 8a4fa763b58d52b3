"""The package's declarations against the headers and the built library, in both directions."""

import ctypes
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tpcgpu
from tpcgpu import _abi, _errors, records

INCLUDE = Path(__file__).parents[2] / "include"
COMPILER = [os.environ.get("CC", "cc"), f"-I{INCLUDE}", "-include", "tpcgpu/tpcgpu.h", "-xc", "-"]
SCALARS: dict[str, Any] = {
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    **{
        f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}
STRUCTS: dict[str, Any] = {struct.__name__: struct for struct in _abi.Struct.__subclasses__()}
RECORDS: dict[str, Any] = {
    name: value for name, value in vars(records).items() if isinstance(value, np.dtype)
}


def output_of(*line: str, source: str = "") -> str:
    return subprocess.run(line, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def assert_in_c(conditions: list[str]) -> None:
    lines = [f'_Static_assert({condition}, "");' for condition in conditions]
    output_of(*COMPILER, "-fsyntax-only", source="\n".join(["#include <stddef.h>", *lines]))


@pytest.fixture(scope="module")
def header() -> str:
    return " ".join(re.sub(r"\bconst\b", "", output_of(*COMPILER, "-E", "-P")).split())


def ctypes_for(header: str, base: str, stars: int) -> list[Any]:
    """Those that may stand for a C type."""
    if f"typedef int32_t {base};" in header:
        base = "int32_t"
    target = SCALARS.get(base) or STRUCTS.get(base)
    if not stars:
        return [target]
    if base == "char":
        return [ctypes.c_char_p]
    if target is None:  # a handle, or void
        return [ctypes.c_void_p if stars == 1 else ctypes.POINTER(ctypes.c_void_p)]
    return [ctypes.POINTER(target)] + [ctypes.c_void_p] * (base in SCALARS)


def members_of(header: str, struct: str) -> list[tuple[str, list[Any]]]:
    members = []
    for line in re.findall(rf"typedef struct {struct} {{(.*?);\s*}}", header)[0].split(";"):
        if callback := re.search(r"\(\*(\w+)\)", line):
            members.append((callback[1], [_abi.Log if callback[1] == "log" else ctypes.c_void_p]))
            continue
        base, declarators = line.split(maxsplit=1)
        for declarator in declarators.split(","):
            name = re.findall(r"\w+", declarator)[0]
            members.append((name, ctypes_for(header, base, declarator.count("*"))))
    return members


def test_functions_are_the_exported_ones() -> None:
    symbols = output_of("nm", "--dynamic", "--defined-only", os.environ["TPCGPU_LIBRARY"])
    assert set(re.findall(r" T tpcgpu_(\w+)", symbols)) == {*_abi.CALLS, *_abi.QUERIES}


def test_functions_have_their_prototypes(header: str) -> None:
    declared = {name: [ctypes.c_int32, *types] for name, types in _abi.CALLS.items()}
    declared |= _abi.QUERIES
    prototypes = re.findall(r'"default"\)\)\) (\w+ \*?)tpcgpu_(\w+)\((.*?)\);', header)
    assert {name for _, name, _ in prototypes} == set(declared)
    for result, name, parameters in prototypes:
        parts = [result, *(part for part in parameters.split(",") if part != "void")]
        for part, kind in zip(parts, declared[name], strict=True):
            assert kind in ctypes_for(header, part.split()[0], part.count("*")), (name, part)


def test_structs_have_their_layouts(header: str) -> None:
    assert set(re.findall(r"struct (\w+) { uint64_t struct_size;", header)) == set(STRUCTS)
    conditions = []
    for name, struct in STRUCTS.items():
        conditions.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        members = members_of(header, name)[1:]
        assert [member for member, _ in members] == [member for member, _ in struct._fields_]
        for (member, allowed), (_, kind) in zip(members, struct._fields_, strict=True):
            element: Any = kind._type_ if issubclass(kind, ctypes.Array) else kind
            assert element in allowed, (name, member)
            conditions.append(f"offsetof({name}, {member}) == {getattr(struct, member).offset}")
            conditions.append(f"sizeof((({name} *)0)->{member}) == {ctypes.sizeof(kind)}")
    assert_in_c(conditions)


def test_records_have_their_layouts() -> None:
    conditions = []
    for name, dtype in RECORDS.items():
        struct = f"tpcgpu_{name.lower()}"
        conditions.append(f"sizeof({struct}) == {dtype.itemsize}")
        for field, (kind, offset) in dtype.fields.items():
            member = field.replace("outer_", "outer.")
            if name == "ITS_TRACK" and f"outer_{field}" in dtype.fields:
                member = f"inner.{field}"
            scalar = "float" if kind.base == np.float32 else f"{kind.base}_t"
            expected = scalar + "".join(f"[{length}]" for length in kind.shape)
            conditions.append(f"offsetof({struct}, {member}) == {offset}")
            actual = f"__typeof__((({struct} *)0)->{member})"
            conditions.append(f"__builtin_types_compatible_p({actual}, {expected})")
    assert_in_c(conditions)


def test_constants_have_their_values(header: str) -> None:
    named = vars(records) | vars(_abi)
    values = {name: value for name, value in named.items() if type(value) is int}
    values["VERSION_MAJOR"] = values.pop("ABI_VERSION")
    values["MEMORY_KINDS"] = len(_abi.MEMORY)
    for prefix in ("MEMORY", "SETTING", "FOR"):
        values |= {f"{prefix}_{name.upper()}": value for name, value in named[prefix].items()}
    for name, dtype in named.items():
        if isinstance(dtype, np.dtype):
            values[f"RECORD_{name}"] = _abi.RECORD[dtype]
    for status, error in _errors.BY_STATUS.items():
        cause = error.__name__.removeprefix("OutOf").removesuffix("Error")
        values[f"ERROR_{cause.upper()}"] = status
    assert_in_c([f"TPCGPU_{name} == {value}" for name, value in values.items()])
    families = "RECORD|MEMORY|SETTING|FOR|ERROR|CLUSTER|HIT|ATTACH|FIT"
    missing = set(re.findall(rf"TPCGPU_((?:{families})_\w+) =", header)) - set(values)
    assert missing == {"ERROR_CAPACITY"}  # every output of the package grows


def test_version_is_the_headers() -> None:
    parts = zip(("MAJOR", "MINOR", "PATCH"), tpcgpu.__version__.split("."), strict=True)
    assert_in_c([f"TPCGPU_VERSION_{part} == {number}" for part, number in parts])
