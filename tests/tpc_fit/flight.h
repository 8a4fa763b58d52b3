/* Particles in double precision, by Runge-Kutta steps: the truth for the fit. */
#ifndef TPCGPU_TESTS_TPC_FIT_FLIGHT_H
#define TPCGPU_TESTS_TPC_FIT_FLIGHT_H

#include <math.h>

#include "support/support.h"

#define NOMINAL_BZ (-5.00668)

typedef struct Field {
    double bz;
    const float *map; /* or NULL */
} Field;

/* A solenoid that is weaker towards its ends, and a little askew. */
extern const float SOLENOID_MAP[TPCGPU_FIELD_COEFFICIENTS];

typedef struct Flight {
    double at[3], p[3], charge;
} Flight;

Flight flight_from_origin(double q_pt, double phi, double tan_lambda);

/* One step of that length in space. */
void fly(Flight *flight, Field field, double length);

/* Scattering and energy loss of a pion over that length of the default gas. */
void pass_gas(Flight *flight, double length, Random *random);

double random_normal(Random *random);

/* Its x in the frame at alpha, and its five parameters there. One that moves towards -x is given as
 * its opposite. */
double local_parameters(const Flight *flight, double alpha, double par[5]);

/* Takes it to a plane nearby. */
void fly_to_plane(Flight *flight, Field field, double alpha, double x);

#endif
