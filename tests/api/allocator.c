/* All processors on a caller's allocator, which counts and can fail. */
#include "api/cases.h"
#include "raw/made_up_map.h"
#include "raw_judge/frame.h"

enum { MOST_BLOCKS = 256, BUFFERS = 20 };

/* Takes its memory from buffers of the suite's context, so it serves any back end. The callbacks
 * must not call the library on their own context, and do not. */
typedef struct Allocator {
    int calls, failing_call;
    uint64_t largest_block; /* or 0 */
    tpcgpu_buffer *blocks[MOST_BLOCKS];
} Allocator;

static void *allocate(void *user, tpcgpu_memory memory, uint64_t bytes)
{
    Allocator *allocator = user;
    if (++allocator->calls == allocator->failing_call) return NULL;
    if (allocator->largest_block && bytes > allocator->largest_block) return NULL;
    tpcgpu_buffer **block = allocator->blocks;
    while (*block) block++;
    *block = new_buffer(test_context, TPCGPU_RECORD_BYTE, memory);
    ASSERT_OK(tpcgpu_buffer_resize(*block, bytes));
    return buffer_info(*block).data;
}

static void release(void *user, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    tpcgpu_buffer **block = ((Allocator *)user)->blocks;
    while (!*block || buffer_info(*block).data != data) block++;
    ck_assert_int_eq(buffer_info(*block).memory, memory);
    ck_assert_uint_eq(buffer_info(*block).length, bytes);
    ASSERT_OK(tpcgpu_buffer_destroy(*block));
    *block = NULL;
}

typedef struct Chain {
    tpcgpu_context *context;
    tpcgpu_decoder *decoder;
    tpcgpu_clusterizer *finder;
    tpcgpu_o2_compressor *compressor;
    tpcgpu_o2_decompressor *decompressor;
    tpcgpu_compressor *archiver;
    tpcgpu_decompressor *unarchiver;
    tpcgpu_its_fitter *fitter;
    tpcgpu_tracker *tracker;
    tpcgpu_geometry tpc; /* of the detector that the decoder holds */
    tpcgpu_buffer *buffers[BUFFERS];
    SimulatedRoads roads;
    Frame frame;
} Chain;

enum {
    DIGITS,
    CLUSTERS,
    COUNTS,
    FLAT,
    DECODED,
    DECODED_COUNTS,
    HITS,
    ROADS,
    TRACKS,
    PAGES,
    FROM_PAGES,
    LABELS,
    OFFSETS,
    CLUSTER_LABELS,
    CLUSTER_OFFSETS,
    ARCHIVE,
    TPC_TRACKS,
    TPC_HITS,
    ATTACHMENT,
    EXTRAS
};

/* Two clusters, in one page that comes twice. */
static void open_page_readers(Chain *chain)
{
    tpcgpu_digit digits[] = {{7, 50, 1, 2, 3}, {90, 60, 1, 2, 3}};
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    made_up_channel_map(0, map);
    chain->frame = encode_frame((RawFormat){4, 0, NULL, map}, (DigitList){digits, 2, 0}, false);
    push_page(&chain->frame, chain->frame.pages);

    tpcgpu_detector *detector;
    ASSERT_OK(tpcgpu_detector_create(NULL, &detector));
    ASSERT_OK(tpcgpu_detector_set_channel_map(detector, map, sizeof map));
    ASSERT_OK(tpcgpu_decoder_create(chain->context, detector, &chain->decoder));
    ASSERT_OK(tpcgpu_clusterizer_create(chain->context, detector, &chain->finder));
    ASSERT_OK(tpcgpu_decoder_set(chain->decoder, "skip_bad_pages", 1));
    ASSERT_OK(tpcgpu_clusterizer_set(chain->finder, "skip_bad_pages", 1));
    chain->tpc.struct_size = sizeof chain->tpc;
    ASSERT_OK(tpcgpu_detector_describe(detector, &chain->tpc));
    tpcgpu_detector_destroy(detector);
}

