/* Cuts digits into batches and pieces, and joins their results. */
#include "cpu/clusterizer/search.h"

#include "common/clusterizer/faults.h"

static tpcgpu_status reserve_gains(Search *search)
{
    return reserve_bytes(search->device, &search->gains,
                         sizeof(float) * search->layout.sectors * search->layout.columns);
}

/* A batch ends when it is full, or with its slab. */
static uint64_t most_batches(const Search *search, uint64_t digits, uint32_t sectors)
{
    return digits / BATCH_DIGITS +
           min_u64(digits, sectors * divide_up(search->rules.time_end, SLAB_BINS));
}

static tpcgpu_status reserve_batches(Search *search, uint64_t digits)
{
    return reserve_bytes(search->device, &search->batches,
                         most_batches(search, digits, search->layout.sectors) * sizeof(Batch));
}

static tpcgpu_status update_gains(Search *search, const tpcgpu_clusterizer_job *job)
{
    if (!job->gain || job->gain_version == search->gain_version) return TPCGPU_OK;
    TRY(reserve_gains(search));
    pad_gains_fill(search->gains.data, &search->layout, job);
    search->gain_version = job->gain_version;
    return TPCGPU_OK;
}

tpcgpu_status search_begin(Search *search, const tpcgpu_clusterizer_job *job, double begun_at)
{
    search->job = job;
    search->clusters = search->labels = 0;
    search->begun_at = begun_at;
    search->share_done = 0;
    search->is_refused = false;
    search->rules = finder_rules(&job->settings);
    pad_layout_fill(&search->layout, job);
    TRY(update_gains(search, job));

    const uint64_t rows = (uint64_t)search->layout.sectors * search->layout.rows;
    TRY(services->resize(job->counts, rows));
    memset(job->counts->data, 0, rows * sizeof(uint32_t));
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
static bool cut_into_batches(const Search *search, const tpcgpu_digit *digits, uint64_t count,
                             uint64_t *batch_count)
{
    Batch *batches = search->batches.data;
    *batch_count = 0;
    for (uint64_t i = 0; i < count;) {
        const tpcgpu_digit *first = digits + i;
        const uint32_t length = batch_length(first, (uint32_t)min_u64(count - i, BATCH_DIGITS));
        if (!digit_is_valid(*first, &search->layout, &search->rules) ||
            !digit_is_valid(first[length - 1], &search->layout, &search->rules) ||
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

static uint64_t most_clusters(const tpcgpu_clusterizer_job *job)
{
    return job->raw ? most_page_digits(job->raw->pages) : job->digits->length;
}

/* An output that has to grow is sized for the whole frame, but not beyond its bound. */
static tpcgpu_status extend(const Search *search, tpcgpu_array *output, uint64_t length,
                            uint64_t most)
{
    const double whole = fmin(ceil((double)length / fmin(search->share_done, 1)), (double)most);
    if (length > output->capacity) TRY(services->resize(output, (uint64_t)whole));
    return services->resize(output, length);
}

static tpcgpu_status append_labels(Search *search, const Piece *piece, const DigitLabels *input)
{
    tpcgpu_array *labels = search->job->cluster_labels,
                 *offsets = search->job->cluster_label_offsets;
    PieceLabels found = {.piece = piece, .input = input, .memory = &search->label_memory};
    TRY(piece_labels_gather(&found));
    const uint64_t first = search->labels, offset_count = 1 + search->clusters + piece->clusters;
    search->labels += found.count;
    if (!tpcgpu_can_hold(labels, search->labels) || !tpcgpu_can_hold(offsets, offset_count))
        return TPCGPU_OK;
    TRY(extend(search, labels, search->labels,
               most_cluster_labels(search->job->digit_labels->length)));
    TRY(extend(search, offsets, offset_count, most_clusters(search->job) + 1));
    return piece_labels_copy_out(&found, labels->data, first,
                                 (uint64_t *)offsets->data + 1 + search->clusters);
}

static tpcgpu_status append_clusters(Search *search, const Piece *piece)
{
    tpcgpu_array *output = search->job->clusters;
    const uint64_t first = search->clusters;
    search->clusters += piece->clusters;
    /* If the caller's memory is too small, the search goes on, only to learn what is needed. */
    if (!tpcgpu_can_hold(output, search->clusters)) return TPCGPU_OK;
    TRY(extend(search, output, search->clusters, most_clusters(search->job)));
    return piece_copy_out(piece, (tpcgpu_cluster *)output->data + first);
}

static void begin_piece(Search *search, double share)
{
    const double rest = 1 - search->begun_at, begin = search->begun_at + rest * search->share_done;
    pool_begin_stage(search->device->pool, begin, begin + rest * share);
    search->share_done += share;
}

tpcgpu_status search_add(Search *search, const Sectors *sectors)
{
    const uint64_t count = sectors->count;
    TRY(reserve_batches(search, count));
    uint64_t batches;
    search->is_refused |= !cut_into_batches(search, sectors->digits, count, &batches);
    for (uint64_t first = 0; !search->is_refused && first < batches;) {
        Piece piece = {.device = search->device,
                       .rules = &search->rules,
                       .layout = &search->layout,
                       .digits = sectors->digits,
                       .gains = search->job->gain ? search->gains.data : NULL,
                       .counts = search->job->counts->data,
                       .batches = (Batch *)search->batches.data + first,
                       .keeps_footprints = sectors->labels != NULL,
                       .memory = &search->piece_memory};
        uint64_t digits;
        TRY(choose_piece(&piece, batches - first, &digits));
        begin_piece(search, sectors->share * (double)digits / (double)count);
        TRY(piece_find(&piece));
        search->is_refused = piece.is_refused;
        first += piece.batch_count;
        if (piece.clusters == 0) continue;
        if (sectors->labels) TRY(append_labels(search, &piece, sectors->labels));
        TRY(append_clusters(search, &piece));
    }
    return TPCGPU_OK;
}

tpcgpu_status search_end(const Search *search)
{
    const tpcgpu_clusterizer_job *job = search->job;
    tpcgpu_array *const outputs[] = {job->clusters, job->cluster_labels,
                                     job->cluster_label_offsets};
    const uint64_t lengths[] = {search->clusters, search->labels, search->clusters + 1};
    TRY(resize_outputs(outputs, lengths, 3));
    if (job->cluster_labels) *(uint64_t *)job->cluster_label_offsets->data = 0;
    return TPCGPU_OK;
}

/* A piece is one sector of any size, and fewer than `enough` digits before it. */
static PieceSize largest_piece(const Search *search, uint64_t digits)
{
    const uint64_t enough = (uint64_t)search->device->threads * PIECE_DIGITS_PER_THREAD;
    const uint64_t batches = most_batches(search, digits, search->layout.sectors),
                   rows = search->layout.rows;
    const uint64_t segments =
        min_u64(batches * rows, enough + most_batches(search, digits, 1) * rows);
    return (PieceSize){.digits = digits, .batches = batches, .segments = min_u64(segments, digits)};
}

tpcgpu_status search_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request,
                           uint64_t digits)
{
    const tpcgpu_clusterizer_settings *settings = request->settings;
    const tpcgpu_call_size *size = &request->size;
    Search search = {.device = dry_run, .rules = finder_rules(settings)};
    pad_layout_fill(&search.layout,
                    &(tpcgpu_clusterizer_job){.plane = request->plane, .settings = *settings});
    TRY(reserve_gains(&search));
    TRY(reserve_batches(&search, digits));

    /* One output at a time grows beside its old memory. */
    *dry_run->dry_run_bytes += max_u64(digits * sizeof(tpcgpu_cluster),
                                       most_cluster_labels(size->labels) * sizeof(uint64_t));
    if (size->labels) TRY(piece_labels_bound(dry_run, request));
    return piece_bound(dry_run, &search.layout, largest_piece(&search, digits), size->labels > 0);
}

void search_release(Search *search)
{
    tpcgpu_context *context = search->device->context;
    scratch_release(context, &search->gains);
    scratch_release(context, &search->batches);
    piece_memory_release(context, &search->piece_memory);
    label_memory_release(context, &search->label_memory);
}
