/* Bad input is an error that names the first fault, and leaves the processor usable. */
#include <stdio.h>

#include "o2/frames.h"

START_TEST(the_first_bad_record_is_named)
{
    Frame good = tidy_frame(), bad = tidy_frame();
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_DEVICE, SETTINGS({"reject", 1}));
    for (int fault = 0; fault < INPUT_FAULTS; fault++) {
        const char *message = spoil_input(&bad, fault);
        ASSERT_FAILS(run_compressor(&codec, &bad), TPCGPU_ERROR_DATA, message);
        ck_assert_uint_eq(buffer_info(codec.flat).length, 0);
    }
    bad.counts[9] = bad.counts[10] = 0;
    free(bad.words);
    bad.words = NULL;
    ASSERT_FAILS(run_compressor(&codec, &bad), TPCGPU_ERROR_DATA, "hit 5, of track 0");

    Codec reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, SETTINGS({"reject", 1}));
    ASSERT_OK(run_compressor(&codec, &good));
    ASSERT_OK(run_compressor(&reference, &good));
    assert_same_bytes(codec.flat, reference.flat);
    close_codec(&reference);
    close_codec(&codec);
    free_frame(&good);
    free_frame(&bad);
}
END_TEST

START_TEST(rejection_needs_tracks)
{
    Frame frame = sketch_frame(&(Sketch){0}, 1, NULL, 0, 0);
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_HOST, SETTINGS({"reject", 2}));
    ASSERT_FAILS(run_compressor(&codec, &frame), TPCGPU_ERROR_SETTING, "needs tracks");
    close_codec(&codec);
    free_frame(&frame);
}
END_TEST

enum { FLAT_FAULTS = 22 };
static const char *spoil_flat(Flat *flat, const O2Columns *c, int fault)
{
    tpcgpu_o2_header *h = header_of(*flat);
    switch (fault) {
    case 0: c->q_pt[2] = 255; return "track 2 cannot be followed to its cluster";
    case 1: c->sector_leg_step[699 + 4] = 9; return "track 1 cannot be followed to its cluster 5";
    case 2:
        c->sector_leg_step[h->residuals - 1] = 72;
        return "track 2 has a sliceLegDiffA out of range at its cluster 699";
    case 3:
        c->row_step[699 + 99] = 152;
        return "track 1 has a rowDiffA out of range at its cluster 100";
    case 4: c->first_sector[1] = 36; return "track 1 has a sliceA out of range";
    case 5: c->first_row[0] = 152; return "track 0 has a rowA out of range";
    case 6: c->track_length[0] = 65535; return "nTrackClusters do not sum to its 2100";
    case 7: c->track_length[1] = 0; return "track 1 has nTrackClusters 0";
    case 8:
        c->row_length[7] = c->row_length[5471] = 1u << 31;
        return "nSliceRowClusters do not sum to its 1 ";
    case 9:
        h->column_offset[O2_PAD_A] = h->column_offset[O2_TIME_A] + 11;
        return "timeA and padA overlap";
    case 10: h->column_offset[O2_ROW_A] = h->total_bytes - 2; return "column rowA";
    case 11: h->column_offset[O2_FLAGS_A] = UINT64_MAX; return "column flagsA";
    case 12: h->column_offset[O2_Q_MAX_A] = 230; return "column qMaxA";
    case 13: h->attached = 1u << 31, h->residuals = h->attached - 3; return "column qTotA";
    case 14: h->bz_kilogauss = NAN; return "solenoidBz";
    case 15: h->unattached = 1u << 31; return "more than 2^32";
    case 16:
        h->residuals = UINT32_MAX, h->attached = 2;
        return "nAttachedClustersReduced 4294967295";
    case 17: h->rows++; return "nSliceRows is 5473";
    case 18: h->mask = 8; return "mask is 8";
    case 19: flat->length--; return "total size";
    case 20: h->pointer = 1; return "pointer";
    default: flat->length = 231; return "231 bytes";
    }
}

START_TEST(the_first_fault_of_a_flat_buffer_is_named)
{
    Frame frame = tidy_frame();
    Flat good = compress_frame(&frame, NULL), bad = compress_frame(&frame, NULL);
    const O2Columns columns = columns_of(bad);
    Codec codec = open_codec(test_context, _i, NULL);
    for (int fault = 0; fault < FLAT_FAULTS; fault++) {
        const char *message = spoil_flat(&bad, &columns, fault);
        ASSERT_FAILS(run_decompressor(&codec, bad), TPCGPU_ERROR_DATA, message);
        ck_assert_uint_eq(buffer_info(codec.output.clusters).length, 0);
        ck_assert_uint_le(buffer_info(codec.output.clusters).capacity, frame.cluster_count);
    }
    ASSERT_OK(run_decompressor(&codec, good));
    Frame decoded = decoded_frame(&codec);
    assert_same_rows(&decoded, &frame);
    close_codec(&codec);
    free_frame(&decoded);
    free(good.bytes);
    free(bad.bytes);
    free_frame(&frame);
}
END_TEST

/* Each column is as likely as the header, however small it is. */
static void flip_bits(Random *random, Flat flat)
{
    const tpcgpu_o2_header header = *header_of(flat);
    for (uint32_t flips = 1 + random_below(random, 3); flips; flips--) {
        const int column = (int)random_below(random, TPCGPU_O2_COLUMNS + 4);
        const uint64_t at =
            column < TPCGPU_O2_COLUMNS
                ? header.column_offset[column] +
                      random_below(random, (uint32_t)o2_column_bytes(&header, column))
                : random_below(random, sizeof header);
        flat.bytes[at] ^= (uint8_t)(1u << random_below(random, 8));
    }
}

START_TEST(damage_has_the_same_outcome_everywhere)
{
    Random random = {300 + (uint64_t)_i};
    Frame frame = random_frame(&random, 20, 100);
    const Flat good = compress_frame(&frame, NULL),
               bad = {allocate_zeroed(good.length, 1), good.length};
    Codec codec = open_codec(test_context, _i % 3, NULL),
          reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, NULL);
    for (int round = 0; round < (_i ? 300 : 6); round++) {
        memcpy(bad.bytes, good.bytes, good.length);
        flip_bits(&random, bad);
        const tpcgpu_status status = run_decompressor(&reference, bad);
        char message[512];
        snprintf(message, sizeof message, "%s", tpcgpu_last_error());
        if (status == TPCGPU_OK) ASSERT_OK(run_decompressor(&codec, bad));
        else ASSERT_FAILS(run_decompressor(&codec, bad), TPCGPU_ERROR_DATA, message);
        assert_same_bytes(codec.output.counts, reference.output.counts);
        assert_same_bytes(codec.output.clusters, reference.output.clusters);
    }
    close_codec(&codec);
    close_codec(&reference);
    free(good.bytes);
    free(bad.bytes);
    free_frame(&frame);
}
END_TEST

void add_fault_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "faults", "");
    tcase_add_test(tests, the_first_bad_record_is_named);
    tcase_add_test(tests, rejection_needs_tracks);
    add_shared_test(tests, the_first_fault_of_a_flat_buffer_is_named, TPCGPU_MEMORY_PINNED,
                    TPCGPU_MEMORY_DEVICE + 1);
    add_shared_test(tests, damage_has_the_same_outcome_everywhere, 0, 1);
    add_shared_test(add_case(suite, "many faults", "large"), damage_has_the_same_outcome_everywhere,
                    1, 7);
}
