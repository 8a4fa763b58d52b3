/* Walks forward through the streams, for their notes or for the features of a sample. */
#include "gpu/archive/compression.h"

namespace gpu::archive {
namespace {

struct Sampling {
    Compression call;
    Sample sample;
    uint32_t streams;
    bool wants_features; /* and no notes */
};

GPU_DEVICE Entry take_entry(Cursor &cursor, const Lineup &lineup, bool has_chains)
{
    const Turn turn = cursor_take(&cursor, &lineup, has_chains);
    const PackedCluster cluster = lineup.rows.clusters[turn.cluster];
    return {cluster.time_flags, cluster.pad_widths, cluster.charges, int32_t(turn.row),
            turn.follows};
}

GPU_DEVICE FeatureRow feature_row(const Step &step)
{
    FeatureRow row = {};
    UNROLL
    for (uint32_t i = 0; i < FEATURES; i++)
        row.pairs[i / 8].word[i / 2 % 4] |= uint32_t(uint16_t(step.features[i])) << i % 2 * 16;
    return row;
}

template <bool HAS_CHAINS>
GPU_KERNEL(stream_threads, 5)
void notes_kernel(const Sampling sampling)
{
    const Compression &call = sampling.call;
    const uint64_t index = global_index();
    if (index >= sampling.streams) return;
    const PlacedStream stream = call.streams[index * sampling.sample.stride];
    const uint32_t count = min_u32(stream.plan.count, sampling.sample.length);
    if (count == 0) return;

    Cursor cursor = cursor_at(&call.lineup, stream.plan);
    Walk walk = walk_begin();
    Entry ahead = take_entry(cursor, call.lineup, HAS_CHAINS);
    ROLLED
    for (uint32_t i = 0; i < count; i++) {
        const Entry entry = ahead;
        if (i + 1 < count) ahead = take_entry(cursor, call.lineup, HAS_CHAINS);
        Step step;
        const Note note = note_cluster(&walk, &call.model, call.facts, &entry, &step, HAS_CHAINS);
        if (sampling.wants_features)
            call.features[uint64_t(i) * sampling.streams + index] = feature_row(step);
        else store_note(cell_of(call.cells, uint32_t(index), i), pack_note(&note));
    }
}

tpcgpu_status walk_sample(const Device &device, const Sampling &sampling)
{
    const Grid grid = stream_grid(sampling.streams);
    return sampling.call.model.has_chains
               ? launch<notes_kernel<true>>(device.stream, grid, sampling)
               : launch<notes_kernel<false>>(device.stream, grid, sampling);
}

constexpr uint32_t product_rows = 128;

/* A block takes some rows of features, and each thread a few of their products. */
GPU_KERNEL(block_threads, 4) void products_kernel(const Sampling sampling)
{
    union Tile {
        FeatureRow rows[product_rows];
        int16_t values[product_rows][feature_columns];
    };
    Tile &tile = shared<Tile>();
    const uint64_t row = uint64_t(block_index()) * product_rows + thread_index();
    if (thread_index() < product_rows)
        tile.rows[thread_index()] = row < uint64_t(sampling.streams) * sampling.sample.length
                                        ? sampling.call.features[row]
                                        : FeatureRow{};
    barrier();
    for (uint32_t pair = thread_index(); pair < FEATURES * FEATURES; pair += block_threads) {
        const uint32_t i = pair / FEATURES, j = pair % FEATURES;
        if (j > i) continue;
        int64_t sum = 0;
        for (const auto &values : tile.values) sum += int64_t(values[i] * values[j]);
        if (sum)
            atomic_add(reinterpret_cast<uint64_t *>(&sampling.call.outcome->products.sums[i][j]),
                       uint64_t(sum));
    }
}

} // namespace

tpcgpu_status sum_products(const Device &device, const Compression &call, Sample sample)
{
    const Sampling sampling = {call, sample, streams_in(call, sample), true};
    const uint64_t rows = uint64_t(sampling.streams) * sample.length;
    TRY(fill(device.stream, call.features, 0, rows * sizeof(FeatureRow)));
    TRY(walk_sample(device, sampling));
    return launch<products_kernel>(
        device.stream,
        {divide_up(rows, product_rows), block_threads, product_rows * sizeof(FeatureRow)},
        sampling);
}

tpcgpu_status take_notes(const Device &device, const Compression &call)
{
    return walk_sample(device, {call, {1, LONGEST_STREAM}, call.stream_count, false});
}

} // namespace gpu::archive
