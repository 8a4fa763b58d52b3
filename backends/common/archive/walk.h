/* The model: the way from one cluster of a stream to the next, in either direction.
 *
 * A cluster either follows the one before it in a chain, or is a head: the first of a chain, or a
 * lone one. `has_chains` is the model's, and a constant wherever this is inlined.
 */
#ifndef TPCGPU_COMMON_ARCHIVE_WALK_H
#define TPCGPU_COMMON_ARCHIVE_WALK_H

#include "common/archive/contexts.h"
#include "common/clusters/rounding.h"

/* A cluster in lanes, and its place in a stream. */
typedef struct Entry {
    vuint time_flags, pad_widths, charges;
    vint row;
    vmask follows;
} Entry;

MATHS Walk walk_begin(void)
{
    Walk walk;
    __builtin_memset(&walk, 0, sizeof walk);
    walk.density = v_int(32 * 256);
    return walk;
}

MATHS ChainRow chain_row_of(const Model *model, const RowFacts *facts, const Step *step)
{
    ChainRow row;
    row.x = v_load_float(facts->x, step->row);
    row.length = v_load_float(facts->length, step->row);
    row.middle_pad = v_to_float(step->pads - 1) * 32.f;
    row.cm_per_pad = v_load_float(facts->cm_per_pad, step->row);
    row.pads_per_cm = v_load_float(facts->pads_per_cm, step->row);
    row.cm_per_time = v_float(model->cm_per_time);
    row.times_per_cm = v_float(model->times_per_cm);
    return row;
}

MATHS void enter_row(Walk *walk, const Model *model, const RowFacts *facts, Step *step, vint row)
{
    step->row = v_clamp_int(row, 0, model->rows - 1);
    walk->strays |= row ^ step->row;
    const vint packed = (vint)v_load_u32(facts->packed, step->row);
    step->pads = packed & 0x7FF;
    step->row_group = packed >> 11 & 63;
    step->features[FEATURE_ROW] = 4 * step->row_group - 128;
    step->features[FEATURE_PAD_LENGTH] = packed >> 17;
}

/* The link is 0 for a head, or the step in rows: positive along the chain's last step. */
MATHS vint code_link(const Channel *channel, Walk *walk, const Model *model, Step *step,
                     const Entry *entry)
{
    const vint along = (entry->row - walk->row) * (1 - 2 * walk->falls);
    const vint link =
        unzigzag((vuint)code_token(channel, FIELD_LINK, link_context(walk, model),
                                   (vint)zigzag(v_select_int(entry->follows, along, v_int(0)))));
    const vint rows = link * (1 - 2 * walk->falls);
    step->follows = link != 0;
    walk->falls = v_if(rows < 0, 1);
    return walk->row + rows;
}

MATHS vint class_of(const Entry *entry)
{
    const vint flags = (vint)(entry->time_flags >> 24);
    const vmask is_held = (flags & TPCGPU_CLUSTER_EDGE) != 0;
    const vmask has_whole_pad =
        ((entry->pad_widths & 63) == 0) & ((entry->pad_widths >> 24 == 0) | is_held);
    const vmask has_whole_time = ((entry->time_flags & 63) | (entry->pad_widths & 0xFF0000)) == 0;
    return (flags & 15) | v_if(has_whole_pad, CLASS_WHOLE_PAD) |
           v_if(has_whole_time, CLASS_WHOLE_TIME) | v_if(flags > 15, CLASS_MORE_FLAGS);
}

/* A rounded charge that stopped at its limit is stored as the next value of the grid. */
MATHS vuint onto_grid(const Model *model, vuint charge)
{
    const vuint lost = bits_below(v_bit_length((vint)(charge >> model->charge_bits)));
    return (charge + lost) & ~lost;
}

MATHS vuint off_grid(const Model *model, vint charge, int32_t limit)
{
    return (vuint)v_select_int(charge >> model->charge_bits != 0, v_min_int(charge, v_int(limit)),
                               charge);
}

MATHS void code_q_tot(const Channel *channel, const Model *model, Step *step, const Entry *entry,
                      bool has_chains)
{
    const vuint given = onto_grid(model, entry->charges >> 16);
    const vint context = q_tot_context(step, predict(model, step, 0, has_chains));
    const Number q_tot = code_number(channel, FIELD_Q_TOT, context, given, CHARGE_KEPT, 16);
    const vint cleared = cleared_bits(model, q_tot), own = q_tot.plain_bits - cleared;
    const vuint plain = code_plain(channel, PLAIN_Q_TOT, own + v_if(has(step, CLASS_MORE_FLAGS), 4),
                                   (given >> (vuint)cleared & bits_below(own)) |
                                       entry->time_flags >> 28 << (vuint)own);
    step->q_tot = (vint)(q_tot.leading | (plain & bits_below(own)) << (vuint)cleared);
    step->flags = (step->kind & 15) | (vint)(plain >> (vuint)own) << 4;
}

