#!/usr/bin/env python3
"""Rates TPC tracks against the generator's truth, and prints the figures beside O2's.

tpcgpu simulate tpc pbpb frame --labels --entries
tpcgpu clusterize frame frame
tpcgpu track frame frame
bench/rate.py frame --plot tracks.png
"""

import argparse
import json
import sys
from pathlib import Path

from harness import CheckError, Summary
from rating import PULLS, match, rate

# O2's deterministic mode with default settings, on the presets with the default seed.
O2_PRESETS = ("small", "pp", "pbpb", "bench")
O2_FIGURES: dict[str, tuple[float, ...]] = {
    "clusters": (99_580, 689_325, 2_623_627, 18_388_228),
    "tracks": (722, 5_518, 23_640, 153_648),
    "clusters_on_tracks": (0.665, 0.684, 0.645, 0.649),
    "fakes": (0.001, 0.003, 0.033, 0.033),
    "primaries_efficiency": (1, 1, 0.979, 0.975),
    "primaries_clones": (0.022, 0.022, 0.060, 0.055),
    "soft_primaries_efficiency": (1, 0.996, 0.945, 0.926),
    "secondaries_efficiency": (0.980, 0.964, 0.950, 0.944),
    "q_pt_resolution": (0.010, 0.011, 0.011, 0.012),
}
O2 = {
    preset: {key: values[column] for key, values in O2_FIGURES.items()}
    for column, preset in enumerate(O2_PRESETS)
}

CLASSES = {
    "primaries": "primaries above 0.2 GeV/c",
    "soft_primaries": "primaries of 0.1 to 0.2 GeV/c",
    "secondaries": "secondaries above 0.1 GeV/c",
}
COUNT, SHARE, REAL = ",", ".2%", ".2f"
LINES = {
    "clusters": ("clusters", COUNT),
    "tracks": ("tracks with 20 hits", COUNT),
    "clusters_on_tracks": ("clusters that are a track's hit", SHARE),
    "fakes": ("fakes", SHARE),
    **{
        f"{name}_{part}": (f"{part}, {title}", COUNT if part == "findable" else SHARE)
        for name, title in CLASSES.items()
        for part in ("findable", "efficiency", "clones")
    },
    "q_pt_resolution": ("q/pT resolution, 0.5 to 2 GeV/c", SHARE),
    "q_pt_bias": ("median q/pT error, 0.5 to 2 GeV/c", SHARE),
    "pull_tracks": ("tracks with pulls", COUNT),
    **{
        f"{name}_pull_{part}": (f"pull {part} of {name}", REAL)
        for part in ("width", "median")
        for name in PULLS
    },
}


def table(figures: Summary, o2: Summary) -> str:
    lines = [
        f"| {'measure':41} |     tracks |         O2 |",
        f"|{'-' * 43}|{'-' * 11}:|{'-' * 11}:|",
    ]
    for key, (title, style) in LINES.items():
        ours = "" if figures[key] is None else format(figures[key], style)
        theirs = format(o2[key], style.replace("2%", "1%")) if key in o2 else ""
        lines.append(f"| {title:41} | {ours:>10} | {theirs:>10} |")
    return "\n".join(lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("frame", type=Path, help="has the particles and the clusters' labels")
    parser.add_argument("tracks", type=Path, nargs="?", help="has the tracks, if `frame` has not")
    parser.add_argument("--o2", choices=O2, help="show this preset's figures (the frame's own)")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    parser.add_argument("--plot", type=Path, help="draw this .png or .svg file; needs matplotlib")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    tracked = arguments.tracks or arguments.frame
    try:
        matching = match(arguments.frame, tracked)
        figures = rate(matching)
        same_frame = (o2 for o2 in O2.values() if o2["clusters"] == matching.clusters)
        o2 = O2[arguments.o2] if arguments.o2 else next(same_frame, {})
        print(json.dumps(figures | {"o2": o2}) if arguments.json else table(figures, o2))
        if arguments.plot:
            from rating_plots import plot  # only plots need matplotlib

            plot(matching, tracked, arguments.plot)
    except (CheckError, OSError, ValueError) as error:
        sys.exit(f"{error}")


if __name__ == "__main__":
    main()
