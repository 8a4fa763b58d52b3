#include "o2/frames.h"

tpcgpu_o2_header *header_of(Flat flat) { return (tpcgpu_o2_header *)flat.bytes; }
O2Columns columns_of(Flat flat) { return o2_columns(header_of(flat), flat.bytes); }

Codec open_codec(tpcgpu_context *context, tpcgpu_memory memory, const Setting *settings)
{
    Codec codec = {.input = empty_clusters(context, memory),
                   .output = empty_clusters(context, memory),
                   .tracks = empty_tracks(context, memory),
                   .flat = new_buffer(context, TPCGPU_RECORD_BYTE, memory)};
    ASSERT_OK(tpcgpu_o2_compressor_create(context, NULL, &codec.compressor));
    ASSERT_OK(tpcgpu_o2_decompressor_create(context, NULL, &codec.decompressor));
    for (const Setting *s = settings; s && s->name; s++) {
        tpcgpu_setting_info info = {.struct_size = sizeof info};
        ASSERT_OK(tpcgpu_setting_find(s->name, &info));
        if (info.processors & TPCGPU_FOR_O2_COMPRESSOR)
            ASSERT_OK(tpcgpu_o2_compressor_set(codec.compressor, s->name, s->value));
        if (info.processors & TPCGPU_FOR_O2_DECOMPRESSOR)
            ASSERT_OK(tpcgpu_o2_decompressor_set(codec.decompressor, s->name, s->value));
    }
    return codec;
}

void close_codec(Codec *codec)
{
    destroy_clusters(codec->input);
    destroy_clusters(codec->output);
    destroy_tracks(codec->tracks);
    tpcgpu_buffer_destroy(codec->flat);
    tpcgpu_o2_compressor_destroy(codec->compressor);
    tpcgpu_o2_decompressor_destroy(codec->decompressor);
}

tpcgpu_tracks upload_frame(const Frame *frame, uint32_t rows, tpcgpu_clusters input,
                           tpcgpu_tracks tracks)
{
    ASSERT_OK(tpcgpu_buffer_write(input.clusters, frame->clusters, frame->cluster_count));
    ASSERT_OK(tpcgpu_buffer_write(input.counts, frame->counts, rows));
    ASSERT_OK(tpcgpu_buffer_write(tracks.tracks, frame->tracks, frame->track_count));
    ASSERT_OK(tpcgpu_buffer_write(tracks.hits, frame->hits, frame->hit_count));
    if (frame->words)
        ASSERT_OK(tpcgpu_buffer_write(tracks.attachment, frame->words, frame->cluster_count));
    else tracks.attachment = NULL;
    return tracks;
}

void misalign_buffers(const Frame *frame, tpcgpu_clusters *input, tpcgpu_clusters *output,
                      tpcgpu_tracks *tracks, tpcgpu_buffer **owners)
{
    owners[0] = rewrap(&input->clusters, 4, frame->cluster_count);
    owners[1] = rewrap(&input->counts, 4, O2_ROWS);
    owners[2] = rewrap(&output->clusters, 4, frame->cluster_count);
    owners[3] = rewrap(&output->counts, 4, O2_ROWS);
    owners[4] = rewrap(&tracks->tracks, 4, frame->track_count);
    owners[5] = rewrap(&tracks->hits, 4, frame->hit_count);
    owners[6] = rewrap(&tracks->attachment, 4, frame->cluster_count);
}

tpcgpu_tracks load_codec(Codec *codec, const Frame *frame)
{
    return upload_frame(frame, O2_ROWS, codec->input, codec->tracks);
}

tpcgpu_status run_compressor(Codec *codec, const Frame *frame)
{
    const tpcgpu_tracks tracks = load_codec(codec, frame);
    return tpcgpu_o2_compressor_run(codec->compressor, &codec->input,
                                    frame->tracks ? &tracks : NULL, codec->flat);
}

tpcgpu_status run_decompressor(Codec *codec, Flat flat)
{
    ASSERT_OK(tpcgpu_buffer_write(codec->flat, flat.bytes, flat.length));
    return tpcgpu_o2_decompressor_run(codec->decompressor, codec->flat, &codec->output);
}

Frame decoded_frame(const Codec *codec)
{
    Frame frame = {.counts = buffer_records(codec->output.counts, NULL)};
    frame.clusters = buffer_records(codec->output.clusters, &frame.cluster_count);
    return frame;
}

Flat compress_frame(const Frame *frame, const Setting *settings)
{
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_DEVICE, settings);
    Codec reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, settings);
    ASSERT_OK(run_compressor(&codec, frame));
    ASSERT_OK(run_compressor(&reference, frame));
    assert_same_bytes(codec.flat, reference.flat);
    Flat flat;
    flat.bytes = buffer_records(codec.flat, &flat.length);
    close_codec(&codec);
    close_codec(&reference);
    return flat;
}

Frame decompress_flat(Flat flat, const Setting *settings)
{
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_DEVICE, settings);
    Codec reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, settings);
    ASSERT_OK(run_decompressor(&codec, flat));
    ASSERT_OK(run_decompressor(&reference, flat));
    assert_same_bytes(codec.output.counts, reference.output.counts);
    assert_same_bytes(codec.output.clusters, reference.output.clusters);
    const Frame frame = decoded_frame(&codec);
    close_codec(&codec);
    close_codec(&reference);
    return frame;
}

void assert_same_rows(Frame *decoded, const Frame *frame)
{
    const size_t bytes = frame->cluster_count * sizeof *frame->clusters;
    ck_assert_uint_eq(decoded->cluster_count, frame->cluster_count);
    ck_assert(!memcmp(decoded->counts, frame->counts, O2_ROWS * sizeof *frame->counts));
    tpcgpu_cluster *expected = memcpy(allocate_zeroed(bytes, 1), frame->clusters, bytes);
    sort_canonically(expected, frame->counts, O2_ROWS);
    sort_canonically(decoded->clusters, frame->counts, O2_ROWS);
    ck_assert(!memcmp(decoded->clusters, expected, bytes));
    free(expected);
}

tpcgpu_o2_header round_trip(const Frame *frame, const Setting *settings)
{
    const Flat flat = compress_frame(frame, settings);
    const tpcgpu_o2_header header = *header_of(flat);
    Frame decoded = decompress_flat(flat, NULL);
    assert_same_rows(&decoded, frame);
    free_frame(&decoded);
    free(flat.bytes);
    return header;
}
