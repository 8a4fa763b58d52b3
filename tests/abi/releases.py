"""Records this tree's interface as that of its release, or checks it against every recorded one."""

import argparse
import ctypes
import re
import shutil
import subprocess
import sys
import xml.etree.ElementTree as xml
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ROOT / "tests/abi/releases"
PRIVATE_TYPES = ROOT / "tests/abi/private_types.ini"
BASELINES = ("functions.abi", "records.abi")


class SettingInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint64),
        ("name", ctypes.c_char_p),
        ("help", ctypes.c_char_p),
        ("type", ctypes.c_int32),
        ("processors", ctypes.c_uint32),
        ("values", ctypes.c_double * 3),
    )


def run(*command: str | Path, text: str | None = None) -> str:
    done = subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}{command[0]} failed")
    return done.stdout


def compile_on(interface: Path, source: str, result: Path, *flags: str) -> None:
    source = f"#include <tpcgpu/tpcgpu.h>\n{source}"
    run("cc", *flags, "-I", interface, "-x", "c", "-", "-o", result, text=source)


def write_abi(library: Path, result: Path) -> None:
    """Without the handles' insides, and without anything of this machine."""
    flags = """--exported-interfaces-only --drop-undefined-syms --no-show-locs
        --no-corpus-path --no-comp-dir-path --short-locs --no-architecture --no-elf-needed
        --type-id-style hash"""
    result.write_text(run("abidw", *flags.split(), "--suppressions", PRIVATE_TYPES, library))


def list_settings(library: Path) -> Iterator[str]:
    yield "name processor type default minimum maximum\n"
    api, info = ctypes.CDLL(str(library)), SettingInfo(ctypes.sizeof(SettingInfo))
    for index in range(api.tpcgpu_setting_count()):
        if api.tpcgpu_setting_describe(index, ctypes.byref(info)):
            sys.exit("the settings cannot be listed")
        values = " ".join(map(repr, info.values))
        for processor in (1 << bit for bit in range(32) if info.processors >> bit & 1):
            yield f"{info.name.decode()} {processor} {info.type} {values}\n"


def describe_tree(work: Path) -> Path:
    """Makes a folder like a release's."""
    options = """-DCMAKE_BUILD_TYPE=Debug -DTPCGPU_COMMAND=OFF -DTPCGPU_CUDA=OFF -DTPCGPU_HIP=OFF"""
    run("cmake", "-S", ROOT, "-B", work / "build", *options.split())
    run("cmake", "--build", work / "build", "--target", "tpcgpu")
    library, interface = work / "build/lib/libtpcgpu.so", work / "interface"
    shutil.rmtree(interface, ignore_errors=True)
    shutil.copytree(ROOT / "include", interface, ignore=shutil.ignore_patterns("backend.h"))
    write_abi(library, interface / "functions.abi")
    (interface / "settings.txt").write_text("".join(list_settings(library)))

    # Records travel as void pointers, so abidw needs functions that lead to them.
    records = re.findall(r"^} (\w+);", (interface / "tpcgpu/records.h").read_text(), re.MULTILINE)
    source = "".join(f"void use_{record}({record} *record) {{}}\n" for record in records)
    compile_on(ROOT / "include", source, work / "records.so", "-g", "-shared")
    write_abi(work / "records.so", interface / "records.abi")
    return interface


def constants(interface: Path, work: Path) -> dict[str, int]:
    """The enumerators, and the macros that are numbers."""
    text = run("cc", "-E", "-dD", "-P", interface / "tpcgpu/tpcgpu.h")
    others = re.findall(r"#define (\w+)(?:\(| *$| +[a-z_\"])", text, re.MULTILINE)
    names = sorted(set(re.findall(r"\bTPCGPU_\w+", text)) - set(others))
    calls = "".join(f'printf("%lld ", (long long){name});' for name in names)
    compile_on(interface, f"#include <stdio.h>\nint main() {{{calls}}}", work / "constants")
    return dict(zip(names, map(int, run(work / "constants").split()), strict=True))


