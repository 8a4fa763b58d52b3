/* Every kind of memory, the caller's own, and processors that are used again and again. */
#include "o2/frames.h"

static void assert_same_as_reference(Codec *codec, const Frame *frame)
{
    Codec reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, NULL);
    for (Codec *each = codec; each; each = each == codec ? &reference : NULL) {
        ASSERT_OK(run_compressor(each, frame));
        ASSERT_OK(tpcgpu_o2_decompressor_run(each->decompressor, each->flat, &each->output));
    }
    assert_same_bytes(codec->flat, reference.flat);
    assert_same_bytes(codec->output.counts, reference.output.counts);
    assert_same_bytes(codec->output.clusters, reference.output.clusters);
    close_codec(&reference);
}

START_TEST(frames_grow_and_shrink_on_one_handle)
{
    static const uint32_t tracks[] = {20, 60, 0, 15};
    Random random = {8};
    Codec codec = open_codec(test_context, _i, NULL);
    for (size_t i = 0; i < COUNT(tracks); i++) {
        Frame frame = random_frame(&random, tracks[i], 300);
        assert_same_as_reference(&codec, &frame);
        free_frame(&frame);
    }
    close_codec(&codec);
}
END_TEST

/* Large enough for a GPU to take it from the host in pieces, and for many tasks on the CPU. */
START_TEST(a_large_frame)
{
    Frame frame = random_frame(&(Random){9}, 20000, 100000);
    tpcgpu_context *context = open_context(test_backend, (uint32_t[]){1, 2, 17}[_i]);
    Codec codec = open_codec(context, _i, NULL);
    for (int repeat = 0; repeat < 2; repeat++) assert_same_as_reference(&codec, &frame);
    close_codec(&codec);
    tpcgpu_context_destroy(context);
    free_frame(&frame);
}
END_TEST

/* Just large enough for pieces, with tracks in the order of their sectors or in none. */
START_TEST(a_flat_buffer_crosses_the_bus_in_pieces)
{
    enum { TRACKS = 720, LENGTH = 50, CLUSTERS = 250000 };
    Sketch *sketches = allocate_zeroed(CLUSTERS, sizeof *sketches);
    uint32_t lengths[TRACKS];
    for (uint32_t i = 0; i < CLUSTERS; i++) {
        const uint32_t track = i / LENGTH, sector = (_i ? track : track / 20) % O2_SECTORS;
        sketches[i] = (Sketch){(uint8_t)sector, (uint8_t)(i % (track < TRACKS ? LENGTH : 2)),
                               .pad = 2000, .time = i};
        lengths[track % TRACKS] = LENGTH;
    }
    Frame frame = sketch_frame(sketches, CLUSTERS, lengths, TRACKS, 0.1f);
    Codec reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, NULL);
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_PINNED, NULL);
    ASSERT_OK(run_compressor(&reference, &frame));
    const Flat flat = {buffer_info(reference.flat).data, buffer_info(reference.flat).length};
    ASSERT_OK(
        tpcgpu_o2_decompressor_run(reference.decompressor, reference.flat, &reference.output));
    columns_of(flat).first_row[TRACKS - 1] = 200;
    ASSERT_FAILS(run_decompressor(&codec, flat), TPCGPU_ERROR_DATA, "track 719 has a rowA");
    columns_of(flat).first_row[TRACKS - 1] = 0;
    ASSERT_OK(run_decompressor(&codec, flat));
    assert_same_bytes(codec.output.clusters, reference.output.clusters);
    close_codec(&codec);
    close_codec(&reference);
    free_frame(&frame);
    free(sketches);
}
END_TEST

