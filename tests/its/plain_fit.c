#include "its/plain_fit.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { Y, Z, S, T, Q, N, LAYERS = 7 };

static const double THICKNESS[LAYERS] = {0.005, 0.005, 0.005, 0.01, 0.01, 0.01, 0.01};
static const double CEILING[N] = {1e4, 1e4, 1, 1, 1e4};
static const double MASS = 0.1395704, ALMOST_ONE = 1 - 1e-6;

typedef struct Track {
    double k; /* the curvature of a unit of q */
    double alpha, x, p[N], c[N][N], chi2;
} Track;

static double square(double x) { return x * x; }
static double cosine(double sine) { return sqrt((1 - sine) * (1 + sine)); }

static void limit_covariance(Track *t)
{
    for (int i = 0; i < N; i++) {
        t->c[i][i] = fabs(t->c[i][i]);
        if (t->c[i][i] <= CEILING[i]) continue;
        const double scale = sqrt(CEILING[i] / t->c[i][i]);
        for (int j = 0; j < N; j++) t->c[i][j] *= scale, t->c[j][i] *= scale;
    }
}

/* `change` is the Jacobian less the identity. */
static void transform(Track *t, const double change[N][N])
{
    double half[N][N];
    memcpy(half, t->c, sizeof half);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) half[i][j] += change[i][k] * t->c[k][j];
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) {
            double sum = half[i][j];
            for (int k = 0; k < N; k++) sum += half[i][k] * change[j][k];
            t->c[i][j] = t->c[j][i] = sum;
        }
    limit_covariance(t);
}

static bool rotate(Track *t, double alpha)
{
    const double sine = sin(alpha - t->alpha), cosin = cos(alpha - t->alpha);
    const double x = t->x, y = t->p[Y], s = t->p[S], c = cosine(s);
    const double new_s = s * cosin - c * sine, new_c = c * cosin + s * sine;
    if (fabs(s) > ALMOST_ONE || new_c < 0 || fabs(new_s) > ALMOST_ONE) return false;
    t->alpha = alpha;
    t->x = x * cosin + y * sine;
    t->p[Y] = y * cosin - x * sine;
    t->p[S] = new_s;
    transform(t, (const double[N][N]){[Y][Y] = cosin - 1, [S][S] = new_c / c - 1});
    return true;
}

static bool step(Track *t, double dx)
{
    const double turn = t->k * t->p[Q] * dx, s1 = t->p[S], s2 = s1 + turn;
    if (fabs(s1) > ALMOST_ONE || fabs(s2) > ALMOST_ONE) return false;
    const double c1 = cosine(s1), c2 = cosine(s2), slope = (s1 + s2) / (c1 + c2);
    t->x += dx;
    t->p[Y] += slope * dx;
    t->p[Z] += t->p[T] * dx * (fabs(turn) <= 0.05 ? c2 + s2 * slope : (asin(s2) - asin(s1)) / turn);
    t->p[S] = s2;
    const double ys = dx / (c1 * c1 * c1), yq = t->k * dx * ys / 2, dip = t->p[T] * s1;
    transform(t, (const double[N][N]){[Y] = {0, 0, ys, 0, yq},
                                      [Z] = {0, 0, dip * ys, dx / c1, dip * yq},
                                      [S][Q] = t->k * dx});
    return true;
}

static bool propagate(Track *t, double x)
{
    while (fabs(x - t->x) > 1e-5)
        if (!step(t, fmax(-2, fmin(2, x - t->x))) || fabs(t->p[S]) >= 0.85) return false;
    t->x = x;
    return true;
}

static double stopping_power(double p)
{
    const double u = log(p / MASS), beta2 = p * p / (p * p + MASS * MASS);
    const double ramp = fmax(0, (6.909 - u) / 6.4484);
    const double density = u <= 0.4606 ? 0 : u - 2.2175226 + 1.7569226 * ramp * ramp * ramp;
    return fmax(0, 1.530707e-4 * (8.6839805 + 2 * u - beta2 - density) / beta2);
}

