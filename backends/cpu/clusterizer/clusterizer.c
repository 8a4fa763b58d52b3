/* The CPU's cluster finder: cuts a frame into batches and pieces, and joins their results. */
#include <stdlib.h>

#include "cpu/clusterizer/piece.h"
#include "cpu/clusterizer/sort.h"

/* Enough for every thread to have many tasks, and little enough to stay near the caches. */
enum { PIECE_DIGITS_PER_THREAD = 1 << 20, SECTOR_SLABS = TPCGPU_MAX_TIME_BINS / SLAB_BINS };

typedef struct Clusterizer {
    const tpcgpu_device *device;
    PadLayout layout;
    FinderRules rules;
    uint64_t gain_version;
    Scratch gains, batches, sorted;
    PieceMemory piece_memory;
} Clusterizer;

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    Clusterizer *finder = calloc(1, sizeof *finder);
    if (!finder) return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a processor");
    finder->device = device;
    *state = finder;
    return TPCGPU_OK;
}

static void destroy(void *state)
{
    Clusterizer *finder = state;
    tpcgpu_context *context = finder->device->context;
    scratch_release(context, &finder->gains);
    scratch_release(context, &finder->batches);
    scratch_release(context, &finder->sorted);
    piece_memory_release(context, &finder->piece_memory);
    free(finder);
}

static tpcgpu_status configure(Clusterizer *finder, const tpcgpu_clusterizer_job *job)
{
    finder->rules = finder_rules(&job->settings);
    pad_layout_fill(&finder->layout, job);
    if (!job->gain || job->gain_version == finder->gain_version) return TPCGPU_OK;
    TRY(scratch_reserve(finder->device->context, &finder->gains,
                        sizeof(float) * finder->layout.sectors * finder->layout.columns));
    pad_gains_fill(finder->gains.data, &finder->layout, job);
    finder->gain_version = job->gain_version;
    return TPCGPU_OK;
}

static bool in_same_slab(const tpcgpu_digit *a, const tpcgpu_digit *b)
{
    return a->sector == b->sector && a->time >> SLAB_BITS == b->time >> SLAB_BITS;
}

/* How many of the first `limit` digits share the first one's slab, if they are in order. */
static uint32_t batch_length(const tpcgpu_digit *digits, uint32_t limit)
{
    if (in_same_slab(digits, digits + limit - 1)) return limit;
    uint32_t inside = 0, outside = limit - 1;
    while (outside - inside > 1) {
        const uint32_t middle = (inside + outside) / 2;
        if (in_same_slab(digits, digits + middle)) inside = middle;
        else outside = middle;
    }
    return outside;
}

/* Checks the digits at the ends of each batch; packing checks those in between. */
static bool cut_into_batches(const Clusterizer *finder, const tpcgpu_digit *digits, uint64_t count,
                             uint64_t *batch_count)
{
    Batch *batches = finder->batches.data;
    *batch_count = 0;
    for (uint64_t i = 0; i < count;) {
        const tpcgpu_digit *first = digits + i;
        const uint32_t length = batch_length(first, (uint32_t)min_u64(count - i, BATCH_DIGITS));
        if (!digit_is_valid(*first, &finder->layout, &finder->rules) ||
            !digit_is_valid(first[length - 1], &finder->layout, &finder->rules) ||
            (i > 0 && cell_key(first[-1]) >= cell_key(*first)))
            return false;
        batches[(*batch_count)++] = (Batch){.first_digit = i,
                                            .digits = length,
                                            .sector = first->sector,
                                            .slab = first->time >> SLAB_BITS};
        i += length;
    }
    return true;
}

/* Takes whole sectors from the `available` batches, until the piece has enough digits. */
static tpcgpu_status choose_piece(Piece *piece, uint64_t available, uint64_t *digits)
{
    const Batch *batches = piece->batches;
    const uint64_t enough = (uint64_t)piece->device->threads * PIECE_DIGITS_PER_THREAD;
    uint64_t end = 0;
    for (*digits = 0; end < available && *digits < enough;) {
        const uint64_t before = *digits;
        for (const uint32_t sector = batches[end].sector;
             end < available && batches[end].sector == sector; end++)
            *digits += batches[end].digits;
        if (*digits - before > MAX_SECTOR_DIGITS) return fail_crowded_sector();
    }
    piece->batch_count = end;
    return TPCGPU_OK;
}

/* Appends a piece's clusters, unless the caller's memory is too small. An output that has to grow
 * is sized for the whole frame, of which `share_done` has been seen. */
static tpcgpu_status append(tpcgpu_array *output, uint64_t first, const Piece *piece,
                            double share_done)
{
    const uint64_t end = first + piece->clusters;
    if (piece->clusters == 0 || (end > output->capacity && !output->can_grow)) return TPCGPU_OK;
    if (end > output->capacity)
        TRY(services->resize(output, (uint64_t)ceil((double)end / share_done)));
    TRY(services->resize(output, end));
    piece_copy_out(piece, (tpcgpu_cluster *)output->data + first);
    return TPCGPU_OK;
}

static tpcgpu_status find_if_in_order(Clusterizer *finder, const tpcgpu_clusterizer_job *job,
                                      const tpcgpu_digit *digits, bool *is_refused)
{
    const uint64_t count = job->digits->length,
                   rows = (uint64_t)finder->layout.sectors * finder->layout.rows;
    const uint64_t most_batches =
        count / BATCH_DIGITS + min_u64(count, (uint64_t)finder->layout.sectors * SECTOR_SLABS);
    TRY(scratch_reserve(finder->device->context, &finder->batches, most_batches * sizeof(Batch)));
    TRY(services->resize(job->counts, rows));
    memset(job->counts->data, 0, rows * sizeof(uint32_t));

    uint64_t batches, clusters = 0;
    *is_refused = !cut_into_batches(finder, digits, count, &batches);
    for (uint64_t first = 0, digits_done = 0; !*is_refused && first < batches;) {
        Piece piece = {.device = finder->device,
                       .rules = &finder->rules,
                       .layout = &finder->layout,
                       .digits = digits,
                       .gains = job->gain ? finder->gains.data : NULL,
                       .counts = job->counts->data,
                       .batches = (Batch *)finder->batches.data + first,
                       .memory = &finder->piece_memory};
        uint64_t piece_digits;
        TRY(choose_piece(&piece, batches - first, &piece_digits));
        TRY(piece_find(&piece));
        *is_refused = piece.is_refused;
        digits_done += piece_digits;
        TRY(append(job->clusters, clusters, &piece, (double)digits_done / (double)count));
        clusters += piece.clusters;
        first += piece.batch_count;
    }
    return services->resize(job->clusters, *is_refused ? 0 : clusters);
}

static tpcgpu_status run(void *state, const void *untyped_job)
{
    Clusterizer *finder = state;
    const tpcgpu_clusterizer_job *job = untyped_job;
    bool is_refused;
    TRY(configure(finder, job));
    TRY(find_if_in_order(finder, job, job->digits->data, &is_refused));
    if (!is_refused) return TPCGPU_OK;
    TRY(sort_digits(finder->device, job, &finder->layout, &finder->sorted));
    services->log(finder->device->context, TPCGPU_LOG_INFO, SORTED_NOTE);
    TRY(find_if_in_order(finder, job, finder->sorted.data, &is_refused));
    return is_refused ? fail_changed_digits() : TPCGPU_OK;
}

const tpcgpu_processor_table CPU_CLUSTERIZER = {.create = create, .destroy = destroy, .wait = run};
