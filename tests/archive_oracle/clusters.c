#include "archive_oracle/clusters.h"

#include <stdlib.h>

typedef struct Stream {
    const Head *head;
    const Model *model;
    Int kept_bits, pad_shift;
    Coder *coder;

    /* What the steps remember. */
    Int place, density, heads, chain_length, last_row, outlook, mean[4];
    bool falls, was_split;
    Filter filter;

    /* The cluster at hand. */
    Cluster cluster;
    bool follows, split, edge, single, whole_pad, whole_time, more_flags;
    Int class, F[FEATURES];
} Stream;

static Int group(const Stream *s, Int row) { return 64 * row / s->head->rows; }
static Int off(Int coordinate) { return llabs((coordinate + 32) % 64 - 32); }

static Int margin(const Stream *s, Int p)
{
    return least(p, 64 * (s->head->pads[s->cluster.row] - 1) - p);
}

static Int predict(const Stream *s, int target)
{
    Int sum = 0;
    for (int i = 0; i < target; i++) sum += s->model->weight[target][i] * s->F[i];
    return (int32_t)(uint32_t)sum >> 12;
}

static Int cleared(const Stream *s, Number number)
{
    return least(length_of(number.leading >> s->kept_bits), number.count);
}

static Number read_number(Stream *s, Field field, Int context, Int kept, Int most)
{
    return number_of(read_token(s->coder, field, context), kept, most);
}

/* False if the detector has no such row. */
static bool enter_row(Stream *s, Int row)
{
    if (row < 0 || row >= s->head->rows) return false;
    const float *length = s->head->pad_length_cm;
    s->cluster.row = row;
    s->F[5] = 4 * group(s, row) - 128;
    if (s->head->pad_runs) s->F[6] = limited(log_of(length[row]) - log_of(length[0]), -1024, 1024);
    return true;
}

static Int link_context(const Stream *s)
{
    if (s->chain_length < 2) return group(s, s->last_row);
    if (s->last_row == (s->falls ? 0 : s->head->rows - 1)) return 128;
    return 256 + 4 * s->outlook + level(length_of(s->chain_length), 2, 0, 4);
}

static bool read_link(Stream *s)
{
    Int step = 0;
    if (s->model->has_chains)
        step = signed_of(read_token(s->coder, LINK, link_context(s))) * (s->falls ? -1 : 1);
    s->falls = step < 0;
    s->follows = step != 0;
    if (!s->follows) return enter_row(s, s->place >> s->model->time_bits);
    if (!enter_row(s, s->last_row + step)) return false;

    Filter *filter = &s->filter;
    filter_move(filter, s->cluster.row);
    filter_expect(filter, &s->cluster);
    s->F[7] = 256;
    for (int i = 0; i < 4; i++) s->F[8 + i] = s->mean[i] >> 4;
    s->F[12] = log_of(1 + filter->pad_slope * filter->pad_slope);
    s->F[13] = log_of(1 + filter->time_slope * filter->time_slope);
    return true;
}

static void read_class(Stream *s)
{
    Int context = group(s, s->cluster.row);
    if (s->follows)
        context = 256 + 16 * level(margin(s, s->filter.expected_pad), 64, 5, 4) +
                  (s->was_split ? 8 : 0) + level(s->F[10], -128, 5, 8);
    s->class = read_token(s->coder, CLASS, context);
    s->split = (s->class & 3) != 0;
    s->edge = s->class >> 2 & 1;
    s->single = s->class >> 3 & 1;
    s->whole_pad = s->class >> 4 & 1;
    s->whole_time = s->class >> 5 & 1;
    s->more_flags = s->class >> 6;
    s->F[0] = 256;
    for (int bit = 0; bit < 4; bit++) s->F[1 + bit] = 256 * (s->class >> bit & 1);
}

static void read_total_charge(Stream *s)
{
    const Int kind = 256 * s->follows + 128 * s->single + 64 * s->split;
    const Number q_tot = read_number(s, Q_TOT, kind + level(predict(s, 14), -768, 5, 64), 4, 16);
    const Int zeros = cleared(s, q_tot), stored = q_tot.count - zeros;
    const Int value = read_plain(s->coder, stored + (s->more_flags ? 4 : 0));
    s->cluster.q_tot = q_tot.leading + (wrapped(value, stored) << zeros);
    s->cluster.flags = s->class % 16 + 16 * (value >> stored);
    s->F[14] = log_of((float)(s->cluster.q_tot + 1)) - 1536;
    if (s->follows) filter_expect(&s->filter, &s->cluster);
}

/* A coordinate of a cluster that follows, before it wraps. */
static Int read_residual(Stream *s, Field field, bool whole, Int expected, float variance)
{
    const Int shift = whole ? 6 : 0;
    const Int context = (whole ? 384 : 256) + 2 * level(log_of(variance), 1280, 6, 64) + s->split;
    const Number number =
        read_number(s, field, context, field == TIME ? 3 : 4, field == TIME ? 32 : 16);
    const Int value = number.leading + read_plain(s->coder, number.count);
    return (((expected + (whole ? 32 : 0)) >> shift) + signed_of(value)) * power(shift);
}

static void read_following_place(Stream *s)
{
    Filter *f = &s->filter;
    s->cluster.time =
        wrapped(read_residual(s, TIME, s->whole_time, f->expected_time, f->time_variance), 24);
    filter_see_time(f, s->cluster.time);
    s->cluster.pad =
        wrapped(read_residual(s, PAD, s->whole_pad, f->expected_pad, f->pad_variance), 16);
}

