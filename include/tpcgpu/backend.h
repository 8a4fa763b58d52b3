/* The interface between libtpcgpu and its plugins. Programs that use the library do not need it.
 *
 * It is not frozen: any change raises TPCGPU_BACKEND_ABI, and a plugin of another version is
 * refused. The library has checked handles, settings and the buffers' types and overlaps; the
 * plugin checks the records. A plugin is never unloaded.
 */
#ifndef TPCGPU_BACKEND_H
#define TPCGPU_BACKEND_H

#include "archive.h"
#include "bound.h"
#include "context.h"
#include "detector.h"
#include "pages.h"
#include "records.h"

#define TPCGPU_BACKEND_ABI 9

/* A buffer, as a plugin sees it. */
typedef struct tpcgpu_array {
    void *data;
    uint64_t length;
    uint64_t capacity;
    tpcgpu_memory memory;
    uint32_t record_bytes;
    uint32_t can_grow; /* 0 if it wraps the caller's memory */
} tpcgpu_array;

static inline int tpcgpu_can_hold(const tpcgpu_array *output, uint64_t length)
{
    return output->can_grow || length <= output->capacity;
}

/* What the library does for a plugin. Call these only on the thread that called the plugin. */
typedef struct tpcgpu_services {
    /* Records the cause for tpcgpu_last_error(), and returns `status`. */
    tpcgpu_status (*fail)(tpcgpu_status status, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    void (*log)(tpcgpu_context *context, tpcgpu_log_level level, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

    /* Memory aligned to 256 bytes, from the caller's allocator if there is one. */
    tpcgpu_status (*allocate)(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes,
                              void **data);
    /* Waits for the context's stream first. */
    void (*release)(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes);

    /* Sets an output's length, and grows it if need be, keeping the records within the old length.
     * An output's length is 0 when a job starts. */
    tpcgpu_status (*resize)(tpcgpu_array *output, uint64_t length);

    /* Says how far the call has come, from 0 to 1. It is cheap, and a smaller fraction than before
     * does no harm. Once the caller has cancelled, it fails every time, and so must the call. */
    tpcgpu_status (*progress)(tpcgpu_context *context, double fraction);
} tpcgpu_services;

/* Memory that grows a second time is in a loop, and the next frame may be larger still. */
static inline uint64_t with_spare_room(uint64_t length) { return length + length / 8; }

/* ---- Jobs: all that one call of a processor needs. A job lives from start to wait. ---- */

typedef struct tpcgpu_pad_plane {
    uint32_t sectors;
    uint32_t rows;
    uint32_t is_alice;
    uint16_t pads[TPCGPU_MAX_ROWS];
    uint32_t first_pad[TPCGPU_MAX_ROWS + 1]; /* pads in all lower rows */
} tpcgpu_pad_plane;

/* Where the pads lie. All of it is 0 for a detector that does not say. */
typedef struct tpcgpu_pad_places {
    float row_x_cm[TPCGPU_MAX_ROWS];
    float pad_width_cm[TPCGPU_MAX_ROWS];
    float pad_length_cm[TPCGPU_MAX_ROWS];
    float drift_length_cm, drift_cm_per_bin;
} tpcgpu_pad_places;

static inline int tpcgpu_has_places(const tpcgpu_pad_places *places)
{
    return places->drift_length_cm != 0;
}

/* A checked channel map. A cell is a pad's index within its sector. */
enum { TPCGPU_MAX_SECTOR_CELLS = 16384 };
typedef struct tpcgpu_wiring {
    uint32_t cards[TPCGPU_REGIONS]; /* a bit for each that is there */
    uint16_t cell[TPCGPU_REGIONS][TPCGPU_REGION_CARDS][TPCGPU_CARD_CHANNELS];
} tpcgpu_wiring;

typedef struct tpcgpu_raw_input {
    const tpcgpu_array *arrays; /* none is empty */
    uint64_t array_count;
    uint64_t pages;              /* in all of them; below 2^31 */
    const tpcgpu_wiring *wiring; /* in host memory, or NULL */
    uint64_t wiring_version;     /* changes when `wiring` does; 0 without one */
    tpcgpu_page_report *report;  /* zero; the plugin fills it as the last thing before a success */
} tpcgpu_raw_input;

typedef struct tpcgpu_decoder_settings {
    uint32_t first_orbit;
    int32_t skip_bad_pages;
    int32_t last_time_bin; /* -1 if unset */
} tpcgpu_decoder_settings;

typedef struct tpcgpu_decoder_job {
    const tpcgpu_pad_plane *plane; /* the same in every job of a processor */
    tpcgpu_decoder_settings settings;
    const tpcgpu_raw_input *raw;
    tpcgpu_array *digits;
} tpcgpu_decoder_job;

typedef struct tpcgpu_clusterizer_settings {
    int32_t peak_cut, total_cut, single_time_cut, single_pad_cut;
    int32_t inner_threshold, min_split, dip_abs, dip_rel;
    float time_shift;
    int32_t noisy_per_1000, noisy_run, noisy_saturation, noisy_first_only, noisy_all_pads;
    int32_t fragment_length;
    int32_t last_time_bin; /* -1 if unset */
    uint32_t first_orbit;
    int32_t skip_bad_pages;
} tpcgpu_clusterizer_settings;

typedef struct tpcgpu_clusterizer_job {
    const tpcgpu_pad_plane *plane; /* the same in every job of a processor */
    const float *gain;             /* requested factors in host memory, or NULL */
    uint64_t gain_version;         /* changes when `gain` does; 0 without one */
    tpcgpu_clusterizer_settings settings;
    const tpcgpu_raw_input *raw; /* or NULL */
    const tpcgpu_array *digits;  /* NULL if there is `raw` */
    uint64_t first_index;        /* for messages */
    tpcgpu_array *clusters;
    tpcgpu_array *counts;

    /* All four or none. There is an offset more than there are digits; their values are unchecked.
     */
    const tpcgpu_array *digit_labels, *digit_label_offsets;
    tpcgpu_array *cluster_labels, *cluster_label_offsets;
} tpcgpu_clusterizer_job;

/* The first 232 bytes of O2's flat buffer. */
enum { TPCGPU_O2_COLUMNS = 23 };
typedef struct tpcgpu_o2_header {
    uint32_t tracks, attached, unattached;
    uint32_t residuals; /* attached - tracks */
    uint32_t rows;
    uint8_t mask, padding[3];
    float bz_kilogauss;
    int32_t last_time_bin;
    uint64_t column_offset[TPCGPU_O2_COLUMNS];
    uint64_t total_bytes;
    uint64_t pointer; /* 0, except inside O2's process */
} tpcgpu_o2_header;

/* ALICE's pad rows, to which the format is frozen. */
typedef struct tpcgpu_o2_rows {
    const float *x_cm, *pad_width_cm;
    const uint16_t *pads;
} tpcgpu_o2_rows;

typedef struct tpcgpu_o2_compressor_settings {
    int32_t charge_bits, width_bits, differences, track_model, sort_order, reject;
    float reject_q_pt;
    float bz_kilogauss;
    int32_t last_time_bin; /* -1 if unset */
    int32_t find_tracks;
} tpcgpu_o2_compressor_settings;

typedef struct tpcgpu_o2_compressor_job {
    tpcgpu_o2_compressor_settings settings;
    tpcgpu_o2_rows rows;
    const tpcgpu_pad_plane *plane;   /* ALICE's, for finding tracks */
    const tpcgpu_pad_places *places; /* likewise */
    const tpcgpu_array *clusters;
    const tpcgpu_array *counts;     /* one per row of ALICE's TPC */
    const tpcgpu_array *tracks;     /* NULL without tracks */
    const tpcgpu_array *hits;       /* likewise */
    const tpcgpu_array *attachment; /* one per cluster, or NULL */
    tpcgpu_array *flat;
} tpcgpu_o2_compressor_job;

typedef struct tpcgpu_o2_decompressor_settings {
    float decoded_time_shift;
    float bz_kilogauss;    /* for a header that has none */
    int32_t last_time_bin; /* likewise; -1 if unset */
} tpcgpu_o2_decompressor_settings;

typedef struct tpcgpu_o2_decompressor_job {
    tpcgpu_o2_decompressor_settings settings;
    tpcgpu_o2_rows rows;
    const tpcgpu_array *flat;
    tpcgpu_array *clusters;
    tpcgpu_array *counts;
} tpcgpu_o2_decompressor_job;

/* An archive is a head, which the library writes and reads, and a chunk for each sector that has
 * clusters. The head holds the plugin's model as opaque bytes. */
enum {
    TPCGPU_MAX_SORTED_CLUSTERS = INT32_MAX,
    TPCGPU_MAX_MODEL_BYTES = 1 << 20,
    TPCGPU_MAX_HEAD_BYTES = TPCGPU_MAX_MODEL_BYTES + (1 << 14),
    TPCGPU_MAX_STREAM_CLUSTERS = 1024, /* a chunk is made of streams */
    TPCGPU_MIN_STREAM_BYTES = 8
};

typedef struct tpcgpu_chunk {
    uint64_t offset, bytes; /* within the archive; both are multiples of 4 */
    uint32_t sector, clusters, streams;
    uint32_t checksum;        /* zlib's CRC-32 */
    tpcgpu_chunk_fault fault; /* from a plugin: WHOLE, CHECKSUM, DIRECTORY or STREAM */
} tpcgpu_chunk;

typedef struct tpcgpu_compressor_settings {
    int32_t charge_bits, width_bits, reject;
    float reject_q_pt;
    float bz_kilogauss;
    int32_t last_time_bin; /* -1 if unset */
    int32_t find_tracks;
} tpcgpu_compressor_settings;

/* What a compressor tells the library, for the head. */
typedef struct tpcgpu_archive_contents {
    const uint8_t *model; /* in host memory, until the processor's next call */
    uint32_t model_bytes; /* a multiple of 4 */
    uint32_t chunk_count;
    uint64_t chains, chained_clusters;
    tpcgpu_chunk chunks[TPCGPU_MAX_SECTORS]; /* by sector, and back to back */
} tpcgpu_archive_contents;

typedef struct tpcgpu_compressor_job {
    tpcgpu_compressor_settings settings;
    const tpcgpu_pad_plane *plane;   /* the same in every job of a processor */
    const tpcgpu_pad_places *places; /* likewise */
    const tpcgpu_array *clusters;    /* at most TPCGPU_MAX_SORTED_CLUSTERS */
    const tpcgpu_array *counts;
    const tpcgpu_array *tracks;     /* NULL without tracks */
    const tpcgpu_array *hits;       /* likewise */
    const tpcgpu_array *attachment; /* one per cluster, or NULL */

    /* The plugin sizes the archive, and leaves for the head this many bytes, those of the model,
     * and `index_entry_bytes` a chunk. Both are multiples of 4. */
    uint32_t fixed_head_bytes, index_entry_bytes;
    tpcgpu_array *archive;
    tpcgpu_archive_contents *contents;
} tpcgpu_compressor_job;

typedef struct tpcgpu_decompressor_settings {
    int32_t first_sector, last_sector, skip_bad_chunks, max_clusters; /* the library's alone */
} tpcgpu_decompressor_settings;

/* The library has checked the head: the chunks ascend, lie inside the archive, and have clusters
 * and streams in numbers that their bytes can hold. It has sized both outputs.
 *
 * A bad model is an error. A bad chunk is not: the plugin sets every chunk's `fault`, and the
 * outputs are undefined unless all are whole. */
typedef struct tpcgpu_decompressor_job {
    tpcgpu_decompressor_settings settings;
    const tpcgpu_pad_plane *plane;
    const tpcgpu_pad_places *places;
    int32_t charge_bits, width_bits;
    const uint8_t *model; /* in host memory */
    uint32_t model_bytes;
    uint32_t chunk_count;
    tpcgpu_chunk *chunks; /* those to be decoded; other sectors get no clusters */
    const tpcgpu_array *archive;
    tpcgpu_array *clusters;
    tpcgpu_array *counts;
} tpcgpu_decompressor_job;

typedef struct tpcgpu_its_fitter_settings {
    float bz_kilogauss, max_hit_chi2, max_chi2_per_ndf, max_q_pt, max_sin_phi, mass_gev;
} tpcgpu_its_fitter_settings;

typedef struct tpcgpu_its_fitter_job {
    tpcgpu_its_fitter_settings settings;
    uint32_t layers;
    float thickness_x0[TPCGPU_MAX_ITS_LAYERS];
    const tpcgpu_array *hits;
    const tpcgpu_array *roads; /* a multiple of `layers` long */
    tpcgpu_array *tracks;
} tpcgpu_its_fitter_job;

typedef struct tpcgpu_tpc_fitter_settings {
    float bz_kilogauss;
    int32_t last_time_bin; /* 0 for triggered read-out */
    float time_delay, mass_gev, gas_x0_cm, gas_density, gas_diffusion;
    float error_floor_y, error_floor_z, error_diffusion_y, error_diffusion_z;
    float error_angle, error_split, error_edge, error_single, error_overlap;
    float outlier_chi2;
} tpcgpu_tpc_fitter_settings;

typedef struct tpcgpu_tpc_fitter_job {
    tpcgpu_tpc_fitter_settings settings;
    const tpcgpu_pad_plane *plane;   /* the same in every job of a processor */
    const tpcgpu_pad_places *places; /* likewise, and not zeros */
    const float *field_map;          /* TPCGPU_FIELD_COEFFICIENTS in host memory, or NULL */
    const tpcgpu_array *clusters, *counts, *tracks, *hits;
    tpcgpu_array *fitted_tracks, *fitted_hits;
    tpcgpu_array *extras; /* or NULL */
} tpcgpu_tpc_fitter_job;

typedef struct tpcgpu_tracker_settings {
    tpcgpu_tpc_fitter_settings fit;
} tpcgpu_tracker_settings;

typedef struct tpcgpu_tracker_job {
    tpcgpu_tracker_settings settings;
    const tpcgpu_pad_plane *plane;   /* the same in every job of a processor */
    const tpcgpu_pad_places *places; /* likewise, and not zeros */
    const float *field_map;          /* TPCGPU_FIELD_COEFFICIENTS in host memory, or NULL */
    const tpcgpu_array *clusters;    /* at most TPCGPU_MAX_SORTED_CLUSTERS */
    const tpcgpu_array *counts;
    tpcgpu_array *tracks, *hits;
    tpcgpu_array *attachment, *extras; /* either may be NULL */
} tpcgpu_tracker_job;

/* ---- The plugin ---- */

/* One context's share of a plugin, which defines it. */
typedef struct tpcgpu_device tpcgpu_device;

typedef struct tpcgpu_device_info {
    char name[256];
    uint32_t count;
    void *stream;
} tpcgpu_device_info;

typedef struct tpcgpu_bound_request {
    const void *settings;            /* the processor's own type */
    const tpcgpu_pad_plane *plane;   /* ALICE's for the decompressor, whose archive may have any */
    const tpcgpu_pad_places *places; /* likewise */
    uint32_t layers;
    tpcgpu_call_size size;
} tpcgpu_bound_request;

/* `job` is the processor's own job type. After a failed start, and after any wait, no work of the
 * job is left in flight. */
typedef struct tpcgpu_processor_table {
    tpcgpu_status (*create)(tpcgpu_device *device, void **state);
    void (*destroy)(void *state);
    tpcgpu_status (*start)(void *state, const void *job); /* NULL if wait does all the work */
    tpcgpu_status (*wait)(void *state, const void *job);

    /* Adds to `bound`, which is zero, the outputs' greatest lengths and the scratch_bytes: the sum,
     * over every array that a call of at most that size may reserve, of its greatest size. An
     * output that grows while it holds records is there twice, and its old memory counts as
     * scratch. The library adds the spare room, and an archive's head with its model. */
    tpcgpu_status (*bound)(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                           tpcgpu_memory_bound *bound);
} tpcgpu_processor_table;

typedef enum tpcgpu_processor_kind {
    TPCGPU_PROCESSOR_CLUSTERIZER,
    TPCGPU_PROCESSOR_O2_COMPRESSOR,
    TPCGPU_PROCESSOR_O2_DECOMPRESSOR,
    TPCGPU_PROCESSOR_ITS_FITTER,
    TPCGPU_PROCESSOR_DECODER,
    TPCGPU_PROCESSOR_COMPRESSOR,
    TPCGPU_PROCESSOR_DECOMPRESSOR,
    TPCGPU_PROCESSOR_TPC_FITTER,
    TPCGPU_PROCESSOR_TRACKER,
    TPCGPU_PROCESSOR_KINDS
} tpcgpu_processor_kind;

typedef struct tpcgpu_backend {
    uint32_t abi; /* TPCGPU_BACKEND_ABI; the first member in every version */
    const char *name;

    tpcgpu_status (*open)(tpcgpu_context *context, const tpcgpu_context_options *options,
                          uint32_t index, tpcgpu_device **device, tpcgpu_device_info *info);
    void (*close)(tpcgpu_device *device);

    /* The allocator of a context whose caller has none. NULL means out of memory. */
    void *(*allocate)(tpcgpu_device *device, tpcgpu_memory memory, uint64_t bytes);
    void (*release)(tpcgpu_device *device, tpcgpu_memory memory, void *data);

    /* Fails if `data` is known not to be in that kind of memory. */
    tpcgpu_status (*check_memory)(tpcgpu_device *device, tpcgpu_memory memory, const void *data);
    /* Between any kinds of memory, in stream order; complete on return. */
    tpcgpu_status (*copy)(tpcgpu_device *device, void *to, const void *from, uint64_t bytes);
    tpcgpu_status (*synchronize)(tpcgpu_device *device);

    const tpcgpu_processor_table *processors[TPCGPU_PROCESSOR_KINDS];

    /* Sets `time` to `chains` to their means for a cluster, on the host. The job has a model, but
     * no chunks or arrays. `follower_share` of the clusters follow another in a chain. */
    tpcgpu_status (*estimate_bits)(tpcgpu_context *context, const tpcgpu_decompressor_job *job,
                                   double follower_share, tpcgpu_archive_bits *bits);
} tpcgpu_backend;

/* A plugin's only symbol. It keeps `services` if `abi` is its own, and returns its table anyway. */
typedef const tpcgpu_backend *tpcgpu_backend_entry_function(uint32_t abi,
                                                            const tpcgpu_services *services);
TPCGPU_API tpcgpu_backend_entry_function tpcgpu_backend_entry;

#endif
