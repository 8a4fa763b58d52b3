#include "npy/types.h"

/* clang-format off */
#define UNSIGNED(name, bytes) NPY_FIELD(name, 'u', bytes)
#define FLOAT(name) NPY_FLOATS(name, 1)
#define OPTIONAL(name, kind, bytes, count) {name, kind, bytes, count, true}
#define STATE(prefix) \
    FLOAT(prefix "x"), FLOAT(prefix "alpha"), NPY_FLOATS(prefix "par", 5), NPY_FLOATS(prefix "cov", 15)
/* clang-format on */

NPY_DEFINE_TYPE(NPY_U8, uint8_t, UNSIGNED(NULL, 1));
NPY_DEFINE_TYPE(NPY_U16, uint16_t, UNSIGNED(NULL, 2));
NPY_DEFINE_TYPE(NPY_U32, uint32_t, UNSIGNED(NULL, 4));
NPY_DEFINE_TYPE(NPY_U64, uint64_t, UNSIGNED(NULL, 8));
NPY_DEFINE_TYPE(NPY_I32, int32_t, NPY_FIELD(NULL, 'i', 4));
NPY_DEFINE_TYPE(NPY_F32, float, FLOAT(NULL));

NPY_DEFINE_TYPE(NPY_DIGIT, tpcgpu_digit, UNSIGNED("time", 4), FLOAT("charge"),
                UNSIGNED("sector", 1), UNSIGNED("row", 1), UNSIGNED("pad", 2));

NPY_DEFINE_TYPE(NPY_CLUSTER, tpcgpu_cluster, UNSIGNED("time_flags", 4), UNSIGNED("pad", 2),
                UNSIGNED("sigma_time", 1), UNSIGNED("sigma_pad", 1), UNSIGNED("q_max", 2),
                UNSIGNED("q_tot", 2));

NPY_DEFINE_TYPE(NPY_TRACK, tpcgpu_track, UNSIGNED("first_hit", 4), UNSIGNED("n_hits", 4),
                OPTIONAL("n_fitted", 'u', 4, 1), UNSIGNED("ok", 1), OPTIONAL("looper", 'u', 1, 1),
                OPTIONAL("c_side", 'u', 1, 1), OPTIONAL("crosses_ce", 'u', 1, 1),
                UNSIGNED("merged_looper", 1), OPTIONAL("legs", 'u', 1, 1),
                OPTIONAL("reserved", 'u', 2, 1), OPTIONAL("alpha", 'f', 4, 1),
                OPTIONAL("x", 'f', 4, 1), OPTIONAL("y", 'f', 4, 1), OPTIONAL("z", 'f', 4, 1),
                OPTIONAL("sin_phi", 'f', 4, 1), OPTIONAL("tan_lambda", 'f', 4, 1), FLOAT("q_pt"),
                OPTIONAL("time0", 'f', 4, 1), OPTIONAL("chi2", 'f', 4, 1),
                OPTIONAL("ndf", 'i', 4, 1), OPTIONAL("cov", 'f', 4, 15));

NPY_DEFINE_TYPE(NPY_TRACK_HIT, tpcgpu_track_hit, UNSIGNED("cluster", 4), UNSIGNED("sector", 1),
                UNSIGNED("row", 1), UNSIGNED("leg", 1), UNSIGNED("state", 1));

NPY_DEFINE_TYPE(NPY_TRACK_EXTRA, tpcgpu_track_extra, STATE("outer_"), NPY_FLOATS("dedx_tot", 5),
                NPY_FLOATS("dedx_max", 5), UNSIGNED("dedx_clusters", 4));

NPY_DEFINE_TYPE(NPY_ITS_HIT, tpcgpu_its_hit, FLOAT("alpha"), FLOAT("x"), FLOAT("y"), FLOAT("z"),
                NPY_FLOATS("cov", 3), OPTIONAL("layer", 'u', 4, 1));

NPY_DEFINE_TYPE(NPY_ITS_TRACK, tpcgpu_its_track, STATE(""), STATE("outer_"), FLOAT("chi2"),
                UNSIGNED("status", 1), UNSIGNED("fail_pass", 1), NPY_FIELD("fail_layer", 'i', 1),
                UNSIGNED("n_hits", 1));

const NpyType *npy_type_of(tpcgpu_record record)
{
    static const NpyType *const TYPES[] = {[TPCGPU_RECORD_BYTE] = &NPY_U8,
                                           [TPCGPU_RECORD_PAGE] = &NPY_U8,
                                           [TPCGPU_RECORD_U32] = &NPY_U32,
                                           [TPCGPU_RECORD_U64] = &NPY_U64,
                                           [TPCGPU_RECORD_I32] = &NPY_I32,
                                           [TPCGPU_RECORD_DIGIT] = &NPY_DIGIT,
                                           [TPCGPU_RECORD_CLUSTER] = &NPY_CLUSTER,
                                           [TPCGPU_RECORD_TRACK] = &NPY_TRACK,
                                           [TPCGPU_RECORD_TRACK_HIT] = &NPY_TRACK_HIT,
                                           [TPCGPU_RECORD_TRACK_EXTRA] = &NPY_TRACK_EXTRA,
                                           [TPCGPU_RECORD_ITS_HIT] = &NPY_ITS_HIT,
                                           [TPCGPU_RECORD_ITS_TRACK] = &NPY_ITS_TRACK};
    return TYPES[record];
}