static bool read_time_of_head(Stream *s)
{
    const Int shift = s->whole_time ? 6 : 0;
    const Int context = (s->whole_time ? 128 : 0) + 2 * level(s->density, 512, 6, 64) + s->split;
    const Number number = read_number(s, TIME, context, 3, 32);
    const Int value = number.leading + read_plain(s->coder, number.count);
    const Int new_place = wrapped(((s->place >> shift) + value) << shift, 32);
    const Int gap = wrapped(new_place - s->place, 32) >> 1;
    s->density += (log_of((float)gap + 4) - s->density) >> least(length_of(s->heads >> 1), 4);
    s->heads++;
    s->place = new_place;
    s->cluster.time = wrapped(s->place, s->model->time_bits);
    return enter_row(s, s->place >> s->model->time_bits);
}

static void read_pad_of_head(Stream *s)
{
    const Int shift = s->whole_pad ? 6 : 0;
    const Int t = read_token(s->coder, PAD, (s->edge ? 64 : 0) + group(s, s->cluster.row));
    Int pad;
    if (t == 127) pad = read_plain(s->coder, 16 - shift) << shift;
    else pad = (t << s->pad_shift) + (read_plain(s->coder, s->pad_shift - shift) << shift);
    s->cluster.pad = wrapped(pad, 16);
}

static Int width_context(const Stream *s, int target, Int coordinate, bool whole)
{
    if (whole) return s->single;
    return 32 * (level(predict(s, target), -192, 5, 15) + 1) + 4 * least(off(coordinate) >> 2, 7) +
           (s->split ? 3 : level(s->F[14], -256, 8, 3));
}

static void read_widths_and_peak(Stream *s)
{
    Cluster *c = &s->cluster;
    Int *F = s->F;
    F[15] = off(c->pad) * off(c->pad) >> 2;
    F[16] = off(c->time) * off(c->time) >> 2;
    const Number across =
        read_number(s, SIGMA_PAD, width_context(s, 17, c->pad, s->whole_pad), 6, 8);
    F[17] = 16 * least(across.leading, 64) - 320;
    const Number along =
        read_number(s, SIGMA_TIME, width_context(s, 18, c->time, s->whole_time), 6, 8);
    F[18] = 16 * least(along.leading, 64) - 320;
    F[19] = log_of((float)(512 + across.leading * across.leading + F[15])) - 2560;
    F[20] = log_of((float)(512 + along.leading * along.leading + F[16])) - 2560;
    F[21] = F[19] * F[19] >> 8;
    F[22] = F[20] * F[20] >> 8;

    const Int context = 4 * level(predict(s, 23), -1024, 4, 128) + level(F[19] + F[20], -192, 7, 4);
    const Number peak = read_number(s, Q_MAX, context, 4, 16);
    const Int zeros = cleared(s, peak), widths = across.count + along.count;
    const Int value = read_plain(s->coder, widths + peak.count - zeros);
    c->sigma_pad = across.leading + wrapped(value, across.count);
    c->sigma_time = along.leading + wrapped(value >> across.count, along.count);
    c->q_max = peak.leading + (value >> widths << zeros);
}

static void remember_chain(Stream *s)
{
    if (s->follows) {
        const Int onward = (Int)(64 * s->filter.pad_slope) * (s->falls ? -1 : 1);
        s->outlook = 8 * level(margin(s, s->cluster.pad + onward), -64, 6, 4) +
                     level(s->F[12] + s->F[13], 0, 8, 8);
        filter_absorb(&s->filter, &s->cluster);
    } else {
        s->chain_length = 0;
        memset(s->mean, 0, sizeof s->mean);
        filter_start(&s->filter, &s->cluster);
    }
    s->chain_length++;
    s->last_row = s->cluster.row;
    s->was_split = s->split;
    const Int values[] = {256, s->F[14] - s->F[6], s->F[17], s->F[18]};
    for (int i = 0; i < 4; i++)
        s->mean[i] += (16 * values[i] - s->mean[i]) >> (s->chain_length < 3 ? 2 : 3);
}

static bool read_cluster(Stream *s)
{
    s->cluster = (Cluster){0};
    memset(s->F, 0, sizeof s->F);
    if (!read_link(s)) return false;
    read_class(s);
    read_total_charge(s);
    if (s->follows) {
        read_following_place(s);
    } else {
        if (!read_time_of_head(s)) return false;
        read_pad_of_head(s);
    }
    read_widths_and_peak(s);
    if (s->model->has_chains) remember_chain(s);
    return true;
}

static Int limited_charge(const Stream *s, Int charge, Int limit)
{
    return length_of(charge) > s->kept_bits ? least(charge, limit) : charge;
}

Int read_clusters(const Head *head, Coder *coder, Cluster *clusters, Int count)
{
    Int most_pads = 0;
    for (Int row = 0; row < head->rows; row++) most_pads = greatest(most_pads, head->pads[row]);
    Stream s = {.head = head,
                .model = coder->model,
                .kept_bits = head->charge_bits ? head->charge_bits : 16,
                .pad_shift = greatest(length_of(most_pads - 1) - 1, 6),
                .coder = coder,
                .density = 8192,
                .filter = {.head = head, .constants = &coder->model->constants}};
    for (Int i = 0; i < count; i++) {
        if (!read_cluster(&s)) return i;
        clusters[i] = s.cluster;
        clusters[i].q_tot = limited_charge(&s, s.cluster.q_tot, 25599);
        clusters[i].q_max = limited_charge(&s, s.cluster.q_max, 1023);
    }
    return count;
}
