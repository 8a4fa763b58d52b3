#include "cpu/clusters/regroup.h"

enum { TASK_ROWS = 8 };

typedef struct Regrouping {
    const LooseClusters *loose;
    const RowSorter *sorter;
    PackedCluster *clusters;
    uint32_t *counts, *starts;
    bool is_dealt[TPCGPU_MAX_SECTORS]; /* its rows are in `clusters`, not in the loose ones */
} Regrouping;

static bool ascends(const uint8_t *rows, size_t count)
{
    enum { PART = 4096 };
    uint8_t falls = 0;
    for (size_t first = 1; first < count && !falls; first += PART)
        for (size_t i = first, end = min_u64(first + PART, count); i < end; i++)
            falls |= rows[i] < rows[i - 1];
    return !falls;
}

static uint32_t first_beyond(const uint8_t *rows, uint32_t begin, uint32_t end, uint32_t row)
{
    while (begin < end) {
        const uint32_t middle = (begin + end) / 2;
        if (rows[middle] <= row) begin = middle + 1;
        else end = middle;
    }
    return begin;
}

static void deal_by_row(const LooseClusters *loose, uint32_t begin, uint32_t end,
                        const uint32_t *starts, PackedCluster *clusters)
{
    const PackedCluster *from = loose->clusters;
    const uint8_t *rows = loose->cluster_rows;
    PackedCluster *next[TPCGPU_MAX_ROWS];
    for (uint32_t row = 0; row < loose->rows; row++) next[row] = clusters + starts[row];
    for (size_t i = begin; i < end; i++) {
        PackedCluster *to = next[rows[i]]++;
        __builtin_prefetch((const char *)to + 64, 1); /* too many streams for the hardware */
        *to = from[i];
    }
}

static void find_rows(void *argument, uint64_t sector, uint32_t worker)
{
    (void)worker;
    Regrouping *call = argument;
    const LooseClusters loose = *call->loose;
    const uint32_t begin = loose.sector_starts[sector], end = loose.sector_starts[sector + 1];
    const bool is_mixed = begin < end && !ascends(loose.cluster_rows + begin, end - begin);
    uint32_t *starts = call->starts + sector * loose.rows, counts[TPCGPU_MAX_ROWS] = {0};
    if (is_mixed)
        for (size_t i = begin; i < end; i++) counts[loose.cluster_rows[i]]++;
    for (uint32_t row = 0, start = begin; row < loose.rows; start += counts[row++]) {
        if (!is_mixed) counts[row] = first_beyond(loose.cluster_rows, start, end, row) - start;
        starts[row] = start;
    }
    memcpy(call->counts + sector * loose.rows, counts, loose.rows * sizeof *counts);
    if (is_mixed) deal_by_row(&loose, begin, end, starts, call->clusters);
    call->is_dealt[sector] = is_mixed;
}

static void sort_rows(void *argument, uint64_t task, uint32_t worker)
{
    const Regrouping *call = argument;
    const LooseClusters *loose = call->loose;
    const uint64_t end = min_u64((task + 1) * TASK_ROWS, loose->sectors * loose->rows);
    for (uint64_t row = task * TASK_ROWS; row < end; row++) {
        const PackedCluster *from =
            call->is_dealt[row / loose->rows] ? call->clusters : loose->clusters;
        const uint32_t first = call->starts[row], count = call->counts[row];
        if (count) sort_row(call->sorter, worker, from + first, count, call->clusters + first);
    }
}

static tpcgpu_status reserve_starts(const tpcgpu_device *device, Regrouper *regrouper,
                                    uint32_t rows)
{
    return reserve_bytes(device, &regrouper->starts, (rows + 1) * sizeof(uint32_t));
}

tpcgpu_status regroup(const tpcgpu_device *device, Regrouper *regrouper, const LooseClusters *loose,
                      PackedCluster *clusters, uint32_t *counts)
{
    const uint32_t rows = loose->sectors * loose->rows;
    TRY(reserve_starts(device, regrouper, rows));
    Regrouping call = {loose, &regrouper->sorter, clusters, counts, regrouper->starts.data, {0}};
    call.starts[rows] = loose->sector_starts[loose->sectors];
    TRY(pool_run(device->pool, 0.4, loose->sectors, find_rows, &call));
    TRY(row_sorter_reserve(device, &regrouper->sorter, call.starts, rows));
    return pool_run(device->pool, 0.6, divide_up(rows, TASK_ROWS), sort_rows, &call);
}

tpcgpu_status regrouper_bound(const tpcgpu_device *dry_run, uint64_t clusters)
{
    TRY(reserve_starts(dry_run, &(Regrouper){0}, TPCGPU_MAX_SECTORS * TPCGPU_MAX_ROWS));
    return row_sorter_bound(dry_run, clusters);
}

void regrouper_release(const tpcgpu_device *device, Regrouper *regrouper)
{
    scratch_release(device->context, &regrouper->starts);
    scratch_release(device->context, &regrouper->sorter.memory);
}