static Chain open_chain(Allocator *allocator, tpcgpu_memory memory)
{
    static const tpcgpu_record RECORDS[BUFFERS] = {
        TPCGPU_RECORD_DIGIT,   TPCGPU_RECORD_CLUSTER,    TPCGPU_RECORD_U32,
        TPCGPU_RECORD_BYTE,    TPCGPU_RECORD_CLUSTER,    TPCGPU_RECORD_U32,
        TPCGPU_RECORD_ITS_HIT, TPCGPU_RECORD_I32,        TPCGPU_RECORD_ITS_TRACK,
        TPCGPU_RECORD_PAGE,    TPCGPU_RECORD_CLUSTER,    TPCGPU_RECORD_U64,
        TPCGPU_RECORD_U64,     TPCGPU_RECORD_U64,        TPCGPU_RECORD_U64,
        TPCGPU_RECORD_BYTE,    TPCGPU_RECORD_TRACK,      TPCGPU_RECORD_TRACK_HIT,
        TPCGPU_RECORD_U32,     TPCGPU_RECORD_TRACK_EXTRA};
    const tpcgpu_context_options options = {.struct_size = sizeof options,
                                            .backend = test_backend,
                                            .threads = 2,
                                            .allocate = allocate,
                                            .release = release,
                                            .user = allocator};
    ItsSimulation simulation = its_preset("small");
    simulation.roads = 10;
    Chain chain = {.roads = simulated_roads(simulation)};
    ASSERT_OK(tpcgpu_context_create(&options, &chain.context));
    open_page_readers(&chain);
    ASSERT_OK(tpcgpu_o2_compressor_create(chain.context, NULL, &chain.compressor));
    ASSERT_OK(tpcgpu_o2_decompressor_create(chain.context, NULL, &chain.decompressor));
    ASSERT_OK(tpcgpu_compressor_create(chain.context, NULL, &chain.archiver));
    ASSERT_OK(tpcgpu_decompressor_create(chain.context, &chain.unarchiver));
    ASSERT_OK(tpcgpu_its_fitter_create(chain.context, NULL, &chain.fitter));
    ASSERT_OK(tpcgpu_tracker_create(chain.context, NULL, &chain.tracker));
    for (int i = 0; i < BUFFERS; i++)
        chain.buffers[i] = new_buffer(chain.context, RECORDS[i], memory);
    return chain;
}

static void close_chain(Chain *chain, const Allocator *allocator)
{
    tpcgpu_context_destroy(chain->context);
    tpcgpu_decoder_destroy(chain->decoder);
    tpcgpu_clusterizer_destroy(chain->finder);
    tpcgpu_o2_compressor_destroy(chain->compressor);
    tpcgpu_o2_decompressor_destroy(chain->decompressor);
    tpcgpu_compressor_destroy(chain->archiver);
    tpcgpu_decompressor_destroy(chain->unarchiver);
    tpcgpu_its_fitter_destroy(chain->fitter);
    tpcgpu_tracker_destroy(chain->tracker);
    for (int i = 0; i < BUFFERS; i++) tpcgpu_buffer_destroy(chain->buffers[i]);
    free_simulated_roads(&chain->roads);
    free(chain->frame.pages);
    for (int i = 0; i < MOST_BLOCKS; i++) ck_assert_ptr_null(allocator->blocks[i]);
}

static tpcgpu_status read_pages(const Chain *chain)
{
    tpcgpu_buffer *const *b = chain->buffers;
    const tpcgpu_pages pages = {sizeof pages, &b[PAGES], 1};
    const tpcgpu_digits digits = {.struct_size = sizeof digits, .digits = b[DIGITS]};
    const tpcgpu_clusters clusters = {
        .struct_size = sizeof clusters, .clusters = b[FROM_PAGES], .counts = b[COUNTS]};
    tpcgpu_status status = tpcgpu_buffer_write(b[PAGES], chain->frame.pages, chain->frame.count);
    if (!status) status = tpcgpu_decoder_run(chain->decoder, &pages, &digits);
    if (!status) ck_assert_uint_eq(buffer_info(b[DIGITS]).length, 2);
    return status ? status : tpcgpu_clusterizer_run_pages(chain->finder, &pages, &clusters);
}

