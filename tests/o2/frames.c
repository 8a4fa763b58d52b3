#include "o2/frames.h"

#include "support/inputs.h"

void free_frame(Frame *frame)
{
    free(frame->clusters);
    free(frame->counts);
    free(frame->tracks);
    free(frame->hits);
    free(frame->words);
}

void forget_tracks(Frame *frame)
{
    free(frame->tracks);
    free(frame->hits);
    free(frame->words);
    *frame = (Frame){frame->clusters, frame->counts, .cluster_count = frame->cluster_count};
}

Frame pbpb_frame(void)
{
    Frame frame;
    frame.clusters = load_records(data_path("o2/clusters.npy"), &NPY_CLUSTER, &frame.cluster_count);
    frame.counts = load_records(data_path("o2/cluster_counts.npy"), &NPY_U32, NULL);
    frame.tracks = load_records(data_path("o2/tracks.npy"), &NPY_TRACK, &frame.track_count);
    frame.hits = load_records(data_path("o2/track_hits.npy"), &NPY_TRACK_HIT, &frame.hit_count);
    frame.words = load_records(data_path("o2/cluster_attachment.npy"), &NPY_U32, NULL);
    return frame;
}

static uint32_t row_of(Sketch sketch) { return sketch.sector * O2_SECTOR_ROWS + sketch.row; }

Frame sketch_frame(const Sketch *sketches, uint32_t count, const uint32_t *lengths, uint32_t tracks,
                   float q_pt)
{
    Frame frame = {.clusters = allocate_zeroed(count, sizeof *frame.clusters),
                   .counts = allocate_zeroed(O2_ROWS, sizeof *frame.counts),
                   .tracks = tracks ? allocate_zeroed(tracks, sizeof *frame.tracks) : NULL,
                   .hits = allocate_zeroed(count, sizeof *frame.hits),
                   .cluster_count = count,
                   .track_count = tracks};
    uint32_t next[O2_ROWS] = {0};
    for (uint32_t i = 0; i < count; i++) frame.counts[row_of(sketches[i])]++;
    for (int row = 1; row < O2_ROWS; row++) next[row] = next[row - 1] + frame.counts[row - 1];
    for (uint32_t i = 0; i < count; i++) {
        const Sketch s = sketches[i];
        const uint32_t index = next[row_of(s)]++;
        frame.clusters[index] = (tpcgpu_cluster){s.time, s.pad, .q_tot = (uint16_t)i};
        frame.hits[i] = (tpcgpu_track_hit){index, s.sector, s.row, s.leg, s.state};
    }
    for (uint32_t track = 0; track < tracks; frame.hit_count += lengths[track++]) {
        frame.tracks[track] =
            (tpcgpu_track){(uint32_t)frame.hit_count, lengths[track], .ok = 1, .q_pt = q_pt};
        tpcgpu_track_hit *hits = frame.hits + frame.hit_count;
        for (uint32_t i = 0; i < lengths[track] / 2; i++) {
            const tpcgpu_track_hit first = hits[i];
            hits[i] = hits[lengths[track] - 1 - i];
            hits[lengths[track] - 1 - i] = first;
        }
    }
    return frame;
}

static Sketch random_sketch(Random *random)
{
    const bool is_wild = random_below(random, 8) == 0;
    const uint32_t late = random_below(random, 4) ? 0 : O2_TIME_MASK - 255;
    return (Sketch){.sector = (uint8_t)random_below(random, O2_SECTORS),
                    .row = (uint8_t)random_below(random, O2_SECTOR_ROWS),
                    .pad = (uint16_t)random_below(random, is_wild ? 65536 : 66 * 64),
                    .time =
                        is_wild ? late | random_below(random, 256) : random_below(random, 64000)};
}

/* One step in `calm` changes the sector, the side or the leg, or goes anywhere at all. */
static Sketch wander(Random *random, Sketch sketch, uint32_t calm)
{
    const int row = sketch.row + (sketch.leg % 2 ? -1 : 1) * (int)random_below(random, 3);
    sketch.row = (uint8_t)((row + O2_SECTOR_ROWS) % O2_SECTOR_ROWS);
    sketch.pad = (uint16_t)(sketch.pad + random_below(random, 129) - 64);
    sketch.time = (sketch.time + random_below(random, 129) - 64) & O2_TIME_MASK;
    sketch.state = (uint8_t)(random_below(random, 256) & (random_below(random, 10) ? 0x9F : 0xFF));
    static const uint8_t sector_steps[] = {1, O2_SECTORS - 1, O2_SECTORS / 2};
    const uint32_t event = random_below(random, 5 * calm);
    if (event < 3) sketch.sector = (uint8_t)((sketch.sector + sector_steps[event]) % O2_SECTORS);
    if (event == 3) sketch.leg++;
    return event == 4 ? random_sketch(random) : sketch;
}

static void vary_track(Random *random, Frame *frame, tpcgpu_track *track)
{
    static const float odd_q_pt[] = {0, 20, -20, 19.99f, 1e30f, INFINITY, NAN};
    track->q_pt = random_below(random, 8) ? (float)(random_uniform(random) - 0.5) *
                                                (random_below(random, 2) ? 4.f : 50.f)
                                          : odd_q_pt[random_below(random, COUNT(odd_q_pt))];
    track->ok = random_below(random, 16) ? (uint8_t)(1 + random_below(random, 255)) : 0;
    track->merged_looper = random_below(random, 16) == 0;
    if (random_below(random, 8)) return;
    track->first_hit = random_below(random, (uint32_t)frame->hit_count);
    track->n_hits =
        (uint32_t)min_u64(random_below(random, 200), frame->hit_count - track->first_hit);
}

