/* A framework's loop over time frames. The streams and the device memory are the framework's own,
 * two frames are in flight so that one's copies overlap the other's kernels, and the gain map
 * changes between frames. Every cluster is checked against the pulse that it came from. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <tpcgpu/tpcgpu.h>

enum { FRAMES = 12, FRAMES_PER_GAIN_MAP = 3, LANES = 2 };
enum { SECTORS = 36, ROWS = 152, PULSE_PAD = 30, PULSE_SPACING = 10 };
enum { MAX_PULSES_PER_ROW = 20 + FRAMES, CAPACITY = SECTORS * ROWS * MAX_PULSES_PER_ROW };

/* An array on the device, and its copy in pinned host memory. */
typedef struct mirrored {
    void *host, *device;
} mirrored;

/* All that one frame in flight needs. */
typedef struct lane {
    cudaStream_t stream;
    mirrored digits, clusters, counts;
    tpcgpu_context *context;
    tpcgpu_clusterizer *clusterizer;
    tpcgpu_digits in;
    tpcgpu_clusters out;
} lane;

static void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static void check(tpcgpu_status status)
{
    if (status != TPCGPU_OK) fail(tpcgpu_last_error());
}

static void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) fail(cudaGetErrorString(error));
}

/* These stand in for the read-out and the calibration. No two frames or maps are alike, so a stale
 * input or the wrong map shows in the clusters. */
static uint32_t pulses_per_row(int frame) { return MAX_PULSES_PER_ROW - frame; }
static int pulse_charge(int frame) { return 80 + 4 * frame; }
static float gain(int frame, int sector)
{
    return 0.5f + 0.25f * ((frame / FRAMES_PER_GAIN_MAP + sector) % 5);
}

static uint64_t receive_frame(int frame, tpcgpu_digit *digits)
{
    uint64_t length = 0;
    for (int sector = 0; sector < SECTORS; sector++)
        for (uint32_t pulse = 1; pulse <= pulses_per_row(frame); pulse++)
            for (int row = 0; row < ROWS; row++)
                digits[length++] = (tpcgpu_digit){pulse * PULSE_SPACING, pulse_charge(frame),
                                                  sector, row, PULSE_PAD};
    return length;
}

static void check_frame(int frame, const tpcgpu_cluster *cluster, uint64_t length,
                        const uint32_t *counts)
{
    if (length != SECTORS * ROWS * pulses_per_row(frame))
        fail("a frame has the wrong number of clusters");
    for (int row = 0; row < SECTORS * ROWS; row++) {
        if (counts[row] != pulses_per_row(frame)) fail("a row has the wrong number of clusters");
        const int charge = (int)(pulse_charge(frame) * gain(frame, row / ROWS));
        for (uint32_t pulse = 1; pulse <= counts[row]; pulse++, cluster++) {
            if (cluster->pad != 64 * PULSE_PAD ||
                (cluster->time_flags & 0xFFFFFF) != 64 * pulse * PULSE_SPACING)
                fail("a cluster is in the wrong place");
            if (cluster->q_tot != charge) fail("a cluster has the wrong charge");
        }
    }
    printf("frame %d: %llu clusters\n", frame, (unsigned long long)length);
}

/* It does not wait: a frame in flight keeps the map that it started with. */
static void set_gain_map(tpcgpu_detector *detector, int frame)
{
    tpcgpu_geometry geometry = {.struct_size = sizeof geometry};
    check(tpcgpu_detector_describe(detector, &geometry));
    size_t sector_pads = 0;
    for (int row = 0; row < ROWS; row++) sector_pads += geometry.pads_per_row[row];

    const size_t pads = SECTORS * sector_pads;
    float *factors = malloc(pads * sizeof *factors);
    if (!factors) fail("out of memory");
    for (size_t pad = 0; pad < pads; pad++) factors[pad] = gain(frame, (int)(pad / sector_pads));
    check(tpcgpu_detector_set_gain(detector, factors, pads));
    free(factors);
}

static mirrored allocate_mirrored(size_t bytes)
{
    mirrored array;
    check_cuda(cudaMallocHost(&array.host, bytes));
    check_cuda(cudaMalloc(&array.device, bytes));
    return array;
}

static void free_mirrored(mirrored array)
{
    check_cuda(cudaFreeHost(array.host));
    check_cuda(cudaFree(array.device));
}

