"""The tracker's workloads, named as in "track pp", or "track pp 5" for another seed."""

from pathlib import Path

from archives import WorkloadsWithArchives
from harness import Summary, require
from rating import match, rate
from workloads import Workload

# Any tracker that works clears these by far. The table has the targets.
MIN_EFFICIENCY, MAX_FAKES = 0.9, 0.1


def rate_folder(folder: Path) -> Summary:
    return rate(match(folder, folder))


class WorkloadsWithTracks(WorkloadsWithArchives):
    def prepare(self, name: str) -> Workload:
        if not name.startswith("track "):
            return super().prepare(name)
        _, preset, *seed = name.split()
        frame = self.labelled_clusters(preset, seed)
        reference = self.cpu("track", frame, frame)
        figures = self.processes.submit(rate_folder, frame).result()
        efficiency, fakes = figures["primaries_efficiency"], figures["fakes"]
        require(
            efficiency and efficiency > MIN_EFFICIENCY and fakes < MAX_FAKES,
            f"{name} has an efficiency of {efficiency} and {fakes} fakes",
        )
        return Workload(("track", frame), reference | {"rating": figures})

    def labelled_clusters(self, preset: str, seed: list[str]) -> Path:
        frame = self.work / "-".join(("tracks", preset, *seed))
        if not frame.exists():
            out = frame.with_suffix(".partial")
            options = ("--labels", "--entries", *(f"--seed={number}" for number in seed))
            self.cpu("simulate", "tpc", preset, out, *options)
            self.cpu("clusterize", out, out)
            for digits in out.glob("digit*"):
                digits.unlink()
            out.rename(frame)
        return frame
