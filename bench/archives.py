"""The archive's workloads, named as in "compress bench fast"."""

import shutil
from pathlib import Path

from harness import data_set_hash, require, stored_order_hash
from workloads import O2_HASHES, Workload, Workloads

MODES = {
    "lossless": (),
    "rounded": ("--set", "charge_bits=4", "--set", "width_bits=3"),
    "fast": ("--set", "find_tracks=0"),
}


class WorkloadsWithArchives(Workloads):
    def prepare(self, name: str) -> Workload:
        if " " not in name:
            return super().prepare(name)
        step, case = name.split(" ", 1)
        if step == "reconstruct":
            return self.prepare_reconstruction(case)
        both: dict[str, Workload] = self.once(f"archive {case}", self.archive, case).result()
        return both[step]

    def clusters(self, preset: str) -> Path:
        folder: Path = self.once(f"clusters {preset}", self.find_clusters, preset).result()
        return folder

    def find_clusters(self, preset: str) -> Path:
        out = self.work / f"{preset}.clusters"
        self.cpu("clusterize", self.input(preset), out, "--no-labels")
        return out

    def expected_hash(self, preset: str, mode: str) -> str:
        """Rounded clusters must be those that come back from O2's format."""
        if mode != "rounded":
            return O2_HASHES[preset]
        flat, out = self.work / f"{preset}.{mode}.o2", self.work / f"{preset}.{mode}.expected"
        self.cpu("compress", self.clusters(preset), flat, "--format", "o2", *MODES[mode])
        self.cpu("decompress", flat, out, "--format", "o2")
        expected = self.processes.submit(data_set_hash, out).result()
        flat.unlink()
        shutil.rmtree(out)
        return expected

    def archive(self, case: str) -> dict[str, Workload]:
        preset, mode = case.split()
        expected = self.threads.submit(self.expected_hash, preset, mode)
        archive, out = self.work / f"{preset}.{mode}.tpc", self.work / f"{preset}.{mode}.out"
        compress = ("compress", self.clusters(preset), *MODES[mode])
        both = {
            "compress": Workload(compress, self.cpu(*compress, archive)),
            "decompress": Workload(("decompress", archive), self.cpu("decompress", archive, out)),
        }
        found = self.processes.submit(stored_order_hash, out).result()
        require(found == expected.result(), f"the archive of {case} gave other clusters back")
        shutil.rmtree(out)
        return both

    def prepare_reconstruction(self, case: str) -> Workload:
        """From bench's raw pages. It must give the archive that compress gives."""
        _, *pages = self.start("pages").result().arguments
        arguments = ("reconstruct", *pages, *MODES[case.split()[1]])
        return Workload(arguments, self.start(f"compress {case}").result().reference)
