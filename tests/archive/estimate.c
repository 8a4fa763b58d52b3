/* Where an archive's bits go. */
#include "archive/kinds.h"

static tpcgpu_status estimate(Flat archive, uint64_t bytes, tpcgpu_archive_bits *bits)
{
    tpcgpu_buffer *buffer;
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST,
                                 archive.bytes, bytes, bytes, &buffer));
    *bits = (tpcgpu_archive_bits){.struct_size = sizeof *bits};
    const tpcgpu_status status = tpcgpu_archive_estimate_bits(buffer, bits);
    ASSERT_OK(tpcgpu_buffer_destroy(buffer));
    return status;
}

/* From the head alone. */
START_TEST(the_parts_add_up_to_the_archive)
{
    const Flat archive =
        _i < KINDS ? written_archive((Kind)_i, 0) : forged_archive((uint64_t)_i, 500);
    uint64_t head_bytes;
    tpcgpu_archive_bits bits;
    ASSERT_OK(tpcgpu_archive_measure_head(archive.bytes, archive.length, &head_bytes));
    ASSERT_OK(estimate(archive, head_bytes, &bits));
    const double parts[] = {bits.time,  bits.pad,   bits.sigma_time, bits.sigma_pad, bits.q_max,
                            bits.q_tot, bits.flags, bits.chains,     bits.streams,   bits.head};
    double sum = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        ck_assert_double_ge(parts[i], 0);
        sum += parts[i];
    }
    ck_assert_double_eq_tol(sum, 8. * (double)archive.length, 1e-3);
    ck_assert_double_eq(bits.head, 8. * (double)head_bytes);
    if (_i == FAST || _i == FOUND) ck_assert_int_eq(bits.chains > 0, _i == FOUND);
    ASSERT_FAILS(estimate(archive, head_bytes - 4, &bits), TPCGPU_ERROR_DATA, "cut off");
    free(archive.bytes);
}
END_TEST

/* With _i, half the pads are whole, and q_tot is rounded to 5 bits after its leading one. */
START_TEST(each_field_gets_its_entropy)
{
    enum { CLUSTERS = 30000, TIMES = 1 << 20 };
    Random random = {7};
    Frame frame = blank_frame(NULL, CLUSTERS);
    spread_clusters(&frame, CLUSTERS, 0, 1);
    for (uint32_t i = 0; i < CLUSTERS; i++) {
        const bool is_whole = _i && random_below(&random, 2);
        const uint32_t pad = (uint32_t)random_below(&random, 4096);
        frame.clusters[i] = (tpcgpu_cluster){
            .time_flags = (uint32_t)(random_below(&random, TIMES) | random_below(&random, 2) << 28),
            .pad = (uint16_t)(is_whole ? pad & ~63u : pad),
            .sigma_time = (uint8_t)(128 + random_below(&random, 32)),
            .sigma_pad = (uint8_t)(is_whole ? 0 : 16 + random_below(&random, 8)),
            .q_max = 9,
            .q_tot = (uint16_t)(1024 + random_below(&random, 1024))};
    }
    const Flat archive =
        reference_archive(NULL, &frame, SETTINGS({"find_tracks", 0}, {"charge_bits", 6 * _i}));
    tpcgpu_archive_bits bits;
    ASSERT_OK(estimate(archive, archive.length, &bits));
    /* Sorted times cost log2(e TIMES / CLUSTERS). The upper flags are 4 plain bits, or none. */
    ck_assert_double_eq_tol(bits.time / CLUSTERS, 6.57, 0.15);
    ck_assert_double_eq_tol(bits.pad / CLUSTERS, _i ? 9 : 12, 0.15);
    ck_assert_double_eq_tol(bits.sigma_time / CLUSTERS, 5, 0.15);
    ck_assert_double_eq_tol(bits.sigma_pad / CLUSTERS, _i ? 1.5 : 3, 0.15);
    ck_assert_double_eq_tol(bits.q_max / CLUSTERS, 0, 0.15);
    ck_assert_double_eq_tol(bits.q_tot / CLUSTERS, _i ? 5 : 10, 0.15);
    ck_assert_double_eq_tol(bits.flags / CLUSTERS, _i ? 4 : 3, 0.15);
    free(archive.bytes);
    free_frame(&frame);
}
END_TEST

void add_estimate_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "estimate", "");
    add_shared_test(tests, the_parts_add_up_to_the_archive, 0, KINDS + 2);
    add_shared_test(tests, each_field_gets_its_entropy, 0, 2);
}
