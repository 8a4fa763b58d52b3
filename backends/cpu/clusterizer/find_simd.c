/* Slides a tile (see common/clusterizer/peaks.h) along a row, one slab at a time. Candidates are
 * found in 16-bit lanes across the pads, and clusters are built with one in each 32-bit lane. */
#include "cpu/clusterizer/row.h"

enum { CELL_LANES = 2 * LANES, WORD_CELLS = 64, CONTESTS = 512 };
typedef int16_t vcell __attribute__((vector_size(2 * CELL_LANES)));

/* Loading a lane is cheaper than extracting it from a vector, which a compiler would do. */
#define KEEP_IN_MEMORY(array) __asm__("" : "+m"(array))

/* A range of a tile's lines, or of its positions. */
typedef struct Range {
    int32_t begin, end;
} Range;

typedef struct Tile {
    const RowTask *task;
    FinderRules rules;
    TileView view;
    uint16_t *cells;
    uint8_t *claims;
    uint32_t *candidates;
    int32_t *positions; /* of the candidates, and later of the peaks; ascending */
    int32_t first_time; /* of line 0 */
    Range used;         /* every other line is empty; begin >= end if all are */
    int32_t share_table[SHARE_TABLE_SIZE];
    Rival rivals[RIVALS];

    tpcgpu_cluster *clusters;
    Footprint *footprints; /* or NULL */
    uint32_t count, capacity;
} Tile;

static const Range NO_LINES = {TILE_LINES, 0};

static inline int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }

static inline Range positions_of(const Tile *tile, Range lines, int32_t margin)
{
    return (Range){TILE_GUARD + (lines.begin - margin) * tile->view.pitch,
                   TILE_GUARD + (lines.end + margin) * tile->view.pitch};
}

static inline bool contains(Range range, int32_t x) { return (x >= range.begin) & (x < range.end); }

/* ---- Candidates ---- */

static inline vcell load_cells(const uint16_t *cells)
{
    vcell values;
    memcpy(&values, cells, sizeof values);
    return values;
}

/* What generic vectors cannot say: the larger of two lanes, and a comparison as a bit per lane. */
#if LANES == 16
static inline vcell larger(vcell a, vcell b)
{
    return (vcell)_mm512_max_epi16((__m512i)a, (__m512i)b);
}
static inline uint64_t bits_where_above(vcell a, vcell b)
{
    return _mm512_cmpgt_epi16_mask((__m512i)a, (__m512i)b);
}
#elif LANES == 8
static inline vcell larger(vcell a, vcell b)
{
    return (vcell)_mm256_max_epi16((__m256i)a, (__m256i)b);
}
static inline uint64_t bits_where_above(vcell a, vcell b)
{
    const __m256i above = (__m256i)(a > b);
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(above), _mm256_extracti128_si256(above, 1)));
}
#else
static inline vcell larger(vcell a, vcell b) { return (a & (a > b)) | (b & (a <= b)); }
static inline uint64_t bits_where_above(vcell a, vcell b)
{
    typedef uint8_t vbyte __attribute__((vector_size(CELL_LANES)));
    const uint64_t bytes = (uint64_t) __builtin_convertvector(a > b, vbyte);
    return (bytes & UINT64_C(0x8040201008040201)) * UINT64_C(0x0101010101010101) >> 56;
}
#endif

static inline uint64_t candidate_bits(const uint16_t *cells, int32_t pitch, vcell threshold)
{
    vcell to_exceed = threshold, to_match = threshold;
    UNROLL
    for (int i = 0; i < 9; i++) {
        const int dp = i % 3 - 1, dt = i / 3 - 1;
        const vcell neighbour = load_cells(cells + (dt * pitch + dp));
        if (wins_ties(dp, dt)) to_exceed = larger(to_exceed, neighbour);
        else if (i != 4) to_match = larger(to_match, neighbour);
    }
    return bits_where_above(load_cells(cells), larger(to_exceed, to_match - 1));
}

static uint64_t without_noisy_pads(const Tile *tile, uint64_t bits, int32_t first)
{
    for (uint64_t rest = bits; rest; rest &= rest - 1)
        if (is_on_noisy_pad(&tile->view, first + __builtin_ctzll(rest))) bits ^= rest & -rest;
    return bits;
}

