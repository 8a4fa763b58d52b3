/* Random words decode to random clusters, but do not end in the right state. So their symbols are
 * noted and encoded again. */
#include <zlib.h>

#include "archive/kinds.h"
#include "archive_oracle/clusters.h"

enum { ROOM = 1 << 20, LONGEST_STREAM = 200, SECTORS = 2 };

typedef struct Draft {
    uint8_t *bytes;
    uint64_t bits;
} Draft;

static Draft new_draft(void) { return (Draft){allocate_zeroed(ROOM, 1), 0}; }

static void put(Draft *draft, uint64_t value, Int count)
{
    if (draft->bits + (uint64_t)count > 8 * ROOM) abort();
    for (Int i = 0; i < count; i++, draft->bits++)
        draft->bytes[draft->bits / 8] |= (uint8_t)((value >> i & 1) << draft->bits % 8);
}

static void put_bytes(Draft *draft, const uint8_t *bytes, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) put(draft, bytes[i], 8);
}

/* And frees it. */
static void put_part(Draft *draft, Draft part)
{
    put_bytes(draft, part.bytes, (part.bits + 31) / 32 * 4);
    free(part.bytes);
}

typedef struct Forger {
    Random random;
    bool is_wild, has_chains;
    uint32_t time_bits;
    Draft model;
} Forger;

static uint32_t below(Forger *forger, uint32_t limit)
{
    return random_below(&forger->random, limit);
}

/* Row steps and gaps stay small, or few clusters would be in a row. */
static uint32_t lowest_token(Forger *forger, Field field, uint32_t context)
{
    if (field == LINK) return 0;
    if (field == TIME && context < 256)
        return below(forger, 4 * (forger->time_bits - (context < 128 ? 0 : 6)) + 8);
    if (forger->is_wild && below(forger, 2)) return below(forger, TOKENS - 2);
    if (field == CLASS) return below(forger, 4) ? 0 : below(forger, TOKENS - 2);
    if (field == TIME || field == PAD) return below(forger, context / 128 == 3 ? 1 : 24);
    return below(forger, 64);
}

