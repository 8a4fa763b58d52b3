#include "gpu/clusterizer/pass_memory.h"

namespace gpu::finder {
namespace {

/* Longer chunks would have pad counts that say too little. */
constexpr uint32_t max_chunk_batches = 8;
constexpr uint32_t counted_slabs_per_sector = 16;

/* A slab takes memory for all its tiles, about 40 bytes each, however few digits it has. So a frame
 * that is sparse in time goes through in more pieces. */
constexpr uint64_t free_tiles = 1 << 20, digits_per_further_tile = 4;
static_assert(free_tiles + max_piece_digits / digits_per_further_tile < INT32_MAX &&
                  uint64_t(TPCGPU_MAX_ROWS) * TPCGPU_MAX_TIME_BINS < INT32_MAX / 4,
              "tiles are numbered in 31 bits");

Slabs cut_time(const FinderRules &rules, const PadLayout &layout, uint32_t cells)
{
    Slabs slabs = {};
    slabs.bins = min_u32((position_count - cells) / layout.widest_pitch, max_slab_bins);
    const uint32_t longest_fragment = rules.fragment_step + HALO_BINS;
    if (rules.fragments > 1) slabs.bins = min_u32(slabs.bins, longest_fragment);
    slabs.per_fragment = uint32_t(divide_up(longest_fragment, slabs.bins));
    slabs.per_sector = slab_of(rules, slabs, rules.time_end - 1) + 1;
    return slabs;
}

/* A tile's lines are bounded by its cells, and by the batches that they need if every pad fires. */
void cut_rows(Tiling &tiling, uint32_t slab_bins, TileShape shape)
{
    constexpr uint32_t partial_batches = 16;
    const uint32_t busy_lines =
        (shape.batches - partial_batches) * batch_digits / tiling.layout.columns;
    for (uint32_t row = 0; row < tiling.layout.rows; row++) {
        const uint32_t pitch = row_pitch(tiling.layout.row[row].pads);
        const uint32_t lines = (shape.cells - TILE_GUARD) / pitch;
        const uint32_t most_bins = min_u32(lines, busy_lines) - 2 * HALO_BINS;
        const uint32_t tiles = uint32_t(divide_up(slab_bins, most_bins));
        tiling.first_tile[row + 1] = tiling.first_tile[row] + tiles;
        tiling.tile_bins[row] = uint32_t(divide_up(slab_bins, tiles));
        tiling.sparse_bins[row] =
            min_u32((sparse_tile.cells - TILE_GUARD) / pitch - 2 * HALO_BINS, Tile::max_bins);
    }
}

/* Fills the pass's members that come from the job's pad plane and settings. */
void shape_pass(const tpcgpu_clusterizer_job &job, Tiling &tiling, Pass &pass)
{
    memset(&tiling, 0, sizeof tiling);
    const PadLayout &layout = tiling.layout;
    pad_layout_fill(&tiling.layout, &job);
    pass.rules = finder_rules(&job.settings);
    pass.tile_shape = layout.widest_pitch <= widest_ordinary_pitch ? ordinary_tile : wide_tile;
    pass.slabs = cut_time(pass.rules, layout, pass.tile_shape.cells);
    cut_rows(tiling, pass.slabs.bins, pass.tile_shape);
    pass.tested_slabs =
        slab_of(pass.rules, pass.slabs,
                max_u32(min_u32(pass.rules.tested_end, pass.rules.time_end), 1) - 1) +
        1;
    pass.sectors = layout.sectors;
    pass.rows = layout.rows;
    pass.columns = layout.columns;
    pass.tiles_per_slab = tiling.first_tile[layout.rows];
}

/* The counts cover one window, and are not worth their memory in a very sparse frame. */
uint32_t chunks_to_count(const Pass &pass)
{
    const bool counts_help = pass.columns <= max_counted_columns && pass.rules.fragments == 1 &&
                             pass.rules.tested_end > 0;
    const uint64_t slabs =
        min_u64(pass.room.slabs, uint64_t(pass.sectors) * counted_slabs_per_sector);
    return counts_help ? uint32_t(most_chunks(pass) - pass.room.slabs + slabs) : 0;
}

/* What is cleared before a frame comes first, and ends at the piece. */
void lay_out(Pass &pass, bool has_footprints, Carver &carver)
{
    const uint64_t rows = uint64_t(pass.sectors) * pass.rows, batches = most_batches(pass.room);
    carver.take(pass.report, 1);
    carver.take(pass.row_flags, rows);
    carver.take(pass.piece, 1);
    carver.take(pass.slab_starts, uint64_t(pass.sectors) * pass.slabs.per_sector + 1);
    carver.take(pass.slab, pass.room.slabs);
    carver.take(pass.chunk_slab, most_chunks(pass));
    carver.take(pass.batch_time, batches);
    carver.take(pass.chunk_time, pass.counted_chunks);
    carver.take(pass.segments, batches * pass.rows);
    /* Faulty digits may make padding for rows that the detector lacks. */
    carver.take(pass.records, pass.room.digits / 4 + batches * padding_quads(pass.rows) +
                                  padding_quads(TPCGPU_MAX_ROWS));
    carver.take(pass.suspects, rows);
    carver.take(pass.noisy_from, uint64_t(pass.sectors) * pass.columns);
    carver.take(pass.tiles, most_tiles(pass));
    carver.take(pass.tile_number, most_tiles(pass));
    carver.take(pass.tile_slots, most_tiles(pass));
    carver.take(pass.tile_clusters, most_tiles(pass) + 1);

    /* The noisy-pad test is over before the first slot is filled. */
    Carver for_noise = carver;
    for_noise.take(pass.pad_counts, uint64_t(pass.counted_chunks) * pass.columns / 4);
    for_noise.take(pass.summaries, summary_count);
    carver.take(pass.slots, pass.room.slots);
    carver.take(pass.slot_footprints, has_footprints ? pass.room.slots : 0);
    carver.bytes = max_u64(carver.bytes, for_noise.bytes);
}

} // namespace

Room limited(const Device &device, const Pass &pass, Room wish)
{
    const uint64_t digits = min_u64(wish.digits, max_piece_digits);
    const uint64_t all_slabs = uint64_t(pass.sectors) * pass.slabs.per_sector,
                   tiles = free_tiles + digits / digits_per_further_tile,
                   affordable = max_u64(tiles / pass.tiles_per_slab, pass.slabs.per_sector);
    /* A block may abandon nearly as many slots as it uses. */
    return {digits, min_u64(min_u64(wish.slabs, affordable), min_u64(all_slabs, digits)),
            min_u64(wish.slots, 2 * digits) + spare_slots(device)};
}

tpcgpu_status PassMemory::reserve_gains(const Device &device, const Pass &pass)
{
    TRY(host_gains_.reserve(device, uint64_t(pass.sectors) * pass.columns));
    return gains_.reserve(device, uint64_t(pass.sectors) * pass.columns);
}

tpcgpu_status PassMemory::reserve_most(const Device &device, const tpcgpu_bound_request &request,
                                       uint64_t digits, Pass &pass)
{
    tpcgpu_clusterizer_job job = {};
    job.plane = request.plane;
    job.settings = *static_cast<const tpcgpu_clusterizer_settings *>(request.settings);
    shape_pass(job, tiling_, pass);
    pass.room = limited(device, pass, {digits, UINT64_MAX, UINT64_MAX});
    pass.chunk_batches = 1;
    pass.counted_chunks = chunks_to_count(pass);
    TRY(device_tiling_.reserve(device, 1));
    TRY(reserve_gains(device, pass));
    return carve(device, arrays_,
                 [&](Carver &carver) { lay_out(pass, request.size.labels > 0, carver); });
}

tpcgpu_status PassMemory::upload_gains(const Device &device, const tpcgpu_clusterizer_job &job,
                                       const Pass &pass)
{
    TRY(reserve_gains(device, pass));
    pad_gains_fill(host_gains_.data(), &tiling_.layout, &job);
    gain_version_ = job.gain_version;
    return copy(device.stream, gains_.data(), host_gains_.data(),
                sizeof(float) * pass.sectors * pass.columns);
}

tpcgpu_status PassMemory::configure(const Device &device, const tpcgpu_clusterizer_job &job,
                                    Pass &pass)
{
    Tiling tiling;
    shape_pass(job, tiling, pass);
    if (memcmp(&tiling, &tiling_, sizeof tiling) != 0) {
        TRY(device_tiling_.reserve(device, 1));
        memcpy(&tiling_, &tiling, sizeof tiling);
        TRY(copy(device.stream, device_tiling_.data(), &tiling_, sizeof tiling));
    }
    if (job.gain && job.gain_version != gain_version_) TRY(upload_gains(device, job, pass));
    pass.tiling = device_tiling_.data();
    pass.gains = job.gain ? gains_.data() : nullptr;
    return TPCGPU_OK;
}

tpcgpu_status PassMemory::provide(const Device &device, const Room &room, Pass &pass)
{
    pass.room = room;
    /* A small piece is packed in one go: two blocks to a multiprocessor, less some for the slabs'
     * ends. */
    const uint64_t blocks = uint64_t(device.multiprocessors) * 7 / 4;
    pass.chunk_batches =
        uint32_t(min_u64(divide_up(room.digits, batch_digits * blocks), max_chunk_batches));
    pass.counted_chunks = chunks_to_count(pass);
    TRY(carve(device, arrays_,
              [&](Carver &carver) { lay_out(pass, pass.footprints != nullptr, carver); }));
    return fill(device.stream, pass.report, 0,
                uint64_t(reinterpret_cast<uint8_t *>(pass.piece) - arrays_.data()));
}

void PassMemory::forget_uploads()
{
    tiling_.layout.sectors = 0;
    gain_version_ = 0;
}

} // namespace gpu::finder
