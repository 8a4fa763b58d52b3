#include "clusterizer/oracle.h"

#include <math.h>

typedef struct Settings {
    int peak_cut, total_cut, single_time_cut, single_pad_cut, inner_threshold, min_split;
    int dip_abs, dip_rel, noisy_per_1000, noisy_run, noisy_saturation, noisy_first_only;
    int noisy_all_pads, fragment_length, last_time_bin;
    float time_shift;
} Settings;

typedef struct NumberedDigit {
    tpcgpu_digit digit;
    uint64_t index;
} NumberedDigit;

/* Whether a cell is a peak. That holds for one fragment, since the next may have more
 * noisy pads. */
typedef struct Verdict {
    uint32_t fragment : 31, is_peak : 1;
} Verdict;

/* One row of one sector, from its first to its last digit. */
typedef struct Image {
    const Settings *set;
    const NumberedDigit *first, *last; /* by time, and then pad */
    int pads, begin, end;
    int *cells; /* Q + 1, or 0 without a digit */
    bool noisy[TPCGPU_MAX_PADS];
    uint32_t fragment; /* from 1 */
    Verdict *verdicts;
    uint64_t *digits;    /* each cell's index in the input */
    const Lists *labels; /* or NULL */
    Lists *found;
} Image;

static double setting(const tpcgpu_clusterizer *configured, const char *name)
{
    double value;
    ASSERT_OK(tpcgpu_clusterizer_get(configured, name, &value));
    return value;
}

static Settings read_settings(const tpcgpu_clusterizer *from)
{
#define READ(name) .name = (int)setting(from, #name)
    return (Settings){READ(peak_cut),         READ(total_cut),
                      READ(single_time_cut),  READ(single_pad_cut),
                      READ(inner_threshold),  READ(min_split),
                      READ(dip_abs),          READ(dip_rel),
                      READ(noisy_per_1000),   READ(noisy_run),
                      READ(noisy_saturation), READ(noisy_first_only),
                      READ(noisy_all_pads),   READ(fragment_length),
                      READ(last_time_bin),    .time_shift = (float)setting(from, "time_shift")};
}

static int sign(int x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }
static bool is_outer(int dp, int dt) { return abs(dp) == 2 || abs(dt) == 2; }

static inline bool has_digit(const Image *im, int p, int t)
{
    return p >= 0 && p < im->pads && t >= im->begin && t < im->end &&
           im->cells[(t - im->begin) * im->pads + p];
}

static inline int charge(const Image *im, int p, int t)
{
    return has_digit(im, p, t) ? im->cells[(t - im->begin) * im->pads + p] - 1 : 0;
}

static bool is_candidate(const Image *im, int p, int t)
{
    const int q = charge(im, p, t);
    if (q <= 16 * im->set->peak_cut || im->noisy[p]) return false;
    return q >= charge(im, p - 1, t - 1) && q >= charge(im, p - 1, t) &&
           q >= charge(im, p - 1, t + 1) && q >= charge(im, p, t - 1) && q > charge(im, p, t + 1) &&
           q > charge(im, p + 1, t - 1) && q > charge(im, p + 1, t) && q > charge(im, p + 1, t + 1);
}

static bool is_dip(const Image *im, int q, int p, int t)
{
    const int depth = q - charge(im, p, t);
    return depth > 16 * im->set->dip_abs && (float)depth / (float)q > (float)im->set->dip_rel / 255;
}

static bool survives(const Image *im, int p, int t)
{
    if (!is_candidate(im, p, t)) return false;
    const int q = charge(im, p, t);
    for (int dp = -2; dp <= 2; dp++)
        for (int dt = -3; dt <= 3; dt++)
            if (charge(im, p + dp, t + dt) > q && is_candidate(im, p + dp, t + dt) &&
                !is_dip(im, q, p + sign(dp), t + sign(dt)) &&
                !(abs(dt) == 3 && is_dip(im, q, p + sign(dp), t + 2 * sign(dt))))
                return false;
    return true;
}

