/* The compressor's work on tracks. A wave gathers each track's clusters into a dense array, so that
 * the model, which has a thread per track, waits for no scattered loads. */
#include "gpu/o2/compression.h"

namespace gpu::o2 {
namespace {

struct List {
    const tpcgpu_track_hit *hits;
    uint32_t track, length;
    bool is_ok, is_unwanted;

    /* As two words, not as five fields. */
    GPU_DEVICE tpcgpu_track_hit operator[](uint32_t entry) const
    {
        const auto *words = reinterpret_cast<const uint32_t *>(hits + entry);
        const uint32_t rest = words[1];
        return {words[0], uint8_t(rest), uint8_t(rest >> 8), uint8_t(rest >> 16),
                uint8_t(rest >> 24)};
    }
};

/* A list that is not within the hits is taken as empty. */
GPU_DEVICE List open_list(const O2Input &input, uint32_t index)
{
    const tpcgpu_track &track = input.tracks[index];
    const uint32_t length = o2_check_list(&input, index) == O2_NO_FAULT ? track.n_hits : 0;
    return {input.hits + (length ? track.first_hit : 0), index, length, track.ok != 0,
            o2_is_unwanted(&input.settings, &track)};
}

/* Passes over bad hits, which gather_kernel reports. */
GPU_KERNEL(block_threads, 4) void bid_kernel(const Compression call)
{
    const O2Input &input = call.input;
    for (uint32_t track = first_wave_item(); track < input.track_count; track += wave_stride()) {
        const List list = open_list(input, track);
        if (!list.is_ok) continue;
        for (uint32_t entry = lane_index(); entry < list.length; entry += wave_size) {
            const tpcgpu_track_hit hit = list[entry];
            if (hit.cluster < input.cluster_count)
                atomic_max(&call.derived_words[hit.cluster],
                           o2_bid(track, hit, list[list.length - 1].leg));
        }
    }
}

/* A wave's set of hashed clusters. A hit whose bit is set already is suspected of being a
 * duplicate. A long list is taken in several parts, by hash, so that suspects stay rare. */
struct Filter {
    static constexpr uint32_t hash_bits = 13, words = (1u << hash_bits) / 32, part_hits = 512;
    Words4 bits[words / 4];

    GPU_DEVICE void clear()
    {
        wave_barrier();
        for (uint32_t i = lane_index(); i < words / 4; i += wave_size) bits[i] = {};
        wave_barrier();
    }