/* A head's time is a gap from the last head's place, which also gives its row. */
MATHS vint code_time(const Channel *channel, Walk *walk, const Model *model, Step *step,
                     const Entry *entry)
{
    const vuint shift = (vuint)v_if(has(step, CLASS_WHOLE_TIME), 6);
    const vuint time = entry->time_flags & 0xFFFFFF;
    const vuint last = walk->head_place >> shift;
    const vint expected = (step->expected.time + (vint)((1u << shift) >> 1)) >> (vint)shift;
    const vuint given =
        v_select_uint(step->follows, zigzag((vint)(time >> shift) - expected),
                      (((vuint)entry->row << model->time_bits | time) >> shift) - last);
    const Number number =
        code_number(channel, FIELD_TIME, time_context(walk, step), given, TIME_KEPT, 32);
    const vuint value = number.leading | code_plain(channel, PLAIN_TIME, number.plain_bits, given);

    const vuint place = (last + value) << shift;
    const vuint followed = ((vuint)expected + (vuint)unzigzag(value)) << shift & 0xFFFFFF;
    step->time =
        (vint)v_select_uint(step->follows, followed, place & ((1u << model->time_bits) - 1));
    remember_head(walk, step, place);
    return v_select_int(step->follows, step->row, (vint)(place >> model->time_bits));
}

/* A head's token is the upper part of its pad, and the last token stands for all that is beyond. */
MATHS void code_pad(const Channel *channel, const Model *model, Step *step, const Entry *entry)
{
    const vint shift = v_if(has(step, CLASS_WHOLE_PAD), 6);
    const vint pad = (vint)(entry->pad_widths & 0xFFFF);
    const vint expected = (step->expected.pad + ((1 << shift) >> 1)) >> shift;
    const vuint residual = zigzag((vint)((vuint)((pad >> shift) - expected) << 16) >> 16);
    const vint token =
        code_token(channel, FIELD_PAD, pad_context(step),
                   v_select_int(step->follows, token_of(residual, RESIDUAL_KEPT),
                                v_min_int(pad >> model->pad_shift, v_int(TOKENS - 1))));
    const Number number = number_of(token, RESIDUAL_KEPT, 16);
    const vmask is_beyond = token == TOKENS - 1;
    const vint head_bits = v_select_int(is_beyond, v_int(16), v_int(model->pad_shift)) - shift;
    const vuint plain =
        code_plain(channel, PLAIN_PAD, v_select_int(step->follows, number.plain_bits, head_bits),
                   v_select_uint(step->follows, residual, (vuint)(pad >> shift)));
    const vuint head =
        (vuint)v_select_int(is_beyond, v_int(0), token << model->pad_shift) | plain << (vuint)shift;
    const vuint followed = (vuint)(expected + unzigzag(number.leading | plain)) << (vuint)shift;
    step->pad = (vint)(v_select_uint(step->follows, followed, head) & 0xFFFF);
}

/* The widths and q_max, whose plain bits come last, together. */
MATHS void code_shape(const Channel *channel, const Model *model, Step *step, const Entry *entry,
                      bool has_chains)
{
    const vuint given_pad = entry->pad_widths >> 24, given_time = entry->pad_widths >> 16 & 255;
    const vuint given_peak = onto_grid(model, entry->charges & 0xFFFF);
    const vint by_pad = width_context(step, predict(model, step, 1, has_chains), step->pad,
                                      has(step, CLASS_WHOLE_PAD));
    const Number across = code_number(channel, FIELD_SIGMA_PAD, by_pad, given_pad, WIDTH_KEPT, 8);
    step->features[FEATURE_SIGMA_PAD] = width_feature(across.leading);
    const vint by_time = width_context(step, predict(model, step, 2, has_chains), step->time,
                                       has(step, CLASS_WHOLE_TIME));
    const Number along = code_number(channel, FIELD_SIGMA_TIME, by_time, given_time, WIDTH_KEPT, 8);
    step->features[FEATURE_SIGMA_TIME] = width_feature(along.leading);
    set_spread_features(step, (vint)across.leading, (vint)along.leading);
    const vint context = q_max_context(step, predict(model, step, 3, has_chains));
    const Number peak = code_number(channel, FIELD_Q_MAX, context, given_peak, CHARGE_KEPT, 16);

    const vint cleared = cleared_bits(model, peak), widths = across.plain_bits + along.plain_bits;
    const vuint pad_mask = bits_below(across.plain_bits), time_mask = bits_below(along.plain_bits);
    const vuint plain =
        code_plain(channel, PLAIN_REST, widths + peak.plain_bits - cleared,
                   (given_pad & pad_mask) | (given_time & time_mask) << (vuint)across.plain_bits |
                       given_peak >> (vuint)cleared << (vuint)widths);
    step->sigma_pad = (vint)(across.leading | (plain & pad_mask));
    step->sigma_time = (vint)(along.leading | (plain >> (vuint)across.plain_bits & time_mask));
    step->q_max = (vint)(peak.leading | plain >> (vuint)widths << (vuint)cleared);
    step->features[FEATURE_Q_MAX] = charge_feature(step->q_max);
}