static bool is_peak(const Image *im, int p, int t)
{
    if (!has_digit(im, p, t)) return false;
    Verdict *verdict = &im->verdicts[(t - im->begin) * im->pads + p];
    if (verdict->fragment != im->fragment) *verdict = (Verdict){im->fragment, survives(im, p, t)};
    return verdict->is_peak;
}

static bool is_open(const Image *im, int p, int t)
{
    return charge(im, p, t) > 16 * im->set->inner_threshold && !im->noisy[p];
}

typedef struct Share {
    int charge;
    bool near, split;
} Share;

static Share share(const Image *im, int p, int t)
{
    if (!has_digit(im, p, t)) return (Share){0};
    if (is_peak(im, p, t)) return (Share){charge(im, p, t), true, false};
    int inner = 0, outer = 0;
    for (int dp = -2; dp <= 2; dp++)
        for (int dt = -2; dt <= 2; dt++) {
            if (!is_peak(im, p + dp, t + dt)) continue;
            if (!is_outer(dp, dt)) inner++;
            else outer += is_open(im, p + dp - sign(dp), t + dt - sign(dt));
        }
    const int k = inner ? inner : outer ? outer : 1;
    return (Share){charge(im, p, t) / k, inner > 0, k > 1};
}

static uint32_t packed(float x, int unit) { return (uint32_t)floor(unit * (double)x + 0.5); }

static bool make_cluster(const Image *im, int p, int t, tpcgpu_cluster *cluster)
{
    const Settings *set = im->set;
    int a = 0, bp = 0, bt = 0, cp = 0, ct = 0, np = 0, nt = 0;
    for (int dp = -2; dp <= 2; dp++)
        for (int dt = -2; dt <= 2; dt++) {
            const Share s = share(im, p + dp, t + dt);
            if (is_outer(dp, dt) &&
                (s.near || !has_digit(im, p + dp, t + dt) ||
                 share(im, p + sign(dp), t + sign(dt)).charge <= 16 * set->inner_threshold))
                continue;
            a += s.charge;
            bp += s.charge * dp;
            bt += s.charge * dt;
            cp += s.charge * dp * dp;
            ct += s.charge * dt * dt;
            np += s.split && dp;
            nt += s.split && dt;
        }
    const int q = charge(im, p, t);
    const float mp = (float)bp / (float)a, mt = (float)bt / (float)a, time = (float)t + mt;
    float pad = (float)p + mp;
    if (p <= 1) pad = fminf(pad, (float)p);
    if (p >= im->pads - 2) pad = fmaxf(pad, (float)p);
    if ((a + 8) / 16 <= set->total_cut || time < set->time_shift ||
        (ct == 0 && q <= 16 * set->single_time_cut) || (cp == 0 && q <= 16 * set->single_pad_cut))
        return false;
    const uint32_t flags = (np >= set->min_split) + 2u * (nt >= set->min_split) +
                           4u * (p <= 1 || p >= im->pads - 2) + 8u * (cp == 0 || ct == 0);
    *cluster =
        (tpcgpu_cluster){.time_flags = packed(time - set->time_shift, 64) | flags << 24,
                         .pad = (uint16_t)packed(pad, 64),
                         .sigma_time = (uint8_t)packed(sqrtf((float)ct / (float)a - mt * mt), 32),
                         .sigma_pad = (uint8_t)packed(sqrtf((float)cp / (float)a - mp * mp), 32),
                         .q_max = (uint16_t)(q / 16),
                         .q_tot = (uint16_t)((a + 8) / 16)};
    return true;
}

/* O2's order of the cells, by pad and then time. */
static const int VISITS[5][5] = {{10, 9, 12, 13, 14},
                                 {11, 1, 2, 3, 15},
                                 {16, 4, 0, 5, 17},
                                 {20, 6, 7, 8, 24},
                                 {19, 18, 21, 22, 23}};

static bool gives_labels(const Image *im, int p, int t, int dp, int dt)
{
    return share(im, p + dp, t + dt).charge > 0 &&
           (!is_outer(dp, dt) ||
            share(im, p + sign(dp), t + sign(dt)).charge > 16 * im->set->inner_threshold);
}

