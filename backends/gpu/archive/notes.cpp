/* Walks forward through the streams, and counts what the fit needs. */
#include "common/archive/walk.h"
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

GPU_DEVICE Cell cell_of(const Note &note)
{
    const PackedNote packed = pack_note(&note);
    Cell cell;
    __builtin_memcpy(&cell, &packed, sizeof cell);
    return cell;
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
        const Note note = note_cluster(&walk, &call.model, call.tables, &entry, &step, HAS_CHAINS);
        if (sampling.wants_features)
            call.features[uint64_t(i) * sampling.streams + index] = feature_row(step);
        else call.cells[stream.first_cell + i] = cell_of(note);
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

GPU_KERNEL(block_threads, 4) void census_kernel(const Sampling sampling)
{
    const Compression &call = sampling.call;
    const uint64_t notes = uint64_t(sampling.streams) * sampling.sample.length;
    for (uint32_t i = uint32_t(global_index()); i < notes; i += uint32_t(global_size())) {
        const PlacedStream stream =
            call.streams[i / sampling.sample.length * sampling.sample.stride];
        const uint32_t place = i % sampling.sample.length;
        if (place >= stream.plan.count) continue;
        const Words4 symbols = call.cells[stream.first_cell + place].half[0];
        UNROLL
        for (uint32_t field = 0; field < FIELDS; field++)
            if (field != FIELD_LINK || call.model.has_chains)
                atomic_add(&call.census->counts[field][packed_symbol(symbols.word, field)], 1);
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

tpcgpu_status take_notes(const Device &device, const Compression &call, Sample sample)
{
    return walk_sample(device, {call, sample, streams_in(call, sample), false});
}

tpcgpu_status take_census(const Device &device, const Compression &call, Sample sample)
{
    const Sampling sampling = {call, sample, streams_in(call, sample), false};
    TRY(fill(device.stream, call.census, 0, sizeof(Census)));
    return launch<census_kernel>(
        device.stream,
        striding_grid(device, uint64_t(sampling.streams) * sample.length, block_threads), sampling);
}

} // namespace gpu::archive
