"""Clusters, packed and in physical units."""

from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._convert import as_numbers, as_records, as_table
from ._data_set import DataSet
from ._detector import Detector
from ._digits import as_labels
from ._errors import ArgumentError, DataError
from ._settings import settings_of
from .records import CLUSTER

_UNPACKED = np.dtype(
    [(name, "f4") for name in ("pad", "time", "sigma_pad", "sigma_time")]
    + [("q_max", "u2"), ("q_tot", "u2"), ("sector", "u1"), ("row", "u1"), ("flags", "u1")],
    align=True,
)


class Clusters(DataSet):
    """Packed `records`, grouped by sector and then row, and their `counts` by sector and row.

    Cluster i has `labels[label_offsets[i]:label_offsets[i + 1]]`. `detector` is ALICE by default.
    """

    _FILES = MappingProxyType(
        {
            "records": "clusters.npy",
            "counts": "cluster_counts.npy",
            "labels": "cluster_labels.npy",
            "label_offsets": "cluster_label_offsets.npy",
        }
    )
    _TYPES = (CLUSTER, _abi.U32, _abi.U64, _abi.U64)
    _NEEDED = 2
    detector: Detector

    def __init__(
        self,
        records: object,
        counts: object,
        *,
        labels: object = None,
        label_offsets: object = None,
        detector: Detector | None = None,
    ) -> None:
        self.records = as_records(records, CLUSTER, "clusters")
        self.labels, self.label_offsets = as_labels(labels, label_offsets, "clusters")
        self.detector = detector or Detector()
        shape = (self.detector.sectors, self.detector.rows)
        self.counts = as_table(as_numbers(counts, _abi.U32, "counts"), shape)
        self._check_shape(self.detector)
        if self.label_offsets is not None and len(self.label_offsets) != len(self) + 1:
            raise DataError(
                f"there are {len(self.label_offsets)} label_offsets for {len(self)} clusters, not "
                "one more: the labels are those of other clusters"
            )

    def unpack(self) -> NDArray[Any]:
        """Records on the host, in pads, time bins and ADC counts. Nothing is rounded.

        The fields are pad, time, sigma_pad, sigma_time, q_max, q_tot, sector, row and flags.
        """
        packed, counts = np.asarray(self.records), np.asarray(self.counts)
        if counts.sum() != len(packed):
            raise DataError(f"the counts sum to {counts.sum()}, for {len(packed)} clusters")
        unpacked = np.zeros(len(packed), _UNPACKED)
        for name, index in zip(("sector", "row"), np.indices(counts.shape, "u1"), strict=True):
            unpacked[name] = index.ravel().repeat(counts.ravel())
        unpacked["time"] = (packed["time_flags"] & 0xFFFFFF) / 64
        unpacked["flags"] = packed["time_flags"] >> 24
        for name, unit in (("pad", 64), ("sigma_pad", 32), ("sigma_time", 32)):
            unpacked[name] = packed[name] / unit
        unpacked["q_max"], unpacked["q_tot"] = packed["q_max"], packed["q_tot"]
        return unpacked

    def positions(
        self, *, time0: ArrayLike = 0, time_delay: float | None = None
    ) -> NDArray[np.float64]:
        """Global x, y and z in cm, with the shape (n, 3), as the tracker sees them.

        `time0` is the collision's time bin, for all or for each. `time_delay` is the setting.
        """
        tpc = self.detector
        if tpc.row_x_cm is None or tpc.pad_width_cm is None:
            raise ArgumentError("the detector does not say where its pads lie")
        if time_delay is None:
            time_delay = settings_of("tracker")["time_delay"].default
        clusters = self.unpack()
        sector, row = clusters["sector"].astype(int), clusters["row"]
        side_sectors = (tpc.sectors + 1) // 2
        side = np.where(sector < side_sectors, 1.0, -1.0)
        alpha = 2 * np.pi * (sector % side_sectors + 0.5) / side_sectors
        x = tpc.row_x_cm[row]
        y = side * (clusters["pad"] - (tpc.pads_per_row[row] - 1) / 2) * tpc.pad_width_cm[row]
        drift_bins = clusters["time"].astype(float) - time_delay - np.asarray(time0, float)
        z = side * (tpc.drift_length_cm - tpc.drift_cm_per_bin * drift_bins)
        cos, sin = np.cos(alpha), np.sin(alpha)
        return np.stack([x * cos - y * sin, x * sin + y * cos, z], axis=1)

    def _check_shape(self, detector: Detector) -> None:
        if self.counts.shape != (detector.sectors, detector.rows):
            raise DataError(
                f"counts has the shape {self.counts.shape}, but the detector has "
                f"{detector.sectors} sectors of {detector.rows} rows"
            )