typedef struct Occurrence {
    uint64_t particle, position;
} Occurrence;

static int compare_occurrences(const void *left, const void *right)
{
    const Occurrence *a = left, *b = right;
    if (a->particle != b->particle) return a->particle < b->particle ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static void add_first_occurrences(Lists *to, const uint64_t *labels, uint64_t count)
{
    Occurrence *sorted = allocate_zeroed(count, sizeof *sorted);
    bool *repeats = allocate_zeroed(count, sizeof *repeats);
    for (uint64_t i = 0; i < count; i++) sorted[i] = (Occurrence){labels[i] << 6, i};
    qsort(sorted, count, sizeof *sorted, compare_occurrences);
    for (uint64_t i = 1; i < count; i++)
        repeats[sorted[i].position] = sorted[i].particle == sorted[i - 1].particle;
    for (uint64_t i = 0; i < count; i++)
        if (!repeats[i]) add_label(to, labels[i]);
    free(sorted);
    free(repeats);
}

static void label_cluster(const Image *im, int p, int t)
{
    Lists all = new_lists();
    for (int visit = 0; visit < 25; visit++)
        for (int dp = -2; dp <= 2; dp++)
            for (int dt = -2; dt <= 2; dt++)
                if (VISITS[dp + 2][dt + 2] == visit && gives_labels(im, p, t, dp, dt))
                    add_list(&all, im->labels,
                             im->digits[(t + dt - im->begin) * im->pads + p + dp]);
    add_first_occurrences(im->found, all.labels, all.label_count);
    end_list(im->found);
    free_lists(&all);
}

static bool is_noisy(const Image *im, int p, int begin, int end)
{
    const Settings *set = im->set;
    int bins = 0, run = 0, longest = 0, highest = 0;
    for (int t = begin > im->begin ? begin : im->begin; t < end && t < im->end; t++) {
        const int q = charge(im, p, t);
        bins += q > 0;
        run = q > 0 ? run + 1 : 0;
        if (run > longest) longest = run;
        if (q > highest) highest = q;
    }
    const int64_t limit = (int64_t)set->noisy_per_1000 * (end - begin) / 1000;
    return ((limit > 0 && bins >= limit) || (set->noisy_run > 0 && longest >= set->noisy_run)) &&
           (set->noisy_saturation == 0 || highest < 16 * set->noisy_saturation);
}

static bool o2_never_tests(int row, int pad)
{
    static const uint8_t ROWS[] = {2,   3,   5,   7,   13,  14,  16,  17,  19,  22,  27,  29,
                                   30,  32,  39,  40,  41,  43,  45,  48,  50,  53,  58,  60,
                                   61,  63,  65,  67,  75,  76,  77,  79,  81,  88,  89,  90,
                                   92,  94,  97,  102, 104, 105, 108, 113, 119, 120, 122, 124,
                                   127, 132, 133, 135, 138, 143, 144, 146, 151};
    return (pad < 8 && memchr(ROWS, row, sizeof ROWS)) || (row == 151 && pad >= 136);
}

/* `alice_row` is -1 if every pad is tested. */
static uint32_t find_in_image(Image *im, int alice_row, tpcgpu_cluster *clusters)
{
    const Settings *set = im->set;
    const int length = set->fragment_length, last = set->last_time_bin;
    const int bins = last < 0    ? INT32_MAX
                     : last == 0 ? (length > 601 ? length : 601)
                                 : (last > length ? last : length) + 1;
    const NumberedDigit *next = im->first;
    uint32_t count = 0;
    for (int start = 0, end = 0; end < im->end; start += length - 16) {
        const int begin = end;
        im->fragment++;
        end = start + length >= bins ? bins : start + length - 8;
        for (int p = 0; p < im->pads && end > im->begin && (start == 0 || !set->noisy_first_only);
             p++)
            if (alice_row < 0 || !o2_never_tests(alice_row, p))
                im->noisy[p] |= is_noisy(im, p, begin, end);
        for (; next <= im->last && (int)next->digit.time < end; next++) {
            const int p = next->digit.pad, t = (int)next->digit.time;
            if (!is_peak(im, p, t) || !make_cluster(im, p, t, clusters + count)) continue;
            count++;
            if (im->labels) label_cluster(im, p, t);
        }
    }
    return count;
}

static int quantised(float adc, float requested_gain)
{
    const float scaled = fminf(fmaxf(requested_gain, 0), 2) * 65534;
    const float gain = (float)floor(scaled / 2.0 + 0.5) / 32767, corrected = adc * gain;
    return (int)fmin(16383, floor(16.0 * corrected));
}

static int compare_cells(const void *left, const void *right)
{
    const tpcgpu_digit *a = left, *b = right;
    if (a->sector != b->sector) return a->sector - b->sector;
    if (a->row != b->row) return a->row - b->row;
    return a->time != b->time ? (int)a->time - (int)b->time : a->pad - b->pad;
}

OracleResult oracle_labelled_clusters(const tpcgpu_clusterizer *configured,
                                      const tpcgpu_geometry *geometry, const float *gain,
                                      const tpcgpu_digit *digits, uint64_t count,
                                      const Lists *labels, Lists *found)
{
    const Settings set = read_settings(configured);
    size_t first_pad[TPCGPU_MAX_ROWS + 1] = {0};
    for (uint32_t row = 0; row < geometry->rows; row++)
        first_pad[row + 1] = first_pad[row] + geometry->pads_per_row[row];
    const bool is_alice =
        geometry->sectors == 36 && geometry->rows == 152 && first_pad[152] == 14560;

    NumberedDigit *by_row = allocate_zeroed(count, sizeof *by_row);
    for (uint64_t i = 0; i < count; i++) by_row[i] = (NumberedDigit){digits[i], i};
    qsort(by_row, count, sizeof *by_row, compare_cells);
    OracleResult result = {
        allocate_zeroed(count, sizeof(tpcgpu_cluster)),
        allocate_zeroed((size_t)geometry->sectors * geometry->rows, sizeof(uint32_t)), 0};
    for (const NumberedDigit *first = by_row, *end = by_row; first < by_row + count; first = end) {
        const uint32_t sector = first->digit.sector, row = first->digit.row;
        while (end < by_row + count && end->digit.sector == sector && end->digit.row == row) end++;
        Image im = {.set = &set,
                    .first = first,
                    .last = end - 1,
                    .pads = geometry->pads_per_row[row],
                    .begin = (int)first->digit.time,
                    .end = (int)end[-1].digit.time + 1,
                    .labels = labels,
                    .found = found};
        const size_t cells = (size_t)(im.end - im.begin) * (size_t)im.pads;
        im.cells = allocate_zeroed(cells, sizeof *im.cells);
        im.verdicts = allocate_zeroed(cells, sizeof *im.verdicts);
        im.digits = allocate_zeroed(cells, sizeof *im.digits);
        const size_t row_gain = sector * first_pad[geometry->rows] + first_pad[row];
        for (const NumberedDigit *d = first; d < end; d++) {
            const int cell = ((int)d->digit.time - im.begin) * im.pads + d->digit.pad;
            im.cells[cell] =
                1 + quantised(d->digit.charge, gain ? gain[row_gain + d->digit.pad] : 1);
            im.digits[cell] = d->index;
        }
        const uint32_t clusters = find_in_image(
            &im, is_alice && !set.noisy_all_pads ? (int)row : -1, result.clusters + result.count);
        result.counts[sector * geometry->rows + row] = clusters;
        result.count += clusters;
        free(im.cells);
        free(im.verdicts);
        free(im.digits);
    }
    free(by_row);
    return result;
}

OracleResult oracle_clusters(const tpcgpu_clusterizer *configured, const tpcgpu_geometry *geometry,
                             const float *gain, const tpcgpu_digit *digits, uint64_t count)
{
    return oracle_labelled_clusters(configured, geometry, gain, digits, count, NULL, NULL);
}