/* Energy is added in either direction. */
static bool cross_material(Track *t, double scattering_x0, double slowing_x0)
{
    const double w = 1 + square(t->p[T]), c = cosine(t->p[S]), stretch = sqrt(w) / c;
    const double p = sqrt(w) / fmax(fabs(t->p[Q]), 1e-5), energy = hypot(p, MASS);
    const double grams = 21.8088 * slowing_x0 * stretch;
    const int parts = (int)fmin(50, 1 + floor(40 * stopping_power(p) * grams / (energy - MASS)));
    double new_energy = energy, new_p = p;
    for (int i = 0; i < parts; i++) {
        new_energy += stopping_power(new_p) * grams / parts;
        new_p = sqrt(square(new_energy) - square(MASS));
    }
    const double theta2 = square(0.0136 * energy / (p * p)) * scattering_x0 * stretch;
    if (new_p < 0.01 || theta2 > square(M_PI)) return false;
    t->c[S][S] += theta2 * w * c * c;
    t->c[T][T] += theta2 * w * w;
    t->c[Q][T] = t->c[T][Q] += theta2 * w * t->p[T];
    t->c[Q][Q] += theta2 * square(t->p[T]) +
                  square(0.0007 * energy * t->p[Q] / (p * p)) * (new_energy - energy);
    t->p[Q] *= p / new_p;
    limit_covariance(t);
    return true;
}

/* Gives the hit's chi2. */
static double update(Track *t, const tpcgpu_its_hit *hit)
{
    const Track old = *t;
    const double yy = old.c[Y][Y] + hit->cov[0], yz = old.c[Y][Z] + hit->cov[1];
    const double zz = old.c[Z][Z] + hit->cov[2], det = yy * zz - yz * yz;
    const double dy = hit->y - old.p[Y], dz = hit->z - old.p[Z];
    for (int i = 0; i < N; i++) {
        const double gain_y = (old.c[i][Y] * zz - old.c[i][Z] * yz) / det;
        const double gain_z = (old.c[i][Z] * yy - old.c[i][Y] * yz) / det;
        t->p[i] += gain_y * dy + gain_z * dz;
        for (int j = 0; j <= i; j++)
            t->c[j][i] = t->c[i][j] -= gain_y * old.c[j][Y] + gain_z * old.c[j][Z];
    }
    limit_covariance(t);
    return (zz * dy * dy - 2 * yz * dy * dz + yy * dz * dz) / det;
}

typedef struct Road {
    int count, layer[LAYERS];
    const tpcgpu_its_hit *hit[LAYERS];
} Road;

/* From the three outermost hits. */
static Track seed(const Road *road, double bz)
{
    const tpcgpu_its_hit *const *hit = road->hit + road->count - 3, *last = hit[2];
    double x[3], y[3];
    for (int i = 0; i < 3; i++) {
        const double turn = (double)last->alpha - hit[i]->alpha;
        x[i] = hit[i]->x * cos(turn) + hit[i]->y * sin(turn);
        y[i] = hit[i]->y * cos(turn) - hit[i]->x * sin(turn);
    }
    const double d01 = hypot(x[1] - x[0], y[1] - y[0]), d12 = hypot(x[2] - x[1], y[2] - y[1]);
    const double curvature = 2 * ((x[1] - x[0]) * (y[2] - y[1]) - (y[1] - y[0]) * (x[2] - x[1])) /
                             (d01 * d12 * hypot(x[2] - x[0], y[2] - y[0]));
    const double h = curvature * d12 / 2, k = -0.299792458e-3 * bz;
    return (Track){.k = k,
                   .alpha = last->alpha,
                   .x = last->x,
                   .p = {last->y, last->z, ((y[2] - y[1]) * cosine(h) + (x[2] - x[1]) * h) / d12,
                         -((hit[1]->z - hit[0]->z) / d01 + (last->z - hit[1]->z) / d12) / 2,
                         curvature / k},
                   .c = {{last->cov[0], last->cov[1]},
                         {last->cov[1], last->cov[2]},
                         [S][S] = 1,
                         [T][T] = 1,
                         [Q][Q] = 1e4 * fmax(5e-4, fmin(1, square(curvature)))}};
}

