#include "pipeline/sample.h"

#include <math.h>
#include <stdio.h>

#include "pipeline/station.h"
#include "raw/made_up_map.h"
#include "raw_judge/frame.h"
#include "simulate/its.h"

/* Too long for a GPU's shared memory. */
enum { LONG_LIST = 600 };

void wire_detector(tpcgpu_detector *detector)
{
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    made_up_channel_map(0, map);
    MUST(tpcgpu_detector_set_channel_map(detector, map, sizeof map));
}

tpcgpu_detector *create_wired_detector(void)
{
    tpcgpu_detector *detector;
    MUST(tpcgpu_detector_create(NULL, &detector));
    wire_detector(detector);
    return detector;
}

static Array new_array(uint64_t length, size_t record_bytes)
{
    return (Array){must_allocate(length, record_bytes), length};
}

static void add_pages(Sample *sample, DigitList digits)
{
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    made_up_channel_map(0, map);
    const Frame frame = encode_frame((RawFormat){4, 0, NULL, map}, digits, false);
    sample->at[PAGES] = (Array){frame.pages, frame.count};
}

/* The digits last first. Each has a label, and the first a long list. */
static void add_labels(Sample *sample, DigitList digits)
{
    const uint64_t count = digits.count;
    sample->at[UNSORTED_DIGITS] = new_array(count, sizeof(tpcgpu_digit));
    sample->at[LABELS] = new_array(count ? count + LONG_LIST : 0, sizeof(uint64_t));
    sample->at[LABEL_OFFSETS] = new_array(count + 1, sizeof(uint64_t));
    tpcgpu_digit *unsorted = sample->at[UNSORTED_DIGITS].records;
    uint64_t *labels = sample->at[LABELS].records, *offsets = sample->at[LABEL_OFFSETS].records;
    offsets[0] = 0;
    for (uint64_t i = 0; i < count; i++) {
        unsorted[i] = digits.at[count - 1 - i];
        offsets[i + 1] = i + 1 + LONG_LIST;
    }
    for (uint64_t i = 0; i < sample->at[LABELS].length; i++) labels[i] = i / 2;
}

static void add_roads(Sample *sample, uint64_t roads)
{
    ItsSimulation simulation;
    ItsSample its = {0};
    if (!roads || !its_simulation_preset("small", &simulation)) return;
    simulation.roads = roads;
    if (!simulate_its(&simulation, &its)) abort();
    sample->at[ITS_HITS] = (Array){its.hits.records, its.hits.length};
    sample->at[ROADS] = (Array){its.roads.records, its.truth.length * ITS_SIMULATION_LAYERS};
    free(its.truth.records);
}

/* The first step that writes a slot fills it for the later ones. */
static void add_results(Sample *sample, tpcgpu_context *reference)
{
    tpcgpu_detector *detector = create_wired_detector();
    for (int i = 0; i < STEP_COUNT; i++) {
        Station station = open_station(&STEPS[i], reference, detector, TPCGPU_MEMORY_HOST);
        MUST(load_sample(&station, sample));
        MUST(run_station(&station));
        sample->hashes[i] = hash_outputs(&station);
        for (Slot slot = 0; slot < SLOTS; slot++)
            if (station.out.at[slot] && !sample->at[slot].records)
                sample->at[slot] = read_array(station.out.at[slot]);
        close_station(&station);
    }
    tpcgpu_detector_destroy(detector);
}

/* Frees the digits, which are sorted. */
static Sample sample_of_digits(tpcgpu_context *reference, DigitList digits)
{
    Sample sample = {0};
    add_pages(&sample, digits);
    add_labels(&sample, digits);
    add_roads(&sample, (digits.count + 49) / 50);
    free(digits.at);
    add_results(&sample, reference);
    return sample;
}

/* Lines of one sector follow each other in time, and do not touch. */
static void draw_line(DigitList *digits, const tpcgpu_geometry *tpc, uint32_t line)
{
    enum { LINE_ROWS = 48, SECTORS = 3, BINS_APART = 8 };
    const uint32_t turn = line / SECTORS;
    const double slope = 0.02 * (line % 7) - 0.06, first_time = 200 + BINS_APART * turn;
    for (uint32_t row = 0; row < LINE_ROWS; row++) {
        const double x = tpc->row_x_cm[row], time = first_time - 0.6 * x;
        const double pad = slope * x / tpc->pad_width_cm[row] + 0.5 * (tpc->pads_per_row[row] - 1);
        for (int cell = 0; cell < 9; cell++) {
            const long p = lround(pad) + cell % 3 - 1, t = lround(time) + cell / 3 - 1;
            const double distance = hypot((double)p - pad, (double)t - time);
            const float charge = (float)ceil((40 + 7 * (row % 5)) * exp(-distance * distance));
            push_digit(digits, (tpcgpu_digit){(uint32_t)t, charge, (uint8_t)(17 * (line % SECTORS)),
                                              (uint8_t)row, (uint16_t)p});
        }
    }
}

Sample sample_of_lines(tpcgpu_context *reference, uint32_t lines)
{
    tpcgpu_detector *detector = create_wired_detector();
    tpcgpu_geometry tpc = {.struct_size = sizeof tpc};
    MUST(tpcgpu_detector_describe(detector, &tpc));
    DigitList digits = {0};
    for (uint32_t line = 0; line < lines; line++) draw_line(&digits, &tpc, line);
    tpcgpu_detector_destroy(detector);
    sort_digits(&digits);
    return sample_of_digits(reference, digits);
}

TpcSimulation simulation_named(const char *preset)
{
    TpcSimulation simulation;
    if (tpc_simulation_preset(preset, &simulation)) return simulation;
    fprintf(stderr, "%s\n", failure_message());
    exit(EXIT_FAILURE);
}

Sample sample_of_collisions(tpcgpu_context *reference, TpcSimulation simulation)
{
    TpcFrame frame = {0};
    if (!simulate_tpc(&simulation, &frame)) abort();
    free(frame.particles.records);
    return sample_of_digits(reference, (DigitList){frame.digits.records, frame.digits.length, 0});
}

void free_sample(Sample *sample)
{
    for (Slot slot = 0; slot < SLOTS; slot++) free(sample->at[slot].records);
}
