/* Finds the clusters in raw pages that lie in separate buffers, as a framework receives them from
 * its links. One of the pages is bad, and is skipped. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tpcgpu/tpcgpu.h>

enum { LINKS = 3 };

static void check(tpcgpu_status status)
{
    if (status == TPCGPU_OK) return;
    fprintf(stderr, "%s\n", tpcgpu_last_error());
    exit(EXIT_FAILURE);
}

/* Stands in for the read-out: a page of version 2 with two samples in the sector's first row.
 * Versions 3 and 4 also need a detector with a channel map. */
static tpcgpu_page *receive_page(uint16_t sector, uint16_t pad)
{
    const uint16_t cru = TPCGPU_REGIONS * sector;
    /* clang-format off */
    const uint16_t fields[] = {
        7 | 64 << 8, cru << 7 | 15, [5] = 80, [24] = 2, /* header: source, used size, data type */
        [32] = 2 | 1 << 8, cru, 8 * 100, 2,             /* one time bin, number 100, two samples */
        1, 1 | pad << 8, 2 | 200 << 8, 100 << 4};       /* one row, one run; 200 and 100 quarters */
    /* clang-format on */
    tpcgpu_page *page = calloc(1, sizeof *page);
    if (!page) exit(EXIT_FAILURE);
    return memcpy(page, fields, sizeof fields);
}

static void print_result(const tpcgpu_clusterizer *clusterizer, const tpcgpu_clusters *found)
{
    tpcgpu_buffer_info clusters = {.struct_size = sizeof clusters};
    tpcgpu_page_report report = {.struct_size = sizeof report};
    check(tpcgpu_buffer_describe(found->clusters, &clusters));
    check(tpcgpu_clusterizer_report_pages(clusterizer, &report));
    printf("%llu clusters from %llu digits\n", (unsigned long long)clusters.length,
           (unsigned long long)report.digits);
    for (tpcgpu_page_fault fault = 0; fault < TPCGPU_MAX_PAGE_FAULTS; fault++)
        if (report.skipped[fault])
            printf("pages skipped for their %s: %llu\n", tpcgpu_page_fault_name(fault),
                   (unsigned long long)report.skipped[fault]);
}

int main(void)
{
    tpcgpu_page *received[LINKS] = {receive_page(30, 20), receive_page(2, 40),
                                    receive_page(7, 250)}; /* a pad that the row does not have */

    tpcgpu_context *context;
    tpcgpu_clusterizer *clusterizer;
    check(tpcgpu_context_create(NULL, &context));
    check(tpcgpu_clusterizer_create(context, NULL, &clusterizer));
    check(tpcgpu_clusterizer_set(clusterizer, "skip_bad_pages", 1));

    /* The pages stay where they are, and the links may come in any order. */
    tpcgpu_buffer *buffers[LINKS];
    for (int link = 0; link < LINKS; link++)
        check(tpcgpu_buffer_wrap(context, TPCGPU_RECORD_PAGE, TPCGPU_MEMORY_HOST, received[link], 1,
                                 1, &buffers[link]));
    const tpcgpu_pages in = {.struct_size = sizeof in, .buffers = buffers, .buffer_count = LINKS};
    tpcgpu_clusters out = {.struct_size = sizeof out};
    check(tpcgpu_buffer_create(context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_HOST, &out.clusters));
    check(tpcgpu_buffer_create(context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST, &out.counts));

    check(tpcgpu_clusterizer_run_pages(clusterizer, &in, &out));
    print_result(clusterizer, &out);

    for (int link = 0; link < LINKS; link++) {
        tpcgpu_buffer_destroy(buffers[link]);
        free(received[link]);
    }
    tpcgpu_buffer_destroy(out.clusters);
    tpcgpu_buffer_destroy(out.counts);
    tpcgpu_clusterizer_destroy(clusterizer);
    tpcgpu_context_destroy(context);
    return EXIT_SUCCESS;
}
