#include "electronics.h"

#include <stdlib.h>
#include <string.h>

#include "collisions.h"

/* A slab's samples have TAPS spare ones on every side of every row, so that a blob needs no
 * clipping. */
enum {
    LINE = PADS_PER_SECTOR + (ROWS + 1) * TAPS,
    SLAB_SAMPLES = (SLAB_BINS + 2 * TAPS) * LINE,
    LABEL_THRESHOLD = ADC_UNIT / 4 /* least charge that a blob must give a sample to label it */
};

static int16_t noise_quantile[QUANTILES];
static float pad_kernel[WIDTHS][PHASES][TAPS], time_kernel[WIDTHS][PHASES][TAPS];

/* A Gaussian cloud integrated over each pad; and folded with the shaper's pulse, sampled at each
 * bin. */
static void init_kernels(void)
{
    enum { PULSE_POINTS = 4 * PHASES, SPAN = (TAPS + 4) * PHASES };
    double pulse[PULSE_POINTS], share[SPAN];
    for (int i = 0; i < PULSE_POINTS; i++) {
        double x = (double)i / PHASES / PEAKING_BINS;
        pulse[i] = square(square(x)) * plain_exp(4 - 4 * x);
    }
    for (int w = 0; w < WIDTHS; w++) {
        double sigma = (w + 0.5) / WIDTH_STEPS;
        int centre = (TIME_LEAD + 5) * PHASES;
        for (int i = 0; i < SPAN; i++)
            share[i] = sim_normal_cdf((i - centre + 0.5) / PHASES / sigma) -
                       sim_normal_cdf((i - centre - 0.5) / PHASES / sigma);
        for (int phase = 0; phase < PHASES; phase++)
            for (int k = 0; k < TAPS; k++) {
                double d = k - PAD_LEAD - (double)phase / PHASES, sum = 0;
                pad_kernel[w][phase][k] =
                    (float)(sim_normal_cdf((d + 0.5) / sigma) - sim_normal_cdf((d - 0.5) / sigma));
                int at = centre + (k - TIME_LEAD) * PHASES - phase;
                for (int i = 0; i < PULSE_POINTS; i++)
                    if (at - i < SPAN) sum += pulse[i] * share[at - i];
                time_kernel[w][phase][k] = (float)sum;
            }
    }
}

void sim_init_electronics(void)
{
    init_kernels();
    for (int q = 0; q < QUANTILES; q++)
        noise_quantile[q] = (int16_t)floor_int(sim_exact_quantile(q) * NOISE_ADC * ADC_UNIT + 0.5);
}

static inline int sample_index(int bin, int row, int pad)
{
    return (bin + TAPS) * LINE + sim_first_pad[row] + (row + 1) * TAPS + pad;
}

static void add_share(Slab *slab, int sample, uint64_t label, int32_t charge)
{
    for (uint32_t i = slab->first_share[sample]; i; i = slab->shares.at[i - 1].next)
        if (slab->shares.at[i - 1].label == label) {
            slab->shares.at[i - 1].charge += charge;
            return;
        }
    Share share = {label, charge, slab->first_share[sample]};
    PUSH(slab->shares, share);
    slab->first_share[sample] = (uint32_t)slab->shares.size;
}

static void add_blob(Slab *slab, int start_bin, const Blob *b)
{
    const float *across = pad_kernel[b->pad_width][b->pad % PHASES],
                *pulse = time_kernel[b->time_width][b->time % PHASES];
    int corner = sample_index(first_bin(b) - start_bin, b->row, b->pad / PHASES - 1 - PAD_LEAD);
    for (int i = 0; i < TAPS; i++) {
        float height = b->charge * pulse[i];
        int32_t part[TAPS], *line = slab->samples + corner + i * LINE;
        for (int k = 0; k < TAPS; k++) part[k] = (int32_t)(height * across[k]);
        for (int k = 0; k < TAPS; k++) line[k] += part[k];
        if (slab->first_share)
            for (int k = 0; k < TAPS; k++)
                if (part[k] >= LABEL_THRESHOLD)
                    add_share(slab, corner + i * LINE + k, make_label(b->collision, b->track),
                              part[k]);
    }
}