static tpcgpu_buffer *wrap(const lane *l, tpcgpu_record record, mirrored array, uint64_t capacity)
{
    tpcgpu_buffer *buffer;
    check(tpcgpu_buffer_wrap(l->context, record, TPCGPU_MEMORY_DEVICE, array.device, 0, capacity,
                             &buffer));
    return buffer;
}

/* A context for each stream. They share the detector. */
static lane open_lane(tpcgpu_detector *detector)
{
    lane l = {.digits = allocate_mirrored(CAPACITY * sizeof(tpcgpu_digit)),
              .clusters = allocate_mirrored(CAPACITY * sizeof(tpcgpu_cluster)),
              .counts = allocate_mirrored(SECTORS * ROWS * sizeof(uint32_t)),
              .in.struct_size = sizeof l.in,
              .out.struct_size = sizeof l.out};
    check_cuda(cudaStreamCreateWithFlags(&l.stream, cudaStreamNonBlocking));

    const tpcgpu_context_options options = {
        .struct_size = sizeof options, .backend = "cuda", .stream = l.stream};
    check(tpcgpu_context_create(&options, &l.context));
    check(tpcgpu_clusterizer_create(l.context, detector, &l.clusterizer));
    l.in.digits = wrap(&l, TPCGPU_RECORD_DIGIT, l.digits, CAPACITY);
    l.out.clusters = wrap(&l, TPCGPU_RECORD_CLUSTER, l.clusters, CAPACITY);
    l.out.counts = wrap(&l, TPCGPU_RECORD_U32, l.counts, SECTORS * ROWS);
    return l;
}

/* The handles go first, since the stream must outlive them. */
static void close_lane(const lane *l)
{
    tpcgpu_buffer_destroy(l->in.digits);
    tpcgpu_buffer_destroy(l->out.clusters);
    tpcgpu_buffer_destroy(l->out.counts);
    tpcgpu_clusterizer_destroy(l->clusterizer);
    tpcgpu_context_destroy(l->context);
    check_cuda(cudaStreamDestroy(l->stream));
    free_mirrored(l->digits);
    free_mirrored(l->clusters);
    free_mirrored(l->counts);
}

/* The library's kernels follow our copy in the stream, so the host waits for neither. */
static void start_frame(const lane *l, int frame)
{
    const uint64_t length = receive_frame(frame, l->digits.host);
    check(tpcgpu_buffer_resize(l->in.digits, length));
    check_cuda(cudaMemcpyAsync(l->digits.device, l->digits.host, length * sizeof(tpcgpu_digit),
                               cudaMemcpyHostToDevice, l->stream));
    check(tpcgpu_clusterizer_start(l->clusterizer, &l->in, &l->out));
}

/* Work that reads the outputs is queued after the wait, which may have to run the frame again. */
static void finish_frame(const lane *l, int frame)
{
    check(tpcgpu_clusterizer_wait(l->clusterizer));
    tpcgpu_buffer_info found = {.struct_size = sizeof found};
    check(tpcgpu_buffer_describe(l->out.clusters, &found));

    check_cuda(cudaMemcpyAsync(l->clusters.host, l->clusters.device,
                               found.length * sizeof(tpcgpu_cluster), cudaMemcpyDeviceToHost,
                               l->stream));
    check_cuda(cudaMemcpyAsync(l->counts.host, l->counts.device, SECTORS * ROWS * sizeof(uint32_t),
                               cudaMemcpyDeviceToHost, l->stream));
    check_cuda(cudaStreamSynchronize(l->stream));
    check_frame(frame, l->clusters.host, found.length, l->counts.host);
}

int main(void)
{
    int devices;
    const cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess) {
        fprintf(stderr, "No CUDA device: %s\n", cudaGetErrorString(error));
        return EXIT_FAILURE;
    }

    tpcgpu_detector *detector;
    check(tpcgpu_detector_create(NULL, &detector));
    lane lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = open_lane(detector);

    for (int frame = 0; frame < FRAMES + LANES; frame++) {
        const lane *l = &lanes[frame % LANES];
        if (frame >= LANES) finish_frame(l, frame - LANES);
        if (frame >= FRAMES) continue;
        if (frame % FRAMES_PER_GAIN_MAP == 0) set_gain_map(detector, frame);
        start_frame(l, frame);
    }

    for (int i = 0; i < LANES; i++) close_lane(&lanes[i]);
    tpcgpu_detector_destroy(detector);
    printf("All %d frames are right.\n", FRAMES);
    return EXIT_SUCCESS;
}
