#include "transport.h"

#include "ionisation.h"

typedef struct {
    const TpcSimulation *options;
    const Collision *collision;
    TpcParticle *particle;
    TpcEntry *entry;
    Blobs *blobs;
    Random random;
    int wedge, band; /* the 20-degree wedge (0..17) whose frame is in use, and the band in it */
    Vec at, direction;
    Vec from;           /* the part of the path not yet turned into blobs runs from here to `at`, */
    double ionisations; /* holds this many ionisations on average */
    double turned;      /* and bends by about this angle */
    int last_row;
    bool row_seen[ROWS];
} Track;

/* Drifts the electrons from a short straight piece of track, of extent (dy, dz), to the pads. */
static void emit_blob(Track *t, int row, double y, double z, double dy, double dz,
                      double ionisations)
{
    uint64_t a = next_bits(&t->random), b = next_bits(&t->random);
    double n = ionisations + sqrt(ionisations) * normal_from(a, 0) + 0.5;
    const float *chain = sim_chain_charge[(a >> 16) % CHAINS];
    double electrons = n < 1              ? 0
                       : n < CHAIN_LENGTH ? chain[(int)n]
                                          : chain[CHAIN_LENGTH] + (n - CHAIN_LENGTH) * 2.3;
    double drift = DRIFT_LENGTH - magnitude(z);
    if (electrons <= 0 || drift <= 0) return;
    electrons *= 1 - ATTACHMENT * drift;

    /* A cloud of few electrons is off centre, and narrower or wider than the average cloud. */
    double few = 1 / (1 + electrons / GAIN_VARIANCE), lumpy = 1 / (1 + n / 3);
    double along = clamp(sqrt(lumpy / 12) * normal_from(a, 2), -0.5, 0.5), rest = (1 - lumpy) / 12;
    double var_y = square(DIFFUSION_T) * drift, var_z = square(DIFFUSION_L) * drift,
           wobble = sqrt(few / 2);
    y += along * dy + sqrt(var_y * few) * normal_from(b, 0);
    drift += (z < 0 ? along : -along) * dz + sqrt(var_z * few) * normal_from(b, 1);
    double sigma_y = sqrt(var_y * (1 - few) + dy * dy * rest + square(GEM_SPREAD)) *
                     (1 + wobble * normal_from(b, 2));
    double sigma_z = sqrt(var_z * (1 - few) + dz * dz * rest) * (1 + wobble * normal_from(b, 3));

    int sector = t->wedge + (z < 0 ? SECTORS / 2 : 0);
    double pad = (z < 0 ? -y : y) * sim_pads_per_cm[row] + 0.5 * (SIM_PADS[row] - 1);
    double time = t->collision->time + drift * (1 / DRIFT_CM_PER_BIN);
    if (pad < -1 || pad > SIM_PADS[row] || time < 1 - TAPS || time > t->options->time_bins + TAPS ||
        !(t->options->sectors >> sector & 1))
        return;
    Blob blob = {
        .time = (int32_t)((time + TAPS) * PHASES + 0.5),
        .charge = (float)(min(electrons * ADC_PER_ELECTRON, 30000) * ADC_UNIT),
        .collision = t->collision->id,
        .track = (uint16_t)t->particle->label,
        .pad = (uint16_t)((pad + 1) * PHASES + 0.5),
        .sector = (uint8_t)sector,
        .row = (uint8_t)row,
        .pad_width = (uint8_t)clamp(sigma_y * sim_pads_per_cm[row] * WIDTH_STEPS, 0, WIDTHS - 1),
        .time_width = (uint8_t)clamp(sigma_z * (WIDTH_STEPS / DRIFT_CM_PER_BIN), 0, WIDTHS - 1)};
    PUSH(*t->blobs, blob);
}

/* Turns the pending path into blobs: one for a usual row crossing, several for an inclined one. */
static void flush_path(Track *t)
{
    int row = sim_bands[t->band].row;
    if (row >= 0 && t->ionisations > 0) {
        double dy = t->at.y - t->from.y, dz = t->at.z - t->from.z;
        int pieces = 1 + (int)(max(magnitude(dy) * sim_pads_per_cm[row],
                                   magnitude(dz) * (1 / DRIFT_CM_PER_BIN)) *
                               0.5);
        double share = 1.0 / pieces;
        for (int i = 0; i < pieces; i++) {
            double f = (i + 0.5) * share;
            emit_blob(t, row, t->from.y + f * dy, t->from.z + f * dz, dy * share, dz * share,
                      t->ionisations * share);
        }
        if (row != t->last_row &&
            magnitude(t->from.y + dy / 2) * sim_pads_per_cm[row] < 0.5 * SIM_PADS[row] &&
            magnitude(t->from.z + dz / 2) < DRIFT_LENGTH) {
            t->last_row = row;
            t->particle->n_crossings++;
            t->particle->n_rows += !t->row_seen[row];
            t->row_seen[row] = true;
        }
    }
    t->from = t->at;
    t->ionisations = t->turned = 0;
}

static inline Vec rotated(Vec v, double c, double s)
{
    return (Vec){c * v.x - s * v.y, s * v.x + c * v.y, v.z};
}