static void put_table(Forger *forger, Field field, uint32_t context)
{
    const uint32_t low = lowest_token(forger, field, context);
    const bool is_flat = below(forger, 500) == 0, is_fine = below(forger, 50) == 0;
    put(&forger->model, is_flat ? TOKENS - 1 : low, 7);
    put(&forger->model, is_flat ? 0 : low + 2, 7);
    for (Int i = 0, last = 0; i < 3 && !is_flat; i++) {
        Int root = is_fine ? below(forger, 4096) : 1 + below(forger, 4);
        if (field == LINK) root = i == 2 ? 20 + root % 8 : 2 + root % 3;
        const Int order = greatest(length_of(last) - 3, 0);
        const Int coded = (root < last ? 2 * (last - root) - 1 : 2 * (root - last)) + power(order);
        const Int zeros = length_of(coded >> (order + 1));
        put(&forger->model, (uint64_t)power(zeros), zeros + 1);
        put(&forger->model, (uint64_t)coded, zeros + order);
        last = root;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void put_tree(Forger *forger, Field field, uint32_t first, uint32_t count)
{
    const bool splits = count > 2 || (count == 2 && below(forger, 16));
    if (count > 1) put(&forger->model, splits, 1);
    if (!splits) put_table(forger, field, first);
    for (uint32_t half = 0; splits && half < 2; half++)
        put_tree(forger, field, first + half * count / 2, count / 2);
}

static void put_model(Forger *forger)
{
    static const float odd[] = {0, -1, 1e-42f, -1e-20f, 1e20f, -3e38f, INFINITY, NAN};
    put(&forger->model, forger->has_chains, 1);
    put(&forger->model, forger->time_bits, 5);
    for (int i = 0; i < 14 + 17 + 18 + 23 - (forger->has_chains ? 0 : 4 * 7); i++) {
        const uint32_t reach = forger->is_wild ? 8 << below(forger, 13) : 1024;
        put(&forger->model, below(forger, 2 * reach) - reach, 16);
    }
    for (int i = 0; forger->has_chains && i < 25; i++) {
        float constant = (float)(1 + below(forger, 1000)) / (float)(256 << below(forger, 9));
        if (forger->is_wild && below(forger, 16) == 0) constant = odd[below(forger, COUNT(odd))];
        uint32_t bits;
        memcpy(&bits, &constant, sizeof bits);
        put(&forger->model, bits, 32);
    }
    for (Field field = forger->has_chains ? LINK : CLASS; field < FIELDS; field++)
        put_tree(forger, field, 0, CONTEXTS);
    put(&forger->model, 0, wrapped(-(Int)forger->model.bits, 5));
}

/* Gives its number of clusters. */
static uint32_t put_stream(Forger *forger, const Head *head, const Model *model, Draft *entries,
                           Draft *words)
{
    enum { SYMBOLS = LONGEST_STREAM * MOST_SYMBOLS_OF_A_CLUSTER };
    uint16_t noise[SYMBOLS + 2], coded[SYMBOLS + 2];
    for (size_t i = 0; i < COUNT(noise); i++) noise[i] = (uint16_t)random_bits(&forger->random);
    Cluster clusters[LONGEST_STREAM];
    Symbol symbols[SYMBOLS];
    Coder coder = start_coder(model, bits_of((const uint8_t *)noise, sizeof noise)), trial = coder;
    const Int count = read_clusters(head, &trial, clusters, below(forger, LONGEST_STREAM + 1));
    coder.trace = symbols;
    read_clusters(head, &coder, clusters, count);

    uint64_t state = 65536, length = 0;
    while (coder.trace > symbols) {
        const Symbol symbol = *--coder.trace;
        if (state >= (uint64_t)symbol.frequency << (32 - symbol.bits)) {
            coded[length++] = (uint16_t)state;
            state >>= 16;
        }
        state = (state / symbol.frequency << symbol.bits) + state % symbol.frequency + symbol.start;
    }
    put(entries, (uint64_t)count | (length + 2) << 16, 32);
    put(words, state >> 16 | state << 16, 32);
    while (length) put(words, coded[--length], 16);
    return (uint32_t)count;
}

/* Gives its number of clusters, which is at least `wanted`. */
static uint32_t put_chunk(Forger *forger, const Head *head, const Model *model, uint32_t sector,
                          uint32_t wanted, Draft *index, Draft *chunks)
{
    Draft chunk = new_draft(), words = new_draft();
    uint32_t clusters = 0, streams = 0;
    for (; clusters < wanted; streams++)
        clusters += put_stream(forger, head, model, &chunk, &words);
    put_part(&chunk, words);
    put(index, sector, 32);
    put(index, clusters, 32);
    put(index, streams, 32);
    put(index, crc32_z(0, chunk.bytes, chunk.bits / 8), 32);
    put(index, chunk.bits / 8, 64);
    put_part(chunks, chunk);
    return clusters;
}

static void set_field(Draft archive, size_t offset, uint64_t value, size_t bytes)
{
    memcpy(archive.bytes + offset, &value, bytes);
}

/* All before the model is taken from an empty archive. */
static Flat empty_archive(Forger *forger)
{
    Tpc storage;
    const TpcShape shape = {SECTORS, 20 + below(forger, 237), (uint16_t)(1 + below(forger, 1024)),
                            forger->has_chains || below(forger, 2)};
    const tpcgpu_geometry *tpc = forger->is_wild ? make_tpc(&storage, shape) : NULL;
    for (uint32_t row = 5; tpc && row < shape.rows; row += 7)
        storage.length[row] = row % 2 ? 30 : 0.02f;
    Frame frame = blank_frame(tpc, 0);
    const uint32_t charge_bits = below(forger, 2) ? 0 : below(forger, 17);
    const Flat archive = reference_archive(tpc, &frame, SETTINGS({"charge_bits", charge_bits}));
    free_frame(&frame);
    return archive;
}

Flat forged_archive(uint64_t seed, uint32_t clusters)
{
    Forger forger = {{seed}, seed % 2, seed % 8 < 6, .model = new_draft()};
    forger.time_bits = 6 + below(&forger, 19);
    put_model(&forger);

    const Flat empty = empty_archive(&forger);
    Head head = {0};
    ck_assert(!read_head(empty.bytes, empty.length, &head));
    Draft archive = new_draft(), index = new_draft(), chunks = new_draft();
    put_bytes(&archive, empty.bytes, (uint64_t)(head.model - empty.bytes));
    free(empty.bytes);
    head.model = forger.model.bytes;
    head.model_bytes = (Int)forger.model.bits / 8;
    Model *model = allocate_zeroed(1, sizeof *model);
    ck_assert(read_model(&head, model));

    uint32_t total = 0;
    for (uint32_t sector = 0; sector < SECTORS; sector++)
        total += put_chunk(&forger, &head, model, sector, clusters / SECTORS, &index, &chunks);
    free(model);
    put_part(&archive, forger.model);
    put_part(&archive, index);
    set_field(archive, 12, archive.bits / 8 + 4, 4);
    set_field(archive, 32, total, 4);
    set_field(archive, 48, (uint64_t)head.model_bytes, 4);
    set_field(archive, 52, SECTORS, 2);
    put(&archive, crc32_z(0, archive.bytes, archive.bits / 8), 32);
    put_part(&archive, chunks);
    return (Flat){archive.bytes, archive.bits / 8};
}
