/* Fits the tables to the notes. */
#include "common/archive/sharing.h"
#include "gpu/archive/compression.h"

namespace gpu::archive {
namespace {

struct Counting {
    Compression call;
    Sample sample;
    uint32_t streams;
};

GPU_KERNEL(block_threads, 4) void census_kernel(const Counting counting)
{
    const Compression &call = counting.call;
    const uint32_t notes = counting.streams * counting.sample.length;
    Census &census = call.censuses[global_index() % call.census_count];
    for (uint32_t i = uint32_t(global_index()); i < notes; i += uint32_t(global_size())) {
        const uint32_t stream = i % counting.streams * counting.sample.stride;
        const uint32_t place = i / counting.streams;
        if (place >= call.streams[stream].plan.count) continue;
        const PackedNote note = load_note(cell_of(call.cells, stream, place));
        UNROLL
        for (uint32_t field = 0; field < FIELDS; field++)
            if (field != FIELD_LINK || call.model.has_chains)
                atomic_add(&census.counts[field][packed_symbol(&note, field)], 1);
    }
}

constexpr uint32_t twig_leaves = 16, tree_twigs = CONTEXTS / twig_leaves;

/* A block fills the nodes under one twig, and each thread one token of them. */
GPU_KERNEL(TOKENS, 4) void twigs_kernel(const Compression call)
{
    const uint32_t field = block_index() / tree_twigs, token = thread_index();
    const uint32_t first = block_index() % tree_twigs * twig_leaves;
    uint32_t sums[twig_leaves] = {};
    for (uint32_t i = 0; i < call.census_count; i++) {
        UNROLL
        for (uint32_t leaf = 0; leaf < twig_leaves; leaf++)
            sums[leaf] += call.censuses[i].counts[field][(first + leaf) * TOKENS + token];
    }
    UNROLL
    for (uint32_t leaves = 1; leaves <= twig_leaves; leaves *= 2) {
        UNROLL
        for (uint32_t leaf = 0; leaf < twig_leaves; leaf += leaves) {
            if (leaves > 1) sums[leaf] += sums[leaf + leaves / 2];
            call.trees[field].counts[(CONTEXTS + first + leaf) / leaves][token] = sums[leaf];
        }
    }
}

GPU_KERNEL(TOKENS, 4) void crown_kernel(const Compression call)
{
    for (uint32_t node = tree_twigs - 1; node >= ROOT_NODE; node--)
        add_children(&call.trees[block_index()], node, thread_index());
}

GPU_KERNEL(stream_threads, 4) void costs_kernel(const Compression call)
{
    Tree *tree = &call.trees[global_index() / NODES];
    const uint32_t node = global_index() % NODES;
    if (node >= ROOT_NODE) cost_node(tree, node, sample_scale(tree, call.lineup.rows.count));
}

GPU_KERNEL(CONTEXTS / 2, 1) void settle_kernel(const Compression call)
{
    for (uint32_t first = CONTEXTS / 2; first >= ROOT_NODE; first /= 2) {
        if (thread_index() < first) settle_node(&call.trees[block_index()], first + thread_index());
        barrier();
    }
}

GPU_KERNEL(stream_threads, 4) void assign_kernel(const Compression call)
{
    const uint32_t field = uint32_t(global_index() / CONTEXTS);
    assign_table(&call.trees[field], field, global_index() % CONTEXTS, call.roots, call.spans);
}

} // namespace

tpcgpu_status fit_tables(const Device &device, const Compression &call, Sample sample)
{
    const Stream stream = device.stream;
    const Counting counting = {call, sample, streams_in(call, sample)};
    const uint64_t notes = uint64_t(counting.streams) * sample.length;
    TRY(fill(stream, call.censuses, 0, call.census_count * sizeof(Census)));
    TRY(launch<census_kernel>(stream, striding_grid(device, notes, block_threads), counting));
    TRY(launch<twigs_kernel>(stream, {uint64_t(FIELDS) * tree_twigs, TOKENS}, call));
    TRY(launch<crown_kernel>(stream, {FIELDS, TOKENS}, call));
    TRY(launch<costs_kernel>(stream, stream_grid(uint64_t(FIELDS) * NODES), call));
    TRY(launch<settle_kernel>(stream, {FIELDS, CONTEXTS / 2}, call));
    return launch<assign_kernel>(stream, stream_grid(ALL_CONTEXTS), call);
}

} // namespace gpu::archive