Frame random_frame(Random *random, uint32_t tracks, uint32_t free_clusters)
{
    uint32_t *lengths = allocate_zeroed(tracks, sizeof *lengths), count = free_clusters;
    for (uint32_t track = 0; track < tracks; track++)
        count += lengths[track] = random_below(random, random_below(random, 16) ? 100 : 700);
    Sketch *sketches = allocate_zeroed(count, sizeof *sketches), *next = sketches;
    for (uint32_t track = 0; track < tracks; track++) {
        const uint32_t calm = 1u << random_below(random, 9);
        for (uint32_t i = 0; i < lengths[track]; i++, next++)
            *next = i ? wander(random, next[-1], calm) : random_sketch(random);
    }
    for (; next < sketches + count; next++) { /* in few rows, to fill their chunks */
        *next = random_sketch(random);
        next->sector = random_below(random, 2) ? O2_SECTORS - 1 : 0;
        next->row = random_below(random, 2) ? O2_SECTOR_ROWS - 1 : 0;
    }
    Frame frame = sketch_frame(sketches, count, lengths, tracks, 0);
    for (tpcgpu_cluster *cluster = frame.clusters; cluster < frame.clusters + count; cluster++) {
        const uint64_t bits = random_bits(random);
        memcpy((char *)cluster + offsetof(tpcgpu_cluster, sigma_time), &bits, 6);
        cluster->time_flags |= (uint32_t)(bits >> 56) << 24;
    }
    for (uint32_t track = 0; track < tracks; track++)
        vary_track(random, &frame, &frame.tracks[track]);
    free(sketches);
    free(lengths);
    return frame;
}

void add_words(Frame *frame)
{
    frame->words = allocate_zeroed(frame->cluster_count, sizeof *frame->words);
    for (uint32_t index = 0; index < frame->track_count; index++) {
        const tpcgpu_track *track = &frame->tracks[index];
        const tpcgpu_track_hit *hits = frame->hits + track->first_hit;
        for (uint32_t i = 0; track->ok && i < track->n_hits; i++) {
            const uint32_t fit = !(hits[i].state & 0x60) ? 0x20000000
                                 : hits[i].state & 0x80  ? 0x04000000
                                                         : 0;
            const uint32_t leg = hits[i].leg == hits[track->n_hits - 1].leg ? 0x10000000 : 0;
            uint32_t *word = &frame->words[hits[i].cluster];
            *word = max_u32(*word, 0x40000000 | fit | leg | index);
        }
    }
}

void shuffle_rows(Random *random, Frame *frame)
{
    const Frame old = *frame;
    uint32_t *places = allocate_zeroed(old.cluster_count, sizeof *places);
    for (uint32_t row = 0, first = 0; row < O2_ROWS; first += old.counts[row++])
        for (uint32_t i = 0; i < old.counts[row]; i++) {
            const uint32_t other = first + random_below(random, i + 1);
            places[first + i] = places[other];
            places[other] = first + i;
        }
    frame->clusters = allocate_zeroed(old.cluster_count, sizeof *old.clusters);
    if (old.words) frame->words = allocate_zeroed(old.cluster_count, sizeof *old.words);
    for (uint64_t i = 0; i < old.cluster_count; i++) {
        frame->clusters[places[i]] = old.clusters[i];
        if (old.words) frame->words[places[i]] = old.words[i];
    }
    for (uint64_t i = 0; i < old.hit_count; i++) old.hits[i].cluster = places[old.hits[i].cluster];
    free(old.clusters);
    free(old.words);
    free(places);
}

Frame tidy_frame(void)
{
    Sketch sketches[2101] = {{0}};
    for (uint32_t i = 0; i < 2100; i++)
        sketches[i] = (Sketch){1, (uint8_t)(i % 700 / 7), .pad = 2000, .time = i};
    Frame frame = sketch_frame(sketches, 2101, (uint32_t[]){700, 700, 700}, 3, 0);
    add_words(&frame);
    return frame;
}

const char *spoil_input(Frame *f, int fault)
{
    tpcgpu_track_hit *hits = f->hits;
    switch (fault) {
    case 0: f->words[2100] += 75; return "cluster 2100 has owner 77, but there are 3 tracks";
    case 1: f->words[0] = TPCGPU_ATTACH_ATTACHED | 3; return "cluster 0 has owner 3";
    case 2: hits[2099] = hits[1400]; return "hit 2099, of track 2, names cluster 2100, a duplicate";
    case 3:
        hits[1410] = hits[1405] = hits[1401];
        return "hit 1405, of track 2, names cluster 2099, a dup";
    case 4:
        f->tracks[2].n_hits++;
        return "track 2 has first_hit 1400 and n_hits 701, but there are 2100";
    case 5: f->tracks[2].first_hit = UINT32_MAX; return "track 2 has first_hit 4294967295";
    case 6: f->tracks[2].n_hits = 65536; return "track 2 has n_hits 65536";
    case 7:
        f->words[hits[1399].cluster] = 0;
        return "hit 1399, of track 1, names cluster 8, whose attachment word is 0";
    case 8:
        hits[900].row++;
        return "hit 900, of track 1, names cluster 1501, which is not in the hit's sector 1, row "
               "72";
    case 9: hits[800].sector = 255; return "hit 800, of track 1";
    case 10:
        hits[799].cluster = 2101;
        return "hit 799, of track 1, names cluster 2101, but there are 2101 clusters";
    case 11: f->tracks[0].ok = 0, hits[5].cluster = UINT32_MAX; return "hit 5, of track 0";
    default:
        f->counts[9] = f->counts[10] = 1u << 31;
        return "counts sum to 4294969397, but there are 2101";
    }
}
