/* Finds the clusters in a few digits of ALICE's TPC, on the best back end that the machine has. */
#include <stdio.h>
#include <stdlib.h>
#include <tpcgpu/tpcgpu.h>

static void check(tpcgpu_status status)
{
    if (status == TPCGPU_OK) return;
    fprintf(stderr, "%s\n", tpcgpu_last_error());
    exit(EXIT_FAILURE);
}

static void print_clusters(const tpcgpu_clusters *found)
{
    enum { ALICE_ROWS = 152 };
    tpcgpu_buffer_info clusters = {.struct_size = sizeof clusters}, counts = clusters;
    check(tpcgpu_buffer_describe(found->clusters, &clusters));
    check(tpcgpu_buffer_describe(found->counts, &counts));
    printf("%llu clusters\n", (unsigned long long)clusters.length);

    const tpcgpu_cluster *cluster = clusters.data;
    const uint32_t *count = counts.data;
    for (unsigned row = 0; row < counts.length; row++)
        for (uint32_t i = 0; i < count[row]; i++, cluster++)
            printf("sector %u, row %u: pad %.2f, time %.2f, charge %d\n", row / ALICE_ROWS,
                   row % ALICE_ROWS, cluster->pad / 64.0, (cluster->time_flags & 0xFFFFFF) / 64.0,
                   cluster->q_tot);
}

int main(void)
{
    tpcgpu_digit digits[] = {
        {.sector = 0, .row = 10, .pad = 20, .time = 99, .charge = 20},
        {.sector = 0, .row = 10, .pad = 20, .time = 100, .charge = 80},
        {.sector = 0, .row = 10, .pad = 21, .time = 100, .charge = 40},
        {.sector = 0, .row = 10, .pad = 20, .time = 101, .charge = 20},
        {.sector = 5, .row = 90, .pad = 33, .time = 250, .charge = 35},
    };
    const uint64_t length = sizeof digits / sizeof *digits;

    tpcgpu_context *context;
    tpcgpu_clusterizer *clusterizer;
    check(tpcgpu_context_create(NULL, &context));
    check(tpcgpu_clusterizer_create(context, NULL, &clusterizer));
    check(tpcgpu_clusterizer_set(clusterizer, "peak_cut", 5));

    /* The input is our own array. The outputs grow to what the result needs. */
    tpcgpu_digits in = {.struct_size = sizeof in};
    tpcgpu_clusters out = {.struct_size = sizeof out};
    check(tpcgpu_buffer_wrap(context, TPCGPU_RECORD_DIGIT, TPCGPU_MEMORY_HOST, digits, length,
                             length, &in.digits));
    check(tpcgpu_buffer_create(context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_HOST, &out.clusters));
    check(tpcgpu_buffer_create(context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST, &out.counts));

    check(tpcgpu_clusterizer_run(clusterizer, &in, &out));
    print_clusters(&out);

    tpcgpu_buffer_destroy(in.digits);
    tpcgpu_buffer_destroy(out.clusters);
    tpcgpu_buffer_destroy(out.counts);
    tpcgpu_clusterizer_destroy(clusterizer);
    tpcgpu_context_destroy(context);
    return EXIT_SUCCESS;
}