/* Fills the bitmap for a range of positions, and a few more at its end. */
static void mark_candidates(Tile *tile, Range range)
{
    const vcell threshold = (vcell){0} + (int16_t)tile->rules.peak_value;
    const uint16_t *const cells = tile->cells;
    const int32_t pitch = tile->view.pitch;
    for (int32_t first = range.begin / WORD_CELLS * WORD_CELLS; first < range.end;
         first += WORD_CELLS) {
        uint64_t bits = 0;
        UNROLL
        for (int lane = 0; lane < WORD_CELLS; lane += CELL_LANES)
            bits |= candidate_bits(cells + first + lane, pitch, threshold) << lane;
        if (tile->view.noisy_from) bits = without_noisy_pads(tile, bits, first);
        memcpy(tile->candidates + first / 32, &bits, sizeof bits);
    }
}

static int32_t list_candidates(Tile *tile, Range range)
{
    int32_t *next = tile->positions;
    for (int32_t first = range.begin / WORD_CELLS * WORD_CELLS; first < range.end;
         first += WORD_CELLS) {
        uint64_t bits;
        memcpy(&bits, tile->candidates + first / 32, sizeof bits);
        if (first < range.begin) bits &= UINT64_MAX << (range.begin - first);
        if (first + WORD_CELLS > range.end) bits &= ~(UINT64_MAX << (range.end - first));
        /* Without a branch on their number, while there are few. */
        int32_t *const end = next + __builtin_popcountll(bits);
        do {
            UNROLL
            for (int k = 0; k < 3; k++, bits &= bits - 1)
                *next++ = first + __builtin_ctzll(bits | UINT64_C(1) << 63);
        } while (bits);
        next = end;
    }
    return (int32_t)(next - tile->positions);
}

/* ---- Peaks ---- */

static inline void add_claims(uint8_t *centre, int32_t pitch, Claims claims)
{
    UNROLL
    for (int line = 0; line < 5; line++) {
        uint8_t *first = centre + ((line - 2) * pitch - 2);
        uint64_t bytes;
        memcpy(&bytes, first, sizeof bytes);
        bytes += claims.line[line];
        memcpy(first, &bytes, sizeof bytes);
    }
}

/* Marks the listed candidates that lose, by negating their positions. Contests are fought in
 * rounds, one rival each, because a loop over a candidate's own rivals is never predicted. */
static void strike_out_losers(Tile *tile, int32_t candidates)
{
    const FinderRules rules = tile->rules; /* copies, which the stores below cannot alias */
    const TileView view = tile->view;
    int32_t *const positions = tile->positions;
    for (int32_t first = 0; first < candidates; first += CONTESTS) {
        struct {
            int32_t candidate;
            uint32_t rivals;
        } contests[CONTESTS];
        int32_t count = 0;
        for (int32_t i = first; i < lesser(first + CONTESTS, candidates); i++) {
            contests[count].candidate = i;
            contests[count].rivals = rivals_around(&view, positions[i]);
            count += contests[count].rivals != 0;
        }
        for (int32_t left = 0; count; count = left, left = 0)
            for (int32_t i = 0; i < count; i++) {
                const int32_t candidate = contests[i].candidate, position = positions[candidate];
                uint32_t rivals = contests[i].rivals;
                const bool loses = loses_to_next_rival(&rules, &view, position, &rivals);
                positions[candidate] = position * (1 - 2 * loses);
                contests[left].candidate = candidate;
                contests[left].rivals = rivals;
                left += (rivals != 0) & !loses;
            }
    }
}

/* Keeps the listed positions that are in a range, and returns their number. */
static int32_t keep_within(int32_t *positions, int32_t count, Range range)
{
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t position = positions[kept] = positions[i];
        kept += contains(range, position);
    }
    return kept;
}

static void enter_claims(Tile *tile, int32_t peaks)
{
    const FinderRules rules = tile->rules;
    const TileView view = tile->view;
    const int32_t *const positions = tile->positions;
    uint8_t *const claims = tile->claims;
    for (int32_t i = 0; i < peaks; i++) {
        const int32_t position = positions[i];
        add_claims(claims + position, view.pitch, claims_of(&rules, &view, position));
    }
}

/* ---- Clusters ---- */