/* Changes to the frame of the wedge that the particle is in. */
static void enter_wedge(Track *t)
{
    while (magnitude(t->at.y) > t->at.x * TAN10 + 1e-9) {
        flush_path(t);
        int turn = t->at.y > 0 ? 1 : -1;
        t->from = t->at = rotated(t->at, COS20, -turn * SIN20);
        t->direction = rotated(t->direction, COS20, -turn * SIN20);
        t->wedge = (t->wedge + turn + SECTORS / 2) % (SECTORS / 2);
    }
    while (t->at.x > sim_bands[t->band].hi) t->band++;
    while (t->at.x < sim_bands[t->band].lo) t->band--;
}

/* Moves in a straight line by `step`, cutting the path at each edge of a pad row. */
static void move(Track *t, Vec step, double ionisations)
{
    Vec start = t->at;
    double done = 0, end_x = start.x + step.x;
    for (;;) {
        int cross = end_x > sim_bands[t->band].hi ? 1 : end_x < sim_bands[t->band].lo ? -1 : 0;
        double x = cross > 0 ? sim_bands[t->band].hi : cross < 0 ? sim_bands[t->band].lo : end_x;
        double f = cross ? (x - start.x) / step.x : 1;
        t->at = (Vec){x, start.y + f * step.y, start.z + f * step.z};
        t->ionisations += (f - done) * ionisations;
        if (!cross) return;
        flush_path(t);
        t->band += cross;
        done = f;
    }
}

static void note_entry(Track *t, double p)
{
    if (t->entry->position[0] > 0 || sim_bands[t->band].row < 0) return;
    const Vec at = t->at, u = t->direction;
    *t->entry = (TpcEntry){.alpha = (float)((t->wedge + 0.5) * PI / 9),
                           .position = {(float)at.x, (float)at.y, (float)at.z},
                           .momentum = {(float)(p * u.x), (float)(p * u.y), (float)(p * u.z)}};
}

/* Follows a particle along chords of its helix until it stops, decays or leaves the TPC. */
static void transport(Track *t, Species species)
{
    /* Energy loss of a minimum-ionising particle and inverse radiation length, both per cm. All
     * that lies inside the gas volume's inner radius is spread out evenly, to 7% of a radiation
     * length. */
    static const struct {
        double loss, inverse_x0;
    } GAS = {1.75e-6, 1 / 28800.0}, INNER = {4e-5, 0.07 / GAS_INNER_R};
    const TpcParticle *particle = t->particle;
    const float *v = particle->vertex, *m = particle->momentum;
    double mass = SIM_SPECIES[species].mass, p = sqrt(square(m[0]) + square(m[1]) + square(m[2]));
    double energy = sqrt(p * p + mass * mass), bend = -particle->charge * BZ * 0.00299792458;
    double path_left = 3000;
    if (SIM_SPECIES[species].decay_length > 0)
        path_left =
            min(path_left, exponential(&t->random) * SIM_SPECIES[species].decay_length * p / mass);

    double c10 = 1 / sqrt(1 + TAN10 * TAN10); /* wedge 0 is centred on 10 degrees */
    t->from = t->at = rotated((Vec){v[0], v[1], v[2]}, c10, -TAN10 * c10);
    t->direction = rotated((Vec){m[0] / p, m[1] / p, m[2] / p}, c10, -TAN10 * c10);
    while (path_left > 0 && magnitude(t->at.z) < DRIFT_LENGTH) {
        double r2 = square(t->at.x) + square(t->at.y);
        if (r2 > square(GAS_OUTER_R)) break;
        enter_wedge(t);
        note_entry(t, p);
        bool in_gas = r2 > square(GAS_INNER_R);
        double relative_loss = bethe_bloch(p, mass),
               loss = relative_loss * (in_gas ? GAS.loss : INNER.loss);
        double radius = p / magnitude(bend); /* path per radian of turning */
        double length = min(min(3, 0.25 * sqrt(radius)), min(0.8 * radius, (energy - mass) / loss));

        /* Turn by half, go straight, turn by half. The half turn is exact to fourth order. */
        double half = 0.5 * length * bend / p, h2 = half * half;
        double c = 1 - h2 * (0.5 - h2 * (1.0 / 24)), s = half * (1 - h2 * (1.0 / 6));
        Vec u = rotated(t->direction, c, s);
        double chord = length * (1 - h2 * (1.0 / 6));
        move(t, (Vec){u.x * chord, u.y * chord, u.z * length},
             IONISATIONS_PER_CM * relative_loss * length);
        double scattering =
            0.0125 * energy / (p * p) * sqrt(length * (in_gas ? GAS.inverse_x0 : INNER.inverse_x0));
        t->direction = smeared(rotated(u, c, s), scattering, &t->random);

        /* A path that curls within one row is cut before it strays from a straight line. */
        t->turned += 2 * magnitude(half);
        if (square(t->at.y - t->from.y) + square(t->at.z - t->from.z) > 9 ||
            (t->turned > 1 && radius > 0.3))
            flush_path(t);
        path_left -= length;
        energy -= loss * length;
        if (energy < mass + 1e-5) break;
        p = sqrt(energy * energy - mass * mass);
    }
    flush_path(t);
}

void sim_follow_particle(const TpcSimulation *options, const Collision *collision, Source source,
                         TpcParticle *particle, TpcEntry *entry, Blobs *blobs)
{
    Track t = {.options = options,
               .collision = collision,
               .particle = particle,
               .entry = entry,
               .blobs = blobs,
               .last_row = -1,
               .random = stream(options->seed, STREAM_PARTICLE, particle->label)};
    transport(&t, sim_draw_particle(collision, options->system, source, &t.random, particle));
}
