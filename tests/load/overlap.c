/* Usage: overlap BACKEND PRESET
 *
 * Times each step on a frame of the generator, with one frame in flight and with two, on two
 * contexts. The results are checked after each series. It also sets each processor's bound on its
 * scratch memory beside what it took. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "pipeline/station.h"

enum { LANES = 2, FRAMES_PER_LANE = 8 };

typedef struct Lane {
    tpcgpu_context *context;
    Station station;
} Lane;

static void *run_frames(void *lane)
{
    for (int i = 0; i < FRAMES_PER_LANE; i++) MUST(run_station(&((Lane *)lane)->station));
    return NULL;
}

static void in_turn(Lane *lanes)
{
    for (int i = 0; i < LANES; i++) run_frames(&lanes[i]);
}

static void from_one_thread(Lane *lanes)
{
    for (int frame = 0; frame < LANES * (FRAMES_PER_LANE + 1); frame++) {
        const Station *station = &lanes[frame % LANES].station;
        if (frame >= LANES) MUST(wait_station(station));
        if (frame < LANES * FRAMES_PER_LANE) MUST(start_station(station));
    }
}

static void from_two_threads(Lane *lanes)
{
    pthread_t other;
    if (pthread_create(&other, NULL, run_frames, &lanes[1])) abort();
    run_frames(&lanes[0]);
    pthread_join(other, NULL);
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void print_time_per_frame(void (*series)(Lane *), Lane *lanes, const Sample *sample)
{
    const double start = milliseconds();
    series(lanes);
    printf(" %.2f |", (milliseconds() - start) / (LANES * FRAMES_PER_LANE));
    for (int i = 0; i < LANES; i++)
        if (!has_results_of(&lanes[i].station, sample)) {
            puts(" wrong results");
            exit(EXIT_FAILURE);
        }
}

static void print_scratch(const Lane *lane)
{
    const Station *station = &lane->station;
    tpcgpu_context_info info = {.struct_size = sizeof info};
    MUST(tpcgpu_context_describe(lane->context, &info));
    uint64_t scratch = info.held_bytes[0] + info.held_bytes[1] + info.held_bytes[2];
    for (int i = 0; i < 2 * SLOTS; i++) {
        const tpcgpu_buffer *buffer = i < SLOTS ? station->in.at[i] : station->out.at[i - SLOTS];
        if (buffer)
            scratch -= describe_buffer(buffer).capacity * describe_buffer(buffer).record_bytes;
    }
    const tpcgpu_call_size size = measure_input(station);
    tpcgpu_memory_bound bound = {.struct_size = sizeof bound};
    MUST(station->step->kind->bound(station->processor, &size, &bound));
    printf(" %.2f | %.2f |\n", 1e-9 * (double)scratch,
           1e-9 * (double)(bound.total_bytes - bound.output_bytes));
}

static void time_step(const Step *step, const char *backend, const Sample *sample,
                      tpcgpu_memory memory)
{
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = backend};
    tpcgpu_detector *detector = create_wired_detector();
    Lane lanes[LANES];
    for (Lane *lane = lanes; lane < lanes + LANES; lane++) {
        MUST(tpcgpu_context_create(&options, &lane->context));
        lane->station = open_station(step, lane->context, detector, memory);
        MUST(load_sample(&lane->station, sample));
        for (int warming = 0; warming < 2; warming++) MUST(run_station(&lane->station));
    }
    printf("| %s | %s |", step->name, memory == TPCGPU_MEMORY_DEVICE ? "device" : "pinned");
    print_time_per_frame(in_turn, lanes, sample);
    print_time_per_frame(from_one_thread, lanes, sample);
    print_time_per_frame(from_two_threads, lanes, sample);
    print_scratch(lanes);
    fflush(stdout);
    for (int i = 0; i < LANES; i++) {
        close_station(&lanes[i].station);
        tpcgpu_context_destroy(lanes[i].context);
    }
    tpcgpu_detector_destroy(detector);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: overlap BACKEND PRESET\n", stderr);
        return 2;
    }
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = "cpu"};
    tpcgpu_context *reference;
    MUST(tpcgpu_context_create(&options, &reference));
    Sample sample = sample_of_collisions(reference, simulation_named(argv[2]));
    tpcgpu_context_destroy(reference);

    puts("| step | memory | ms a frame, in turn | two in flight | from two threads | scratch, GB | "
         "its bound |\n|---|---|--:|--:|--:|--:|--:|");
    for (tpcgpu_memory memory = TPCGPU_MEMORY_PINNED; memory <= TPCGPU_MEMORY_DEVICE; memory++)
        for (int i = 0; i < STEP_COUNT; i++) time_step(&STEPS[i], argv[1], &sample, memory);
    free_sample(&sample);
    return EXIT_SUCCESS;
}
