#include "tpc_fit/flight.h"

/* clang-format off */
const float SOLENOID_MAP[TPCGPU_FIELD_COEFFICIENTS] = {
    2e-3f, 2e-6f, 1e-6f, -3e-6f, -1e-8f, 2e-9f, 3.2e-7f, -3e-9f, 1e-8f, 9e-9f,
    -1e-3f, -1e-6f, 1e-6f, 8e-6f, 1e-9f, -7e-9f, 2e-8f, 1e-9f, 3.1e-7f, -1e-9f,
    0.9996f, -4e-6f, 8e-6f, -3e-6f, 1.7e-7f, 5e-9f, 2e-8f, 1.6e-7f, -3e-9f, -3e-7f};
/* clang-format on */

static double length_of(const double v[3]) { return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

Flight flight_from_origin(double q_pt, double phi, double tan_lambda)
{
    const double pt = 1 / fabs(q_pt);
    return (Flight){{0}, {pt * cos(phi), pt * sin(phi), pt * tan_lambda}, copysign(1, q_pt)};
}

static Flight slope_of(const Flight *flight, Field field)
{
    const double x = flight->at[0], y = flight->at[1], z = flight->at[2], p = length_of(flight->p);
    const double terms[TPCGPU_FIELD_TERMS] = {1, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z};
    double b[3] = {0, 0, field.map ? 0 : 1};
    for (int i = 0; field.map && i < TPCGPU_FIELD_COEFFICIENTS; i++)
        b[i / TPCGPU_FIELD_TERMS] += field.map[i] * terms[i % TPCGPU_FIELD_TERMS];
    Flight slope = {0};
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        slope.at[i] = flight->p[i] / p;
        slope.p[i] = 0.299792458e-3 * field.bz * flight->charge *
                     (flight->p[j] * b[k] - flight->p[k] * b[j]) / p;
    }
    return slope;
}

static Flight moved(Flight flight, const Flight *slope, double length)
{
    for (int i = 0; i < 3; i++) {
        flight.at[i] += slope->at[i] * length;
        flight.p[i] += slope->p[i] * length;
    }
    return flight;
}

void fly(Flight *flight, Field field, double length)
{
    static const double REACH[4] = {0, 0.5, 0.5, 1}, SIXTHS[4] = {1, 2, 2, 1};
    const Flight start = *flight;
    Flight slope = {0};
    for (int stage = 0; stage < 4; stage++) {
        const Flight trial = moved(start, &slope, REACH[stage] * length);
        slope = slope_of(&trial, field);
        *flight = moved(*flight, &slope, SIXTHS[stage] / 6 * length);
    }
}

double random_normal(Random *random)
{
    const double radius = sqrt(-2 * log(1 - random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

void pass_gas(Flight *flight, double length, Random *random)
{
    const double mass = 0.1395704, p = length_of(flight->p), energy = hypot(p, mass);
    const double beta = p / energy, beta_gamma = p / mass;
    const double angle = 0.0136 / (beta * p) * sqrt(length / 28811.7);
    const double logarithm = log(5940 * beta_gamma * fmin(beta_gamma, 3.5));
    const double left = energy - 0.153e-3 * 1.025e-3 * length * (logarithm / (beta * beta) - 1);
    for (int i = 0; i < 3; i++) flight->p[i] += p * angle * random_normal(random);
    const double scale = sqrt(left * left - mass * mass) / length_of(flight->p);
    for (int i = 0; i < 3; i++) flight->p[i] *= scale;
}

double local_parameters(const Flight *flight, double alpha, double par[5])
{
    const double c = cos(alpha), s = sin(alpha), *p = flight->p;
    const double pt = copysign(hypot(p[0], p[1]), p[0] * c + p[1] * s);
    par[0] = flight->at[1] * c - flight->at[0] * s;
    par[1] = flight->at[2];
    par[2] = (p[1] * c - p[0] * s) / pt;
    par[3] = p[2] / pt;
    par[4] = flight->charge / pt;
    return flight->at[0] * c + flight->at[1] * s;
}

void fly_to_plane(Flight *flight, Field field, double alpha, double x)
{
    const double c = cos(alpha), s = sin(alpha);
    for (int i = 0; i < 3; i++)
        fly(flight, field,
            (x - flight->at[0] * c - flight->at[1] * s) * length_of(flight->p) /
                (flight->p[0] * c + flight->p[1] * s));
}
