#include "archive/archiver.h"

static void apply_setting(const Archiver *archiver, Setting setting)
{
    tpcgpu_setting_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_setting_find(setting.name, &info));
    if (info.processors & TPCGPU_FOR_COMPRESSOR)
        ASSERT_OK(tpcgpu_compressor_set(archiver->compressor, setting.name, setting.value));
    else ASSERT_OK(tpcgpu_decompressor_set(archiver->decompressor, setting.name, setting.value));
}

Archiver open_archiver(tpcgpu_context *context, tpcgpu_memory memory, const tpcgpu_geometry *tpc,
                       const Setting *settings)
{
    Archiver archiver = {.tpc = tpc,
                         .settings = settings,
                         .input = empty_clusters(context, memory),
                         .output = empty_clusters(context, memory),
                         .tracks = empty_tracks(context, memory),
                         .archive = new_buffer(context, TPCGPU_RECORD_BYTE, memory)};
    tpcgpu_detector *detector;
    ASSERT_OK(tpcgpu_detector_create(tpc, &detector));
    ASSERT_OK(tpcgpu_compressor_create(context, detector, &archiver.compressor));
    ASSERT_OK(tpcgpu_decompressor_create(context, &archiver.decompressor));
    tpcgpu_detector_destroy(detector);
    for (; settings && settings->name; settings++) apply_setting(&archiver, *settings);
    return archiver;
}

void close_archiver(Archiver *archiver)
{
    destroy_clusters(archiver->input);
    destroy_clusters(archiver->output);
    destroy_tracks(archiver->tracks);
    tpcgpu_buffer_destroy(archiver->archive);
    tpcgpu_compressor_destroy(archiver->compressor);
    tpcgpu_decompressor_destroy(archiver->decompressor);
}

uint32_t rows_of(const tpcgpu_geometry *tpc) { return tpc ? tpc->sectors * tpc->rows : O2_ROWS; }

tpcgpu_status write_archive(Archiver *archiver, const Frame *frame)
{
    const tpcgpu_tracks tracks =
        upload_frame(frame, rows_of(archiver->tpc), archiver->input, archiver->tracks);
    return tpcgpu_compressor_run(archiver->compressor, &archiver->input,
                                 frame->tracks ? &tracks : NULL, archiver->archive);
}

tpcgpu_status read_archive(Archiver *archiver, Flat archive)
{
    ASSERT_OK(tpcgpu_buffer_write(archiver->archive, archive.bytes, archive.length));
    return tpcgpu_decompressor_run(archiver->decompressor, archiver->archive, &archiver->output);
}

Flat reference_archive(const tpcgpu_geometry *tpc, const Frame *frame, const Setting *settings)
{
    Archiver reference = open_archiver(reference_context, TPCGPU_MEMORY_HOST, tpc, settings);
    ASSERT_OK(write_archive(&reference, frame));
    Flat archive;
    archive.bytes = buffer_records(reference.archive, &archive.length);
    close_archiver(&reference);
    return archive;
}

void assert_output_is(const tpcgpu_clusters *output, const Frame *expected, uint32_t rows)
{
    assert_holds(output->counts, expected->counts, rows);
    assert_holds(output->clusters, expected->clusters, expected->cluster_count);
}

tpcgpu_archive_info check_archiver(Archiver *archiver, const Frame *frame)
{
    const Flat reference = reference_archive(archiver->tpc, frame, archiver->settings);
    ASSERT_OK(write_archive(archiver, frame));
    assert_holds(archiver->archive, reference.bytes, reference.length);

    Frame expected = expected_frame(archiver, frame);
    ASSERT_OK(
        tpcgpu_decompressor_run(archiver->decompressor, archiver->archive, &archiver->output));
    assert_output_is(&archiver->output, &expected, rows_of(archiver->tpc));

    tpcgpu_archive_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_archive_describe(archiver->archive, &info));
    ck_assert_uint_eq(info.archive_bytes, reference.length);
    ck_assert_uint_eq(info.clusters, expected.cluster_count);
    ck_assert_uint_eq(info.rejected_clusters, frame->cluster_count - expected.cluster_count);
    ck_assert_uint_ge(info.chained_clusters, 2 * info.chains);
    free_frame(&expected);
    free(reference.bytes);
    return info;
}

tpcgpu_archive_info check_frame(const tpcgpu_geometry *tpc, const Frame *frame,
                                const Setting *settings)
{
    Archiver archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, tpc, settings);
    const tpcgpu_archive_info info = check_archiver(&archiver, frame);
    close_archiver(&archiver);
    return info;
}
