/* Pages from O2's encoder: a whole frame in version 2, and a part of it in the other versions. */
#include <math.h>
#include <stdio.h>

#include "raw/fixture.h"

static Frame load_frame(uint32_t version)
{
    char name[16];
    snprintf(name, sizeof name, "raw/v%u.npy", version);
    uint64_t bytes;
    Frame frame = {.pages = load_records(data_path(name), &NPY_U8, &bytes)};
    frame.count = frame.capacity = (uint32_t)(bytes / PAGE_BYTES);
    return frame;
}

/* The part that all versions have: sector 31, and region 9 of sector 4. */
static Frame load_part(uint32_t version)
{
    const Frame all = load_frame(version);
    Frame part = {.memory = TPCGPU_MEMORY_DEVICE};
    for (uint32_t page = 0; page < all.count; page++) {
        const uint32_t cru = get_field(&all, page, RDH_CRU);
        if (cru / TPCGPU_REGIONS == 31 || cru == 49) push_page(&part, &all.pages[page]);
    }
    free(all.pages);
    return part;
}

static DigitList digits_of_part(uint32_t version)
{
    const Frame part = load_part(version);
    const Verdict verdict = oracle_decode(&(Readout){SECTORS, alice->channel_map}, &part);
    ck_assert_uint_eq(verdict.named_page, UINT32_MAX);
    free(part.pages);
    return verdict.digits;
}

START_TEST(the_whole_frame_gives_o2s_digits_and_clusters)
{
    const Frame frame = load_frame(2);
    tpcgpu_pages pages = upload_frame(test_context, &frame);
    prepare_reader(&alice->tested, &(Frame){.bins = 5401}, false);
    Outcome decoded = decode_pages(&alice->tested, &pages);
    ck_assert_str_eq(decoded.message, "");
    assert_sha256(decoded.digits.at, decoded.digits.count * sizeof(tpcgpu_digit),
                  "d8b81823aef16270f2e0c4ca51d680aa");

    Outcome found = clusterize_pages(&alice->tested, &pages);
    ck_assert_str_eq(found.message, "");
    assert_sha256(found.counts, found.rows * sizeof(uint32_t), "0751757e61b7ea03c190af9a7b773b39");
    sort_canonically(found.clusters, found.counts, found.rows);
    assert_sha256(found.clusters, found.cluster_count * sizeof(tpcgpu_cluster),
                  "42b0fbb02c12c2ac6d47682baa1c9f81");
    free_outcome(&found);
    free_outcome(&decoded);
    free_upload(&pages);
    free(frame.pages);
}
END_TEST

static int compare_without_pads(const void *left, const void *right)
{
    const tpcgpu_digit *a = left, *b = right;
    if (cell_of(a) != cell_of(b)) return cell_of(a) < cell_of(b) ? -1 : 1;
    return (a->charge > b->charge) - (a->charge < b->charge);
}

/* Leaves what does not depend on the channel map: sector, time, region and charge. */
static void forget_pads(DigitList *digits)
{
    for (tpcgpu_digit *digit = digits->at; digit < digits->at + digits->count; digit++) {
        uint8_t region = 0;
        while (digit->row >= region_first_row(region + 1u)) region++;
        digit->row = region;
        digit->pad = 0;
    }
    qsort(digits->at, digits->count, sizeof *digits->at, compare_without_pads);
}

START_TEST(the_other_versions_hold_the_same_samples)
{
    static const uint32_t VERSIONS[] = {1, 3, 4};
    const uint32_t version = VERSIONS[_i];
    const Frame frame = load_part(version);
    ASSERT_DONE(judge_digits(alice, &frame));
    DigitList expected = digits_of_part(2);
    ck_assert_uint_gt(expected.count, 10000);
    if (version == 1) {
        for (uint64_t i = 0; i < expected.count; i++)
            expected.at[i].charge = floorf(expected.at[i].charge + 0.5f);
    } else {
        forget_pads(&expected);
        forget_pads(&alice->strict.digits);
    }
    ASSERT_DONE(same_digits(alice->strict.digits, expected));
    free(expected.at);
    free(frame.pages);
}
END_TEST

/* Any map will do, if the digits were decoded with it. */
START_TEST(the_encoder_writes_the_bytes_of_o2s)
{
    const DigitList digits = digits_of_part(_i);
    Frame ours = alice_frame(_i, digits), theirs = load_part(_i);
    for (uint32_t page = theirs.count; page--;)
        if (get_field(&theirs, page, RDH_USED) == HEADER_BYTES) remove_page(&theirs, page);
    ck_assert_uint_eq(ours.count, theirs.count);
    for (uint32_t page = 0; page < ours.count; page++) {
        /* O2 lets its counters run on through empty pages. */
        set_field(&ours, page, RDH_PACKET, get_field(&theirs, page, RDH_PACKET));
        set_field(&ours, page, RDH_COUNTER, get_field(&theirs, page, RDH_COUNTER));
        /* O2 counts the unused end of a page of version 3 as used, but for an orbit's last. */
        if (_i == 3 && get_field(&theirs, page, RDH_USED) == PAGE_BYTES)
            set_field(&ours, page, RDH_USED, PAGE_BYTES);
    }
    tpcgpu_pages a = upload_frame(reference_context, &ours),
                 b = upload_frame(reference_context, &theirs);
    assert_same_bytes(a.buffers[0], b.buffers[0]);
    free_upload(&a);
    free_upload(&b);
    free(ours.pages);
    free(theirs.pages);
    free(digits.at);
}
END_TEST

void add_o2_tests(Suite *suite)
{
    TCase *o2 = add_raw_case(suite, "o2", "");
    add_shared_test(o2, the_whole_frame_gives_o2s_digits_and_clusters, 0, 1);
    add_shared_test(o2, the_other_versions_hold_the_same_samples, 0, 3);
    add_shared_test(o2, the_encoder_writes_the_bytes_of_o2s, 3, 5);
}