def constant_breaks(old: dict[str, int], new: dict[str, int]) -> Iterator[str]:
    may_grow = ("TPCGPU_VERSION", "TPCGPU_VERSION_MINOR", "TPCGPU_VERSION_PATCH")
    for name, value in old.items():
        if name not in may_grow and new.get(name) != value:
            yield f"{name} was {value}, and is {new.get(name, 'gone')}"


def setting_breaks(release: Path, tree: Path) -> Iterator[str]:
    """A range may widen."""

    def read(interface: Path) -> dict[str, tuple[float, float]]:
        rows = (
            row.rsplit(" ", 2) for row in (interface / "settings.txt").read_text().splitlines()[1:]
        )
        return {key: (float(low), float(high)) for key, low, high in rows}

    new = read(tree)
    for key, (low, high) in read(release).items():
        if key not in new:
            yield f"no setting has this name, processor, type and default any more: {key}"
        elif new[key][0] > low or new[key][1] < high:
            yield f"the range of setting {key.split()[0]} has narrowed"


def cut_to_release(old: xml.Element, new: xml.Element) -> Iterator[str]:
    """Takes from `new` what was appended to structs that begin with their size. abidiff's own
    suppression for that would also hide any other change of such a struct."""
    sizes = {
        struct.attrib["name"]: struct.attrib["size-in-bits"]
        for struct in old.iterfind(".//class-decl/data-member/var-decl[@name='struct_size']/../..")
    }
    for struct in new.iterfind(".//class-decl[@size-in-bits]"):
        size = sizes.get(struct.attrib["name"])
        if size and int(struct.attrib["size-in-bits"]) > int(size):
            struct.set("size-in-bits", size)
            for member in struct.findall("data-member"):
                if int(member.attrib["layout-offset-in-bits"]) >= int(size):
                    struct.remove(member)

    released = {(symbol.get("name"), symbol.get("version")) for symbol in old.iter("elf-symbol")}
    closed = {version for _, version in released if version}
    for name, version in (
        (each.get("name"), each.get("version")) for each in new.iter("elf-symbol")
    ):
        if version in closed and (name, version) not in released:
            yield f"{name} is new, so it needs a version after {version} in lib/tpcgpu.map"


def binary_breaks(baseline: Path, current: Path, work: Path) -> Iterator[str]:
    new = xml.parse(current)
    yield from cut_to_release(xml.parse(baseline).getroot(), new.getroot())
    new.write(work / "cut.abi")
    # A renamed member counts as harmless, but breaks a user's source.
    flags = ("--no-default-suppression", "--no-added-syms", "--harmless")
    done = subprocess.run(("abidiff", *flags, baseline, work / "cut.abi"), check=False)
    if done.returncode:
        yield f"abidiff reports the above for {baseline.name}"


def check(tree: Path, work: Path) -> None:
    releases = sorted(RELEASES.iterdir())
    if not releases:
        sys.exit("no release is recorded")
    for release in releases:
        breaks = [
            *constant_breaks(constants(release, work), constants(tree, work)),
            *setting_breaks(release, tree),
            *(
                text
                for name in BASELINES
                for text in binary_breaks(release / name, tree / name, work)
            ),
        ]
        if breaks:
            sys.exit("\n  ".join([f"This tree breaks release {release.name}:", *breaks]))
        print(f"This tree is compatible with release {release.name}.")


def record(tree: Path, work: Path) -> None:
    version = constants(tree, work)
    release = RELEASES / f"{version['TPCGPU_VERSION_MAJOR']}.{version['TPCGPU_VERSION_MINOR']}"
    if release.exists():
        sys.exit(f"Release {release.name} is recorded. Raise the minor version in status.h first.")
    shutil.copytree(tree, release)
    print(f"Recorded {release.relative_to(ROOT)}.")


def main() -> None:
    actions = {"check": check, "record": record}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument(
        "--work", type=Path, default=ROOT / "build-abi", help="a folder to build in"
    )
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    actions[arguments.action](describe_tree(work), work)


if __name__ == "__main__":
    main()
