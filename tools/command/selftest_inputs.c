#include "selftest_inputs.h"

#include <stdlib.h>

#include "clusterize.h"
#include "raw/encoder.h"
#include "raw/made_up_map.h"
#include "simulate/its.h"
#include "simulate/tpc.h"

enum { PAGES = 0, ITS_HITS = 0, ITS_ROADS = 1 };
enum { CLUSTERS, COUNTS, TRACKS, HITS };
enum { ROADS = 5000, PATCH_ROWS = 3, PATCH_BINS = 100, MIN_HITS = 3 };
enum { MAX_STEP = 6 * 64 }; /* between a chain's clusters, in their units of pad and time */

/* It lies in the last sector, where the collisions are left out. */
static bool add_patch(const tpcgpu_geometry *geometry, RecordSink *digits)
{
    uint32_t random = 1;
    for (uint32_t time = 0; time < PATCH_BINS; time++)
        for (uint32_t row = 0; row < PATCH_ROWS; row++)
            for (uint32_t pad = 0; pad < geometry->pads_per_row[row]; pad++) {
                random = random * 1664525 + 1013904223;
                const tpcgpu_digit digit = {.sector = geometry->sectors - 1,
                                            .row = row,
                                            .pad = pad,
                                            .time = time,
                                            .charge = (float)(random >> 16) / 60};
                if (!SINK_APPEND(digits, &digit, 1)) return false;
            }
    return true;
}

static bool simulate_sectors(const tpcgpu_geometry *geometry, uint64_t sectors, Sample *sample)
{
    TpcSimulation simulation;
    if (!tpc_simulation_preset("small", &simulation)) return false;
    simulation.sectors = sectors;
    TpcFrame frame = {0};
    const bool made = simulate_tpc(&simulation, &frame) && add_patch(geometry, &frame.digits);
    free(frame.particles.records);
    *sample = (Sample){{[IN_DIGITS] = frame.digits}, 1};
    return made;
}

bool make_digits(const tpcgpu_geometry *geometry, Sample *sample)
{
    return simulate_sectors(geometry, 1 << 0 | 1 << 1 | 1 << 17 | 1 << 18, sample);
}

bool make_few_digits(const tpcgpu_geometry *geometry, Sample *sample)
{
    return simulate_sectors(geometry, 1 << 1, sample);
}

bool make_reversed_digits(const tpcgpu_geometry *geometry, Sample *sample)
{
    if (!make_digits(geometry, sample)) return false;
    tpcgpu_digit *low = sample->arrays[IN_DIGITS].records;
    for (tpcgpu_digit *high = low + sample->arrays[IN_DIGITS].length - 1; low < high;
         low++, high--) {
        const tpcgpu_digit saved = *low;
        *low = *high;
        *high = saved;
    }
    return true;
}

/* Neighbours share some labels, and some differ only in the flags of their top bits. */
bool make_labelled_digits(const tpcgpu_geometry *geometry, Sample *sample)
{
    RecordSink *labels = &sample->arrays[IN_LABELS], *offsets = &sample->arrays[IN_LABEL_OFFSETS];
    bool made = make_few_digits(geometry, sample) && SINK_APPEND(offsets, &labels->length, 1);
    const tpcgpu_digit *digits = sample->arrays[IN_DIGITS].records;
    for (uint64_t i = 0; made && i < sample->arrays[IN_DIGITS].length; i++) {
        const uint64_t list[] = {digits[i].time / 2, i << 62 | digits[i].pad / 3, i};
        made = SINK_APPEND(labels, list, (i + 1) % (COUNT(list) + 1)) &&
               SINK_APPEND(offsets, &labels->length, 1);
    }
    sample->count = IN_LABEL_OFFSETS + 1;
    return made;
}

static bool make_pages(const tpcgpu_geometry *geometry, uint32_t version, Sample *sample)
{
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    made_up_channel_map(0, map);
    RawEncoder *encoder = raw_encoder_create(&(RawFormat){.version = version, .channel_map = map});
    Sample source = {0};
    bool made = encoder && make_few_digits(geometry, &source);
    const tpcgpu_digit *digits = source.arrays[IN_DIGITS].records;
    const uint64_t length = source.arrays[IN_DIGITS].length;
    for (uint64_t first = 0, end = 0; made && first < length; first = end) {
        while (end < length && digits[end].sector == digits[first].sector) end++;
        RawSector sector;
        made = raw_encode_sector(encoder, digits[first].sector, digits + first, end - first,
                                 &sector) &&
               SINK_APPEND(&sample->arrays[PAGES], sector.pages, sector.page_count);
        free(sector.pages);
    }
    sample->count = PAGES + 1;
    sample_free(&source);
    free(encoder);
    return made;
}

