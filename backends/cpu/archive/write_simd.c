/* The compressor's three walks through the streams, one stream to a lane. */
#include "cpu/archive/compression.h"
#include "cpu/archive/streams.h"

typedef struct __attribute__((may_alias)) Loaded {
    vuint time_flags, pad_widths, charges;
    vint row_follows; /* negative if it follows */
} Loaded;

typedef struct __attribute__((may_alias)) Noted {
    PackedNote note;
} Noted;

typedef struct Group {
    uint32_t first; /* within the sample */
    vint counts;
    int32_t longest;
} Group;

static void load_stream(const Lineup *lineup, StreamPlan stream, Loaded *loaded, int lane)
{
    Cursor cursor = cursor_at(lineup, stream);
    for (uint32_t i = 0; i < stream.count; i++) {
        const Turn turn = cursor_take(&cursor, lineup, lineup->rows.next);
        const PackedCluster cluster = lineup->rows.clusters[turn.cluster];
        loaded[i].time_flags[lane] = cluster.time_flags;
        loaded[i].pad_widths[lane] = cluster.pad_widths;
        loaded[i].charges[lane] = cluster.charges;
        loaded[i].row_follows[lane] = (int32_t)turn.row | (turn.follows ? INT32_MIN : 0);
    }
}

static Group load_group(const Compression *call, uint32_t first, Desk *desk)
{
    Group group = {first, v_int(0), 0};
    StreamPlan streams[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const uint64_t index = (uint64_t)(first + lane) * call->sample.stride;
        if (index >= call->stream_count) break;
        streams[lane] = call->streams[index];
        streams[lane].count = min_u32(streams[lane].count, call->sample.length);
        group.counts[lane] = (int32_t)streams[lane].count;
        group.longest = (int32_t)max_u32((uint32_t)group.longest, streams[lane].count);
    }
    memset(desk->entries, 0, (size_t)group.longest * sizeof(Loaded));
    for (int lane = 0; lane < LANES; lane++)
        if (group.counts[lane])
            load_stream(&call->lineup, streams[lane], (Loaded *)desk->entries, lane);
    return group;
}

static void add_products(FeatureProducts *products, const vint *features, vmask is_active)
{
    for (int lane = 0; lane < LANES; lane++) {
        int32_t own[FEATURES];
        for (int i = 0; i < FEATURES; i++) own[i] = features[i][lane] & is_active[lane];
        for (int i = 0; i < FEATURES; i++)
            for (int j = 0; own[i] && j <= i; j++) products->sums[i][j] += (int64_t)own[i] * own[j];
    }
}

MATHS void note_group_as(const Compression *call, const Group *group, Desk *desk,
                         FeatureProducts *products, bool has_chains)
{
    const Loaded *loaded = (const Loaded *)desk->entries;
    Walk walk = walk_begin();
    for (int32_t i = 0; i < group->longest; i++) {
        const Entry entry = {loaded[i].time_flags, loaded[i].pad_widths, loaded[i].charges,
                             loaded[i].row_follows & 255, loaded[i].row_follows < 0};
        Step step;
        const Note note =
            note_cluster(&walk, &call->model, &call->facts, &entry, &step, has_chains);
        ((Noted *)desk->notes)[i].note = pack_note(&note);
        if (products) {
            vint features[FEATURES]; /* a copy, so that `step` can stay in registers */
            UNROLL
            for (int f = 0; f < FEATURES; f++) features[f] = step.features[f];
            add_products(products, features, group->counts > i);
        }
    }
}

static void note_group(const Compression *call, const Group *group, Desk *desk,
                       FeatureProducts *products)
{
    if (call->model.has_chains) note_group_as(call, group, desk, products, true);
    else note_group_as(call, group, desk, products, false);
}

void ISA_NAME(sum_products)(void *argument, uint64_t task, uint32_t worker)
{
    const Compression *call = argument;
    Desk *desk = &call->desks[worker];
    for (uint32_t i = 0; i < TASK_STREAMS; i += LANES) {
        const Group group = load_group(call, (uint32_t)task * TASK_STREAMS + i, desk);
        note_group(call, &group, desk, &desk->products);
    }
}

static void count_symbols(const Group *group, Desk *desk, bool has_chains)
{
    for (int32_t i = 0; i < group->longest; i++) {
        const Note note = unpack_note(&((const Noted *)desk->notes)[i].note);
        const vint weights = v_if(group->counts > i, 1);
        for (int field = !has_chains; field < FIELDS; field++)
            for (int lane = 0; lane < LANES; lane++)
                desk->census.counts[field][note.symbols[field][lane]] += (uint32_t)weights[lane];
    }
}

void ISA_NAME(take_census)(void *argument, uint64_t task, uint32_t worker)
{
    const Compression *call = argument;
    Desk *desk = &call->desks[worker];
    if (!desk->has_census) memset(&desk->census, 0, sizeof desk->census);
    desk->has_census = true;
    for (uint32_t i = 0; i < TASK_STREAMS; i += LANES) {
        const Group group = load_group(call, (uint32_t)task * TASK_STREAMS + i, desk);
        note_group(call, &group, desk, NULL);
        count_symbols(&group, desk, call->model.has_chains);
    }
}

/* Gives each lane's first word; `ends` are after its last. */
MATHS vint write_group(const Compression *call, const Group *group, Desk *desk, vint ends,
                       bool has_chains)
{
    Sink sink = {(uint16_t *)desk->words, ends};
    Writer writer = writer_open(&sink);
    for (int32_t i = group->longest - 1; i >= 0; i--) {
        const Note note = unpack_note(&((const Noted *)desk->notes)[i].note);
        const NoteSpans spans =
            spans_of(&call->fitting->roots, &call->fitting->spans, &note, has_chains);
        write_note(&writer, &note, &spans, has_chains);
        const vmask has_begun = group->counts > i;
        sink.first = v_select_int(has_begun, sink.first, ends);
        writer.state = v_select_uint(has_begun, writer.state, (vuint)v_int(LOWEST_STATE));
    }
    writer_close(&writer);
    return sink.first;
}

static void keep_words(Compression *call, const Group *group, const Desk *desk, vint firsts,
                       vint ends)
{
    for (int lane = 0; lane < LANES && group->first + lane < call->stream_count; lane++) {
        const uint32_t words = (uint32_t)(ends[lane] - firsts[lane]);
        const uint64_t at = atomic_fetch_add(&call->claimed_words, words);
        call->written[group->first + lane] = (Written){at, words};
        if (at + words <= call->word_room)
            memcpy(call->words + at, (const uint16_t *)desk->words + firsts[lane],
                   words * sizeof *call->words);
    }
}

void ISA_NAME(write_streams)(void *argument, uint64_t task, uint32_t worker)
{
    Compression *call = argument;
    Desk *desk = &call->desks[worker];
    const vint ends = (v_lane_numbers() + 1) * (int32_t)(sizeof *desk->words / sizeof(uint16_t));
    for (uint32_t i = 0; i < TASK_STREAMS; i += LANES) {
        const Group group = load_group(call, (uint32_t)task * TASK_STREAMS + i, desk);
        note_group(call, &group, desk, NULL);
        const vint firsts = call->model.has_chains ? write_group(call, &group, desk, ends, true)
                                                   : write_group(call, &group, desk, ends, false);
        keep_words(call, &group, desk, firsts, ends);
    }
}
