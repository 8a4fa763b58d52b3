#include "pipeline/station.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/failure.h"
#include "simulate/its.h"

Station open_station_beside(const Station *other, const Step *step, tpcgpu_context *context,
                            tpcgpu_memory memory)
{
    Station station = {.step = step, .processor = other->processor};
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (has_slot(step->inputs, slot))
            MUST(tpcgpu_buffer_create(context, SLOT_RECORDS[slot], memory, &station.in.at[slot]));
        if (has_slot(step->outputs, slot))
            MUST(tpcgpu_buffer_create(context, SLOT_RECORDS[slot], memory, &station.out.at[slot]));
    }
    return station;
}

static void apply_setting(const Station *station)
{
    const Step *step = station->step;
    if (step->setting) MUST(step->kind->set(station->processor, step->setting, step->value));
}

Station open_station(const Step *step, tpcgpu_context *context, const tpcgpu_detector *detector,
                     tpcgpu_memory memory)
{
    Station station = {0};
    MUST(step->kind->create(context, detector, &station.processor));
    station = open_station_beside(&station, step, context, memory);
    station.owns_processor = true;
    apply_setting(&station);
    return station;
}

void close_station(const Station *station)
{
    if (station->owns_processor) MUST(station->step->kind->destroy(station->processor));
    for (Slot slot = 0; slot < SLOTS; slot++) {
        MUST(tpcgpu_buffer_destroy(station->in.at[slot]));
        MUST(tpcgpu_buffer_destroy(station->out.at[slot]));
    }
}

tpcgpu_status load_sample(const Station *station, const Sample *sample)
{
    tpcgpu_status status = TPCGPU_OK;
    for (Slot slot = 0; slot < SLOTS && status == TPCGPU_OK; slot++)
        if (station->in.at[slot])
            status = tpcgpu_buffer_write(station->in.at[slot], sample->at[slot].records,
                                         sample->at[slot].length);
    return status;
}

/* Late in the input where that is possible, so that much of the work is done by then. */
static bool spoil(Slot slot, Array array)
{
    const uint64_t last = array.length - 1;
    switch (slot) {
    case PAGES: ((tpcgpu_page *)array.records)[last].words[0] = ~0u; return true;
    case DIGITS:
    case UNSORTED_DIGITS: ((tpcgpu_digit *)array.records)[last].charge = -1; return true;
    case COUNTS: ((uint32_t *)array.records)[last]++; return true;
    case ARCHIVE: ((uint8_t *)array.records)[last] ^= 1; return true;
    case FLAT: ((uint8_t *)array.records)[0] ^= 1; return true;
    case ROADS: ((int32_t *)array.records)[last] = INT32_MAX; return true;
    default: return false;
    }
}

void spoil_input(const Station *station)
{
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (!station->in.at[slot]) continue;
        const Array array = read_array(station->in.at[slot]);
        if (spoil(slot, array))
            MUST(tpcgpu_buffer_write(station->in.at[slot], array.records, array.length));
        free(array.records);
    }
}

static uint64_t input_length(const Station *station, Slot slot, uint64_t least)
{
    const tpcgpu_buffer *buffer = station->in.at[slot];
    if (!buffer) return 0;
    return describe_buffer(buffer).length > least ? describe_buffer(buffer).length : least;
}

tpcgpu_call_size measure_input(const Station *s)
{
    tpcgpu_call_size size = {
        .struct_size = sizeof size,
        .digits = input_length(s, DIGITS, 0) + input_length(s, UNSORTED_DIGITS, 0),
        .labels = input_length(s, LABELS, 1),
        .pages = input_length(s, PAGES, 0),
        .clusters = input_length(s, CLUSTERS, 0),
        .tracks = input_length(s, TRACKS, 1),
        .track_hits = input_length(s, HITS, 0),
        .its_hits = input_length(s, ITS_HITS, 0),
        .roads = input_length(s, ROADS, 0) / ITS_SIMULATION_LAYERS,
        .compressed_bytes = input_length(s, ARCHIVE, 0) + input_length(s, FLAT, 0)};
    if (s->in.at[ARCHIVE]) {
        tpcgpu_archive_info info = {.struct_size = sizeof info};
        MUST(tpcgpu_archive_describe(s->in.at[ARCHIVE], &info));
        size.clusters = info.clusters;
    }
    for (Slot slot = 0; slot < SLOTS; slot++)
        if (s->in.at[slot])
            size.input_memory = size.output_memory = describe_buffer(s->in.at[slot]).memory;
    return size;
}

tpcgpu_status start_station(const Station *station)
{
    apply_setting(station);
    return station->step->start(station->processor, &station->in, &station->out);
}

tpcgpu_status wait_station(const Station *station)
{
    return station->step->kind->wait(station->processor);
}

tpcgpu_status run_station(const Station *station)
{
    const tpcgpu_status status = start_station(station);
    return status == TPCGPU_OK ? wait_station(station) : status;
}

uint64_t hash_outputs(const Station *station)
{
    uint64_t hash = 0;
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (!station->out.at[slot]) continue;
        const Array array = read_array(station->out.at[slot]);
        const uint64_t bytes = array.length * describe_buffer(station->out.at[slot]).record_bytes;
        hash = XXH3_64bits_withSeed(array.records, bytes, hash);
        free(array.records);
    }
    return hash;
}

bool has_results_of(const Station *station, const Sample *sample)
{
    return hash_outputs(station) == sample->hashes[station->step - STEPS];
}

tpcgpu_buffer_info describe_buffer(const tpcgpu_buffer *buffer)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    MUST(tpcgpu_buffer_describe(buffer, &info));
    return info;
}

Array read_array(const tpcgpu_buffer *buffer)
{
    const tpcgpu_buffer_info info = describe_buffer(buffer);
    const Array array = {must_allocate(info.length, info.record_bytes), info.length};
    MUST(tpcgpu_buffer_read(buffer, 0, array.length, array.records));
    return array;
}
