"""The C API, declared for ctypes. A test compiles every declaration against the headers."""

import ctypes
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_double, c_float, c_int32, c_uint32, c_uint64, c_void_p
from dataclasses import fields
from typing import Any

import numpy as np

from . import records

ABI_VERSION = 1
CONTEXT_NULL_STREAM = 1
LOG_WARNING = 1
MAX_PAGE_FAULTS = 16
FIELD_TERMS = 10
REGIONS, REGION_CARDS, CARD_CHANNELS = 10, 20, 80
MEMORY = {"host": 0, "pinned": 1, "device": 2}
SETTING = {"integer": 1, "boolean": 2, "real": 3}
FOR = {
    "clusterizer": 1,
    "o2_compressor": 2,
    "o2_decompressor": 4,
    "its_fitter": 8,
    "decoder": 16,
    "compressor": 32,
    "decompressor": 64,
    "tpc_fitter": 128,
    "tracker": 256,
}

BYTE, U32, I32, U64 = np.dtype("u1"), np.dtype("u4"), np.dtype("i4"), np.dtype("u8")
RECORD: dict[np.dtype[Any], int] = {
    BYTE: 1,
    U32: 2,
    I32: 3,
    records.DIGIT: 4,
    records.CLUSTER: 5,
    records.TRACK: 6,
    records.TRACK_HIT: 7,
    records.ITS_HIT: 8,
    records.ITS_TRACK: 9,
    U64: 10,
    records.PAGE: 11,
    records.TRACK_EXTRA: 12,
}


class Struct(ctypes.Structure):
    """A struct that begins with its size."""

    _fields_ = (("struct_size", c_uint64),)

    def __init__(self, **members: object) -> None:
        super().__init__(ctypes.sizeof(self), **members)

    def members(self, of: type, **replaced: object) -> dict[str, Any]:
        """Those that are also fields of a dataclass."""
        own = {f.name: getattr(self, f.name) for f in fields(of) if hasattr(self, f.name)}
        return own | replaced


def _struct(name: str, *groups: tuple[type, str]) -> type[Struct]:
    members = [(member, kind) for kind, names in groups for member in names.split()]
    return type(f"tpcgpu_{name}", (Struct,), {"_fields_": members})


Log = ctypes.CFUNCTYPE(None, c_void_p, c_int32, c_char_p)
ContextOptions = _struct(
    "context_options",
    (c_char_p, "backend"),
    (c_void_p, "stream"),
    (c_uint32, "flags threads"),
    (c_void_p, "allocate release"),
    (Log, "log"),
    (c_void_p, "progress user"),
    (c_uint64, "memory_limit_bytes"),
)
ContextInfo = _struct(
    "context_info",
    (c_char_p, "backend device_name"),
    (c_void_p, "stream"),
    (c_uint32, "device device_count"),
    (c_uint64 * len(MEMORY), "held_bytes peak_bytes"),
)
BufferInfo = _struct(
    "buffer_info",
    (c_void_p, "data"),
    (c_uint64, "length capacity needed"),
    (c_int32, "record memory"),
    (c_uint64, "record_bytes"),
)
CallSize = _struct(
    "call_size",
    (c_uint64, "digits labels pages clusters tracks track_hits its_hits roads compressed_bytes"),
    (c_int32, "input_memory output_memory"),
)
MemoryBound = _struct(
    "memory_bound",
    (c_uint64, "total_bytes"),
    (c_uint64 * len(MEMORY), "scratch_bytes"),
    (c_uint64, "output_bytes digits clusters labels tracks track_hits its_tracks compressed_bytes"),
)
Geometry = _struct(
    "geometry",
    (c_uint32, "sectors rows"),
    (POINTER(ctypes.c_uint16), "pads_per_row"),
    (POINTER(c_float), "row_x_cm pad_width_cm pad_length_cm"),
    (c_float, "drift_length_cm drift_cm_per_bin"),
    (POINTER(c_float), "layer_thickness_x0"),
    (c_uint32, "layers reserved"),
)
SettingInfo = _struct(
    "setting_info",
    (c_char_p, "name help"),
    (c_int32, "type"),
    (c_uint32, "processors"),
    (c_double, "default_value minimum maximum"),
)
Digits = _struct(
    "digits", (c_void_p, "digits"), (c_uint64, "first_index"), (c_void_p, "labels label_offsets")
)
Pages = _struct("pages", (POINTER(c_void_p), "buffers"), (c_uint64, "buffer_count"))
Clusters = _struct("clusters", (c_void_p, "clusters counts labels label_offsets"))
Tracks = _struct("tracks", (c_void_p, "tracks hits attachment extras"))
ItsRoads = _struct("its_roads", (c_void_p, "hits roads"))
PageReport = _struct(
    "page_report",
    (c_uint64, "digits decoded_pages empty_pages other_pages skipped_pages"),
    (c_uint64 * MAX_PAGE_FAULTS, "skipped"),
    (c_uint64, "lost_records"),
    (c_uint32, "version reserved"),
)
ArchiveInfo = _struct(
    "archive_info",
    (c_uint64, "archive_bytes head_bytes model_bytes clusters rejected_clusters"),
    (c_uint64, "chains chained_clusters"),
    (c_uint32, "version chunks had_tracks"),
    (c_int32, "find_tracks charge_bits width_bits reject last_time_bin"),
    (c_double, "reject_q_pt bz_kilogauss"),
)
ARCHIVE_PARTS = "time pad sigma_time sigma_pad q_max q_tot flags chains streams head"
ArchiveBits = _struct("archive_bits", (c_double, ARCHIVE_PARTS))
ChunkInfo = _struct(
    "chunk_info",
    (c_uint64, "offset_bytes size_bytes clusters"),
    (c_uint32, "sector"),
    (c_int32, "fault"),
)
O2Info = _struct(
    "o2_info",
    (c_uint64, "tracks attached_clusters unattached_clusters"),
    (c_uint32, "mask"),
    (c_int32, "last_time_bin"),
    (c_double, "bz_kilogauss"),
)

