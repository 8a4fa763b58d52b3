/* What an archive keeps of a frame, in plain arithmetic that shares nothing with the library. */
#include "archive/archiver.h"

static double setting(const Archiver *archiver, const char *name)
{
    double value;
    ASSERT_OK(tpcgpu_compressor_get(archiver->compressor, name, &value));
    return value;
}

static uint32_t rounded(uint32_t value, uint32_t bits, uint32_t limit)
{
    if (!bits || value < 1u << bits) return value;
    uint32_t unit = 2;
    while (value / unit >= 1u << bits) unit *= 2;
    return min_u32((value + unit / 2) / unit * unit, limit);
}

static tpcgpu_cluster rounded_cluster(tpcgpu_cluster cluster, uint32_t charge_bits,
                                      uint32_t width_bits)
{
    cluster.q_max = (uint16_t)rounded(cluster.q_max, charge_bits, 1023);
    cluster.q_tot = (uint16_t)rounded(cluster.q_tot, charge_bits, 25599);
    cluster.sigma_pad = (uint8_t)rounded(cluster.sigma_pad, width_bits, 255);
    cluster.sigma_time = (uint8_t)rounded(cluster.sigma_time, width_bits, 255);
    return cluster;
}

typedef struct Cuts {
    double reject, max_q_pt, field;
} Cuts;

static bool is_dropped(Cuts cuts, const Frame *frame, uint64_t cluster)
{
    if (cuts.reject == 0) return false;
    const uint32_t word = frame->words[cluster];
    if (!word) return cuts.reject == 2;
    const tpcgpu_track *owner = &frame->tracks[word & TPCGPU_ATTACH_OWNER];
    const double q_pt = owner->q_pt * (cuts.field > 0.1 ? cuts.field / 5.00668f : 1);
    return owner->merged_looper || fabs(q_pt) > cuts.max_q_pt || !(word & TPCGPU_ATTACH_GOOD_LEG) ||
           word & TPCGPU_ATTACH_HIGH_INCLINATION;
}

Frame expected_frame(const Archiver *archiver, const Frame *frame)
{
    const Cuts cuts = {setting(archiver, "reject"), setting(archiver, "reject_q_pt"),
                       fabsf((float)setting(archiver, "bz_kilogauss"))};
    const uint32_t charge_bits = (uint32_t)setting(archiver, "charge_bits"),
                   width_bits = (uint32_t)setting(archiver, "width_bits"),
                   rows = rows_of(archiver->tpc);
    Frame given = *frame;
    if (!frame->words) add_words(&given);

    Frame kept = {.clusters = allocate_zeroed(frame->cluster_count, sizeof *kept.clusters),
                  .counts = allocate_zeroed(rows, sizeof *kept.counts)};
    uint64_t index = 0;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t i = 0; i < frame->counts[row]; i++, index++) {
            if (is_dropped(cuts, &given, index)) continue;
            kept.clusters[kept.cluster_count++] =
                rounded_cluster(frame->clusters[index], charge_bits, width_bits);
            kept.counts[row]++;
        }
    sort_canonically(kept.clusters, kept.counts, rows);
    if (!frame->words) free(given.words);
    return kept;
}
