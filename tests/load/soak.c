/* Usage: soak BACKEND FRAMES [PRESET]
 *
 * Takes frames of mixed sizes, up to that of the generator's preset, through one processor of each
 * kind, in every kind of memory. Some are damaged and some cancelled. It fails unless all others
 * give the bytes of new processors on the CPU, and memory stays as it was after warming up. */
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "pipeline/station.h"

enum { MOST_SAMPLES = 16, REPORTS = 10, HEAP_TOLERANCE_BYTES = 1 << 20 };
typedef enum Fate { SOUND, DAMAGED, CANCELLED, FATES } Fate;

typedef struct Soak {
    Sample samples[MOST_SAMPLES]; /* by size; the first is empty */
    int sample_count;
    tpcgpu_context *context;
    Station stations[TPCGPU_MEMORY_KINDS][STEP_COUNT];
    int reports_until_cancel; /* 0 for never */
    uint64_t calls[FATES], digits;
} Soak;

static int32_t count_down(void *user, double fraction)
{
    (void)fraction;
    Soak *soak = user;
    return soak->reports_until_cancel && --soak->reports_until_cancel == 0;
}

static void make_samples(Soak *soak, const char *preset)
{
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = "cpu"};
    tpcgpu_context *reference;
    MUST(tpcgpu_context_create(&options, &reference));
    for (uint32_t lines = 0; lines < (preset ? 200 : 5); lines = 3 * lines + 1)
        soak->samples[soak->sample_count++] = sample_of_lines(reference, lines);

    static const uint64_t SECTORS[] = {UINT64_C(1) << 35, 0x3, 0x10203, 0xFF00, ~UINT64_C(0)};
    for (size_t i = 0; preset && i < sizeof SECTORS / sizeof *SECTORS; i++) {
        TpcSimulation simulation = simulation_named(preset);
        simulation.sectors &= SECTORS[i];
        simulation.seed += i;
        soak->samples[soak->sample_count++] = sample_of_collisions(reference, simulation);
    }
    tpcgpu_context_destroy(reference);
}

static void open_stations(Soak *soak, const char *backend)
{
    const tpcgpu_context_options options = {
        .struct_size = sizeof options, .backend = backend, .progress = count_down, .user = soak};
    MUST(tpcgpu_context_create(&options, &soak->context));
    tpcgpu_detector *detector = create_wired_detector();
    for (tpcgpu_memory memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        for (int i = 0; i < STEP_COUNT; i++) {
            int first = 0;
            while (STEPS[first].kind != STEPS[i].kind) first++;
            soak->stations[memory][i] =
                memory == 0 && first == i ? open_station(&STEPS[i], soak->context, detector, memory)
                                          : open_station_beside(&soak->stations[0][first],
                                                                &STEPS[i], soak->context, memory);
        }
    tpcgpu_detector_destroy(detector);
}

static void run_frame(Soak *soak, int size, tpcgpu_memory memory, Fate fate)
{
    static const tpcgpu_status STATUSES[] = {TPCGPU_OK, TPCGPU_ERROR_DATA, TPCGPU_ERROR_CANCELLED};
    const Sample *sample = &soak->samples[size];
    if (size == 0 && fate == DAMAGED) fate = SOUND;
    soak->digits += sample->at[DIGITS].length;
    for (int i = 0; i < STEP_COUNT; i++) {
        const Station *station = &soak->stations[memory][i];
        MUST(load_sample(station, sample));
        if (fate == DAMAGED) spoil_input(station);
        soak->reports_until_cancel = fate == CANCELLED ? 1 + (int)(lrand48() % 6) : 0;
        const tpcgpu_status status = run_station(station);
        const Fate met = fate == CANCELLED && status == TPCGPU_OK ? SOUND : fate; /* too late */
        soak->calls[met]++;
        if (status == STATUSES[met] && (met != SOUND || has_results_of(station, sample))) continue;
        printf("%s failed on %" PRIu64 " digits in memory %d, with the status %s: %s\n",
               STEPS[i].name, sample->at[DIGITS].length, memory, tpcgpu_status_name(status),
               status ? tpcgpu_last_error() : "wrong results");
        exit(EXIT_FAILURE);
    }
}

/* Each size of the generator's is half as frequent as the one before. */
static void run_random_frame(Soak *soak)
{
    enum { COMMON_SIZES = 6 };
    int size =
        (int)(lrand48() % (soak->sample_count < COMMON_SIZES ? soak->sample_count : COMMON_SIZES));
    if (size == COMMON_SIZES - 1)
        while (size < soak->sample_count - 1 && lrand48() % 2) size++;
    const long lot = lrand48() % 100;
    run_frame(soak, size, (tpcgpu_memory)(lrand48() % TPCGPU_MEMORY_KINDS),
              lot < 8    ? DAMAGED
              : lot < 10 ? CANCELLED
                         : SOUND);
}

typedef struct Usage {
    uint64_t held_bytes, heap_bytes;
} Usage;

static Usage report(const Soak *soak, long frames)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    MUST(tpcgpu_context_describe(soak->context, &info));
    const struct mallinfo2 heap = mallinfo2();
    struct rusage process;
    getrusage(RUSAGE_SELF, &process);
    const Usage usage = {info.held_bytes[0] + info.held_bytes[1] + info.held_bytes[2],
                         heap.uordblks + heap.hblkhd};
    printf("%6ld frames: the context holds %" PRIu64 " bytes, the heap %" PRIu64
           "; peak resident %ld kB\n",
           frames, usage.held_bytes, usage.heap_bytes, process.ru_maxrss);
    fflush(stdout);
    return usage;
}

static void close_soak(Soak *soak)
{
    for (tpcgpu_memory memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        for (int i = 0; i < STEP_COUNT; i++) close_station(&soak->stations[memory][i]);
    for (int i = 0; i < soak->sample_count; i++) free_sample(&soak->samples[i]);
    tpcgpu_context_destroy(soak->context);
}

int main(int argc, char **argv)
{
    const long frames = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (frames < REPORTS) {
        fprintf(stderr, "Usage: soak BACKEND FRAMES [PRESET], with at least %d frames\n", REPORTS);
        return 2;
    }
    static Soak soak;
    make_samples(&soak, argv[3]);
    open_stations(&soak, argv[1]);
    srand48(1);
    for (tpcgpu_memory memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        for (int size = 0; size < soak.sample_count; size++) {
            run_frame(&soak, size, memory, SOUND);
            run_frame(&soak, size, memory, DAMAGED);
        }
    printf("Frames have up to %" PRIu64 " digits.\n",
           soak.samples[soak.sample_count - 1].at[DIGITS].length);

    const Usage first = report(&soak, 0);
    Usage last = first;
    for (long frame = 1; frame <= frames; frame++) {
        run_random_frame(&soak);
        if (frame % (frames / REPORTS) == 0) last = report(&soak, frame);
    }
    printf("Calls: %" PRIu64 " right, %" PRIu64 " refused as damaged, %" PRIu64
           " cancelled, on %" PRIu64 " digits.\n",
           soak.calls[SOUND], soak.calls[DAMAGED], soak.calls[CANCELLED], soak.digits);
    close_soak(&soak);
    const bool is_flat = last.held_bytes <= first.held_bytes &&
                         last.heap_bytes <= first.heap_bytes + HEAP_TOLERANCE_BYTES;
    puts(is_flat ? "Memory is flat." : "Memory has grown.");
    return is_flat ? EXIT_SUCCESS : EXIT_FAILURE;
}