/* One of the two lists is too long for a GPU's shared memory. */
static tpcgpu_status run_with_labels(const Chain *chain, tpcgpu_digits digits,
                                     tpcgpu_clusters clusters)
{
    enum { LONG_LIST = 600 };
    static const uint64_t ZEROS[LONG_LIST + 1], STARTS[] = {0, LONG_LIST, LONG_LIST + 1};
    digits.labels = chain->buffers[LABELS];
    digits.label_offsets = chain->buffers[OFFSETS];
    clusters.labels = chain->buffers[CLUSTER_LABELS];
    clusters.label_offsets = chain->buffers[CLUSTER_OFFSETS];
    tpcgpu_status status = tpcgpu_buffer_write(digits.labels, ZEROS, COUNT(ZEROS));
    if (!status) status = tpcgpu_buffer_write(digits.label_offsets, STARTS, COUNT(STARTS));
    if (!status) status = tpcgpu_clusterizer_run(chain->finder, &digits, &clusters);
    if (!status) ck_assert_uint_eq(buffer_info(clusters.labels).length, 2);
    return status;
}

/* A straight line down the middle of the first rows. */
static tpcgpu_status find_a_track(const Chain *chain, const tpcgpu_clusters *clusters)
{
    enum { LINE_ROWS = 40, ALICE_ROWS = 36 * 152 };
    tpcgpu_cluster line[LINE_ROWS];
    uint32_t counts[ALICE_ROWS] = {0};
    for (uint32_t row = 0; row < LINE_ROWS; row++) {
        line[row] = (tpcgpu_cluster){
            20000 - 30 * row, 32 * (chain->tpc.pads_per_row[row] - 1), 20, 16, 30, 120};
        counts[row] = 1;
    }
    tpcgpu_buffer *const *b = chain->buffers;
    const tpcgpu_tracks tracks = {sizeof tracks, b[TPC_TRACKS], b[TPC_HITS], b[ATTACHMENT],
                                  b[EXTRAS]};
    tpcgpu_status status = tpcgpu_buffer_write(clusters->clusters, line, LINE_ROWS);
    if (!status) status = tpcgpu_buffer_write(clusters->counts, counts, ALICE_ROWS);
    if (!status) status = tpcgpu_tracker_run(chain->tracker, clusters, &tracks);
    if (!status) ck_assert_uint_eq(buffer_info(tracks.tracks).length, 1);
    return status;
}

static tpcgpu_status run_chain(const Chain *chain)
{
    static const tpcgpu_digit UNSORTED[] = {{90, 60, 1, 2, 3}, {7, 50, 1, 2, 3}};
    tpcgpu_buffer *const *b = chain->buffers;
    const tpcgpu_digits digits = {.struct_size = sizeof digits, .digits = b[DIGITS]};
    const tpcgpu_clusters clusters = {.struct_size = sizeof clusters,
                                      .clusters = b[CLUSTERS],
                                      .counts = b[COUNTS]},
                          decoded = {.struct_size = sizeof decoded,
                                     .clusters = b[DECODED],
                                     .counts = b[DECODED_COUNTS]};
    const tpcgpu_its_roads roads = {sizeof roads, b[HITS], b[ROADS]};
    tpcgpu_status status = read_pages(chain);
    if (!status) status = find_a_track(chain, &clusters);
    if (!status) status = tpcgpu_buffer_write(b[DIGITS], UNSORTED, COUNT(UNSORTED));
    if (!status) status = tpcgpu_clusterizer_run(chain->finder, &digits, &clusters);
    if (!status) status = run_with_labels(chain, digits, clusters);
    if (!status) status = tpcgpu_o2_compressor_run(chain->compressor, &clusters, NULL, b[FLAT]);
    if (!status) status = tpcgpu_o2_decompressor_run(chain->decompressor, b[FLAT], &decoded);
    if (!status) status = tpcgpu_compressor_run(chain->archiver, &decoded, NULL, b[ARCHIVE]);
    if (!status) status = tpcgpu_decompressor_run(chain->unarchiver, b[ARCHIVE], &decoded);
    if (!status) status = tpcgpu_buffer_write(b[HITS], chain->roads.hits, chain->roads.hit_count);
    if (!status)
        status = tpcgpu_buffer_write(b[ROADS], chain->roads.roads,
                                     ITS_SIMULATION_LAYERS * chain->roads.road_count);
    if (!status) status = tpcgpu_its_fitter_run(chain->fitter, &roads, b[TRACKS]);
    if (status) return status;
    ck_assert_uint_eq(buffer_info(b[DECODED]).length, 2);
    assert_same_bytes(b[DECODED], b[CLUSTERS]);
    assert_same_bytes(b[FROM_PAGES], b[CLUSTERS]);
    ck_assert_uint_eq(buffer_info(b[TRACKS]).length, 10);
    return TPCGPU_OK;
}

