"""The records as NumPy types, and their flags. records.h gives each field's meaning and unit."""

from typing import Any as _Any

import numpy as _np


def _fields(kind: str, names: str) -> list[_Any]:
    return [(name, kind) for name in names.split()]


def _state(prefix: str) -> list[_Any]:
    plane = _fields("f4", f"{prefix}x {prefix}alpha")
    return [*plane, (f"{prefix}par", "f4", 5), (f"{prefix}cov", "f4", 15)]


def _record(*fields: tuple[_Any, ...]) -> _np.dtype[_np.void]:
    return _np.dtype(list(fields))


PAGE = _record(("words", "u4", 2048))
DIGIT = _record(("time", "u4"), ("charge", "f4"), *_fields("u1", "sector row"), ("pad", "u2"))
CLUSTER = _record(
    ("time_flags", "u4"),
    ("pad", "u2"),
    *_fields("u1", "sigma_time sigma_pad"),
    *_fields("u2", "q_max q_tot"),
)
TRACK = _record(
    *_fields("u4", "first_hit n_hits n_fitted"),
    *_fields("u1", "ok looper c_side crosses_ce merged_looper legs"),
    ("reserved", "u2"),
    *_fields("f4", "alpha x y z sin_phi tan_lambda q_pt time0 chi2"),
    ("ndf", "i4"),
    ("cov", "f4", 15),
)
TRACK_HIT = _record(("cluster", "u4"), *_fields("u1", "sector row leg state"))
TRACK_EXTRA = _record(
    *_state("outer_"), ("dedx_tot", "f4", 5), ("dedx_max", "f4", 5), ("dedx_clusters", "u4")
)
ITS_HIT = _record(*_fields("f4", "alpha x y z"), ("cov", "f4", 3), ("layer", "u4"))
ITS_TRACK = _record(
    *_state(""),
    *_state("outer_"),
    ("chi2", "f4"),
    *_fields("u1", "status fail_pass"),
    ("fail_layer", "i1"),
    ("n_hits", "u1"),
)

CLUSTER_SPLIT_PAD = 1
CLUSTER_SPLIT_TIME = 2
CLUSTER_EDGE = 4
CLUSTER_SINGLE = 8

HIT_REJECTED = 0x60
HIT_NOT_FITTED = 0x80

ATTACH_OWNER = 0x03FFFFFF
ATTACH_HIGH_INCLINATION = 0x04000000
ATTACH_TUBE = 0x08000000
ATTACH_GOOD_LEG = 0x10000000
ATTACH_GOOD = 0x20000000
ATTACH_ATTACHED = 0x40000000

FIT_OK = 0
FIT_TOO_FEW_HITS = 1
FIT_ROTATION = 2
FIT_PROPAGATION = 3
FIT_MATERIAL = 4
FIT_HIT_CHI2 = 5
FIT_NUMERICAL = 6
FIT_TRACK_CHI2 = 7
FIT_MOMENTUM = 8