_handle, _new_handle = c_void_p, POINTER(c_void_p)
_digits, _pages, _clusters, _tracks = map(POINTER, (Digits, Pages, Clusters, Tracks))

# What follows the handle in each processor's _start and _run.
_JOBS: Mapping[str, list[type]] = {
    "decoder": [_pages, _digits],
    "clusterizer": [_digits, _clusters],
    "tracker": [_clusters, _tracks],
    "tpc_fitter": [_clusters, _tracks, _tracks],
    "compressor": [_clusters, _tracks, _handle],
    "decompressor": [_handle, _clusters],
    "o2_compressor": [_clusters, _tracks, _handle],
    "o2_decompressor": [_handle, _clusters],
    "its_fitter": [POINTER(ItsRoads), _handle],
}

# The parameters of the functions that return a status.
CALLS: dict[str, list[type]] = {
    "context_create": [POINTER(ContextOptions), _new_handle],
    "context_destroy": [_handle],
    "context_describe": [_handle, POINTER(ContextInfo)],
    "buffer_create": [_handle, c_int32, c_int32, _new_handle],
    "buffer_wrap": [_handle, c_int32, c_int32, c_void_p, c_uint64, c_uint64, _new_handle],
    "buffer_wrap_const": [_handle, c_int32, c_int32, c_void_p, c_uint64, _new_handle],
    "buffer_destroy": [_handle],
    "buffer_describe": [_handle, POINTER(BufferInfo)],
    "buffer_resize": [_handle, c_uint64],
    "buffer_write": [_handle, c_void_p, c_uint64],
    "buffer_read": [_handle, c_uint64, c_uint64, c_void_p],
    "buffer_copy": [_handle, _handle],
    "detector_create": [POINTER(Geometry), _new_handle],
    "detector_destroy": [_handle],
    "detector_describe": [_handle, POINTER(Geometry)],
    "detector_set_gain": [_handle, c_void_p, c_uint64],
    "detector_set_field_map": [_handle, c_void_p, c_uint64],
    "detector_set_channel_map": [_handle, c_void_p, c_uint64],
    "setting_describe": [c_uint32, POINTER(SettingInfo)],
    "setting_find": [c_char_p, POINTER(SettingInfo)],
    "decoder_report_pages": [_handle, POINTER(PageReport)],
    "clusterizer_report_pages": [_handle, POINTER(PageReport)],
    "clusterizer_start_pages": [_handle, _pages, _clusters],
    "clusterizer_run_pages": [_handle, _pages, _clusters],
    "archive_measure_head": [c_void_p, c_uint64, POINTER(c_uint64)],
    "archive_describe": [_handle, POINTER(ArchiveInfo)],
    "archive_describe_chunk": [_handle, c_uint32, POINTER(ChunkInfo)],
    "archive_estimate_bits": [_handle, POINTER(ArchiveBits)],
    "archive_create_detector": [_handle, _new_handle],
    "decompressor_report_chunk": [_handle, c_uint32, POINTER(ChunkInfo)],
    "o2_describe": [_handle, POINTER(O2Info)],
}
for _name, _job in _JOBS.items():
    _detector = [] if _name == "decompressor" else [_handle]
    CALLS |= {
        f"{_name}_create": [_handle, *_detector, _new_handle],
        f"{_name}_destroy": [_handle],
        f"{_name}_set": [_handle, c_char_p, c_double],
        f"{_name}_get": [_handle, c_char_p, POINTER(c_double)],
        f"{_name}_bound_memory": [_handle, POINTER(CallSize), POINTER(MemoryBound)],
        f"{_name}_run": [_handle, *_job],
        f"{_name}_start": [_handle, *_job],
        f"{_name}_wait": [_handle],
    }

# The result and the parameters of the functions that cannot fail.
QUERIES: dict[str, list[type]] = {
    "last_error": [c_char_p],
    "status_name": [c_char_p, c_int32],
    "version": [c_char_p],
    "version_number": [c_uint32],
    "backend_name": [c_char_p, c_uint32],
    "page_fault_name": [c_char_p, c_int32],
    "chunk_fault_name": [c_char_p, c_int32],
    "setting_count": [c_uint32],
}
