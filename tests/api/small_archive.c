#include "api/small_archive.h"

#include <zlib.h>

static const uint16_t PADS[ROWS] = {10, 12, 1024};
static const float X_CM[ROWS] = {50, 51, 53}, WIDTH_CM[ROWS] = {0.5f, 0.5f, 0.5f},
                   LENGTH_CM[ROWS] = {1, 1, 2};

const tpcgpu_geometry SMALL_TPC = {.struct_size = sizeof SMALL_TPC,
                                   .sectors = SECTORS,
                                   .rows = ROWS,
                                   .pads_per_row = PADS,
                                   .row_x_cm = X_CM,
                                   .pad_width_cm = WIDTH_CM,
                                   .pad_length_cm = LENGTH_CM,
                                   .drift_length_cm = 100,
                                   .drift_cm_per_bin = 0.25f};

tpcgpu_clusters small_clusters(tpcgpu_context *context, uint32_t sectors)
{
    tpcgpu_cluster clusters[SECTORS * CHUNK_CLUSTERS];
    uint32_t counts[SECTORS * ROWS] = {0}, length = 0;
    for (uint32_t row = 0; row < COUNT(counts); row++)
        for (uint32_t i = 0; sectors >> row / ROWS & 1 && i < ROW_CLUSTERS; i++, counts[row]++)
            clusters[length++] =
                (tpcgpu_cluster){1000 * i + row, 300 + i, 20, 30, 40 + i, 200 + row};
    const tpcgpu_clusters result = empty_clusters(context, TPCGPU_MEMORY_HOST);
    ASSERT_OK(tpcgpu_buffer_write(result.clusters, clusters, length));
    ASSERT_OK(tpcgpu_buffer_write(result.counts, counts, COUNT(counts)));
    return result;
}

Bytes small_archive(void)
{
    tpcgpu_detector *detector;
    tpcgpu_compressor *compressor;
    const tpcgpu_clusters clusters = small_clusters(reference_context, ALL_SECTORS);
    tpcgpu_buffer *archive = new_buffer(reference_context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST);
    ASSERT_OK(tpcgpu_detector_create(&SMALL_TPC, &detector));
    ASSERT_OK(tpcgpu_compressor_create(reference_context, detector, &compressor));
    ASSERT_OK(tpcgpu_compressor_run(compressor, &clusters, NULL, archive));
    const uint64_t length = buffer_info(archive).length;
    const Bytes bytes = {allocate_zeroed(length + 8, 1), length};
    ASSERT_OK(tpcgpu_buffer_read(archive, 0, length, bytes.data));
    tpcgpu_buffer_destroy(archive);
    tpcgpu_compressor_destroy(compressor);
    tpcgpu_detector_destroy(detector);
    destroy_clusters(clusters);
    return bytes;
}

tpcgpu_buffer *uploaded(Bytes bytes)
{
    return filled_buffer(test_context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_DEVICE, bytes.data,
                         bytes.length);
}

uint32_t word_at(Bytes bytes, uint64_t offset)
{
    uint32_t word;
    memcpy(&word, bytes.data + offset, sizeof word);
    return word;
}

void repair_head(Bytes bytes)
{
    const uint32_t covered = word_at(bytes, 12) - 4;
    const uint32_t checksum = (uint32_t)crc32(0, bytes.data, covered);
    memcpy(bytes.data + covered, &checksum, sizeof checksum);
}