    GPU_DEVICE bool suspects(uint32_t cluster, uint32_t part, uint32_t parts)
    {
        const uint32_t hash = o2_scramble(cluster), slot = hash >> (32 - hash_bits);
        if ((hash << hash_bits >> 20) * parts >> 12 != part) return false;
        const uint32_t bit = 1u << slot % 32;
        return atomic_or(&bits[slot / 128].word[slot / 32 % 4], bit) & bit;
    }
};

struct Filters {
    Filter of_wave[block_threads / min_wave_size];
};

/* The first entry that this lane finds to repeat an earlier one, or UINT32_MAX. */
GPU_DEVICE uint32_t find_duplicate(const List &list)
{
    Filter &filter = shared<Filters>().of_wave[wave_index()];
    const uint32_t parts = list.length / Filter::part_hits + 1;
    uint32_t found = UINT32_MAX;
    for (uint32_t part = 0; part < parts; part++) {
        filter.clear();
        for (uint32_t base = 0; base < list.length && !ballot(found < base); base += wave_size) {
            const uint32_t entry = base + lane_index();
            WaveMask suspects = ballot(entry < list.length &&
                                       filter.suspects(list.hits[entry].cluster, part, parts));
            for (; suspects; suspects &= suspects - 1) {
                const uint32_t suspect = base + lowest_bit(suspects);
                const uint32_t cluster = list.hits[suspect].cluster;
                const uint32_t end = min_u32(base + wave_size, list.length);
                for (uint32_t other = lane_index(); other < end; other += wave_size)
                    if (other != suspect && list.hits[other].cluster == cluster)
                        found = min_u32(found, max_u32(other, suspect));
            }
        }
    }
    return found;
}

/* Checks a track, and counts its candidates. A bad track has none. */
GPU_DEVICE uint32_t count_candidates(const Compression &call, const List &list)
{
    const O2Input &input = call.input;
    O2Fault fault = o2_check_list(&input, list.track);
    uint32_t count = 0;
    for (uint32_t entry = lane_index(); entry < list.length; entry += wave_size) {
        const tpcgpu_track_hit hit = list[entry];
        uint32_t word;
        fault = min_u64(fault, o2_check_hit(&input, list.track, list.is_ok, entry, hit, &word));
        count += o2_is_candidate(&input.settings, list.track, list.is_unwanted, hit, word);
    }
    const uint32_t duplicate = find_duplicate(list);
    if (duplicate != UINT32_MAX)
        fault = min_u64(fault, o2_fault(O2_HIT_TWICE, list.track, duplicate));
    report(&call.tally->fault, fault);
    return ballot(fault != O2_NO_FAULT) || !list.is_ok ? 0 : wave_sum(count);
}

/* Copies the candidates in the order of flight, but for those that would be clamped, and takes
 * their clusters. Gives their number. */
GPU_DEVICE uint32_t copy_candidates(const Compression &call, const List &list, uint32_t first,
                                    uint32_t &latest_time)
{
    const O2Input &input = call.input;
    uint32_t count = 0;
    for (uint32_t base = 0; base < list.length; base += wave_size) {
        const uint32_t entry = base + lane_index();
        const tpcgpu_track_hit hit = list[entry < list.length ? list.length - 1 - entry : 0];
        const bool is_candidate =
            entry < list.length && o2_is_candidate(&input.settings, list.track, list.is_unwanted,
                                                   hit, input.words[hit.cluster]);
        const O2Cluster cluster = is_candidate ? input.clusters[hit.cluster] : O2Cluster{};
        const O2Point point =
            o2_point(o2_time(cluster), o2_pad(cluster), hit.sector, hit.row, hit.leg);
        const bool opens_track = lanes_before(ballot(is_candidate)) + count == 0;
        const bool is_kept =
            is_candidate && (opens_track || !o2_is_clamped(point, call.tables->pads[hit.row],
                                                           o2_clamped_time(&input.settings)));
        const WaveMask kept = ballot(is_kept);
        if (is_kept) {
            const uint32_t at = first + count + lanes_before(kept);
            call.points[at] = point;
            call.shapes[at] = o2_shape(cluster, hit.cluster);
            take(call, hit.cluster);
        }
        latest_time = max_u32(latest_time, o2_time(cluster));
        count += count_bits(kept);
    }
    return count;
}

GPU_KERNEL(block_threads, 6) void gather_kernel(const Compression call)
{
    const O2Input &input = call.input;
    const bool has_rows = !o2_fault_precedes(call.tally->fault, O2_LIST_TOO_LONG);
    uint32_t latest_time = 0;
    for (uint32_t track = first_wave_item(); track < input.track_count; track += wave_stride()) {
        const List list = open_list(input, track);
        O2Span span = {0, 0, o2_q_pt_code(input.tracks[track].q_pt)};
        if (const uint32_t candidates = has_rows ? count_candidates(call, list) : 0) {
            if (lane_index() == 0) span.first = atomic_add(&call.tally->claimed, candidates);
            span.first = shuffle(span.first, 0);
            span.length = uint16_t(copy_candidates(call, list, span.first, latest_time));
        }
        if (lane_index() != 0) continue;
        call.is_unwanted[track] = list.is_unwanted;
        call.spans[track] = span;
        call.queue.keys[track] = o2_length_rank(span.length);
        call.queue.tracks[track] = track;
    }
    raise(&call.tally->latest_time, latest_time);
}

/* Runs the model, and gives back the clusters after the place where it stops. */
GPU_KERNEL(follow_threads, 12) void encode_kernel(const Compression call)
{
    const O2Course course = {share_tables(call.tables), call.input.settings.bz_kilogauss, 0};
    if (global_index() >= call.input.track_count) return;
    const uint64_t track = call.order[global_index()];
    const O2Span span = call.spans[track];
    if (!span.length) return;
    const uint32_t reached =
        o2_follow(&course, false, call.points + span.first, 0, span.length, span.q_pt_code);
    call.spans[track].length = uint16_t(reached);
    call.stored[track] = uint64_t(1) << 32 | reached;
    for (uint32_t entry = reached; entry < span.length; entry++) {
        const uint32_t cluster = call.shapes[span.first + entry].cluster;
        atomic_and(&call.taken[cluster / 32], ~(1u << cluster % 32));
    }
}

GPU_KERNEL(block_threads, 4) void write_tracks_kernel(const Compression call)
{
    if (!call.tally->may_write) return;
    const O2Settings &settings = call.input.settings;
    const O2Columns columns = call.tally->columns;
    for (uint32_t index = first_wave_item(); index < call.input.track_count;
         index += wave_stride()) {
        const O2Span span = call.spans[index];
        const auto track = uint32_t(call.stored[index] >> 32), first = uint32_t(call.stored[index]);
        const O2Point *points = call.points + span.first;
        for (uint32_t entry = lane_index(); entry < span.length; entry += wave_size) {
            const O2Point point = points[entry], previous = points[entry - (entry > 0)];
            O2Shape shape = call.shapes[span.first + entry];
            if (o2_rounds(&settings))
                o2_round_words(&settings, &shape.flags_widths, &shape.charges);
            o2_put_shape(&columns.attached, first + entry, shape);
            if (entry == 0) o2_put_track(&columns, track, span, point);
            else
                o2_put_residual(&settings, &columns, o2_residual_index(track, first, entry),
                                previous, point);
        }
    }
}

} // namespace

tpcgpu_status derive_words(const Device &device, const Compression &call)
{
    TRY(fill(device.stream, call.derived_words, 0, call.input.cluster_count * sizeof(uint32_t)));
    return launch<bid_kernel>(device.stream, wave_grid(device, call.input.track_count), call);
}

tpcgpu_status gather_candidates(const Device &device, const Compression &call)
{
    const Grid grid = wave_grid(device, call.input.track_count, sizeof(Filters));
    return launch<gather_kernel>(device.stream, grid, call);
}

tpcgpu_status encode_tracks(const Device &device, const Compression &call)
{
    const Grid grid = {divide_up(call.input.track_count, follow_threads), follow_threads,
                       sizeof(O2Tables)};
    return launch<encode_kernel>(device.stream, grid, call);
}

tpcgpu_status write_tracks(const Device &device, const Compression &call)
{
    return launch<write_tracks_kernel>(device.stream, wave_grid(device, call.input.track_count),
                                       call);
}

} // namespace gpu::o2