/* Appends a sample's labels, largest share first. */
static void add_labels(Slab *slab, int sample)
{
    slab->sorted.size = 0;
    for (uint32_t i = slab->first_share[sample]; i; i = slab->shares.at[i - 1].next) {
        Share s = slab->shares.at[i - 1], *at = ROOM(slab->sorted, 1);
        for (; at > slab->sorted.at &&
               (at[-1].charge != s.charge ? at[-1].charge < s.charge : at[-1].label > s.label);
             at--)
            at[0] = at[-1];
        *at = s;
        slab->sorted.size++;
    }
    for (size_t i = 0; i < slab->sorted.size; i++) PUSH(slab->labels, slab->sorted.at[i].label);
    PUSH(slab->label_ends, (uint32_t)slab->labels.size);
}

/* Adds noise to one time bin of a sector and keeps what passes zero suppression. */
static void read_out(Slab *slab, const TpcSimulation *o, int sector, int start_bin, int bin)
{
    uint32_t time = (uint32_t)(start_bin + bin);
    uint8_t kept[256] = {0};
    Random r = stream(o->seed, STREAM_NOISE, (uint64_t)time * SECTORS + (uint64_t)sector);
    for (int row = 0; row < ROWS; row++) {
        int first = sample_index(bin, row, 0), pads = SIM_PADS[row], n = 0;
        int32_t *line = slab->samples + first;
        for (int pad = 0; pad < pads; pad += 4) { /* may run into the spare samples */
            uint64_t bits = next_bits(&r);
            line[pad] += noise_quantile[bits % QUANTILES];
            line[pad + 1] += noise_quantile[(bits >> 16) % QUANTILES];
            line[pad + 2] += noise_quantile[(bits >> 32) % QUANTILES];
            line[pad + 3] += noise_quantile[(bits >> 48) % QUANTILES];
        }
        for (int pad = 0; pad < pads; pad++) {
            kept[n] = (uint8_t)pad;
            n += line[pad] >= THRESHOLD_QUARTERS * (ADC_UNIT / 4);
        }
        tpcgpu_digit *digits = ROOM(slab->digits, (size_t)pads);
        slab->digits.size += (size_t)n;
        for (int i = 0; i < n; i++) {
            uint32_t pad = kept[i], quarters = (uint32_t)line[pad] / (ADC_UNIT / 4);
            if (quarters > SATURATION_QUARTERS) quarters = SATURATION_QUARTERS;
            digits[i] = (tpcgpu_digit){time, (float)quarters * 0.25f, (uint8_t)sector, (uint8_t)row,
                                       (uint16_t)pad};
            slab->checksum += mix((uint64_t)time << 40 | (uint64_t)sector << 32 |
                                  (uint64_t)row << 24 | pad << 16 | quarters);
            if (slab->first_share) add_labels(slab, first + (int)pad);
        }
    }
}

Slab sim_create_slab(bool labels)
{
    return (Slab){.samples = must_allocate(SLAB_SAMPLES, sizeof(int32_t)),
                  .first_share = labels ? must_allocate(SLAB_SAMPLES, sizeof(uint32_t)) : NULL};
}

void sim_destroy_slab(Slab *slab)
{
    void *arrays[] = {slab->samples,   slab->first_share,   slab->shares.at, slab->sorted.at,
                      slab->digits.at, slab->label_ends.at, slab->labels.at};
    for (size_t i = 0; i < COUNT(arrays); i++) free(arrays[i]);
}

void sim_digitise_slab(Slab *slab, const TpcSimulation *o, int sector, int start_bin,
                       const Blob *blobs, size_t blob_count)
{
    slab->digits.size = slab->label_ends.size = slab->labels.size = slab->shares.size =
        slab->checksum = 0;
    memset(slab->samples, 0, SLAB_SAMPLES * sizeof(int32_t));
    if (slab->first_share) memset(slab->first_share, 0, SLAB_SAMPLES * sizeof(uint32_t));
    for (size_t i = 0; i < blob_count; i++) add_blob(slab, start_bin, &blobs[i]);
    for (int bin = 0; bin < SLAB_BINS && start_bin + bin < o->time_bins; bin++)
        read_out(slab, o, sector, start_bin, bin);
}