static inline void gather_window(const Tile *tile, vint position, Window *window)
{
    UNROLL
    for (int line = 0; line < 5; line++) {
        const ptrdiff_t offset = (line - 2) * tile->view.pitch - 2;
        UNROLL
        for (ptrdiff_t word = 0; word < 3; word++)
            window->cells[line][word] =
                (vuint)v_gather(tile->cells + offset + 2 * word, 2 * position);
        UNROLL
        for (ptrdiff_t word = 0; word < 2; word++)
            window->claims[line][word] =
                (vuint)v_gather(tile->claims + offset + 4 * word, position);
    }
}

/* Not inlined, and with a window of its own, to leave the loop of a run without labels as it is. */
static __attribute__((noinline)) void store_footprints(Tile *tile, vint position, vuint peak,
                                                       uint32_t passes)
{
    if (tile->count + (uint32_t)__builtin_popcount(passes) > tile->capacity) return;
    Window window;
    gather_window(tile, position, &window);
    const vuint cells = footprint_cells(&tile->rules, &window);
    Footprint *next = tile->footprints + tile->count;
    for (int lane = 0; lane < LANES; lane++) {
        *next = (Footprint){peak[lane], cells[lane]};
        next += passes >> lane & 1;
    }
}

static inline void store_clusters(Tile *tile, const ClusterWords *built, uint32_t passes)
{
    tpcgpu_cluster *next = tile->clusters + min_u32(tile->count, tile->capacity);
    tile->count += (uint32_t)__builtin_popcount(passes);
    if (tile->count > tile->capacity) return;
    uint32_t words[3][LANES];
    memcpy(words, built->word, sizeof words);
    KEEP_IN_MEMORY(words);
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        UNROLL
        for (size_t i = 0; i < 3; i++) memcpy((char *)next + 4 * i, &words[i][lane], 4);
        next += passes >> lane & 1;
    }
}

static void build_clusters(Tile *tile, int32_t peaks)
{
    for (int32_t lane = 0; peaks && lane < LANES; lane++)
        tile->positions[peaks + lane] = tile->positions[0];
    const int32_t pitch = tile->view.pitch;
    for (int32_t first = 0; first < peaks; first += LANES) {
        vint position;
        memcpy(&position, tile->positions + first, sizeof position);
        Window window;
        gather_window(tile, position, &window);
        const vint line = line_of(position, 1.0f / (float)pitch);
        const vint pad = position - TILE_GUARD - line * pitch, time = tile->first_time + line;
        const ClusterWords built = build_cluster(&tile->rules, tile->share_table, &window, pad,
                                                 time, tile->task->layout.pads);

        const uint32_t passes =
            v_mask_bits(built.passes_cuts) & ((1u << lesser(LANES, peaks - first)) - 1);
        if (tile->footprints) store_footprints(tile, position, footprint_peak(pad, time), passes);
        store_clusters(tile, &built, passes);
    }
}

/* The clusters whose peaks are in some lines, all of one fragment. */
static void find_in_lines(Tile *tile, Range lines, uint32_t fragment)
{
    tile->view.fragment = fragment;
    tile->view.noisy_from = tile->task->first_noisy <= fragment ? tile->task->noisy_from : NULL;
    mark_candidates(tile, positions_of(tile, lines, HALO_BINS - CANDIDATE_MARGIN));
    const int32_t candidates =
        list_candidates(tile, positions_of(tile, lines, HALO_BINS - PEAK_MARGIN));
    const Range all = positions_of(tile, lines, HALO_BINS);
    memset(tile->claims + all.begin, 0, (size_t)(all.end - all.begin));
    strike_out_losers(tile, candidates);
    const int32_t peaks = keep_within(tile->positions, candidates, all);
    enter_claims(tile, peaks);
    build_clusters(tile, keep_within(tile->positions, peaks, positions_of(tile, lines, 0)));
}

/* ---- The tile's way along the row ---- */