static int visit(Track *t, const Road *road, int i, int pass, int earlier_hits)
{
    const tpcgpu_its_hit *hit = road->hit[i];
    const bool is_seed_hit = pass == 1 && earlier_hits < 3;
    const int slowing_layer = road->layer[is_seed_hit ? road->count - 3 : i];
    if (!rotate(t, hit->alpha)) return TPCGPU_FIT_ROTATION;
    if (!(is_seed_hit ? step(t, hit->x - t->x) : propagate(t, hit->x)))
        return TPCGPU_FIT_PROPAGATION;
    if (!cross_material(t, THICKNESS[road->layer[i]], THICKNESS[slowing_layer]))
        return TPCGPU_FIT_MATERIAL;
    const double chi2 = update(t, hit);
    t->chi2 += chi2;
    if (chi2 > 60 && earlier_hits >= (pass == 1 ? 2 : 3)) return TPCGPU_FIT_HIT_CHI2;
    if ((chi2 < 0 && !is_seed_hit) || !(fabs(t->p[S]) <= ALMOST_ONE)) return TPCGPU_FIT_NUMERICAL;
    return TPCGPU_FIT_OK;
}

static int run_pass(Track *t, const Road *road, int pass, int8_t *fail_layer)
{
    t->chi2 = 0;
    for (int i = 0; pass > 1 && i < N; i++)
        for (int j = 0; j < N; j++) t->c[i][j] = i == j ? CEILING[i] : 0;
    for (int earlier_hits = pass == 1; earlier_hits < road->count; earlier_hits++) {
        const int i = pass == 2 ? earlier_hits : road->count - 1 - earlier_hits;
        const int status = visit(t, road, i, pass, earlier_hits);
        if (status == TPCGPU_FIT_OK) continue;
        *fail_layer = (int8_t)road->layer[i];
        return status;
    }
    const double max_chi2 = 30 * (2 * road->count - 5);
    if ((pass == 1 && t->p[Q] > 1000) || (pass == 3 && fabs(t->p[Q]) >= 50))
        return TPCGPU_FIT_MOMENTUM;
    const bool is_poor = pass == 1 ? floor(t->chi2) > max_chi2 : t->chi2 >= max_chi2;
    return is_poor ? TPCGPU_FIT_TRACK_CHI2 : TPCGPU_FIT_OK;
}

static tpcgpu_track_state state_of(const Track *t)
{
    tpcgpu_track_state state = {.x = (float)t->x, .alpha = (float)remainder(t->alpha, 2 * M_PI)};
    for (int i = 0, entry = 0; i < N; i++) {
        state.par[i] = (float)t->p[i];
        for (int j = 0; j <= i; j++) state.cov[entry++] = (float)t->c[i][j];
    }
    return state;
}

tpcgpu_its_track plain_fit(const tpcgpu_its_hit *hits, const int32_t *indices, double bz_kilogauss)
{
    Road road = {0};
    for (int layer = 0; layer < LAYERS; layer++) {
        if (indices[layer] < 0) continue;
        road.layer[road.count] = layer;
        road.hit[road.count++] = &hits[indices[layer]];
    }
    tpcgpu_its_track result = {
        .status = TPCGPU_FIT_TOO_FEW_HITS, .fail_layer = -1, .n_hits = (uint8_t)road.count};
    if (road.count < 3) return result;

    Track track = seed(&road, bz_kilogauss), outer = track;
    for (int pass = 1; pass <= 3; pass++) {
        outer = track;
        result.status = (uint8_t)run_pass(&track, &road, pass, &result.fail_layer);
        if (result.status == TPCGPU_FIT_OK) continue;
        result.fail_pass = (uint8_t)pass;
        return result;
    }
    result.inner = state_of(&track);
    result.outer = state_of(&outer);
    result.chi2 = (float)track.chi2;
    return result;
}