START_TEST(wrapped_memory_needs_only_its_records_alignment)
{
    Frame frame = random_frame(&(Random){10}, 30, 300);
    add_words(&frame);
    const Flat flat = compress_frame(&frame, NULL);
    Codec codec =
        open_codec(test_context, _i % 2 ? TPCGPU_MEMORY_PINNED : TPCGPU_MEMORY_DEVICE, NULL);
    tpcgpu_buffer *owners[FRAME_BUFFERS + 1];
    misalign_buffers(&frame, &codec.input, &codec.output, &codec.tracks, owners);
    owners[FRAME_BUFFERS] = rewrap(&codec.flat, _i < 2 ? 1 : 4, flat.length);
    assert_same_as_reference(&codec, &frame);
    close_codec(&codec);
    for (size_t i = 0; i < COUNT(owners); i++) tpcgpu_buffer_destroy(owners[i]);
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(an_output_one_record_short_says_what_it_needs)
{
    Frame frame = random_frame(&(Random){11}, 10, 100);
    const Flat flat = compress_frame(&frame, NULL);
    Codec codec = open_codec(test_context, _i, NULL);
    tpcgpu_buffer *owners[4];
    owners[0] = rewrap(&codec.output.clusters, 0, frame.cluster_count - 1);
    ASSERT_FAILS(run_decompressor(&codec, flat), TPCGPU_ERROR_CAPACITY, "needed");
    ck_assert_uint_eq(buffer_info(codec.output.clusters).needed, frame.cluster_count);
    owners[1] = rewrap(&codec.flat, 0, flat.length - 1);
    ASSERT_FAILS(run_compressor(&codec, &frame), TPCGPU_ERROR_CAPACITY, "needed");
    ck_assert_uint_eq(buffer_info(codec.flat).needed, flat.length);

    owners[2] = rewrap(&codec.output.clusters, 0, frame.cluster_count);
    owners[3] = rewrap(&codec.flat, 0, flat.length);
    assert_same_as_reference(&codec, &frame);
    close_codec(&codec);
    for (size_t i = 0; i < COUNT(owners); i++) tpcgpu_buffer_destroy(owners[i]);
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

/* The compressor stands for any work in the caller's stream that fills pinned memory. */
START_TEST(the_input_is_read_in_stream_order)
{
    Frame old = random_frame(&(Random){12}, 30, 300), frame = random_frame(&(Random){13}, 10, 100);
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_PINNED, NULL);
    ASSERT_OK(run_compressor(&codec, &old));
    const tpcgpu_buffer_info info = buffer_info(codec.flat);
    load_codec(&codec, &frame);
    tpcgpu_buffer *view;
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_BYTE, info.memory, info.data,
                                 info.length, info.length, &view));
    ASSERT_OK(tpcgpu_o2_compressor_start(codec.compressor, &codec.input, NULL, codec.flat));
    ASSERT_OK(tpcgpu_o2_decompressor_start(codec.decompressor, view, &codec.output));
    ASSERT_OK(tpcgpu_o2_compressor_wait(codec.compressor));
    ASSERT_OK(tpcgpu_o2_decompressor_wait(codec.decompressor));
    Frame decoded = decoded_frame(&codec);
    assert_same_rows(&decoded, &frame);
    tpcgpu_buffer_destroy(view);
    close_codec(&codec);
    free_frame(&decoded);
    free_frame(&frame);
    free_frame(&old);
}
END_TEST

void add_memory_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "memory", ""), *large = add_case(suite, "much memory", "large");
    add_shared_test(large, frames_grow_and_shrink_on_one_handle, 0, 3);
    add_shared_test(large, a_large_frame, 0, 3);
    add_shared_test(tests, a_flat_buffer_crosses_the_bus_in_pieces, 0, 1);
    add_shared_test(large, a_flat_buffer_crosses_the_bus_in_pieces, 1, 2);
    add_shared_test(tests, wrapped_memory_needs_only_its_records_alignment, 0, 2);
    add_shared_test(large, wrapped_memory_needs_only_its_records_alignment, 2, 4);
    add_shared_test(large, an_output_one_record_short_says_what_it_needs, 0, 1);
    add_shared_test(tests, an_output_one_record_short_says_what_it_needs, 1, 3);
    tcase_add_test(tests, the_input_is_read_in_stream_order);
}