static void scatter(Tile *tile, RecordRange records)
{
    if (records.begin == records.end) return;
    const uint32_t pitch = (uint32_t)tile->view.pitch;
    uint16_t *const slab = tile->cells + TILE_GUARD + (size_t)CARRIED_LINES * pitch;
    /* Segments have slack for whole vectors. */
    for (const uint32_t *first = records.begin; first < records.end; first += LANES) {
        vuint record;
        memcpy(&record, first, sizeof record);
        const vuint offset = (record >> RECORD_BIN_SHIFT) * pitch +
                             (record >> RECORD_PAD_SHIFT & (TPCGPU_MAX_PADS - 1));
        const vint is_record = v_lane_numbers() < (int32_t)(records.end - first);
        uint32_t offsets[LANES], values[LANES];
        /* The other lanes write a 0 into the empty column before the slab. */
        const vuint masked_offset = (offset + 1) & (vuint)is_record,
                    value = record & VALUE_MASK & (vuint)is_record;
        memcpy(offsets, &masked_offset, sizeof offsets);
        memcpy(values, &value, sizeof values);
        KEEP_IN_MEMORY(offsets);
        KEEP_IN_MEMORY(values);
        UNROLL
        for (int lane = 0; lane < LANES; lane++) (slab - 1)[offsets[lane]] = (uint16_t)values[lane];
    }
    tile->used.begin =
        lesser(tile->used.begin, CARRIED_LINES + (int32_t)record_bin(*records.begin));
    tile->used.end = CARRIED_LINES + (int32_t)record_bin(records.end[-1]) + 1;
}

/* Finds what the tile owns, then moves it on by a slab. */
static void finish_slab(Tile *tile)
{
    const int32_t end = lesser(tile->used.end, TILE_LINES - HALO_BINS);
    for (int32_t line = greater(tile->used.begin, HALO_BINS); line < end;) {
        const uint32_t fragment = fragment_of(&tile->rules, (uint32_t)(tile->first_time + line));
        const int32_t until =
            lesser(end, (int32_t)fragment_end(&tile->rules, fragment) - tile->first_time);
        find_in_lines(tile, (Range){line, until}, fragment);
        line = until;
    }

    const Range used = positions_of(tile, tile->used, 0);
    const Range carried = {greater(tile->used.begin, SLAB_BINS) - SLAB_BINS,
                           tile->used.end - SLAB_BINS};
    const int32_t shift = SLAB_BINS * tile->view.pitch,
                  leaves = lesser(used.end, TILE_GUARD + shift);
    if (used.begin < leaves)
        memset(tile->cells + used.begin, 0, (size_t)(leaves - used.begin) * sizeof *tile->cells);
    tile->used = carried.begin < carried.end ? carried : NO_LINES;
    if (carried.begin < carried.end) {
        const Range to = positions_of(tile, carried, 0);
        const size_t bytes = (size_t)(to.end - to.begin) * sizeof *tile->cells;
        memcpy(tile->cells + to.begin, tile->cells + to.begin + shift, bytes);
        memset(tile->cells + to.begin + shift, 0, bytes);
    }
    tile->first_time += SLAB_BINS;
}

uint32_t ISA_NAME(find_clusters)(const RowTask *task, void *tile_memory, tpcgpu_cluster *clusters,
                                 Footprint *footprints, uint32_t capacity)
{
    const uint32_t pitch = row_pitch(task->layout.pads);
    const size_t cells = tile_cells(pitch);
    Tile tile = {.task = task,
                 .rules = *task->rules,
                 .used = NO_LINES,
                 .clusters = clusters,
                 .footprints = footprints,
                 .capacity = capacity};
    /* Whole words of candidates begin before the first line that is asked for. */
    tile.cells = (uint16_t *)memset(tile_memory, 0, cells * sizeof *tile.cells) + TILE_SLACK / 2;
    tile.claims = (uint8_t *)tile_memory + cells * sizeof *tile.cells;
    tile.candidates = (uint32_t *)(tile.claims + cells);
    tile.positions = (int32_t *)(tile.candidates + cells / 32);
    tile.view = (TileView){.cells = tile.cells,
                           .candidates = tile.candidates,
                           .pitch = (int32_t)pitch,
                           .rivals = tile.rivals};
    for (int bit = 0; bit < RIVALS; bit++) tile.rivals[bit] = rival_at(bit, (int)pitch);
    for (uint32_t i = 0; i < SHARE_TABLE_SIZE; i++) tile.share_table[i] = share_table_entry(i);

    for (uint32_t batch = 0; batch < task->batch_count; batch++) {
        if (!row_goes_on(task, batch, task->batch_count, 128)) return 0;
        const int32_t first_time = (int32_t)task->batches[batch].slab * SLAB_BINS - CARRIED_LINES;
        while (tile.used.begin < tile.used.end && tile.first_time < first_time) finish_slab(&tile);
        tile.first_time = first_time;
        prefetch_after(task, batch);
        scatter(&tile, row_records(task, batch));
    }
    while (tile.used.begin < tile.used.end) finish_slab(&tile);
    return tile.count;
}