START_TEST(a_warm_call_allocates_nothing)
{
    Allocator allocator = {0};
    Chain chain = open_chain(&allocator, _i);
    ASSERT_OK(run_chain(&chain));
    const int cold_calls = allocator.calls;
    ASSERT_OK(run_chain(&chain));
    ck_assert_int_eq(allocator.calls, cold_calls);
    close_chain(&chain, &allocator);
}
END_TEST

START_TEST(every_allocation_may_fail)
{
    bool failed = true;
    for (int call = 1; failed; call++) {
        Allocator allocator = {.failing_call = call};
        Chain chain = open_chain(&allocator, _i);
        const tpcgpu_status status = run_chain(&chain);
        failed = allocator.calls >= call;
        if (failed) ASSERT_FAILS(status, TPCGPU_ERROR_MEMORY, "out of");
        ASSERT_OK(run_chain(&chain));
        close_chain(&chain, &allocator);
    }
}
END_TEST

/* A GPU needs memory for every stretch of time that has a digit. */
START_TEST(a_frame_that_is_too_large_does_not_spoil_the_next)
{
    enum { DIGIT_COUNT = 3000 };
    Allocator allocator = {.largest_block = 40 << 20};
    Chain chain = open_chain(&allocator, TPCGPU_MEMORY_DEVICE);
    const tpcgpu_digits input = {.struct_size = sizeof input, .digits = chain.buffers[DIGITS]};
    const tpcgpu_clusters output = {.struct_size = sizeof output,
                                    .clusters = chain.buffers[CLUSTERS],
                                    .counts = chain.buffers[COUNTS]};
    tpcgpu_digit digits[DIGIT_COUNT];
    for (uint32_t step = 1000; step > 0; step /= 100) {
        for (uint32_t i = 0; i < DIGIT_COUNT; i++)
            digits[i] = (tpcgpu_digit){i % 250 * step, 50, (uint8_t)(i / 250), 0, 9};
        ASSERT_OK(tpcgpu_buffer_write(input.digits, digits, DIGIT_COUNT));
        const tpcgpu_status status = tpcgpu_clusterizer_run(chain.finder, &input, &output);
        if (step == 1000 && status == TPCGPU_ERROR_MEMORY) continue;
        ASSERT_OK(status);
        ck_assert_uint_eq(buffer_info(output.clusters).length, DIGIT_COUNT);
    }
    close_chain(&chain, &allocator);
}
END_TEST

void add_allocator_tests(Suite *suite)
{
    TCase *allocator = add_case(suite, "allocator", "");
    tcase_add_loop_test(allocator, a_warm_call_allocates_nothing, 0, 3);
    tcase_add_test(allocator, a_frame_that_is_too_large_does_not_spoil_the_next);
    tcase_add_loop_test(add_case(suite, "failing allocator", "large"), every_allocation_may_fail, 0,
                        3);
}
