#include "archive_oracle/model.h"

static void read_weights(Bits *bits, Model *model)
{
    static const int targets[] = {14, 17, 18, 23};
    for (const int *target = targets; target < targets + 4; target++)
        for (int feature = 0; feature < *target; feature++)
            if (model->has_chains || feature < 7 || feature > 13)
                model->weight[*target][feature] = (int16_t)take(bits, 16);
}

static void read_column(Bits *bits, Column *column)
{
    column->floor = take_float(bits);
    column->faint = take_float(bits);
    column->inclined = take_float(bits);
    column->split = take_float(bits);
    column->edge = take_float(bits);
    column->wide = take_float(bits);
    column->lag_place = take_float(bits);
    column->lag_slope = take_float(bits);
    column->start_slope = take_float(bits);
}

static void read_constants(Bits *bits, Constants *constants)
{
    read_column(bits, &constants->y);
    read_column(bits, &constants->z);
    constants->start_bend = take_float(bits);
    constants->start_dz = take_float(bits);
    constants->scatter = take_float(bits);
    constants->straggle = take_float(bits);
    constants->doubt = take_float(bits);
    constants->follow = take_float(bits);
    constants->slide = take_float(bits);
}

static bool read_roots(Bits *bits, Int *root)
{
    const Int low = (Int)take(bits, 7), high = (Int)take(bits, 7);
    Int last = 0;
    for (Int token = low; token <= high; token++) {
        const Int order = greatest(length_of(last) - 3, 0);
        Int n = order;
        while (!take(bits, 1))
            if (++n > 32) return false; /* far more than any valid root needs */
        last += signed_of(power(n) + (Int)take(bits, n) - power(order));
        if (last < 0 || last > 4095) return false;
        root[token] = last;
    }
    return true;
}

static Table table_of_roots(const Int *root)
{
    Int sum = 0;
    for (Int token = 0; token < TOKENS; token++) sum += root[token] * root[token];
    const Int scale = 32640 * power(32) / (sum ? sum : TOKENS);

    Table table = {.start[TOKENS] = 32768};
    for (Int token = 0, before = 0; token < TOKENS; token++) {
        table.start[token] = (uint16_t)(token + ((before * scale + power(32) - 1) >> 32));
        before += sum ? root[token] * root[token] : 1;
    }
    return table;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool read_tree(Bits *bits, Table *first, Int count)
{
    if (count > 1 && take(bits, 1))
        return read_tree(bits, first, count / 2) && read_tree(bits, first + count / 2, count / 2);
    Int root[TOKENS] = {0};
    if (!read_roots(bits, root)) return false;
    const Table table = table_of_roots(root);
    for (Int context = 0; context < count; context++) first[context] = table;
    return true;
}

bool read_model(const Head *head, Model *model)
{
    Bits bits = bits_of(head->model, (uint64_t)head->model_bytes);
    model->has_chains = take(&bits, 1);
    model->time_bits = (Int)take(&bits, 5);
    if (model->has_chains && !head->pad_runs) return false;
    if (model->time_bits < 6 || model->time_bits > 24) return false;
    read_weights(&bits, model);
    if (model->has_chains) read_constants(&bits, &model->constants);
    for (Field field = model->has_chains ? LINK : CLASS; field < FIELDS; field++)
        if (!read_tree(&bits, model->tables[field], CONTEXTS)) return false;
    return take(&bits, wrapped(-(Int)bits.used, 5)) == 0 && bits.used == bits.length;
}
