#include "archive/kinds.h"

static Flat archive_of(const tpcgpu_geometry *tpc, Frame frame, const Setting *settings)
{
    const Flat archive = reference_archive(tpc, &frame, settings);
    free_frame(&frame);
    return archive;
}

static Frame collisions(uint64_t seed, uint64_t sectors)
{
    TpcSimulation simulation = tpc_preset("small");
    simulation.seed += seed;
    simulation.sectors = sectors;
    return simulated_frame(simulation);
}

/* Arcs that rise and fall by 1 to 7 rows at a time, until they leave the sector. */
static Frame arcs(Random *random)
{
    enum { ARCS = 24 };
    Sketch sketches[ARCS * O2_SECTOR_ROWS];
    uint32_t lengths[ARCS] = {0}, count = 0;
    for (uint32_t arc = 0; arc < ARCS; arc++) {
        const double bend = (random_uniform(random) - 0.5) * (1 << arc % 6) / 4;
        const double climb = (random_uniform(random) - 0.5) * (50 << arc % 8);
        for (int i = 0; i < O2_SECTOR_ROWS; i += 1 + (int)random_below(random, 1 + arc % 7)) {
            const double pad = 2500 + bend * i * i + random_below(random, 16);
            if (pad < 0 || pad > 9000) break;
            sketches[count++] =
                (Sketch){arc % 3 ? 7 : 30, (uint8_t)(arc % 2 ? O2_SECTOR_ROWS - 1 - i : i),
                         .pad = (uint16_t)pad,
                         .time = (uint32_t)(600000 + climb * i) + random_below(random, 16)};
            lengths[arc]++;
        }
    }
    return sketch_frame(sketches, count, lengths, ARCS, 1);
}

static Flat rounded_archive(Random *random, uint64_t seed)
{
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){1, 17, 50, true});
    Frame frame = line_frame(tpc, 1, 40);
    frame.track_count /= 2;
    for (tpcgpu_cluster *c = frame.clusters; c < frame.clusters + frame.cluster_count; c++) {
        c->sigma_pad = (uint8_t)critical_charge(random);
        c->sigma_time = (uint8_t)critical_charge(random);
        c->q_max = critical_charge(random);
        c->q_tot = critical_charge(random);
    }
    return archive_of(tpc, frame,
                      SETTINGS({"charge_bits", (4 + seed) % 17}, {"width_bits", (3 + seed) % 9}));
}

static Flat archive_without_places(Random *random)
{
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){256, 3, 1024, false});
    Frame frame = blank_frame(tpc, 600);
    spread_clusters(&frame, 600, rows_of(tpc) - 4, 4);
    randomise_clusters(&frame, random);
    for (uint64_t i = 0; i < frame.cluster_count; i += 2)
        frame.clusters[i] = extreme_cluster(random);
    return archive_of(tpc, frame, NULL);
}

static Flat archive_of_odd_clusters(Random *random)
{
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){1, 256, 138, true});
    Frame frame = line_frame(tpc, 1, 4);
    frame.track_count = 3;
    for (uint64_t i = 0; i < frame.cluster_count; i++)
        if (i % 4 || random_below(random, 16) == 0) frame.clusters[i] = extreme_cluster(random);
    return archive_of(tpc, frame, SETTINGS({"find_tracks", 0}));
}

/* The filter meets subnormal numbers, infinities and NaNs. */
static Flat archive_of_odd_pads(Random *random)
{
    static const float sizes[] = {1e-42f, 1e-20f, 1e-3f, 0.02f, 30, 1e3f, 1e20f, 3e38f};
    Tpc tpc;
    const Frame frame = line_frame(make_tpc(&tpc, (TpcShape){1, 64, 80, true}), 1, 6);
    for (uint32_t row = 8; row < 64; row += 2) {
        const uint32_t reach = 1 + row / 24 + (row > 54);
        float *size = row % 4 ? &tpc.width[row] : &tpc.length[row];
        *size = sizes[COUNT(sizes) / 2 - reach + random_below(random, 2 * reach)];
    }
    return archive_of(&tpc.geometry, frame, NULL);
}

Flat written_archive(Kind kind, uint64_t seed)
{
    Random random = {900 + seed};
    switch (kind) {
    case FAST: return archive_of(NULL, collisions(seed, 1 << 20), SETTINGS({"find_tracks", 0}));
    case FOUND: return archive_of(NULL, collisions(seed, 3), NULL);
    case TRACKS: return archive_of(NULL, arcs(&random), SETTINGS({"find_tracks", 0}));
    case ROUNDED: return rounded_archive(&random, seed);
    case REJECTED:
        return archive_of(NULL, random_frame(&random, 12, 50),
                          SETTINGS({"reject", 2}, {"charge_bits", 12}, {"last_time_bin", 262143},
                                   {"bz_kilogauss", 2}));
    case NO_PLACES: return archive_without_places(&random);
    case ODD_CLUSTERS: return archive_of_odd_clusters(&random);
    case ODD_PADS: return archive_of_odd_pads(&random);
    default: return archive_of(NULL, blank_frame(NULL, 0), SETTINGS({"find_tracks", seed % 2}));
    }
}