#define DEFINE_PAGE_MAKER(version)                                             \
    bool make_pages_##version(const tpcgpu_geometry *geometry, Sample *sample) \
    {                                                                          \
        return make_pages(geometry, version, sample);                          \
    }
DEFINE_PAGE_MAKER(1)
DEFINE_PAGE_MAKER(2)
DEFINE_PAGE_MAKER(3)
DEFINE_PAGE_MAKER(4)

typedef struct Chainer {
    const tpcgpu_geometry *geometry;
    const tpcgpu_cluster *clusters;
    uint32_t *row_starts;
    bool *is_taken;
} Chainer;

static int pad_from_centre(const Chainer *chainer, tpcgpu_track_hit hit)
{
    return chainer->clusters[hit.cluster].pad - 32 * chainer->geometry->pads_per_row[hit.row];
}

static int distance(const Chainer *chainer, tpcgpu_track_hit a, tpcgpu_track_hit b)
{
    const int time_a = (int)(chainer->clusters[a.cluster].time_flags & 0xFFFFFF),
              time_b = (int)(chainer->clusters[b.cluster].time_flags & 0xFFFFFF);
    return abs(time_a - time_b) + abs(pad_from_centre(chainer, a) - pad_from_centre(chainer, b));
}

/* Moves `hit` to the nearest free cluster of the next row inwards, if there is one near. */
static bool step_inwards(const Chainer *chainer, tpcgpu_track_hit *hit)
{
    if (hit->row == 0) return false;
    const tpcgpu_track_hit from = *hit;
    tpcgpu_track_hit to = {.sector = from.sector, .row = from.row - 1};
    const uint32_t *range = chainer->row_starts + to.sector * chainer->geometry->rows + to.row;
    int least = MAX_STEP;
    for (to.cluster = range[0]; to.cluster < range[1]; to.cluster++) {
        if (chainer->is_taken[to.cluster] || distance(chainer, from, to) >= least) continue;
        least = distance(chainer, from, to);
        *hit = to;
    }
    return least < MAX_STEP;
}

/* Its curvature is made up. That costs bits, and sends the track model down its rarer paths. */
static bool add_chain(const Chainer *chainer, tpcgpu_track_hit hit, Sample *sample)
{
    RecordSink *tracks = &sample->arrays[TRACKS], *hits = &sample->arrays[HITS];
    tpcgpu_track track = {.first_hit = hits->length,
                          .c_side = hit.sector >= chainer->geometry->sectors / 2,
                          .q_pt = (float)((int)(tracks->length % 61) - 30) * 0.75f};
    do {
        chainer->is_taken[hit.cluster] = true;
        track.n_fitted = ++track.n_hits;
        if (!SINK_APPEND(hits, &hit, 1)) return false;
    } while (step_inwards(chainer, &hit));
    track.ok = track.n_hits >= MIN_HITS;
    return SINK_APPEND(tracks, &track, 1);
}

bool make_tracks(const tpcgpu_geometry *geometry, Sample *sample)
{
    const uint32_t rows = geometry->sectors * geometry->rows;
    const uint32_t *counts = sample->arrays[COUNTS].records;
    uint32_t *starts = must_allocate(rows + 1, sizeof *starts);
    for (uint32_t row = 0; row < rows; row++) starts[row + 1] = starts[row] + counts[row];
    const Chainer chainer = {geometry, sample->arrays[CLUSTERS].records, starts,
                             must_allocate(starts[rows], sizeof(bool))};
    bool made = starts[rows] == sample->arrays[CLUSTERS].length ||
                FAILURE("the counts do not add up to the clusters");
    for (uint32_t row = rows; made && row-- > 0;) {
        tpcgpu_track_hit hit = {.sector = row / geometry->rows, .row = row % geometry->rows};
        for (hit.cluster = starts[row]; made && hit.cluster < starts[row + 1]; hit.cluster++)
            if (!chainer.is_taken[hit.cluster]) made = add_chain(&chainer, hit, sample);
    }
    sample->count = HITS + 1;
    free(chainer.is_taken);
    free(starts);
    return made;
}

bool make_roads(const tpcgpu_geometry *geometry, Sample *sample)
{
    (void)geometry;
    ItsSimulation simulation;
    if (!its_simulation_preset("small", &simulation)) return false;
    simulation.roads = ROADS;
    ItsSample its = {0};
    const bool made = simulate_its(&simulation, &its);
    free(its.truth.records);
    *sample = (Sample){{[ITS_HITS] = its.hits, [ITS_ROADS] = its.roads}, 2};
    return made;
}

void sample_truncate(Sample *sample, int count)
{
    for (int i = count; i < MAX_INPUTS; i++) {
        free(sample->arrays[i].records);
        sample->arrays[i] = (RecordSink){0};
    }
    sample->count = count;
}

void sample_free(Sample *sample) { sample_truncate(sample, 0); }