MATHS void advance_filter(Walk *walk, const Model *model, const RowFacts *facts, const Step *step)
{
    const ChainRow row = chain_row_of(model, facts, step);
    ChainFilter started;
    chain_start(&started, &model->noise, &row, step->pad, step->time, step->q_tot, step->flags);
    chain_absorb(&walk->filter, &model->noise, &row, &step->expected, step->pad, step->time,
                 step->sigma_pad, step->sigma_time);
    walk->filter = chain_select(step->follows, &walk->filter, &started);
}

/* Codes one cluster, and leaves all that it is in `step`. A reading channel ignores `entry`. */
MATHS void code_cluster(const Channel *channel, Walk *walk, const Model *model,
                        const RowFacts *facts, const Entry *entry, Step *step, bool has_chains)
{
    __builtin_memset(step, 0, sizeof *step);

    /* A head's row comes with its time. Until then the last head's stands in. */
    vint row = (vint)(walk->head_place >> model->time_bits);
    if (has_chains) {
        const vint linked_row = code_link(channel, walk, model, step, entry);
        row = v_select_int(step->follows, linked_row, row);
    }
    enter_row(walk, model, facts, step, row);
    ChainRow plane;
    if (has_chains) {
        plane = chain_row_of(model, facts, step);
        chain_move(&walk->filter, &model->noise, &plane);
        step->expected = chain_expect(&walk->filter, &model->noise, &plane, v_int(0), v_int(0));
        set_chain_features(step, walk);
    }

    step->kind = code_token(channel, FIELD_CLASS, class_context(walk, step), class_of(entry));
    set_class_features(step);
    code_q_tot(channel, model, step, entry, has_chains);
    if (has_chains)
        step->expected =
            chain_expect(&walk->filter, &model->noise, &plane, step->q_tot, step->flags);
    enter_row(walk, model, facts, step, code_time(channel, walk, model, step, entry));
    if (has_chains) chain_see_time(&step->expected, step->time);
    code_pad(channel, model, step, entry);
    set_place_features(step);
    code_shape(channel, model, step, entry, has_chains);

    walk->last_kind = step->kind;
    if (!has_chains) return;
    advance_filter(walk, model, facts, step);
    remember_link(walk, step);
}

/* ---- The two directions ---- */

MATHS Note note_cluster(Walk *walk, const Model *model, const RowFacts *facts, const Entry *entry,
                        Step *step, bool has_chains)
{
    Note note;
    note.symbols[FIELD_LINK] = v_int(0);
    const Channel channel = {false, NULL, &note};
    code_cluster(&channel, walk, model, facts, entry, step, has_chains);
    return note;
}

MATHS Entry read_cluster(Walk *walk, const Model *model, const RowFacts *facts, Reader *reader,
                         bool has_chains)
{
    Entry entry;
    __builtin_memset(&entry, 0, sizeof entry);
    const Channel channel = {true, reader, NULL};
    Step step;
    code_cluster(&channel, walk, model, facts, &entry, &step, has_chains);
    entry.time_flags = (vuint)step.time | (vuint)step.flags << 24;
    entry.pad_widths = (vuint)step.pad | (vuint)step.sigma_time << 16 | (vuint)step.sigma_pad << 24;
    entry.charges = off_grid(model, step.q_max, ROUNDED_Q_MAX_LIMIT) |
                    off_grid(model, step.q_tot, ROUNDED_Q_TOT_LIMIT) << 16;
    entry.row = step.row;
    return entry;
}

/* The stream must also be at the end of its words. */
MATHS vmask ends_well(const Walk *walk, const Reader *reader)
{
    return (walk->strays == 0) & (reader->state == (uint32_t)LOWEST_STATE);
}

#endif
